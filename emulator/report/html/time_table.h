#pragma once

#include "emulator/report/html/page.h"
#include "emulator/report/report.h"

namespace nnemu::html {

struct TimeRow {
  std::vector<Cell> labels;
  TimeSplit time;
  std::string device;  // The compute segment has this device's colour. It may be empty.
  Duration hung{};     // The part of `time.compute` that passed in hangs. It gets a column of its own.
};

// Returns a table of where time went. Each row has its labels, its total as a stacked bar, and then its
// parts.
Table time_table(std::string title, std::vector<Table::Column> labels, std::vector<TimeRow> rows);

// Returns a cell with the duration, and a bar that shows its share of the longest.
Cell duration_bar(Duration duration, Duration longest);

}  // namespace nnemu::html
