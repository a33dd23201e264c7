#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emulator/report/report.h"

// Several runs side by side, as plain data. Text may hold users' names as they are.
namespace nnemu {

// What is compared. Less is better in each.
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
  kEnergy,        // Of all devices over the whole run.
  kStreamEnergy,  // The part of that which the stream's own steps used.
  kFirstResult
};
Names<Criterion> names_of(Criterion);           // In the order of the columns.
std::string_view unit_of(Criterion criterion);  // "ns", "joules", or nothing for a count.
std::string field_name(Criterion criterion);    // In CSV and JSON: "p99_ns".

struct Score {
  // Nanoseconds, a count or joules. Nothing if the run did not measure it.
  std::optional<double> value;
  bool best = false;  // Among the rows that it competes with, and only if they differ.
};
std::string to_string(Criterion criterion, double value);  // "4.60 ms", "12", "3.10 mJ"

// One stream of one variant.
struct ComparisonRow {
  std::vector<std::string> labels;  // One for each of the axes.
  StreamReport stream;
  IndexedVector<Criterion, Score> scores;
  bool passed = true;           // Its expectations held.
  double bad_share_of_run = 0;  // The share of all streams' executions that were wrong, failed or stuck.

  std::uint64_t cpu_operations() const;  // Of its last plan.
};

// The last word of each key, unless two would then look alike.
std::vector<std::string> axis_headings(const std::vector<std::string>& axes);

// Rows of streams with the same name compete, and stand together. So do all, if each variant has one stream.
struct ComparisonReport {
  std::vector<std::string> axes;  // What varies: "scenario", "device", or a key.
  std::vector<ComparisonRow> rows;
  std::optional<std::uint64_t> seed;  // Nothing if it varies.
  std::vector<std::string> verdicts;  // A sentence for each group of rows.
  std::vector<std::string> notes;
};

}  // namespace nnemu
