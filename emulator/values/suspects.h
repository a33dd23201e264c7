#pragma once

#include <map>
#include <vector>

#include "emulator/events/events.h"
#include "emulator/scenario/scenario.h"

namespace nnemu {

// Something that may have changed the values of one step.
struct Suspect {
  enum class Cause { kDevice, kFault, kNotComputed };

  Cause cause = Cause::kDevice;
  DeviceIndex device{};
  const Model* step = nullptr;
  FaultIndex fault{};
  bool operator==(const Suspect&) const = default;
};

// Reads the events for what touched the values of each execution in flight. An execution with no suspect has
// computed exactly what the reference would.
class Suspects final : public EventReader {
 public:
  explicit Suspects(const Scenario& scenario) : scenario_(scenario) {}

  // And forgets them.
  std::vector<Suspect> take(const Origin& origin);

  void step_ran(const StepRan& event) override;
  void fault_fired(const FaultFired& event) override;
  void fell_back(const FellBack& event) override;

 private:
  void add(const Origin& origin, Suspect suspect);

  const Scenario& scenario_;
  std::map<std::pair<ClientIndex, std::uint64_t>, std::vector<Suspect>> by_execution_;
};

bool values_were_computed(std::span<const Suspect> suspects);

// A copy belongs to no execution, so a fault that strikes it makes no suspect.
bool copies_may_be_corrupt(const Scenario& scenario);

}  // namespace nnemu
