#pragma once

#include <cstddef>

#include "emulator/scenario/document/node.h"

namespace nnemu::reader {

inline constexpr std::size_t kMaxDocumentBytes = 8 << 20;
inline constexpr std::size_t kMaxNesting = 64;
inline constexpr std::size_t kMaxValues = 2'000'000;  // With every alias written out.

// Reads one YAML document. `key` is what it is the value of, if it stands inside another. Throws InputError.
SharedNode parse_document(std::string_view text, Source source, SharedNode key = nullptr);

}  // namespace nnemu::reader
