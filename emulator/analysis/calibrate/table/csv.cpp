#include "emulator/analysis/calibrate/table/csv.h"

#include <algorithm>
#include <cctype>

#include "emulator/base/text.h"
#include "emulator/scenario/syntax/numbers.h"
#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

constexpr std::string_view kSeparators = ",;\t";
constexpr std::string_view kByteOrderMark = "\ufeff";
// These non-ASCII spaces, hyphens and East Asian brackets occur in column names, but are not letters.
constexpr std::string_view kTypographicMarks[] = {kByteOrderMark, "\u00a0", "\u202f", "\u3000",
                                                  "\u2011",       "\u2013", "\uff08", "\uff09"};

class RowScanner {
 public:
  RowScanner(std::string_view text, char separator) : text_(text), separator_(separator) {}

  bool at_end() const { return text_.empty(); }
  // Returns the line on which an unclosed quote starts, or 0.
  int unclosed_quote() const { return unclosed_quote_; }

  CsvRow next() {
    CsvRow row{.line = line_};
    do {
      row.cells.push_back(take_cell());
    } while (take(separator_));
    take_line_end();
    return row;
  }

 private:
  bool take(char wanted) {
    if (!text_.starts_with(wanted)) return false;
    text_.remove_prefix(1);
    return true;
  }

  bool take_line_end() {
    const bool had_return = take('\r');
    if (!take('\n') && !had_return) return false;
    ++line_;
    return true;
  }

  std::string take_cell() {
    while (take(' ')) continue;
    std::string cell = take('"') ? take_quoted() : "";
    const char ends[] = {separator_, '\r', '\n', '\0'};
    const std::string_view plain = text_.substr(0, text_.find_first_of(ends));
    text_.remove_prefix(plain.size());
    return std::string(reader::trimmed(cell.append(plain)));
  }

  std::string take_quoted() {
    const int opened = line_;
    std::string cell;
    while (!at_end()) {
      if (take_line_end()) {
        cell += '\n';
      } else if (take('"')) {
        if (!take('"')) return cell;
        cell += '"';
      } else {
        cell += text_.front();
        text_.remove_prefix(1);
      }
    }
    unclosed_quote_ = opened;
    return cell;
  }

  std::string_view text_;
  char separator_;
  int line_ = 1;
  int unclosed_quote_ = 0;
};

std::string letters_and_digits(std::string_view name) {
  std::string kept;
  while (!name.empty()) {
    const auto byte = static_cast<unsigned char>(name.front());
    const auto* mark = std::ranges::find_if(kTypographicMarks,
                                            [&](auto one) { return byte >= 0x80 && name.starts_with(one); });
    const bool is_mark = mark != std::end(kTypographicMarks);
    if (!is_mark && (byte >= 0x80 || std::isalnum(byte) != 0)) kept += name.front();
    name.remove_prefix(is_mark ? mark->size() : 1);
  }
  return to_lower(kept);
}

bool has_cell(const CsvRow& row, std::string_view name) {
  return std::ranges::any_of(row.cells, [&](const std::string& cell) { return same_name(cell, name); });
}

bool is_blank(std::span<const std::string> cells) { return std::ranges::all_of(cells, &std::string::empty); }

// A first cell such as "#3" is a row number, not a comment.
bool is_comment(const CsvRow& row) {
  const std::string& first = row.cells.front();
  return first.starts_with("```") ||
         (first.starts_with('#') && std::isdigit(static_cast<unsigned char>(first[1])) == 0);
}

void check_width(const CsvTable& table, const CsvRow& row) {
  const std::vector<std::string>& header = table.header.cells;
  const std::size_t shared = std::min(header.size(), row.cells.size());
  if (is_blank(std::span(row.cells).subspan(shared))) return;
  throw InputError(table.where(row),
                   fmt::format("this row has {} cells, but the header on line {} has {}", row.cells.size(),
                               table.header.line, header.size()),
                   "Put a cell that holds the separator in quotes, and write 2.5 for 2,5 between commas.");
}

void read_rows(RowScanner& scanner, CsvTable& table) {
  while (!scanner.at_end()) {
    CsvRow row = scanner.next();
    if (scanner.unclosed_quote() != 0) {
      throw InputError({table.file, scanner.unclosed_quote()}, "a quote opens here and never closes",
                       "Close it. A quote inside quotes is written twice.");
    }
    if (is_blank(row.cells) || is_comment(row)) continue;
    if (std::ranges::equal(row.cells, table.header.cells, same_name)) continue;
    check_width(table, row);
    table.rows.push_back(std::move(row));
  }
}

[[noreturn]] void fail_header(const std::string& file, const CsvRow& nearest, std::string_view required,
                              std::span<const std::string_view> alternatives) {
  const std::string remedy =
      fmt::format("The header needs '{}' and one of these columns, between commas, semicolons or tabs: {}.",
                  required, listing(alternatives));
  if (nearest.cells.empty()) throw InputError({file}, "there is no header row", remedy);
  const std::string_view missing = has_cell(nearest, required) ? alternatives.front() : required;
  throw InputError({file, nearest.line}, fmt::format("the header has no column '{}'", missing), remedy);
}

}  // namespace

bool same_name(std::string_view a, std::string_view b) {
  return letters_and_digits(a) == letters_and_digits(b);
}

std::vector<std::string> split_at_commas(std::string_view text) { return RowScanner(text, ',').next().cells; }

std::optional<std::size_t> CsvTable::find_column(std::string_view name) const {
  std::optional<std::size_t> found;
  for (std::size_t at = 0; at < header.cells.size(); ++at) {
    if (!same_name(header.cells[at], name)) continue;
    if (found) {
      throw InputError(where(header),
                       fmt::format("columns {} and {} are both {}", *found + 1, at + 1, in_quotes(name)),
                       "Remove or rename one of them.");
    }
    found = at;
  }
  return found;
}

CsvTable parse_csv(std::string_view text, const std::string& file, std::string_view required,
                   std::span<const std::string_view> alternatives) {
  if (const std::size_t at = text.find('\0'); at != std::string_view::npos) {
    throw InputError({file, 1 + static_cast<int>(std::ranges::count(text.substr(0, at), '\n'))},
                     "there is a NUL byte here, as in UTF-16 text or a workbook",
                     "Save the table as CSV, in UTF-8.");
  }
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

  // This is the widest row that has some of the required columns. If there is no header, the error points to
  // it.
  CsvRow nearest;
  for (const char separator : kSeparators) {
    for (RowScanner scanner(text, separator); !scanner.at_end();) {
      CsvRow row = scanner.next();
      const bool has_required = has_cell(row, required);
      const bool has_alternative =
          std::ranges::any_of(alternatives, [&](auto name) { return has_cell(row, name); });
      if (has_required && has_alternative) {
        CsvTable table{file, separator, std::move(row)};
        read_rows(scanner, table);
        return table;
      }
      if (row.cells.size() > nearest.cells.size() && (has_required || has_alternative)) nearest = row;
    }
  }
  fail_header(file, nearest, required, alternatives);
}

}  // namespace nnemu::calibrate
