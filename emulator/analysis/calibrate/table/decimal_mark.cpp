#include "emulator/analysis/calibrate/table/decimal_mark.h"

#include <algorithm>
#include <string>

#include "emulator/base/text.h"
#include "emulator/scenario/syntax/numbers.h"
#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

constexpr std::string_view kDigits = "0123456789";
// The last three are a no-break space, a narrow no-break space and a typographic apostrophe.
constexpr std::string_view kGroupMarks[] = {",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"};

std::size_t leading_digits(std::string_view text) {
  return std::min(text.find_first_not_of(kDigits), text.size());
}

// Converts the full-width digits that East Asian keyboards produce to ASCII.
std::string with_plain_digits(std::string_view text) {
  constexpr std::string_view kWide = "０１２３４５６７８９．，";
  constexpr std::string_view kPlain = "0123456789.,";
  constexpr std::size_t kBytesEach = kWide.size() / kPlain.size();
  std::string plain;
  while (!text.empty()) {
    const bool may_be_wide = text.size() >= kBytesEach && text.front() == kWide.front();
    const std::size_t at = may_be_wide ? kWide.find(text.substr(0, kBytesEach)) : std::string_view::npos;
    const bool is_wide = at != std::string_view::npos;
    plain += is_wide ? kPlain[at / kBytesEach] : text.front();
    text.remove_prefix(is_wide ? kBytesEach : 1);
  }
  return plain;
}

// Reads the cell, assuming that `mark` is the decimal mark and that any other mark groups thousands.
std::optional<double> read_with_mark(std::string_view cell, char mark) {
  const std::string typed = with_plain_digits(cell);
  std::string_view text = typed;
  std::string plain(text.substr(0, leading_digits(text)));
  text.remove_prefix(plain.size());
  const bool may_be_grouped = !plain.empty() && plain.size() <= 3 && plain[0] != '0';
  for (const std::string_view group : kGroupMarks) {
    while (may_be_grouped && group[0] != mark && text.starts_with(group) &&
           leading_digits(text.substr(group.size())) == 3) {
      plain += text.substr(group.size(), 3);
      text.remove_prefix(group.size() + 3);
    }
  }
  if (mark == ',' && text.find('.') != std::string_view::npos) return std::nullopt;
  plain += text;
  std::ranges::replace(plain, mark, '.');
  std::string_view rest = plain;
  const std::optional<double> number = reader::take_number(rest);
  return rest.empty() ? number : std::nullopt;
}

}  // namespace

void DecimalMark::learn_from(std::string_view cell) {
  const bool fits_point = read_with_mark(cell, '.').has_value();
  const bool fits_comma = read_with_mark(cell, ',').has_value();
  saw_point_ |= fits_point && !fits_comma;
  saw_comma_ |= fits_comma && !fits_point;
}

std::optional<double> DecimalMark::read(std::string_view cell, const SourceLocation& where) const {
  const std::optional<double> with_point = read_with_mark(cell, '.');
  const std::optional<double> with_comma = read_with_mark(cell, ',');
  if (!with_point || !with_comma || with_point == with_comma) return with_point ? with_point : with_comma;
  if (saw_point_ != saw_comma_) return saw_point_ ? with_point : with_comma;
  // A point is ambiguous only if semicolons or other numbers suggest that the table uses decimal commas.
  if (!saw_comma_ && separator_ != ';' && cell.find(',') == std::string_view::npos) return with_point;
  const auto [small, large] = std::minmax(*with_point, *with_comma);
  throw InputError(where, fmt::format("{} could mean {} or {}", in_quotes(cell), small, large),
                   fmt::format("Write {:.4f} or {}.", small, large));
}

}  // namespace nnemu::calibrate
