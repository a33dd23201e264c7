#pragma once

#include <cstddef>

#include "emulator/scenario/document/node.h"

namespace nnemu::reader {

inline constexpr std::size_t kMaxDocumentBytes = 8 << 20;
inline constexpr std::size_t kMaxNesting = 64;
inline constexpr std::size_t kMaxValues = 1'000'000;  // With every alias written out.

// Text copied from a web page has these, and YAML does not take them for spaces.
inline constexpr std::string_view kNoBreakSpace = "\u00a0";
inline constexpr std::string_view kNoBreakRemedy =
    "There is a no-break space (U+00A0) here. Type an ordinary space in its place.";

// Reads one YAML document. `key` is what it is the value of, if it stands inside another. Throws InputError.
SharedNode parse_document(std::string_view text, Source source, SharedNode key = nullptr);

}  // namespace nnemu::reader
