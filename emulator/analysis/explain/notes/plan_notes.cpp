#include "emulator/analysis/explain/notes/plan_notes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "emulator/analysis/explain/explain.h"
#include "emulator/report/text/wording.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "emulator/simulation/devices/timing/latency_model.h"
#include "runtime/partition/placement.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxStreamsNoted = 64;
constexpr std::size_t kMaxExclusionsNoted = 3;
constexpr Duration kNotableStartUp = std::chrono::seconds(1);

// Those that kept operations on the CPU or from every device. Other parts of the summary tell of the rest.
std::vector<std::string> note_exclusions(const PlacementReport& placement) {
  // Devices that refuse the same operations for the same reason share a note.
  std::vector<std::pair<const Exclusion*, std::vector<std::string>>> refusals;
  bool has_more = false;
  for (const Exclusion& exclusion : placement.exclusions) {
    const std::string& device = placement.operations[exclusion.operations.front()].device;
    if (exclusion.rule == Exclusion::Rule::kNotListed || exclusion.rule == Exclusion::Rule::kCompileFailure)
      continue;
    if (!placement.steps.empty() && device != kCpuDeviceName) continue;
    const std::string refuser = exclusion.device.empty() ? "the devices" : exclusion.device;
    const auto alike = std::ranges::find_if(refusals, [&](const auto& refusal) {
      return refusal.first->reason == exclusion.reason && refusal.first->operations == exclusion.operations;
    });
    if (alike != refusals.end()) {
      alike->second.push_back(refuser);
    } else if (refusals.size() < kMaxExclusionsNoted) {
      refusals.push_back({&exclusion, {refuser}});
    } else {
      has_more = true;
    }
  }
  std::vector<std::string> notes;
  for (const auto& [exclusion, devices] : refusals) {
    const bool is_all =
        exclusion->operations.size() == placement.operations.size() && exclusion->operations.size() > 1;
    const bool names_its_kind = exclusion->rule == Exclusion::Rule::kOperations && !is_all;
    notes.push_back(
        fmt::format("{} did not get {}: {}", joined(devices, " and "),
                    is_all ? "any operation" : describe_operations(placement, exclusion->operations),
                    names_its_kind ? "not in supports.operations" : exclusion->reason));
  }
  if (has_more) notes.emplace_back("`nnemu explain` has more reasons");
  return notes;
}

// Where the operations would go if every driver kept its word. Empty if there is no such plan.
std::string describe_automatic_choice(const Scenario& scenario, const Model& model, Preference preference,
                                      bool with_time) {
  std::vector<Candidate> candidates;
  for (std::size_t at = 0; at < scenario.device_count(); ++at) {
    const DeviceSpec& device = scenario.device(static_cast<DeviceIndex>(at));
    candidates.push_back({static_cast<DeviceIndex>(at), &device.performance, device.feature_level,
                          &device == &scenario.cpu, supported_by(device, model)});
  }
  const Result<Placement> placement = place_by_reported_performance(model, candidates, preference);
  if (!placement.ok()) return {};
  std::map<DeviceIndex, std::vector<OperationIndex>> shares;
  for (const OperationIndex index : placement->indices())
    shares[candidates[position((*placement)[index])].device].push_back(index);
  std::vector<std::string> parts;
  double time = 0;
  for (const auto& [index, operations] : shares) {
    const DeviceSpec& device = scenario.device(index);
    const auto times = LatencyModel(device, scenario.cpu).expected_times(model);
    for (const OperationIndex operation : operations) time += times[operation];
    parts.push_back(fmt::format("{} on {}", count_of(operations.size(), "operation"), device.name));
  }
  std::string text = joined(parts, " and ");
  return with_time ? fmt::format("{}, at about {} of compute", text, to_string(to_duration(time))) : text;
}

std::string describe_overhead(const StreamReport& stream) {
  if (stream.plan.size() > 1) return "dispatch and transfer for " + count_of(stream.plan.size(), "step");
  return stream.time.transfer > stream.time.dispatch ? "moving its inputs and outputs"
                                                     : "the model is too small to repay a call";
}

std::string note_against_the_cpu(const StreamReport& stream, Duration cpu_alone) {
  const auto is_on_a_driver = [](const StepReport& step) { return step.device != kCpuDeviceName; };
  if (stream.fallbacks + stream.failed > 0 || stream.latency.samples == 0 ||
      std::ranges::none_of(stream.plan, is_on_a_driver)) {
    return {};
  }
  const Duration crossing = stream.time.dispatch + stream.time.transfer;
  const Duration working = crossing + stream.time.compute;
  if (working > cpu_alone) {
    if (working - cpu_alone < std::chrono::microseconds(1)) return {};
    const double overhead = share_of(crossing, working);
    if (overhead < 0.5) return "the CPU alone would be faster, at about " + to_string(cpu_alone);
    return fmt::format("the CPU alone would be faster, at about {}, since {} is overhead: {}",
                       to_string(cpu_alone), percent(overhead), describe_overhead(stream));
  }
  const Duration start_up = stream.compiling.first + stream.time.compile * stream.latency.samples;
  if (start_up < kNotableStartUp || working == cpu_alone) return {};
  return fmt::format("it takes about {} to repay {} of compiling, against the CPU alone",
                     count_of(std::llround(std::ceil(share_of(start_up, cpu_alone - working))), "execution"),
                     to_string(start_up));
}

// What a leader executes while its follower still compiles reaches the follower all at once.
std::string note_backlog(const Scenario& scenario, const Report& report, std::size_t follower) {
  const std::optional<std::size_t> leader = scenario.workload[follower].after;
  if (!leader) return {};
  const auto ready = [&](std::size_t at) {
    return scenario.workload[at].start + report.streams[at].compiling.first;
  };
  const StreamSpec& spec = scenario.workload[*leader];
  const Duration gap = spec.every ? spec.every->mean() : report.streams[*leader].latency.mean;
  const Duration lag = ready(follower) - ready(*leader);
  if (spec.count < 2 || lag <= gap) return {};
  return fmt::format("it is ready {} later than {}, which it follows, so it begins with a backlog",
                     to_string(lag), spec.name);
}

}  // namespace

void PlanNotes::subscribe(EventSource& events) {
  events.request_placements([this](const CompilationEnded& event) { return is_noted(event); });
  events.subscribe<&PlanNotes::compilation_ended>(*this);
}

bool PlanNotes::is_noted(const CompilationEnded& event) const {
  return !scenario_.devices.empty() && plans_.size() < kMaxStreamsNoted && !plans_.contains(event.client);
}

void PlanNotes::compilation_ended(const CompilationEnded& event) {
  // A journal holds the placements of only a program's first compilations.
  if (!is_noted(event) || !event.placement) return;
  const bool is_stream =
      clients_ == Recorder::Clients::kWorkload && position(event.client) < scenario_.workload.size();
  const StreamSpec* stream = is_stream ? &scenario_.workload[position(event.client)] : nullptr;
  FirstPlan& plan = plans_[event.client];
  plan.cpu_alone = event.placement->time_on_cpu;
  // The remaining notes are about what the scenario asked for, and a program makes its own requests.
  if (!stream) return;

  plan.notes = note_exclusions(*event.placement);
  const bool named_in_vain = !event.status.ok() && !plan.notes.empty() && !stream->devices.empty();
  if (!named_in_vain && event.fallback_cause.ok()) return;
  if (scenario_.partitioner != Partitioner::kAndroid || scenario_.partitioning == Partitioning::kOff) return;
  const std::string choice = describe_automatic_choice(scenario_, *stream->model->model, stream->preference,
                                                       plan.cpu_alone.has_value());
  if (choice.empty()) return;
  plan.notes.push_back(named_in_vain
                           ? "naming devices turns fallback off; automatic selection would put " + choice
                           : "before it fell back, the devices' claims called for " + choice);
}

StreamNotes PlanNotes::notes(const Report& report) const {
  StreamNotes notes;
  for (const auto& [client, plan] : plans_) {
    if (position(client) >= report.streams.size()) continue;
    const StreamReport& stream = report.streams[position(client)];
    std::vector<std::string>& lines = notes[stream.name] = plan.notes;
    if (clients_ == Recorder::Clients::kWorkload && position(client) < scenario_.workload.size()) {
      if (std::string note = note_backlog(scenario_, report, position(client)); !note.empty())
        lines.push_back(std::move(note));
    }
    if (!plan.cpu_alone) continue;
    if (std::string note = note_against_the_cpu(stream, *plan.cpu_alone); !note.empty()) {
      lines.push_back(std::move(note));
      lines.push_back("the CPU is " + report.cpu);
    }
  }
  return notes;
}

}  // namespace nnemu
