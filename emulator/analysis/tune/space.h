#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "emulator/analysis/tune/tune.h"

namespace nnemu {
class ResultCache;
}

namespace nnemu::tune {

// One way to run a model stream or stage.
struct Option {
  std::vector<Override> overrides;
  // Options with the same form make the same change to the model's entry, such as a conversion. Form 0 makes
  // none.
  std::size_t form = 0;
  StreamSpec spec;  // The stream or stage as it is loaded with the overrides.
  Assignment assignment;
  // These two are for one execution that has the phone to itself.
  Duration latency{};
  std::optional<double> energy_joules;
  std::string problem;  // If it is not empty, it says why the option must not be chosen, such as "gives wrong
                        // values".

  bool is_usable() const { return problem.empty(); }
};

// A stream or stage that runs a model. Its first option is the one that the scenario states.
struct Decision {
  std::size_t client = 0;  // These three are as in clients_of().
  std::size_t stream = 0;
  std::optional<std::size_t> stage;
  // The first decision with the same entry of `models`. All those decisions must use options of the same
  // form.
  std::size_t leader = 0;
  std::vector<Option> options;
};

// Holds the position of an option for each decision.
using Combination = std::vector<std::size_t>;

// The options of all streams and stages. Options that behave alike are listed once.
struct Space {
  Scenario scenario;
  std::vector<Decision> decisions;
  std::vector<std::string> notes;

  const Option& option(const Combination& combination, std::size_t decision) const {
    return decisions[decision].options[combination[decision]];
  }
  Combination as_written() const { return Combination(decisions.size(), 0); }
  bool is_usable(const Combination& combination) const;
  Scenario scenario_of(const Combination& combination) const;
  std::vector<Override> overrides_of(const Combination& combination) const;

  // The remaining functions consider only usable options.
  double count_combinations() const;
  std::vector<Combination> all_combinations() const;
  // Gives each decision its option with the lowest cost. Every decision must have a usable option.
  Combination cheapest(const std::function<double(const Option&)>& cost) const;
  // Changes one option, and those that then need another form.
  Combination changed(Combination combination, std::size_t decision, std::size_t new_option) const;
};

// Finds the options by changing the scenario's keys, and runs each alone. Throws InputError.
Space list_options(ScenarioSource source, const Settings& settings, ModelCache& models, ResultCache& results);

}  // namespace nnemu::tune
