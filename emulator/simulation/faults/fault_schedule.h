#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emulator/simulation/devices/device_context.h"

namespace nnemu {

// The models that a call is about. It looks for each pattern once.
class Subject {
 public:
  Subject() = default;
  explicit Subject(std::vector<SharedModel> models) : models_(std::move(models)) {}

  const std::vector<SharedModel>& models() const { return models_; }
  // Describes the operation that matches, if one does.
  const std::optional<std::string>& match(FaultIndex fault, const OperationPattern& pattern);

 private:
  std::vector<SharedModel> models_;
  std::map<FaultIndex, std::optional<std::string>> matches_;
};

// What befalls one call.
struct FiredFaults {
  std::optional<Duration> delay;   // The sum of all that fired.
  const Effect* effect = nullptr;  // The first that fired of any other kind.
  Random* random = nullptr;        // That fault's.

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

// One call, as triggers see it.
struct FaultSite {
  Call call = Call::kExecute;
  Subject& subject;
  Origin origin;
  bool fenced = false;  // An execute call that is a fenced launch.
};

// Whether this very call can show the effect.
bool can_show(const Effect& effect, Call call, bool fenced);

// Decides which of a device's faults fire on each call, and reports them.
class FaultSchedule {
 public:
  explicit FaultSchedule(const DeviceContext& device);

  // From now on `script` says what befalls each call, in place of the scenario.
  void follow(std::function<FiredFaults(const FaultSite&)> script);

  // Counts the call too.
  FiredFaults consult(const FaultSite& site);
  // Counts a call that no fault can befall, because it finds the driver dead.
  void skip(Call call) { ++by_call_[position(call)].calls; }

  bool has_faults(Call call) const { return script_ || !by_call_[position(call)].faults.empty(); }
  // If so, every successful call must be seen, so that what it wrote can be kept.
  bool serves_stale_outputs() const { return serves_stale_outputs_; }

 private:
  struct Armed {
    FaultIndex index;
    const FaultSpec* spec;
    Random random;
    std::uint64_t fired = 0;
  };
  struct CallFaults {
    std::uint64_t calls = 0;
    std::vector<Armed> faults;
    // Positions in `faults`, so that a call never looks at one that is meant for another.
    std::multimap<std::uint64_t, std::size_t> numbered;
    std::vector<std::size_t> unnumbered;
  };

  const std::vector<std::size_t>& candidates(const CallFaults& of_call, std::uint64_t nth);
  bool is_due(const Armed& fault, std::uint64_t nth) const;

  const DeviceContext& device_;
  std::array<CallFaults, position(Call::kWait) + 1> by_call_;
  std::function<FiredFaults(const FaultSite&)> script_;
  std::vector<std::size_t> merged_;
  bool serves_stale_outputs_ = false;
};

}  // namespace nnemu
