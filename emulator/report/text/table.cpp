#include "emulator/report/text/table.h"

#include <algorithm>
#include <span>
#include <utility>

#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::string_view kGap = "  ";
constexpr std::size_t kNarrowestWrap = 40;

std::vector<std::string> wrap_words(std::string_view text, std::size_t width) {
  std::vector<std::string> lines(1);
  std::size_t used = 0;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find(' ', begin + 1), text.size());
    std::string_view word = text.substr(begin, end - begin);  // It includes the space before it.
    if (used > 0 && used + display_width(word) > width) {
      lines.emplace_back();
      word.remove_prefix(1);
      used = 0;
    }
    lines.back() += word;
    used += display_width(word);
    begin = end;
  }
  return lines;
}

// A width of 0 hides its column.
std::string render_row(std::span<const TextTable::Cell> cells, std::span<const TextTable::Column> columns,
                       std::span<const std::size_t> widths, const TextStyle& style) {
  std::string line;
  std::size_t column_start = 0;
  for (std::size_t at = 0; at < cells.size(); ++at) {
    if (widths[at] == 0) continue;
    const auto& [text, tone] = cells[at];
    const std::string padding(widths[at] - std::min(widths[at], display_width(text)), ' ');
    if (columns[at].align == TextTable::Align::kRight) {
      line += padding + style.paint(tone, text);
    } else if (at + 1 < cells.size() || at == 0) {
      line += style.paint(tone, text) + padding;
    } else {
      const std::size_t room = std::max(style.width, column_start + kNarrowestWrap) - column_start;
      std::string before;
      for (const std::string& part : wrap_words(text, room))
        line += std::exchange(before, "\n" + std::string(column_start, ' ')) + style.paint(tone, part);
    }
    line += kGap;
    column_start += widths[at] + kGap.size();
  }
  line.erase(line.find_last_not_of(' ') + 1);
  return line + "\n";
}

}  // namespace

void TextTable::add(std::vector<Cell> row) {
  row.resize(columns_.size());
  for (Cell& cell : row) cell.text = printable(cell.text);
  row[0].text.insert(0, kGap);
  rows_.push_back(std::move(row));
}

std::string TextTable::render(const TextStyle& style, std::size_t max_rows) const {
  if (rows_.empty()) return {};
  const auto shown = std::span(rows_).first(rows_.size() - 1 <= max_rows ? rows_.size() : max_rows);
  const bool only_title =
      std::ranges::all_of(std::span(columns_).subspan(1), &std::string::empty, &Column::heading);
  std::vector<std::size_t> widths(columns_.size());
  std::vector<Cell> headings;
  for (std::size_t at = 0; at < columns_.size(); ++at) {
    headings.emplace_back(printable(columns_[at].heading), at == 0 ? Tone::kHeading : Tone::kFaint);
    for (const std::vector<Cell>& row : shown) widths[at] = std::max(widths[at], display_width(row[at].text));
    if (widths[at] > 0 && !only_title) widths[at] = std::max(widths[at], display_width(headings[at].text));
  }
  std::string text = render_row(headings, columns_, widths, style);
  for (const std::vector<Cell>& row : shown) text += render_row(row, columns_, widths, style);
  if (shown.size() < rows_.size()) {
    text += style.paint(Tone::kFaint, fmt::format("{}and {} more; --json has them all", kGap,
                                                  with_commas(rows_.size() - shown.size()))) +
            "\n";
  }
  return text;
}

std::string csv_text(std::string_view raw) {
  const std::string text = printable(raw);
  const std::size_t first = text.find_first_not_of(' ');
  const bool is_formula =
      first != std::string::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos;
  std::string cell = is_formula ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell.find_first_of(",;\" ") == std::string::npos ? cell : '"' + cell + '"';
}

}  // namespace nnemu
