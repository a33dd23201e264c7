#pragma once

#include "emulator/scenario/document/node.h"

namespace nnemu::reader {

// Returns a copy of the document in which the dotted `path` holds the YAML `value`. Missing mappings along
// the path are created. The position just after a list's last entry appends an entry. Throws InputError,
// which names `option`, or a --set option if that is empty.
SharedNode with_override(const SharedNode& document, const std::string& path, const std::string& value,
                         const std::string& option = {});

// Returns, for each entry of a list, the path component that selects it. This is the entry's name if a path
// can contain that name, and otherwise its position.
std::vector<std::string> words_for_entries(const Node& list);

}  // namespace nnemu::reader
