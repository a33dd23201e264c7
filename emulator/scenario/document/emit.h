#pragma once

#include <functional>
#include <span>

#include "emulator/scenario/document/node.h"

namespace nnemu::reader {

// Returns the text to write for a scalar. `path` holds the keys that lead to it, with "-" for an entry of a
// list.
using ScalarText = std::function<std::string(std::span<const std::string_view> path, const Node& scalar)>;

// Formats the document as YAML. Aliases are expanded, and short values are written on one line.
std::string emit_document(const Node& document, const ScalarText& text_of);

}  // namespace nnemu::reader
