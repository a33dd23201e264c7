#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "emulator/report/text/style.h"
#include "runtime/core/format.h"

namespace nnemu {

// Joins the words with commas, and puts `last` before the last one, as in "a, b and c".
inline std::string joined(const std::vector<std::string>& words, std::string_view last = ", ") {
  std::string text;
  for (std::size_t at = 0; at < words.size(); ++at)
    text.append(at == 0 ? "" : at + 1 == words.size() ? last : ", ").append(words[at]);
  return text;
}

// Appends a part to the text, with the separator unless the text is empty.
inline void append_part(std::string& text, std::string_view part, std::string_view separator = ", ") {
  text.append(text.empty() ? "" : separator).append(part);
}

// Capitalises the text and adds a full stop.
inline std::string as_sentence(std::string text) {
  if (!text.empty() && text[0] >= 'a' && text[0] <= 'z') text[0] += 'A' - 'a';
  return text.ends_with('.') ? text : text + ".";
}

// Formats a ratio, as in "1.05", "2.4" or "31".
inline std::string ratio_text(double ratio) {
  if (ratio >= 10) return with_commas(std::llround(std::min(ratio, 1e18)));
  return fmt::format("{:.{}f}", ratio, ratio < 1.5 ? 2 : 1);
}

}  // namespace nnemu
