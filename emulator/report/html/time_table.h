#pragma once

#include "emulator/report/html/page.h"
#include "emulator/report/report.h"

namespace nnemu::html {

struct TimeRow {
  std::vector<Cell> labels;
  TimeSplit time;
  std::string device;  // Whose colour its compute takes. May be empty.
};

// Where time went: after each row's labels come its total as a stacked bar, and the parts that any row has.
Table time_table(std::string title, std::vector<Table::Column> labels, std::vector<TimeRow> rows);

// A duration with a bar of its share of the longest.
Cell duration_bar(Duration duration, Duration longest);

}  // namespace nnemu::html
