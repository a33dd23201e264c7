#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <span>

#include "emulator/analysis/tune/tuning.h"
#include "emulator/models/precision.h"
#include "emulator/report/text/style.h"

// `nnemu tune` finds the best placement of all the models of a scenario.
//
// - space.h lists the options of each stream and stage, and leaves out those that give wrong values.
// - evaluation.h runs a scenario, and ranks the result.
// - search.h decides which combinations of options to run.
// - tune.cpp divides the budget, confirms the winner on the text that is written, and picks the choices to
// show.
namespace nnemu::tune {

struct Settings {
  // By default this is energy if the scenario states an expectation, and otherwise latency.
  std::optional<Goal> goal;
  std::vector<ModelPrecision> precisions;  // Each float model is also tried as if converted to these.
  // If true, an option that may change values can be chosen even if the scenario does not compute them.
  bool allow_unchecked = false;
  // The number of full-length runs that the search may make. By default it follows from the length of a run.
  std::optional<std::uint64_t> runs;
  std::filesystem::path folder;  // Paths in the chosen scenario are relative to this folder.
  unsigned threads = 1;          // The result does not depend on the number of threads.
  // It gets the fraction of the search that is done.
  std::function<void(double)> progress;
};

// Throws InputError.
Tuning find_best(const ScenarioSource& source, ModelCache& models, const Settings& settings = {});

// These take one result for each phone.
std::string summarize(std::span<const Tuning> tunings, const TextStyle& style = {});
void write_json(std::span<const Tuning> tunings, std::ostream& out);

}  // namespace nnemu::tune
