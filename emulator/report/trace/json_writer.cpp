#include "emulator/report/trace/json_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "emulator/base/text.h"

namespace nnemu::trace {
namespace {

constexpr std::size_t kLongestInteger = 20;

bool needs_escape(char letter) { return letter == '"' || letter == '\\' || letter == '<'; }

[[gnu::noinline]] std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable(text))
    result += needs_escape(letter) ? fmt::format("\\u{:04x}", int{letter}) : std::string(1, letter);
  return result;
}

}  // namespace

void JsonWriter::grow(std::size_t count) { buffer_.resize(2 * (size_ + count)); }

void JsonWriter::value(std::string_view text) {
  const auto is_plain = [](char letter) { return letter >= ' ' && letter <= '~' && !needs_escape(letter); };
  open('"');
  if (!std::ranges::all_of(text, is_plain)) {
    append(escaped(text));
  } else if (!text.empty()) {
    append(text);
  }
  close('"');
}

void JsonWriter::value(double number) {
  literal(std::isfinite(number) ? fmt::format("{:.4g}", number) : "null");
}

void JsonWriter::integer(std::int64_t number) {
  separate();
  char* digits = room_for(kLongestInteger);
  size_ += std::to_chars(digits, digits + kLongestInteger, number).ptr - digits;
}

void JsonWriter::value(Microseconds time) {
  integer(time.duration.count() / 1000);
  const std::int64_t rest = time.duration.count() % 1000;
  if (rest == 0) return;
  const auto digit = [&](int place) { return static_cast<char>('0' + rest / place % 10); };
  const char decimals[] = {'.', digit(100), digit(10), digit(1)};
  append({decimals, sizeof decimals});
}

}  // namespace nnemu::trace
