#pragma once

#include "emulator/scenario/document/node.h"

namespace nnemu::reader {

// Returns a copy of the document in which the dotted `path` holds the YAML `value`. Missing mappings along
// the path are created. The position just after a list's last entry appends an entry. Throws InputError.
SharedNode with_override(const SharedNode& document, const std::string& path, const std::string& value);

// Returns the path component that selects an entry of a list. This is the entry's name if a path can contain
// that name, and otherwise its position.
std::string word_for_entry(const Node& list, std::size_t position);

}  // namespace nnemu::reader
