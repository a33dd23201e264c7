#pragma once

#include "emulator/analysis/explain/advice/keys.h"
#include "emulator/analysis/explain/explanation.h"

#include <span>

// The changes that are worth a trial. Each comes as a Suggestion with its kind, words and overrides.
namespace nnemu {

// The operation of the stream's model that an entry of PlacementReport::operations describes.
struct SourceOperation {
  const Model* model = nullptr;
  OperationIndex index{};
};

// One stream of a scenario, as it was placed.
struct Subject {
  const Scenario& scenario;
  const ScenarioKeys& keys;
  std::size_t position = 0;
  const PlacementReport& placement;
  std::span<const SourceOperation> sources;

  const StreamSpec& stream() const { return scenario.workload[position]; }
  Override set(std::string_view key, std::string value) const {
    return {keys.stream(position, key), std::move(value)};
  }
};

Suggestion use_the_cpu_alone(const Subject& subject);
// The other lists that can run the whole model, the shortest first, and automatic selection if it names
// devices now.
std::vector<Suggestion> device_lists(const Subject& subject);

// For each device, what would close each of its main exclusions, and what would close them all.
std::vector<Suggestion> support_changes(const Subject& subject);

// Each of these is nothing if it cannot make a difference.
std::optional<Suggestion> relax_to_float16(const Subject& subject);
std::optional<Suggestion> use_burst(const Subject& subject);
std::optional<Suggestion> use_cache(const Subject& subject);
std::optional<Suggestion> use_fastest(const Subject& subject);

}  // namespace nnemu
