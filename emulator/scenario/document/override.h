#pragma once

#include "emulator/scenario/document/node.h"

namespace nnemu::reader {

// A copy of the document in which the dotted `path` holds the YAML `value`. Missing mappings are made on the
// way, and the position after a list's last entry adds one. Throws InputError.
SharedNode with_override(const SharedNode& document, const std::string& path, const std::string& value);

// The word by which such a path picks that entry of a list: its name if that is plain, or else its position.
std::string word_for_entry(const Node& list, std::size_t position);

}  // namespace nnemu::reader
