#include "emulator/report/trace/json_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "emulator/input/text.h"

namespace nnemu::trace {

void JsonWriter::separate() {
  if (std::exchange(needs_comma_, true)) text_ += ',';
}

void JsonWriter::literal(std::string_view json) {
  separate();
  text_ += json;
}

void JsonWriter::value(std::string_view text) {
  const auto needs_escape = [](char letter) { return letter == '"' || letter == '\\' || letter == '<'; };
  const auto is_plain = [&](char letter) { return letter >= ' ' && letter <= '~' && !needs_escape(letter); };
  separate();
  text_ += '"';
  if (std::ranges::all_of(text, is_plain)) {
    text_ += text;
  } else {
    for (const char letter : printable(text))
      text_ += needs_escape(letter) ? fmt::format("\\u{:04x}", int{letter}) : std::string(1, letter);
  }
  text_ += '"';
}

void JsonWriter::value(double number) {
  literal(std::isfinite(number) ? fmt::format("{:.4g}", number) : "null");
}

void JsonWriter::integer(std::int64_t number) {
  char digits[24];
  literal({digits, std::to_chars(digits, std::end(digits), number).ptr});
}

void JsonWriter::value(Microseconds time) {
  integer(time.duration.count() / 1000);
  const std::int64_t rest = time.duration.count() % 1000;
  if (rest == 0) return;
  text_ += '.';
  for (const int place : {100, 10, 1}) text_ += static_cast<char>('0' + rest / place % 10);
}

JsonWriter& JsonWriter::key(std::string_view name) {
  open('"');
  text_ += name;
  text_ += '"';
  text_ += ':';
  return *this;
}

void JsonWriter::open(char bracket) {
  separate();
  text_ += bracket;
  needs_comma_ = false;
}

void JsonWriter::close(char bracket) {
  text_ += bracket;
  needs_comma_ = true;
}

void JsonWriter::next_line() { open('\n'); }

}  // namespace nnemu::trace
