#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emulator/analysis/compare/comparison.h"

// Chooses what a comparison shows beside its scores.
namespace nnemu {

struct DetailColumn {
  std::string heading;
  bool is_number = true;
  std::vector<std::string> cells;  // There is one for each row. They may all be empty.
};

// Returns the columns for the error range and for what is guessed. A comparison of units also has start-up
// times and energy, and one of a scenario on several phones has battery use and throttling.
std::vector<DetailColumn> detail_columns(const ComparisonReport& comparison);

// Returns false for a score that a comparison of units leaves out, to make room for its details.
bool is_shown_with_details(const ComparisonReport& comparison, Criterion criterion);

// Returns the row's caveats in a few words, such as "gpu guessed".
std::string describe_basis(const ComparisonReport& comparison, const ComparisonRow& row);

// A figure that CSV and JSON give beside the scores. It is absent if the run did not measure it.
struct ExtraFigure {
  const char* name;
  std::optional<double> value;
};
std::vector<ExtraFigure> extra_figures(const ComparisonRow& row);

}  // namespace nnemu
