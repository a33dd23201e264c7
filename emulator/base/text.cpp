#include "emulator/base/text.h"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <numeric>
#include <optional>
#include <vector>

#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kLongestQuotation = 80;
constexpr std::size_t kLongestListing = 24;

struct Character {
  std::string_view bytes;
  std::optional<char32_t> code;  // It is absent for a byte that is not valid UTF-8.
};

Character take_character(std::string_view& text) {
  namespace utf = boost::locale::utf;
  const char* next = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(next, text.data() + text.size());
  const bool valid = code != utf::illegal && code != utf::incomplete;
  const Character character{text.substr(0, valid ? next - text.data() : 1),
                            valid ? std::optional<char32_t>(code) : std::nullopt};
  text.remove_prefix(character.bytes.size());
  return character;
}

using CodeRange = std::pair<char32_t, char32_t>;
// These are the control characters, line separators, changes of writing direction, and the two codes that XML
// forbids.
constexpr CodeRange kUnprintable[] = {
    {0, 0x1f}, {0x7f, 0x9f}, {0x2028, 0x202e}, {0x2066, 0x2069}, {0xfffe, 0xffff}};
constexpr CodeRange kZeroWidth[] = {{0x300, 0x36f}, {0x200b, 0x200f}, {0xfe00, 0xfe0f}};
constexpr CodeRange kDoubleWidth[] = {{0x1100, 0x115f},  {0x2e80, 0xa4cf}, {0xac00, 0xd7a3},
                                      {0xf900, 0xfaff},  {0xff00, 0xff60}, {0x1f300, 0x1faff},
                                      {0x20000, 0x3fffd}};

bool is_among(char32_t code, std::span<const CodeRange> ranges) {
  return std::ranges::any_of(ranges,
                             [&](CodeRange range) { return code >= range.first && code <= range.second; });
}

// Returns the Damerau-Levenshtein distance, in which swapping two adjacent letters counts as one edit.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<std::size_t> last = row;
  std::vector<std::size_t> before_last = row;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    before_last.swap(last);
    last.swap(row);
    row[0] = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({last[j] + 1, row[j - 1] + 1, last[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) row[j] = std::min(row[j], before_last[j - 2] + 1);
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string_view> nearest_word(std::string_view word, std::span<const std::string_view> known) {
  const std::string typed = to_lower(word.substr(0, kLongestQuotation));
  const std::size_t allowed = std::max<std::size_t>(1, typed.size() / 3);
  // A word that contains the typed one, or is contained in it, scores `allowed + 1`. It thus ranks below
  // every close spelling, but still beats this initial value.
  std::size_t best_distance = allowed + 2;
  std::optional<std::string_view> best;
  for (const std::string_view candidate : known) {
    const std::string lower = to_lower(candidate.substr(0, kLongestQuotation));
    const bool overlaps = std::min(typed.size(), lower.size()) >= 4 &&
                          (lower.find(typed) != std::string::npos || typed.find(lower) != std::string::npos);
    std::size_t distance = edit_distance(typed, lower);
    if (distance > allowed) distance = overlaps ? allowed + 1 : best_distance;
    if (distance < best_distance) {
      best_distance = distance;
      best = candidate;
    }
  }
  return best;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    if (!take_character(text).code) return false;
  }
  return true;
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto [bytes, code] = take_character(text);
    if (!code || (bytes.size() == 1 && is_among(*code, kUnprintable))) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(bytes[0]));
    } else if (is_among(*code, kUnprintable)) {
      shown += fmt::format("\\u{:04x}", static_cast<std::uint32_t>(*code));
    } else {
      shown += bytes;
    }
  }
  return shown;
}

std::string in_quotes(std::string_view text) {
  std::string_view rest = text;
  for (std::size_t count = 0; count < kLongestQuotation && !rest.empty(); ++count) take_character(rest);
  text.remove_suffix(rest.size());
  return fmt::format("'{}{}'", printable(text), rest.empty() ? "" : "...");
}

std::string shell_word(std::string_view text) {
  constexpr std::string_view kHarmless =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
  if (!text.empty() && text.find_first_not_of(kHarmless) == std::string_view::npos) return std::string(text);
  std::string word = "'";
  for (const char letter : printable(text))
    word += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
  return word + "'";
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    const char32_t code = take_character(text).code.value_or(U'?');
    if (!is_among(code, kZeroWidth)) width += is_among(code, kDoubleWidth) ? 2 : 1;
  }
  return width;
}

std::string to_lower(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  return lower;
}

std::string listing(std::span<const std::string_view> words) {
  std::string text;
  for (const std::string_view word : words.first(std::min(words.size(), kLongestListing))) {
    text.append(text.empty() ? "" : ", ").append(printable(word));
  }
  if (words.size() > kLongestListing) text += fmt::format(" and {} more", words.size() - kLongestListing);
  return text;
}

std::string suggest(std::string_view word, std::span<const std::string_view> known) {
  if (const auto nearest = nearest_word(word, known))
    return fmt::format("Did you mean {}?", in_quotes(*nearest));
  return fmt::format("Use one of: {}.", listing(known));
}

}  // namespace nnemu
