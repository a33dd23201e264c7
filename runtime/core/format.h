#pragma once

// Include this header in place of fmt's own. Before fmt 11, fmt::format is in core.h, which compiles much
// faster than format.h. Later versions have it only in format.h.
#include <fmt/core.h>
#if FMT_VERSION >= 110000
#include <fmt/format.h>
#endif

namespace nnemu {

// Returns the text of a checked format string. fmt 9 has no get(), and fmt 12 deprecates the conversion.
template <class FormatString>
fmt::string_view format_text(const FormatString& format) {
#if FMT_VERSION >= 100000
  return format.get();
#else
  return format;
#endif
}

}  // namespace nnemu
