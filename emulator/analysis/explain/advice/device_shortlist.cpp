#include <algorithm>
#include <limits>
#include <numeric>

#include "emulator/analysis/explain/advice/changes.h"
#include "emulator/analysis/explain/trials.h"

// Each candidate change takes a run of the whole scenario, so trying every device of a large scenario would
// take time in the square of their number. The devices are therefore ranked first, each in a scenario of its
// own.
namespace nnemu {
namespace {

constexpr std::size_t kMostDevicesAllTried = 8;
constexpr std::size_t kDevicesOnShortlist = 4;
constexpr std::uint64_t kExecutionsAlone = 5;

// Returns the stream once for each way in which it can reach the device.
std::vector<StreamSpec> ways_to_use(const StreamSpec& stream, const DeviceSpec& device) {
  const StreamSpec plain{.name = stream.name,
                         .model_name = stream.model_name,
                         .model = stream.model,
                         .count = kExecutionsAlone,
                         .preference = stream.preference,
                         .loop_timeout = stream.loop_timeout,
                         .inputs = stream.inputs,
                         .input_samples = stream.input_samples,
                         .where = stream.where,
                         .framework = stream.framework};
  std::vector<StreamSpec> ways;
  if (stream.framework != Framework::kNnapi) {
    if (device.access.direct) ways.emplace_back(plain).delegates = {{.device = device.name}};
    if (device.access.nnapi)
      ways.emplace_back(plain).delegates = {{.device = std::string(kNnapiDelegateName)}};
  } else if (device.access.nnapi) {
    ways = {plain, plain};
    ways.back().devices = {device.name};
  }
  return ways;
}

// Returns the stream's median latency in nanoseconds on a phone with only this device, or infinity.
double latency_alone(TrialRunner& runner, const ExplainedStream& explained, const DeviceSpec& device) {
  const Scenario& whole = explained.scenario;
  Scenario alone{.file = whole.file,
                 .seed = whole.seed,
                 .values = Values::kNever,
                 .partitioner = whole.partitioner,
                 .partitioning = whole.partitioning,
                 .cpu = whole.cpu,
                 .devices = {device}};
  double best = std::numeric_limits<double>::infinity();
  for (StreamSpec& stream : ways_to_use(explained.stream(), device)) {
    alone.workload = {std::move(stream)};
    const Trial trial = runner.run_other(alone).front();
    if (trial.has_latency()) best = std::min(best, static_cast<double>(trial.latency.p50.count()));
  }
  return best;
}

std::set<std::size_t> fastest_devices(TrialRunner& runner, const ExplainedStream& explained,
                                      bool with_full_support, std::size_t count) {
  std::vector<double> costs;
  for (DeviceSpec device : explained.scenario.devices) {
    if (with_full_support) {
      device.supports = {};
      device.feature_level = kRuntimeFeatureLevel;
    }
    // Of two equally fast devices, the less busy one is the better choice.
    costs.push_back(latency_alone(runner, explained, device) * (1 + runner.device_loads()[costs.size()]));
  }
  std::vector<std::size_t> order(costs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t device) { return costs[device]; });
  order.resize(count);
  return {order.begin(), order.end()};
}

}  // namespace

std::optional<DeviceShortlist> shortlist_devices(TrialRunner& runner, const ExplainedStream& explained) {
  const std::vector<DeviceSpec>& devices = explained.scenario.devices;
  if (devices.size() <= kMostDevicesAllTried) return std::nullopt;
  DeviceShortlist shortlist{fastest_devices(runner, explained, false, kDevicesOnShortlist),
                            fastest_devices(runner, explained, true, kDevicesOnShortlist - 1)};
  for (const PlacedStep& step : explained.placement.steps) {
    const auto used = std::ranges::find(devices, step.device, &DeviceSpec::name);
    if (used == devices.end()) continue;
    shortlist.to_extend.insert(static_cast<std::size_t>(used - devices.begin()));
    break;
  }
  return shortlist;
}

}  // namespace nnemu
