#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emulator/simulation/devices/device_context.h"

namespace nnemu {

// The models that a driver call concerns. It caches the result of matching each fault's pattern against them.
class CallTarget {
 public:
  CallTarget() = default;
  explicit CallTarget(std::vector<SharedModel> models) : models_(std::move(models)) {}

  const std::vector<SharedModel>& models() const { return models_; }
  // Returns a description of the first operation that matches, or nothing if none does.
  const std::optional<std::string>& match(FaultIndex fault, const OperationPattern& pattern);
  // Returns the operands of the first model that a fault with this `target` corrupts.
  const std::vector<OperandIndex>& targets(const OperationPattern& target);

 private:
  std::vector<SharedModel> models_;
  std::map<FaultIndex, std::optional<std::string>> matches_;
  std::map<const OperationPattern*, std::vector<OperandIndex>> targets_;
};

// The faults that fired on one call.
struct FiredFaults {
  std::optional<Duration> delay;   // The sum of all the delays that fired.
  const Effect* effect = nullptr;  // The first effect that fired, other than a delay.
  Random* random = nullptr;        // The random generator of that effect's fault.
  // If the fault has a `target`, these are the operands that it corrupts instead of the step's outputs.
  std::span<const OperandIndex> targets;

  void add_delay(Duration more) {
    delay = std::min(delay.value_or(Duration::zero()) + more, kLongestDuration);
  }

  explicit operator bool() const { return delay || effect != nullptr; }

  template <class Kind>
  const Kind* as() const {
    return std::get_if<Kind>(effect);
  }
  template <class Kind>
  bool is(Kind kind) const {
    return as<Kind>() != nullptr && *as<Kind>() == kind;
  }
};

// The properties of a driver call that fault triggers can test.
struct FaultSite {
  Call call = Call::kExecute;
  CallTarget& call_target;
  Origin origin;
  bool fenced = false;  // True for an execute call that launches fenced work.
};

// Returns whether the effect can be applied to this call. Unlike can_happen(), it distinguishes fenced
// launches.
bool can_show(const Effect& effect, Call call, bool fenced);

// Decides which of a device's faults fire on each call, and reports them.
class FaultSchedule {
 public:
  explicit FaultSchedule(const DeviceContext& device);

  // From now on, `script` decides which faults fire on each call, instead of the scenario.
  void follow(std::function<FiredFaults(const FaultSite&)> script);

  // Counts the call, and returns the faults that fire on it.
  FiredFaults consult(const FaultSite& site);
  // Counts a call on which no fault can fire, because the driver is dead.
  void skip(Call call) { ++by_call_[position(call)].calls; }

  const DeviceSpec& device() const { return device_.spec; }
  bool has_faults(Call call) const { return script_ || !by_call_[position(call)].faults.empty(); }
  // Returns true if a fault may return stale outputs. The outputs of every successful call must then be
  // saved.
  bool serves_stale_outputs() const { return serves_stale_outputs_; }

 private:
  struct FaultState {
    FaultIndex index;
    const FaultSpec* spec;
    Random random;
    std::uint64_t fired = 0;
  };
  struct CallFaults {
    std::uint64_t calls = 0;
    std::vector<FaultState> faults;
    // Indices into `faults`. `numbered` holds those with an `nth` trigger, by call number, so that a call
    // skips the faults for other calls. `unnumbered` holds the rest.
    std::multimap<std::uint64_t, std::size_t> numbered;
    std::vector<std::size_t> unnumbered;
  };

  // Returns the indices of the faults that may fire on call number `nth`, in the scenario's order. The result
  // is valid until the next call.
  const std::vector<std::size_t>& candidates(const CallFaults& of_call, std::uint64_t nth);
  bool is_due(const FaultState& fault, std::uint64_t nth) const;

  const DeviceContext& device_;
  std::array<CallFaults, position(Call::kWait) + 1> by_call_;
  std::function<FiredFaults(const FaultSite&)> script_;
  // Holds the result of candidates() when it has to combine both kinds of fault.
  std::vector<std::size_t> merged_;
  bool serves_stale_outputs_ = false;
};

}  // namespace nnemu
