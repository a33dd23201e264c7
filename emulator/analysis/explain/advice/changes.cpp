#include "emulator/analysis/explain/advice/changes.h"

#include <algorithm>
#include <set>

#include "emulator/models/loaded_model.h"
#include "emulator/report/text/wording.h"
#include "emulator/scenario/yaml_text.h"
#include "emulator/simulation/devices/model_summary.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxDevicesToPair = 8;

// These are positions in Scenario::devices. The position after the last of those stands for the CPU.
using DeviceSet = std::vector<std::size_t>;

// Returns each driver alone and all of them. If there are few, it adds each pair and all but one, which with
// up to four drivers gives every subset.
std::set<DeviceSet> driver_subsets(const ExplainedStream& explained) {
  const Scenario& scenario = explained.scenario;
  DeviceSet all;
  for (std::size_t at = 0; at < scenario.devices.size(); ++at) {
    if (scenario.devices[at].access.nnapi && explained.may_use(at)) all.push_back(at);
  }
  std::set<DeviceSet> subsets = {all};
  for (const std::size_t one : all) {
    subsets.insert({one});
    if (all.size() > kMaxDevicesToPair) continue;
    DeviceSet others = all;
    std::erase(others, one);
    subsets.insert(others);
    for (const std::size_t other : others) {
      if (other < one) subsets.insert({other, one});
    }
  }
  subsets.erase(DeviceSet());
  return subsets;
}

// Knows which of a model's operations each device supports.
class Coverage {
 public:
  Coverage(const Scenario& scenario, const Model& model) {
    for (std::size_t at = 0; at < scenario.device_count(); ++at)
      supported_.push_back(supported_by(scenario.device(static_cast<DeviceIndex>(at)), model));
  }

  bool is_complete(const DeviceSet& devices) const {
    for (std::size_t operation = 0; operation < supported_[0].size(); ++operation) {
      if (std::ranges::none_of(devices,
                               [&](std::size_t device) -> bool { return supported_[device][operation]; }))
        return false;
    }
    return true;
  }

 private:
  std::vector<std::vector<bool>> supported_;
};

bool computes_in_float32(const Model& model) {
  std::vector<const Model*> models = referenced_models(model);
  models.push_back(&model);
  return std::ranges::any_of(models, [](const Model* searched) {
    return std::ranges::any_of(searched->operations, [&](const Operation& operation) {
      return !operation.inputs.empty() &&
             searched->operands[operation.inputs[0]].type.code == OperandCode::kTensorFloat32;
    });
  });
}

Suggestion use_devices(const ExplainedStream& explained, const std::vector<std::string>& names) {
  std::vector<std::string> quoted(names.size());
  std::ranges::transform(names, quoted.begin(), yaml_string);
  const bool cpu_alone = names.size() == 1 && names[0] == kCpuDeviceName;
  return {.kind = Suggestion::Kind::kDevices,
          .change = names.empty() ? "Let the runtime choose the devices"
                    : cpu_alone   ? "Use only the CPU"
                                  : "Use only " + joined(names, " and "),
          .overrides = {explained.set("devices", "[" + joined(quoted) + "]")}};
}

}  // namespace

Suggestion use_the_cpu_alone(const ExplainedStream& explained) {
  if (explained.calls_framework()) return use_delegates(explained, {});
  return use_devices(explained, {std::string(kCpuDeviceName)});
}

std::vector<Suggestion> device_lists(const ExplainedStream& explained) {
  const Scenario& scenario = explained.scenario;
  const std::size_t cpu = scenario.devices.size();
  std::vector<DeviceSet> lists;
  for (DeviceSet drivers : driver_subsets(explained)) {
    lists.push_back(drivers);
    drivers.push_back(cpu);
    lists.push_back(std::move(drivers));
  }
  std::ranges::stable_sort(lists, {}, &DeviceSet::size);

  std::vector<Suggestion> changes;
  // NNAPI allows a timeout only on a compilation for exactly one device.
  const bool needs_one_device = explained.stream().timeout.has_value();
  if (!explained.stream().devices.empty() && !needs_one_device) changes.push_back(use_devices(explained, {}));
  const Coverage coverage(scenario, *explained.stream().model->model);
  for (const DeviceSet& list : lists) {
    if ((needs_one_device && list.size() > 1) || !coverage.is_complete(list)) continue;
    std::vector<std::string> names;
    for (const std::size_t device : list)
      names.push_back(scenario.device(static_cast<DeviceIndex>(device)).name);
    changes.push_back(use_devices(explained, names));
  }
  return changes;
}

std::optional<Suggestion> relax_to_float16(const ExplainedStream& explained) {
  const Model& model = *explained.stream().model->model;
  if (model.relaxed || !computes_in_float32(model)) return std::nullopt;
  return Suggestion{.kind = Suggestion::Kind::kRelaxed,
                    .change = "Allow float16 arithmetic",
                    .overrides = {explained.set("relaxed", "true")}};
}

std::optional<Suggestion> use_burst(const ExplainedStream& explained) {
  // A framework decides by itself when to use bursts, and `mode` would turn the stream into an NNAPI one.
  if (explained.calls_framework()) return std::nullopt;
  const auto has_bursts = [](const DeviceSpec& device) { return device.latency.burst_dispatch.has_value(); };
  const StreamSpec& stream = explained.stream();
  // A burst runs one execution at a time, and waits for no fence.
  const bool may_overlap = stream.stage ? stream.max_in_flight > 1
                                        : stream.mode == Mode::kAsync && (stream.every || stream.arrivals);
  const bool one_at_a_time = (stream.mode == Mode::kSync || stream.mode == Mode::kAsync) && !may_overlap;
  if (!one_at_a_time || std::ranges::none_of(explained.scenario.devices, has_bursts)) return std::nullopt;
  return Suggestion{.kind = Suggestion::Kind::kBurst,
                    .change = "Use burst execution",
                    .overrides = {explained.set("mode", "burst")}};
}

std::optional<Suggestion> use_cache(const ExplainedStream& explained, std::uint64_t executions) {
  const StreamSpec& stream = explained.whole();
  const bool restarts = stream.restart_every && *stream.restart_every < executions;
  const bool can_run_twice = executions >= 2 || !(stream.after || stream.duration || stream.arrivals);
  if (explained.stream().cache || explained.scenario.devices.empty() || !can_run_twice) return std::nullopt;
  Suggestion caching{.kind = Suggestion::Kind::kCache,
                     .change = "Cache the compilation",
                     .overrides = {explained.set("cache", "true")},
                     .goal = Suggestion::Goal::kNextStartUp};
  // The gain only shows at a second start, so the trial needs one.
  const auto set = [&](std::string_view key, std::uint64_t value) {
    caching.overrides.push_back(
        {explained.keys.stream(explained.client().stream, key), std::to_string(value)});
  };
  if (executions < 2) set("count", 2);
  if (!restarts) set("restart_every", executions - executions / 2);
  return caching;
}

std::optional<Suggestion> use_fastest(const ExplainedStream& explained) {
  const bool has_a_choice = !explained.scenario.devices.empty() && explained.stream().devices.size() != 1;
  if (explained.calls_framework() || explained.scenario.partitioner == Partitioner::kFastest || !has_a_choice)
    return std::nullopt;
  Suggestion fastest{.kind = Suggestion::Kind::kFastest,
                     .change = "Partition by modelled time, which no phone does",
                     .overrides = {{"runtime.partitioner", "fastest"}}};
  // The key `runtime` makes NNAPI the default framework, so the other streams have to state theirs.
  for (const WorkloadClient& client : explained.clients) {
    const Framework framework = client.spec->framework;
    if (framework != Framework::kNnapi)
      fastest.overrides.push_back(
          {explained.keys.client(client, "framework"), std::string(name_of(framework))});
  }
  return fastest;
}

}  // namespace nnemu
