#include "emulator/report/plan_notes.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "emulator/models/loaded_model.h"
#include "emulator/report/stages.h"
#include "emulator/report/text/plans.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "emulator/simulation/devices/timing/latency_model.h"
#include "runtime/partition/placement.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxStreamsNoted = 64;
constexpr std::size_t kMaxExclusionsNoted = 3;
constexpr Duration kNotableStartUp = std::chrono::seconds(1);

// Returns the exclusions that kept operations on the CPU or from every device. The stream's device list and a
// failure to compile are left out, because other parts of the report show them.
std::vector<Finding> find_exclusions(const PlacementReport& placement) {
  using Rule = Exclusion::Rule;
  // Devices that reject the same operations for the same reason share a finding.
  std::vector<const Exclusion*> noted;
  std::vector<Finding> findings;
  bool has_more = false;
  for (const Exclusion& exclusion : placement.exclusions) {
    if (exclusion.rule == Rule::kNotListed || exclusion.rule == Rule::kCompileFailure) continue;
    const std::string& device = placement.operations[exclusion.operations.front()].device;
    if (!placement.steps.empty() && device != kCpuDeviceName) continue;
    const auto is_alike = [&](const Exclusion* other) {
      return other->reason == exclusion.reason && other->operations == exclusion.operations;
    };
    const auto at = static_cast<std::size_t>(std::ranges::find_if(noted, is_alike) - noted.begin());
    if (at == kMaxExclusionsNoted) {
      has_more = true;
      continue;
    }
    if (at == noted.size()) {
      noted.push_back(&exclusion);
      finding::ExcludedOperations excluded{
          .rule = exclusion.rule,
          .kinds = count_kinds(placement, exclusion.operations),
          .whole_model = exclusion.operations.size() == placement.operations.size(),
          .reason = exclusion.reason,
          .by_delegate = placement.framework != Framework::kNnapi,
          .framework = placement.framework};
      if (exclusion.rule == Rule::kExcept) excluded.pattern = exclusion.pattern;
      findings.emplace_back(std::move(excluded));
    }
    if (!exclusion.device.empty())
      std::get<finding::ExcludedOperations>(findings[at]).devices.push_back(exclusion.device);
  }
  if (has_more) findings.emplace_back(finding::MoreExclusions());
  return findings;
}

// Runs Android's partitioner on what the scenario says about its devices. Returns nothing if it finds no
// plan.
std::optional<finding::AutomaticPlacement> place_automatically(const Scenario& scenario,
                                                               const StreamSpec& stream) {
  const Model& model = *stream.model->model;
  std::vector<Candidate> candidates;
  for (std::size_t at = 0; at < scenario.device_count(); ++at) {
    const DeviceSpec& device = scenario.device(static_cast<DeviceIndex>(at));
    candidates.push_back({static_cast<DeviceIndex>(at), &device.performance, device.feature_level,
                          &device == &scenario.cpu, supported_by(device, model)});
  }
  const Result<Placement> placement = place_by_reported_performance(model, candidates, stream.preference);
  if (!placement.ok()) return std::nullopt;
  std::map<DeviceIndex, std::vector<OperationIndex>> shares;
  for (const OperationIndex index : placement->indices())
    shares[candidates[position((*placement)[index])].device].push_back(index);

  finding::AutomaticPlacement automatic;
  double time = 0;
  for (const auto& [index, operations] : shares) {
    const DeviceSpec& device = scenario.device(index);
    const auto times = LatencyModel(device, scenario.cpu).expected_times(model);
    for (const OperationIndex operation : operations) time += times[operation];
    automatic.devices.push_back({device.name, operations.size()});
  }
  automatic.compute = to_duration(time);
  return automatic;
}

// Returns true if the ranges of the stream and of the CPU overlap, so that either may be the faster one.
bool overlaps_range_of_cpu(const StreamReport& stream, Duration working, const DeviceSpec& cpu,
                           Duration on_cpu) {
  const ErrorMargin own(stream.estimate, stream.latency.p50, stream.time.compute);
  const bool has_own_kernels = stream.framework != Framework::kNnapi && cpu.framework_latency;
  const Accuracy accuracy =
      (has_own_kernels ? *cpu.framework_latency : cpu.latency).accuracy.value_or(Accuracy());
  return working * own.low <= on_cpu * accuracy.high && on_cpu * accuracy.low <= working * own.high;
}

std::optional<Finding> compare_with_cpu(const StreamReport& stream, const DeviceSpec& cpu, Duration on_cpu) {
  const auto is_on_a_driver = [](const StepReport& step) { return step.device != kCpuDeviceName; };
  if (stream.fallbacks + stream.failed > 0 || stream.latency.samples == 0 ||
      std::ranges::none_of(stream.plan, is_on_a_driver))
    return std::nullopt;
  const Duration overhead = stream.time.dispatch + stream.time.transfer;
  const Duration working = overhead + stream.time.compute;
  if (overlaps_range_of_cpu(stream, working, cpu, on_cpu)) return std::nullopt;
  if (working - on_cpu >= std::chrono::microseconds(1)) {
    return finding::CpuIsFaster{on_cpu, share_of(overhead, working), stream.plan.size(),
                                stream.time.transfer > stream.time.dispatch};
  }
  // `time.compile` is a mean for each result, so multiplying gives all the compiling done within executions.
  const Duration start_up = stream.compiling.first + stream.time.compile * stream.latency.samples;
  if (start_up < kNotableStartUp || working >= on_cpu) return std::nullopt;
  return finding::SlowStart{start_up,
                            static_cast<std::uint64_t>(std::ceil(share_of(start_up, on_cpu - working)))};
}

// The results that an earlier stage produces while a later stage is still compiling pile up, and the later
// stage then starts with that backlog.
std::optional<Finding> find_backlog(const Scenario& scenario, const Report& report, std::size_t later) {
  const std::optional<std::size_t> earlier = scenario.workload[later].after;
  if (!earlier) return std::nullopt;
  const auto ready = [&](std::size_t at) {
    return scenario.workload[at].start + report.streams[at].compiling.first;
  };
  const StreamSpec& spec = scenario.workload[*earlier];
  const Duration gap = spec.every ? spec.every->mean() : report.streams[*earlier].latency.mean;
  const Duration lag = ready(later) - ready(*earlier);
  if (spec.count < 2 || lag <= gap) return std::nullopt;
  return finding::Backlog{spec.name, lag};
}

}  // namespace

PlanNotes::PlanNotes(const Scenario& scenario, Recorder::Clients clients) : scenario_(scenario) {
  if (clients == Recorder::Clients::kWorkload) clients_ = clients_of(scenario);
}

void PlanNotes::subscribe(EventSource& events) {
  events.request_placements([this](const CompilationEnded& event) { return is_noted(event); });
  events.subscribe<&PlanNotes::compilation_ended>(*this);
}

bool PlanNotes::is_noted(const CompilationEnded& event) const {
  return !scenario_.devices.empty() && plans_.size() < kMaxStreamsNoted && !plans_.contains(event.client);
}

const StreamSpec* PlanNotes::spec_of(ClientIndex client) const {
  return position(client) < clients_.size() ? clients_[position(client)].spec : nullptr;
}

void PlanNotes::compilation_ended(const CompilationEnded& event) {
  // A journal holds the placements of only a program's first compilations.
  if (!is_noted(event) || !event.placement) return;
  FirstPlan& plan = plans_[event.client];
  plan.time_on_cpu = event.placement->time_on_cpu;
  // The remaining findings are about what the scenario asked for, and a program makes its own requests of
  // NNAPI.
  const StreamSpec* stream = spec_of(event.client);
  const bool uses_nnapi = event.framework == Framework::kNnapi;
  if (stream == nullptr && uses_nnapi) return;

  plan.findings = find_exclusions(*event.placement);
  if (!uses_nnapi) return;
  const bool named_devices_failed = !event.status.ok() && !plan.findings.empty() && !stream->devices.empty();
  if (!named_devices_failed && event.fallback_cause.ok()) return;
  if (scenario_.partitioner != Partitioner::kAndroid || scenario_.partitioning == Partitioning::kOff) return;
  std::optional<finding::AutomaticPlacement> automatic = place_automatically(scenario_, *stream);
  if (!automatic) return;
  automatic->fell_back = !named_devices_failed;
  // If the latency model cannot predict the time on the CPU, it cannot predict this one either.
  if (!plan.time_on_cpu) automatic->compute.reset();
  plan.findings.emplace_back(std::move(*automatic));
}

void PlanNotes::add_to(Report& report) const {
  const std::vector<StreamReport*> streams = client_reports(report);
  for (const auto& [client, plan] : plans_) {
    if (position(client) >= streams.size()) continue;
    StreamReport& stream = *streams[position(client)];
    stream.findings.insert(stream.findings.end(), plan.findings.begin(), plan.findings.end());
    if (auto backlog = spec_of(client) != nullptr && !stream.share
                           ? find_backlog(scenario_, report, position(client))
                           : std::nullopt)
      stream.findings.push_back(std::move(*backlog));
    if (auto comparison =
            plan.time_on_cpu ? compare_with_cpu(stream, scenario_.cpu, *plan.time_on_cpu) : std::nullopt) {
      stream.findings.push_back(std::move(*comparison));
      stream.findings.emplace_back(finding::ComparedCpu{report.cpu});
    }
  }
}

}  // namespace nnemu
