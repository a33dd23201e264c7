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
  std::vector<std::string> cells;  // Without their quotes and the spaces around them.

  // A row may end early. The rest of it is empty.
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

// Only the letters and digits of a name count, in any case and script: "Latency (ms)" is latency_ms.
bool same_name(std::string_view a, std::string_view b);

// The values of an option such as "a, b".
std::vector<std::string> split_at_commas(std::string_view text);

// The header is the first row that has all the `required` columns, under whichever of comma, semicolon and
// tab makes it so. What stands above it is skipped, as are empty rows, # comments, ``` fences and repeats of
// the header. Throws InputError.
CsvTable parse_csv(std::string_view text, const std::string& file,
                   std::span<const std::string_view> required);

}  // namespace nnemu::calibrate
