#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <set>

#include "emulator/analysis/explain/explained_stream.h"
#include "emulator/analysis/explain/trials.h"
#include "emulator/base/text.h"
#include "emulator/frameworks/delegates.h"
#include "emulator/models/loaded_model.h"
#include "emulator/report/text/findings.h"
#include "emulator/report/text/phone.h"
#include "emulator/report/text/plans.h"
#include "emulator/report/text/wording.h"
#include "emulator/simulation/devices/timing/latency_model.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// Two times count as equal if their ratio is below this.
constexpr double kSameSpeed = 1.02;
constexpr double kNotableShare = 0.2;
constexpr std::size_t kMaxFindings = 3;
constexpr std::size_t kMaxDeviceFindings = 2;

// Returns true if requests arrive faster than they are served. The latency then grows with the run's length.
bool falls_behind(const StreamSpec& stream, const Trial& trial) {
  return stream.every && trial.working_time() > stream.every->mean() &&
         trial.latency.mean > 2 * trial.working_time();
}

// Returns the mean latency without the time that other executions and a late compilation add to it.
Duration unqueued_time(const StreamSpec& stream, const Trial& trial) {
  if (stream.every || stream.after) return trial.working_time();
  return std::max(trial.latency.mean - trial.time.slot_wait - trial.time.compile, trial.working_time());
}

std::string compare_with_cpu(Duration here, Duration cpu) {
  const double ratio = share_of(std::max(here, cpu), std::max(std::min(here, cpu), Duration(1)));
  const std::string amount = ratio < 2 ? percent(ratio - 1) : ratio_text(ratio) + " times";
  const std::string relation =
      ratio < kSameSpeed ? "As fast as" : fmt::format("{} {} than", amount, here < cpu ? "faster" : "slower");
  return fmt::format("{} the CPU: {} against {}", relation, to_string(here), to_string(cpu));
}

// Returns the end of a sentence about the CPU, for a stream that fails on its own devices.
std::string describe_cpu_run(const Trial& cpu) {
  if (cpu.mostly_fails()) return "fails too";
  return cpu.unknown_cost ? "runs" : "takes " + to_string(cpu.working_time());
}

std::string verdict_on(const ExplainedStream& explained, const StreamExplanation& stream) {
  const Trial& current = stream.current;
  const Trial& cpu = stream.cpu_alone;
  if (current.executions == 0) return "The stream has no executions.";
  if (stream.delegate_failure && current.mostly_fails()) {
    const frameworks::Terms terms = frameworks::terms_of(stream.framework);
    return fmt::format("{} cannot create its {}: {}. With no {}, the model {}.", terms.framework,
                       terms.instance, stream.delegate_failure->detail, delegate_noun(stream.framework),
                       describe_cpu_run(cpu));
  }
  if (current.mostly_fails()) {
    return fmt::format("{}. On the CPU it {}.",
                       stream.placement.steps.empty()
                           ? "The model does not compile"
                           : fmt::format("{} of {} fail or never end", with_commas(current.failed),
                                         count_of(current.executions, "execution")),
                       describe_cpu_run(cpu));
  }
  if (current.unknown_cost)
    return fmt::format("The latency is unknown, because nnemu cannot estimate the cost of {}.",
                       printable(*current.unknown_cost));
  if (cpu.unknown_cost && !cpu.mostly_fails()) {
    return fmt::format("The model takes {}. Its time on the CPU is unknown, because of {}.",
                       to_string(current.latency.mean), printable(*cpu.unknown_cost));
  }
  if (cpu.mostly_fails())
    return fmt::format("The model takes {}. It fails on the CPU.", to_string(current.latency.mean));
  const Duration own = unqueued_time(explained.stream(), current);
  const Duration cpu_own = unqueued_time(explained.stream(), cpu);
  if (is_all_on_the_cpu(stream.placement))
    return fmt::format("The whole model runs on the CPU, in {}.", to_string(own));
  if (stream.within_error) {
    return fmt::format("No clear difference from the CPU: {} against {} is within the error of the profiles.",
                       to_string(own), to_string(cpu_own));
  }
  if (share_of(current.latency.mean, own) < kSameSpeed && share_of(cpu.latency.mean, cpu_own) < kSameSpeed)
    return compare_with_cpu(current.latency.mean, cpu.latency.mean) + ".";
  return fmt::format("{}, not counting {}.", compare_with_cpu(own, cpu_own),
                     current.time.compile > Duration::zero() ? "compiling and waiting" : "waiting");
}

DeviceSpec without_fixed_times(DeviceSpec device) {
  for (Latency* latency :
       {&device.latency, device.framework_latency ? &*device.framework_latency : &device.latency}) {
    latency->per_operation = {};
    for (auto& [name, time] : latency->operations) time = {};
  }
  return device;
}

// Returns the part of the nodes' time that grows with their size.
Duration size_dependent_node_time(const ExplainedStream& explained, bool on_cpu_alone) {
  const Scenario& scenario = explained.scenario;
  const LoadedModel& model = *explained.stream().model;
  std::map<std::string_view, DeviceSpec> devices = {{kCpuDeviceName, without_fixed_times(scenario.cpu)}};
  for (const DeviceSpec& device : scenario.devices) devices[device.name] = without_fixed_times(device);
  std::set<std::uint32_t> on_nnapi;
  for (const PartitionReport& partition : explained.partitions) {
    if (!on_cpu_alone && partition.delegate == kNnapiDelegateName)
      on_nnapi.insert(partition.nodes.begin(), partition.nodes.end());
  }
  std::map<std::size_t, std::vector<const PlacedOperation*>> steps;
  for (const PlacedOperation& node : explained.placement.operations)
    steps[on_cpu_alone ? 0 : node.step].push_back(&node);
  double sum = 0;
  for (const auto& [step, placed] : steps) {
    const LatencyModel latency(devices.at(on_cpu_alone ? kCpuDeviceName : placed.front()->device),
                               scenario.cpu,
                               on_nnapi.contains(placed.front()->number) ? Route::kNnapi : Route::kFramework);
    std::vector<source::NodeIndex> nodes;
    nodes.reserve(placed.size());
    for (const PlacedOperation* node : placed) nodes.push_back(static_cast<source::NodeIndex>(node->index));
    std::ranges::sort(nodes);
    for (const OperationTime& time : latency.nodes(*model.graph, nodes, model.model->relaxed))
      sum += time.expected();
  }
  return to_duration(sum);
}

// Returns the part of the operations' time that grows with their size.
Duration size_dependent_time(const ExplainedStream& explained, bool on_cpu_alone) {
  if (explained.calls_framework()) return size_dependent_node_time(explained, on_cpu_alone);
  const Scenario& scenario = explained.scenario;
  std::map<std::string_view, IndexedVector<OperationIndex, double>> times;
  for (std::size_t at = 0; at < scenario.device_count(); ++at) {
    const DeviceSpec& device = scenario.device(static_cast<DeviceIndex>(at));
    const DeviceSpec growing = without_fixed_times(device);
    times[device.name] = LatencyModel(growing, scenario.cpu).expected_times(*explained.stream().model->model);
  }
  double sum = 0;
  for (std::size_t at = 0; at < explained.sources.size(); ++at)
    sum += times[on_cpu_alone ? kCpuDeviceName : explained.placement.operations[at].device]
                [explained.sources[at].index];
  return to_duration(sum);
}

// Multiplying the work by k multiplies `saved` by k and leaves the fixed costs as they are. The stream
// therefore matches the CPU when (k - 1) * saved equals `behind`.
std::optional<double> break_even_work(const ExplainedStream& explained, const StreamExplanation& stream) {
  const Duration behind = stream.current.working_time() - stream.cpu_alone.working_time();
  const auto has_control_flow =
      std::ranges::any_of(explained.stream().model->model->operations, is_control_flow, &Operation::code);
  const bool has_other_cause = stream.fallback_time + stream.current.time.throttled > behind * kNotableShare;
  if (behind <= Duration::zero() || has_other_cause || has_control_flow ||
      is_all_on_the_cpu(stream.placement))
    return std::nullopt;
  const Duration saved = size_dependent_time(explained, true) - size_dependent_time(explained, false);
  return saved > Duration::zero() ? std::optional(1 + share_of(behind, saved)) : std::nullopt;
}

std::optional<std::uint64_t> executions_to_break_even(const Trial& current, const Trial& cpu) {
  const Duration saved = cpu.working_time() - current.working_time();
  if (saved <= Duration::zero()) return std::nullopt;
  return std::llround(std::max(1.0, std::ceil(share_of(current.start_up - cpu.start_up, saved))));
}

std::string diagnosis_of(const ExplainedStream& explained, const StreamExplanation& stream) {
  const PlacementReport& placement = stream.placement;
  const Trial& current = stream.current;
  if (stream.delegate_failure && current.mostly_fails()) return stream.delegate_failure->remedy;
  if (current.mostly_fails() || current.executions == 0) return {};
  if (current.unknown_cost)
    return "Give that operator's time under `latency.operations` of the device that runs it.";
  if (explained.scenario.devices.empty())
    return "The phone has no other device. Add one with --device, or under the scenario's `devices`.";
  if (is_all_on_the_cpu(placement) && explained.calls_framework()) {
    const std::string_view noun = delegate_noun(stream.framework);
    if (stream.delegate_failure)
      return fmt::format("The application went on without its {}s, which failed.", noun);
    return explained.stream().delegates.empty()
               ? fmt::format("The stream has no {}s.", noun)
               : fmt::format("No {} took any node, and the application gets no error.", noun);
  }
  if (is_all_on_the_cpu(placement)) {
    const auto is_by_choice = [](const Exclusion& exclusion) {
      return exclusion.rule == Exclusion::Rule::kNotListed;
    };
    return !placement.exclusions.empty() && std::ranges::all_of(placement.exclusions, is_by_choice)
               ? "The stream's `devices` names only the CPU."
               : "No device got any part of the model, and the application is not told.";
  }

  const Duration working = current.working_time();
  Duration on_cpu{};
  std::size_t cpu_operations = 0;
  for (const PlacedStep& step : placement.steps) {
    if (step.device != kCpuDeviceName) continue;
    on_cpu += step.time.compute;
    cpu_operations += step.operations.size();
  }
  std::vector<std::string> causes;
  const auto add = [&](Duration part, std::string_view what) {
    const double share = share_of(part, working);
    if (share >= kNotableShare)
      causes.push_back(fmt::format("{} {}{}", percent(std::min(share, 1.0)),
                                   causes.empty() ? "of the time goes " : "", what));
  };
  add(current.time.dispatch + current.time.transfer, "to dispatch and transfer");
  add(on_cpu, fmt::format("to the {} on the CPU", count_of(cpu_operations, unit_of(stream.framework))));
  add(stream.fallback_time, "to fallbacks or hangs");
  add(current.time.wake_up, "to waking up");
  add(current.time.reload, "to reloading weights");
  add(current.time.throttled, "to throttling");
  const std::string steps = count_of(placement.steps.size(), "step");
  if (!causes.empty()) return fmt::format("The model runs in {}, and {}.", steps, joined(causes, ", and "));
  if (current.time.compute > stream.cpu_alone.working_time() && stream.cpu_alone.has_latency() &&
      !stream.within_error)
    return fmt::format("The model runs in {}, and its devices compute more slowly than the CPU.", steps);
  if (stream.overhead_share == 0) return fmt::format("The model runs in {}.", steps);
  return fmt::format("The model runs in {}, and {} of the time goes to dispatch and transfer.", steps,
                     percent(stream.overhead_share));
}

void note_timing(const ExplainedStream& explained, const StreamReport& report, StreamExplanation& stream) {
  const auto note_backlog = [&](const Trial& trial, std::string_view who) {
    if (!falls_behind(explained.stream(), trial)) return;
    stream.notes.push_back(fmt::format("{} cannot keep up with a request every {}, so the mean latency is {}",
                                       who, to_string(explained.stream().every->mean()),
                                       to_string(trial.latency.mean)));
  };
  if (!is_all_on_the_cpu(stream.placement)) note_backlog(stream.cpu_alone, "the CPU");
  const std::size_t notes_before = stream.notes.size();
  note_backlog(stream.current, "the stream");
  if (share_of(report.time.slot_wait, report.latency.mean) >= kNotableShare) {
    const WaitReport* rival = main_rival(report);
    stream.notes.push_back(fmt::format("the mean latency of {} includes {} of waiting for a device{}",
                                       to_string(report.latency.mean), to_string(report.time.slot_wait),
                                       rival ? ", mostly behind " + rival->stream : ""));
  }
  if (const Duration own = unqueued_time(explained.stream(), stream.current);
      stream.notes.size() == notes_before && share_of(stream.current.latency.mean, own) > 1 + kNotableShare) {
    stream.notes.push_back("with waiting and compiling, the mean latency is " +
                           to_string(stream.current.latency.mean));
  }
  if (stream.break_even_work) {
    stream.notes.push_back(fmt::format(
        "call overhead outweighs the speed-up. With the same steps and transfers, a model needs {} times "
        "as much work to match the CPU",
        ratio_text(*stream.break_even_work)));
  }
}

void note_devices(const Report& report, StreamExplanation& stream) {
  std::size_t noted = 0;
  for (const DeviceReport& device : report.devices) {
    if (std::ranges::count(stream.placement.steps, device.name, &PlacedStep::device) == 0) continue;
    for (const Finding& finding : device.findings) {
      if (noted++ < kMaxDeviceFindings)
        stream.notes.push_back(fmt::format("on {}: {}", device.name, describe(finding)));
    }
  }
}

void note_results(const ExplainedStream& explained, const Report& report, StreamExplanation& stream) {
  const StreamReport& ran = report.streams[explained.position];
  if (const auto& failure = stream.delegate_failure; failure && !stream.current.mostly_fails()) {
    const frameworks::Terms terms = frameworks::terms_of(stream.framework);
    stream.notes.push_back(fmt::format("{} could not create its first {}: {}", terms.framework,
                                       terms.instance, failure->detail));
  }
  if (ran.stuck > 0 && !report.hang.empty()) stream.notes.push_back("the run hangs: " + report.hang.front());
  // A compilation that fell back is already listed among the exclusions.
  const bool lists_fallback =
      std::ranges::count(stream.placement.exclusions, Exclusion::Rule::kCompileFailure, &Exclusion::rule) > 0;
  for (const Finding& found : std::span(ran.findings).first(std::min(ran.findings.size(), kMaxFindings))) {
    const auto* fallbacks = std::get_if<finding::Fallbacks>(&found);
    const bool repeats = lists_fallback && fallbacks != nullptr &&
                         fallbacks->cause.scope == Cause::Scope::kCompilation && fallbacks->cause.count == 1;
    if (topic_of(found) == FindingTopic::kEvents && !repeats) stream.notes.push_back(describe(found));
  }
  note_failed_expectations(report, stream);
  if (const std::vector<std::string>& custom = explained.stream().model->custom_operators; !custom.empty()) {
    stream.notes.push_back(
        fmt::format("timing only: nnemu cannot compute the values of {}{}, so "
                    "`nnemu run` needs --set values=never",
                    custom[0], custom.size() > 1 ? fmt::format(" (and {} more)", custom.size() - 1) : ""));
  } else if (report.values == Values::kNever) {
    stream.notes.emplace_back("timing only: no values were computed or checked");
  }
}

void note_cache(const ExplainedStream& explained, StreamExplanation& stream) {
  for (const DeviceSpec& device : explained.scenario.devices) {
    if (!lacks_cache_time(device) ||
        std::ranges::count(stream.placement.steps, device.name, &PlacedStep::device) == 0)
      continue;
    stream.notes.push_back(
        fmt::format("the time of a start from the compilation cache is not known, because {} has no "
                    "latency.prepare_from_cache",
                    device.name));
  }
}

}  // namespace

void note_failed_expectations(const Report& report, StreamExplanation& stream) {
  for (const ExpectationReport& expectation : report.expectations) {
    if (expectation.held || expectation.by_default || expectation.stream != stream.name) continue;
    stream.notes.push_back(fmt::format("the expectation {} failed: it {}", to_string(expectation),
                                       describe_actual(expectation)));
  }
}

void add_verdict(const ExplainedStream& explained, const Report& report, StreamExplanation& stream) {
  const Trial& current = stream.current;
  stream.overhead_share = share_of(current.time.dispatch + current.time.transfer, current.working_time());
  if (current.has_latency() && stream.cpu_alone.has_latency()) {
    stream.within_error =
        is_within_error(unqueued_time(explained.stream(), current), current,
                        unqueued_time(explained.stream(), stream.cpu_alone), stream.cpu_alone);
    if (!stream.within_error) {
      stream.runs_to_repay = executions_to_break_even(current, stream.cpu_alone);
      stream.break_even_work = break_even_work(explained, stream);
    }
  }
  const auto advice_notes = std::ssize(stream.notes);
  stream.verdict = verdict_on(explained, stream);
  if (current.failed > 0 && !current.mostly_fails()) {
    stream.verdict += fmt::format(" This does not count the {} of {} that failed or never ended.",
                                  with_commas(current.failed), count_of(current.executions, "execution"));
  }
  if (current.wrong > 0) {
    stream.verdict += fmt::format(" However, {} of {} {} wrong.", with_commas(current.wrong),
                                  count_of(current.executions, "result"), current.wrong == 1 ? "is" : "are");
  }
  stream.diagnosis = diagnosis_of(explained, stream);
  std::ranges::move(describe_estimate(report.streams[explained.position]), std::back_inserter(stream.notes));
  note_timing(explained, report.streams[explained.position], stream);
  note_devices(report, stream);
  note_results(explained, report, stream);
  note_cache(explained, stream);
  stream.notes.push_back("the CPU is " + describe_cpu(explained.scenario));
  // The notes that add_suggestions() wrote earlier move to the end.
  std::ranges::rotate(stream.notes, stream.notes.begin() + advice_notes);
  for (std::string& note : stream.notes) note = as_sentence(std::move(note));
}

}  // namespace nnemu
