#pragma once

#include <functional>
#include <span>

#include "emulator/scenario/document/node.h"

namespace nnemu::reader {

// Gives the text to write for a scalar. `path` holds the keys above it, with "-" for an entry of a list.
using ScalarText = std::function<std::string(std::span<const std::string_view> path, const Node& scalar)>;

// The document as YAML, with aliases written out and short values on one line.
std::string emit_document(const Node& document, const ScalarText& text_of);

}  // namespace nnemu::reader
