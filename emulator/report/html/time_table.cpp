#include "emulator/report/html/time_table.h"

#include <algorithm>
#include <iterator>

namespace nnemu::html {
namespace {

// Returns the segment of the bar that a part is drawn in, as a position in the legend.
std::size_t segment_of(const TimePart& part) {
  if (part.length == &TimeSplit::compute) return 0;
  if (part.length == &TimeSplit::dispatch) return 1;
  return part.length == &TimeSplit::transfer ? 2 : 3;
}

// Returns the parts in the order of the bar's segments.
std::vector<TimePart> time_columns() {
  std::vector<TimePart> parts(std::begin(kTimeParts), std::end(kTimeParts));
  std::ranges::stable_sort(parts, {}, segment_of);
  return parts;
}

}  // namespace

Cell duration_bar(Duration duration, Duration longest) {
  return {.text = to_string(duration), .bar = {share_of(duration, longest)}};
}

Table time_table(std::string title, std::vector<Table::Column> labels, std::vector<TimeRow> rows) {
  const std::vector<TimePart> parts = time_columns();
  Table table{.title = std::move(title),
              .columns = std::move(labels),
              .legend = {"compute", "dispatch", "transfer", "the rest", "hung"}};
  table.columns.push_back({"time", Table::Style::kBar});
  for (const TimePart& part : parts) table.columns.push_back({part.heading, Table::Style::kNumber});
  table.columns.push_back({"hung", Table::Style::kNumber});

  Duration longest{};
  for (const TimeRow& row : rows) longest = std::max(longest, sum_of(row.time));
  for (TimeRow& row : rows) {
    Cell total{.text = to_string(sum_of(row.time)),
               .bar = std::vector<double>(table.legend.size()),
               .device = row.device};
    row.time.compute -= std::min(row.hung, row.time.compute);
    total.bar.back() = share_of(row.hung, longest);
    for (const TimePart& part : parts)
      total.bar[segment_of(part)] += share_of(row.time.*part.length, longest);
    std::vector<Cell>& cells = table.rows.emplace_back(std::move(row.labels));
    cells.push_back(std::move(total));
    for (const TimePart& part : parts) {
      const Duration time = row.time.*part.length;
      cells.push_back({time > Duration::zero() ? to_string(time) : ""});
    }
    cells.push_back({row.hung > Duration::zero() ? to_string(row.hung) : "", Tone::kBad});
  }
  return table;
}

}  // namespace nnemu::html
