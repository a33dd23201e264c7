#include "emulator/analysis/explain/notes/plan_notes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "emulator/analysis/explain/explain.h"
#include "emulator/analysis/explain/placement.h"
#include "emulator/report/text/wording.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "emulator/simulation/devices/timing/latency_model.h"
#include "runtime/partition/placement.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxStreamsNoted = 64;
constexpr std::size_t kMaxCutsNoted = 3;
constexpr Duration kNotableStartUp = std::chrono::seconds(1);

// A time that is listed for one device stands for work which the CPU's rates know nothing of.
bool is_timed_alike(const Scenario& scenario, OperationCode code) {
  const auto lists = [&](const DeviceSpec& device) { return device.latency.operations.contains(code); };
  return lists(scenario.cpu) || std::ranges::none_of(scenario.devices, lists);
}

bool is_predictable(const Scenario& scenario, const Model& model) {
  const auto is_plain = [&](OperationCode code) {
    return code != OperationCode::kCustom && !is_extension(code) && !is_control_flow(code) &&
           is_timed_alike(scenario, code);
  };
  return std::ranges::all_of(model.operations, is_plain, &Operation::code) &&
         std::ranges::all_of(ops::static_loads(model), [](const auto& load) { return load.has_value(); });
}

Duration time_on_the_cpu(const Scenario& scenario, const Model& model) {
  const LatencyModel cpu(scenario.cpu, scenario.cpu);
  const auto times = cpu.expected_times(model);
  return cpu.dispatch(false).mean() + to_duration(std::accumulate(times.begin(), times.end(), 0.0));
}

// Those that kept operations on the CPU or from every device. Other parts of the summary tell of the rest.
std::vector<std::string> note_cuts(const PlacementReport& placement) {
  // Devices that refuse the same operations for the same reason share a note.
  std::vector<std::pair<const Cut*, std::vector<std::string>>> refusals;
  bool has_more = false;
  for (const Cut& cut : placement.cuts) {
    const std::string& device = placement.operations[cut.operations.front()].device;
    if (cut.rule == Cut::Rule::kNotListed || cut.rule == Cut::Rule::kCompileFailure) continue;
    if (!placement.steps.empty() && device != kCpuDeviceName) continue;
    const std::string refuser = cut.device.empty() ? "the devices" : cut.device;
    const auto alike = std::ranges::find_if(refusals, [&](const auto& refusal) {
      return refusal.first->reason == cut.reason && refusal.first->operations == cut.operations;
    });
    if (alike != refusals.end()) {
      alike->second.push_back(refuser);
    } else if (refusals.size() < kMaxCutsNoted) {
      refusals.push_back({&cut, {refuser}});
    } else {
      has_more = true;
    }
  }
  std::vector<std::string> notes;
  for (const auto& [cut, devices] : refusals) {
    const bool is_all = cut->operations.size() == placement.operations.size() && cut->operations.size() > 1;
    const bool names_its_kind = cut->rule == Cut::Rule::kOperations && !is_all;
    notes.push_back(fmt::format("{} did not get {}: {}", joined(devices, " and "),
                                is_all ? "any operation" : describe_operations(placement, cut->operations),
                                names_its_kind ? "not in supports.operations" : cut->reason));
  }
  if (has_more) notes.emplace_back("`nnemu explain` has more reasons");
  return notes;
}

// Where the operations would go if every driver kept its word. Empty if there is no such plan.
std::string describe_automatic_choice(const Scenario& scenario, const Model& model, Preference preference) {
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
  return is_predictable(scenario, model)
             ? fmt::format("{}, at about {} of compute", text, to_string(to_duration(time)))
             : text;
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

void PlanNotes::compilation_ended(const CompilationEnded& event) {
  if (scenario_.devices.empty() || !event.model || plans_.size() == kMaxStreamsNoted) return;
  const auto [entry, is_first] = plans_.try_emplace(event.client);
  if (!is_first) return;

  const bool is_stream =
      clients_ == Recorder::Clients::kWorkload && position(event.client) < scenario_.workload.size();
  const StreamSpec* stream = is_stream ? &scenario_.workload[position(event.client)] : nullptr;
  FirstPlan& plan = entry->second;
  if (is_predictable(scenario_, *event.model)) plan.cpu_alone = time_on_the_cpu(scenario_, *event.model);
  // A program may have named its devices, which the event does not tell.
  if (!stream) return;

  plan.notes = note_cuts(explain_placement(scenario_, event, stream));
  const bool named_in_vain = !event.plan && !plan.notes.empty() && !stream->devices.empty();
  if (!named_in_vain && event.fallback_cause.ok()) return;
  if (scenario_.partitioner != Partitioner::kAndroid || scenario_.partitioning == Partitioning::kOff) return;
  const std::string choice = describe_automatic_choice(scenario_, *event.model, stream->preference);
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
