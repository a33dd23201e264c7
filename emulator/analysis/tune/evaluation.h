#pragma once

#include <memory>
#include <string>
#include <vector>

#include "emulator/analysis/tune/tuning.h"

namespace nnemu {
class ResultCache;
}

namespace nnemu::tune {

// What a run showed about one stream or stage, beyond its report.
struct ClientFacts {
  bool may_alter_values = false;  // A device's numerics, a stale cache or a translation took part.
  bool corrupted = false;         // A `corrupt` fault fired on its work.
  bool met_stale_cache = false;
  // These two describe its last compilation. The placement is null unless the run asked for it.
  Status compiled;
  std::shared_ptr<const PlacementReport> placement;
};

struct ObservedRun {
  Report report;
  std::vector<ClientFacts> clients;  // The index is a ClientIndex.
};

// Throws InputError as run_scenario() does.
ObservedRun observe(const Scenario& scenario, ResultCache& results, bool with_placements = false);

// Returns why the client's values rule its placement out, such as "gives wrong values", or an empty string.
// Values that may have been altered must have been compared with the reference, unless `allow_unchecked` is
// true.
std::string why_values_are_unfit(const StreamReport& client, const ClientFacts& facts, bool allow_unchecked);

// The part of a run's figures that one stream or stage causes, and how far that may be off on a real phone.
struct ClientCost {
  double latency_ns = 0;
  double energy_joules = 0;
  ErrorMargin margin;

  double figure(Goal goal) const { return goal == Goal::kEnergy ? energy_joules : latency_ns; }
};

// The result of one combination of options.
struct Evaluation {
  RunFigures figures;
  // This counts what rules the combination out whatever the scenario expects, such as corrupted values.
  std::uint32_t defects = 0;
  // It grows with the distance from meeting the expectations, and is 0 if they are all met.
  double miss = 0;
  std::vector<ClientCost> costs;  // The index is a ClientIndex.
  std::uint64_t work =
      0;  // The executions of all streams and stages, which tell how long a run takes to simulate.
  bool power_is_guessed = false;
  // It is true if values may have changed in a way that trying each option alone does not cover.
  bool needs_value_check = false;

  bool passes() const { return defects == 0 && miss == 0; }
  // Returns infinity for an energy that is not known.
  double figure(Goal goal) const;
  void add_defect(std::string description);
};

// If `assumes_right_values` is true, the run only simulated the timing of a scenario that computes values,
// and expectations about `wrong` are judged as if no result was wrong.
Evaluation evaluate(const ObservedRun& run, bool assumes_right_values);

// Runs a scenario in which every stream's length, and the time that heat takes to build up, is multiplied by
// `scale`. The streams overlap and throttle much as they do in the whole run. The figures are good only for
// comparing with those of other such runs.
Evaluation run_shortened(Scenario scenario, double scale, ResultCache& results, bool assumes_right_values);

}  // namespace nnemu::tune
