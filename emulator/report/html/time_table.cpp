#include "emulator/report/html/time_table.h"

#include <algorithm>

namespace nnemu::html {
namespace {

struct TimeColumn {
  const char* heading;
  Duration TimeSplit::* time;
  std::size_t segment;  // Of the bar.
};

constexpr TimeColumn kTimeColumns[] = {
    {"compute", &TimeSplit::compute, 0},     {"dispatch", &TimeSplit::dispatch, 1},
    {"transfer", &TimeSplit::transfer, 2},   {"fence wait", &TimeSplit::fence_wait, 3},
    {"slot wait", &TimeSplit::slot_wait, 3}, {"compile", &TimeSplit::compile, 3},
    {"wake-up", &TimeSplit::wake_up, 3},     {"reload", &TimeSplit::reload, 3},
    {"throttled", &TimeSplit::throttled, 3}};

}  // namespace

Cell duration_bar(Duration duration, Duration longest) {
  return {.text = to_string(duration), .bar = {share_of(duration, longest)}};
}

Table time_table(std::string title, std::vector<Table::Column> labels, std::vector<TimeRow> rows) {
  Table table{.title = std::move(title),
              .columns = std::move(labels),
              .legend = {"compute", "dispatch", "transfer", "the rest"}};
  table.columns.push_back({"time", Table::Style::kBar});
  for (const TimeColumn& part : kTimeColumns) table.columns.push_back({part.heading, Table::Style::kNumber});

  Duration longest{};
  for (const TimeRow& row : rows) longest = std::max(longest, sum_of(row.time));
  for (TimeRow& row : rows) {
    Cell total{.text = to_string(sum_of(row.time)),
               .bar = std::vector<double>(table.legend.size()),
               .device = row.device};
    for (const TimeColumn& part : kTimeColumns)
      total.bar[part.segment] += share_of(row.time.*part.time, longest);
    std::vector<Cell>& cells = table.rows.emplace_back(std::move(row.labels));
    cells.push_back(std::move(total));
    for (const TimeColumn& part : kTimeColumns) {
      const Duration time = row.time.*part.time;
      cells.push_back({time > Duration::zero() ? to_string(time) : ""});
    }
  }
  return table;
}

}  // namespace nnemu::html
