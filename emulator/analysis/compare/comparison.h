#pragma once

#include "emulator/analysis/compare/comparison.h"

#include <optional>
#include <string>
#include <vector>

#include "emulator/report/report.h"

// The result of `nnemu compare`, as plain data. Its strings may contain unescaped names from the user.
namespace nnemu {

// The figures that are compared. Lower is better for all of them.
enum class Criterion {
  kMean,
  kP50,
  kP90,
  kP99,
  kMax,
  kLate,
  kFallbacks,
  kFailed,
  kWrong,
  kEnergy,        // The energy of all devices over the whole run.
  kStreamEnergy,  // The part of that energy which the stream's own steps used.
  kFirstResult
};
Names<Criterion> names_of(Criterion);           // The names are in column order.
std::string_view unit_of(Criterion criterion);  // Returns "ns", "joules", or an empty string for a count.
std::string field_name(Criterion criterion);    // Returns the name in CSV and JSON, such as "p99_ns".

struct Score {
  // The figure, in the unit that unit_of() gives. It is absent if the run did not measure it.
  std::optional<double> value;
  // True if this is the best value among the rows that are compared. If they are all equal, none is the best.
  bool best = false;
};
// Returns text such as "4.60 ms", "12" or "3.10 mJ".
std::string to_string(Criterion criterion, double value);

// One stream of one variant.
struct ComparisonRow {
  std::vector<std::string> labels;  // The variant's value on each axis.
  StreamReport stream;
  IndexedVector<Criterion, Score> scores;
  bool passed = true;           // True if all the stream's expectations passed.
  double bad_share_of_run = 0;  // The fraction of all streams' executions that were wrong, failed or stuck.
  std::vector<ExpectationReport> expectations;  // Those of this stream.

  std::uint64_t cpu_operations() const;  // Counts the CPU operations of the stream's last plan.
};

// Returns a column heading for each axis: the last part of its key, or the whole key if that would be
// ambiguous.
std::vector<std::string> axis_headings(const std::vector<std::string>& axes);

// Rows of streams with the same name are compared with each other, and are adjacent. If every variant has
// only one stream, all rows are compared.
struct ComparisonReport {
  std::vector<std::string> axes;  // Each axis is "scenario", "device" or a scenario key.
  std::vector<ComparisonRow> rows;
  std::optional<std::uint64_t> seed;  // The seed of all runs. It is absent if the seed is varied.
  std::vector<std::string> verdicts;  // One sentence for each group of compared rows.
  std::vector<std::string> notes;
};

// Groups the rows that are compared with each other, marks the best scores and writes the verdicts. If
// `all_compete` is true, all rows form one group. Otherwise there is a group for each stream name.
void rank_rows(ComparisonReport& comparison, bool all_compete);

}  // namespace nnemu
