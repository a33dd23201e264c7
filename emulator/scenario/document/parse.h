#pragma once

#include <cstddef>

#include "emulator/scenario/document/node.h"

namespace nnemu::reader {

inline constexpr std::size_t kMaxDocumentBytes = 8 << 20;
inline constexpr std::size_t kMaxNesting = 64;
inline constexpr std::size_t kMaxValues = 1'000'000;  // Each use of an alias counts in full.

// Text copied from a web page often contains no-break spaces, which YAML does not treat as spaces.
inline constexpr std::string_view kNoBreakSpace = "\u00a0";
inline constexpr std::string_view kNoBreakRemedy =
    "There is a no-break space (U+00A0) here. Type an ordinary space in its place.";

// Parses one YAML document. If the text is a value inside another document, `key` is its key there. Throws
// InputError.
SharedNode parse_document(std::string_view text, Source source, SharedNode key = nullptr);

}  // namespace nnemu::reader
