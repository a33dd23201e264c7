#pragma once

#include <functional>
#include <ostream>

#include "emulator/analysis/compare/comparison.h"
#include "emulator/report/text/style.h"
#include "emulator/scenario/load.h"

namespace nnemu {

// One of the scenarios to compare.
struct Variant {
  std::vector<std::string> labels;  // Its value on each axis of the Grid.
  ScenarioSource source;
};

// The runs to compare. An axis is something in which they differ: "scenario", "device", "phone", "unit" or a
// scenario key.
struct Grid {
  std::vector<std::string> axes;
  std::vector<Variant> variants;
  std::vector<std::string> varied;  // The axes that come from --vary, which are scenario keys.
  // A device's random numbers are normally seeded with its name. If this is true, they are seeded with its
  // position, so that the compared devices get the same numbers.
  bool draws_by_position = false;

  // Adds a variant for the CPU and for each device of a phone. `model` must come from
  // ScenarioSource::from_model(), and have chosen that phone. Throws InputError.
  void add_units(const Variant& model, const std::string& phone);

  // Replaces each variant with one variant for each value in "KEY=A,B,C". The values are YAML, so commas
  // inside brackets, braces or quotes do not separate values. Throws InputError.
  void vary(std::string_view assignment);
};

struct CompareOptions {
  unsigned threads = 1;  // The result does not depend on the number of threads.
  std::function<void(std::size_t finished)> progress;
};

// Runs every variant with the first one's seed, unless the seed is varied. Each model is loaded once. Throws
// InputError.
ComparisonReport compare(const Grid& grid, const CompareOptions& options = {});

std::string summarize(const ComparisonReport& comparison, const TextStyle& style = {});
void write_json(const ComparisonReport& comparison, std::ostream& out);
void write_csv(const ComparisonReport& comparison, std::ostream& out);
// Writes a test case for each expectation of each row.
void write_junit(const ComparisonReport& comparison, std::ostream& out);

}  // namespace nnemu
