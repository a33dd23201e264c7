#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emulator/report/text/style.h"

namespace nnemu {

// Lays out text in aligned columns. Cells may hold users' text, which is made printable. A column with
// nothing below its heading is left out, and the last one wraps at the style's width if it is aligned left.
class TextTable {
 public:
  struct Cell {
    Cell(std::string text = {}, Tone tone = Tone::kPlain) : text(std::move(text)), tone(tone) {}
    Cell(const char* text) : text(text) {}
    std::string text;
    Tone tone = Tone::kPlain;
  };

  enum class Align { kLeft, kRight };
  struct Column {
    std::string heading;
    Align align = Align::kLeft;
  };

  // The first heading is emphasised as the table's title, and the rows are indented below it.
  explicit TextTable(std::vector<Column> columns) : columns_(std::move(columns)) {}

  void add(std::vector<Cell> row);
  bool empty() const { return rows_.empty(); }

  // Returns an empty string if there are no rows. Rows beyond `max_rows` are counted but not shown, unless
  // there is only one of them. By default there is no limit.
  std::string render(const TextStyle& style, std::size_t max_rows = -1) const;

 private:
  std::vector<Column> columns_;
  std::vector<std::vector<Cell>> rows_;
};

// Quotes a cell of a CSV file. Text that starts with =, +, - or @ gets a leading apostrophe, because a
// spreadsheet would run it as a formula even inside quotes.
std::string csv_text(std::string_view raw);

}  // namespace nnemu
