#include "emulator/scenario/syntax/numbers.h"

#include <charconv>
#include <cmath>
#include <limits>

#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu::reader {
namespace {

constexpr std::string_view kSpaces[] = {" ", "\t", "\r", "\n", "\u00a0", "\u2009", "\u202f"};
constexpr std::string_view kMinusSign = "\u2212";

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

bool is_between_digits(std::string_view text, std::size_t at) {
  return at > 0 && at + 1 < text.size() && is_digit(text[at - 1]) && is_digit(text[at + 1]);
}

bool take_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string without_separators(std::string_view text) {
  std::string digits;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '_' || !is_between_digits(text, at)) digits += text[at];
  }
  return digits;
}

// Parses an integer without converting it to a double, so that seeds above 2^53 stay exact.
std::optional<std::uint64_t> parse_digits(std::string_view text) {
  const std::string cleaned = without_separators(trimmed(text));
  std::string_view digits = cleaned;
  const int base = take_prefix(digits, "0x") ? 16 : 10;
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  return error == std::errc() && end == digits.data() + digits.size() ? std::optional(value) : std::nullopt;
}

}  // namespace

std::string_view trimmed(std::string_view text) {
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view space : kSpaces) {
      take_prefix(text, space);
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::optional<double> take_number(std::string_view& text) {
  std::string_view rest = trimmed(text);
  const bool negative = take_prefix(rest, "-") || take_prefix(rest, kMinusSign);
  if (!negative) take_prefix(rest, "+");
  if (rest.empty() || (!is_digit(rest[0]) && rest[0] != '.')) return std::nullopt;

  const std::string digits = without_separators(rest);
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc()) return std::nullopt;
  // Skips the number in the original text, which still has the underscores that `digits` lacks.
  for (auto used = end - digits.data(); used > 0; rest.remove_prefix(1)) used -= rest[0] == '_' ? 0 : 1;
  text = trimmed(rest);
  return negative ? -value : value;
}

std::optional<double> parse_number(std::string_view text) {
  std::string_view rest = text;
  if (const std::optional<double> value = take_number(rest); value && rest.empty()) return value;
  if (const auto whole = parse_digits(text)) return static_cast<double>(*whole);
  const std::string word = to_lower(text);
  if (word == ".nan") return std::numeric_limits<double>::quiet_NaN();
  if (word == ".inf" || word == "+.inf") return std::numeric_limits<double>::infinity();
  if (word == "-.inf") return -std::numeric_limits<double>::infinity();
  return std::nullopt;
}

void fail_number(const Node& node, std::string_view wanted, std::string remedy) {
  if (is_between_digits(node.text, std::min(node.text.find(','), node.text.size()))) {
    remedy = "A comma could mark decimals or thousands. Write 1.5, or 1500 or 1_500.";
  }
  node.fail_expecting(wanted, std::move(remedy));
}

double read_number(const Node& node, double least, double most) {
  const std::optional<double> value = parse_number(node.text);
  if (value && *value >= least && *value <= most) return *value;
  fail_number(node, fmt::format("a number from {:g} to {:g}", least, most),
              "Write a number in that range, with no unit.");
}

std::uint64_t read_integer(const Node& node, std::uint64_t least, std::uint64_t most) {
  std::optional<std::uint64_t> value = parse_digits(node.text);
  if (!value) {
    const double real = parse_number(node.text).value_or(-1);
    if (real >= 0 && real < 0x1p63 && real == std::trunc(real)) value = static_cast<std::uint64_t>(real);
  }
  if (value && *value >= least && *value <= most) return *value;
  fail_number(node, fmt::format("a whole number from {} to {}", least, most),
              "Write a number in that range, with no unit.");
}

double Fraction::read(const Node& node) {
  std::string_view rest = node.text;
  std::optional<double> value = take_number(rest);
  if (value && take_prefix(rest, "%")) *value /= 100;
  if (value && rest.empty() && *value >= 0 && *value <= 1) return *value;
  fail_number(node, "a fraction from 0 to 1", "For example, write 0.01 or 1%.");
}

ValueSchema Fraction::schema() {
  return compound_schema(
      ValueSchema::Type::kEither,
      {Number<0, 1>::schema, [] { return word_schema(ValueSchema::Type::kMeasure, {"1%"}); }}, "fraction");
}

}  // namespace nnemu::reader
