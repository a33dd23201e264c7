#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/report/report.h"

// The result of `nnemu compare`, as plain data. Its strings may contain unescaped names from the user.
namespace nnemu {

inline constexpr std::string_view kPhoneAxis = "phone";
// On this axis, a model runs on the CPU and on each device of a phone in turn.
inline constexpr std::string_view kUnitAxis = "unit";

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
  // True if this is the best value among the rows that are compared. None is the best if they are all equal,
  // or if the lead of the lowest is within the error of the estimates.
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
  PowerReport power;  // That of the whole run, without the history of its temperature.

  std::optional<Duration> start_up() const;
  std::optional<Duration> cached_start_up() const;  // It is absent unless a later compilation hit the cache.
  std::optional<double> energy_per_result() const;
  // Returns when throttling began or, if the run ended first, when it would begin.
  std::optional<Duration> time_until_throttling() const;
  // These two count what is in the last plan of the stream, or of each of its stages.
  std::uint64_t steps() const;
  std::uint64_t cpu_operations() const;
};

// Returns a column heading for each axis: the last part of its key, or the whole key if that would be
// ambiguous.
std::vector<std::string> axis_headings(const std::vector<std::string>& axes);

// Rows of streams with the same name are compared with each other, and are adjacent. If every variant has
// only one stream, all rows are compared. Units are compared within each phone.
struct ComparisonReport {
  std::vector<std::string> axes;  // Each axis is "scenario", "device", "phone", "unit" or a scenario key.
  std::vector<ComparisonRow> rows;
  std::optional<std::uint64_t> seed;  // The seed of all runs. It is absent if the seed is varied.
  std::vector<std::string> verdicts;  // One sentence for each group of compared rows.
  std::vector<std::string> notes;

  bool has_axis(std::string_view axis) const;
  // Returns the row's value on an axis, or an empty string if there is no such axis.
  std::string_view label(const ComparisonRow& row, std::string_view axis) const;
  // Returns true if the row is for a unit other than the CPU, and that unit took no part of the model.
  bool unit_is_unused(const ComparisonRow& row) const;
  bool has_several_streams() const;
};

// Groups the rows that are compared with each other, marks the best scores and writes the verdicts. If
// the rows are units, there is a group for each phone. Otherwise there is one for each stream name, unless
// `all_compete` is true.
void rank_rows(ComparisonReport& comparison, bool all_compete);

}  // namespace nnemu
