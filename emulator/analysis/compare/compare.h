#pragma once

#include <functional>
#include <ostream>

#include "emulator/analysis/compare/comparison.h"
#include "emulator/report/text/style.h"
#include "emulator/scenario/load.h"

namespace nnemu {

struct Variant {
  std::vector<std::string> labels;  // One for each of the axes.
  ScenarioSource source;
};

// The runs to compare.
struct Grid {
  std::vector<std::string> axes;
  std::vector<Variant> variants;
  std::vector<std::string> varied;  // The axes that are keys.
  // Random draws go by a device's name. With this, devices in the same position get the same ones instead.
  bool draws_by_position = false;

  // Multiplies the variants by "KEY=A,B,C". The values are YAML, so a comma within brackets, braces or quotes
  // parts nothing. Throws InputError.
  void vary(std::string_view assignment);
};

struct CompareOptions {
  unsigned threads = 1;  // The result does not depend on it.
  std::function<void(std::size_t finished)> progress;
};

// Runs every variant with the first one's seed, unless the seed is varied. Each model is loaded once. Throws
// InputError.
ComparisonReport compare(const Grid& grid, const CompareOptions& options = {});

std::string summarize(const ComparisonReport& comparison, const TextStyle& style = {});
void write_json(const ComparisonReport& comparison, std::ostream& out);
void write_csv(const ComparisonReport& comparison, std::ostream& out);

}  // namespace nnemu
