#include "emulator/report/json_writer.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kLongestInteger = 20;

bool needs_escape(char letter) { return letter == '"' || letter == '\\' || letter == '<'; }

bool is_plain(char letter) { return letter >= ' ' && letter <= '~' && !needs_escape(letter); }

[[gnu::noinline]] std::string escaped(std::string_view text) {
  std::string result;
  for (const char letter : printable(text))
    result += needs_escape(letter) ? fmt::format("\\u{:04x}", int{letter}) : std::string(1, letter);
  return result;
}

}  // namespace

void JsonWriter::grow(std::size_t count) { buffer_.resize(2 * (size_ + count)); }

void JsonWriter::value(std::string_view text) {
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
  char* digits = reserve(kLongestInteger);
  size_ += std::to_chars(digits, digits + kLongestInteger, number).ptr - digits;
}

void JsonWriter::integer(std::uint64_t number) {
  separate();
  char* digits = reserve(kLongestInteger);
  size_ += std::to_chars(digits, digits + kLongestInteger, number).ptr - digits;
}

void JsonWriter::exact(std::string_view text) {
  if (std::ranges::all_of(text, is_plain)) return value(text);
  literal(nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
}

void JsonWriter::exact(double number) {
  if (number == std::trunc(number) && std::abs(number) < 0x1p53)
    return value(static_cast<std::int64_t>(number));
  literal(nlohmann::json(number).dump());
}

void JsonWriter::value(Microseconds time) {
  value(time.duration.count() / 1000);
  const std::int64_t rest = time.duration.count() % 1000;
  if (rest == 0) return;
  const auto digit = [&](int place) { return static_cast<char>('0' + rest / place % 10); };
  const char decimals[] = {'.', digit(100), digit(10), digit(1)};
  append({decimals, sizeof decimals});
}

}  // namespace nnemu
