#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/base/input_error.h"

namespace nnemu::calibrate {

struct CsvRow {
  int line = 0;
  std::vector<std::string> cells;  // Quotes and surrounding spaces have been removed.

  // Returns an empty cell if the row ends before that column.
  std::string_view cell(std::size_t column) const {
    return column < cells.size() ? std::string_view(cells[column]) : std::string_view();
  }
};

struct CsvTable {
  std::string file;
  char separator = ',';
  CsvRow header;
  std::vector<CsvRow> rows;

  // Throws InputError if two columns have that name.
  std::optional<std::size_t> find_column(std::string_view name) const;
  SourceLocation where(const CsvRow& row) const { return {file, row.line}; }
};

// Compares names by their letters and digits only, ignoring case, so "Latency (ms)" equals "latency_ms".
// Non-ASCII letters count too.
bool same_name(std::string_view a, std::string_view b);

// Splits the value of an option such as "a, b".
std::vector<std::string> split_at_commas(std::string_view text);

// The header is the first row that has the column `required` and one of the `alternatives`, with a comma, a
// semicolon or a tab as the separator. Lines above it are skipped, as are empty rows, # comments, ``` fences
// and repeats of the header. Throws InputError.
CsvTable parse_csv(std::string_view text, const std::string& file, std::string_view required,
                   std::span<const std::string_view> alternatives);

}  // namespace nnemu::calibrate
