#include "emulator/analysis/explain/verdict.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "emulator/analysis/explain/trials.h"
#include "emulator/models/loaded_model.h"
#include "emulator/report/text/findings.h"
#include "emulator/report/text/wording.h"
#include "emulator/simulation/devices/timing/latency_model.h"

namespace nnemu {
namespace {

constexpr double kSameSpeed = 1.02;
constexpr double kNotableShare = 0.2;
constexpr std::size_t kMaxFindings = 3;
constexpr std::size_t kMaxDeviceFindings = 2;

// Its latency then only tells how long the run was.
bool falls_behind(const StreamSpec& stream, const Trial& trial) {
  return stream.every && trial.working_time() > stream.every->mean() &&
         trial.latency.mean > 2 * trial.working_time();
}

// The mean latency, less what other executions and a late compilation add to it.
Duration own_time(const StreamSpec& stream, const Trial& trial) {
  if (stream.every || stream.after) return trial.working_time();
  return std::max(trial.latency.mean - trial.time.slot_wait - trial.time.compile, trial.working_time());
}

std::string against_the_cpu(Duration here, Duration cpu) {
  const double ratio = share_of(std::max(here, cpu), std::max(std::min(here, cpu), Duration(1)));
  const std::string relation = ratio < kSameSpeed ? "As fast as"
                                                  : fmt::format("{} times {}", ratio_text(ratio),
                                                                here < cpu ? "as fast as" : "as slow as");
  return fmt::format("{} the CPU alone: {} against {}", relation, to_string(here), to_string(cpu));
}

std::string verdict_on(const Subject& subject, const StreamExplanation& stream) {
  const Trial& current = stream.current;
  const Trial& cpu = stream.cpu_alone;
  if (current.executions == 0) return "It makes no executions.";
  if (current.mostly_fails()) {
    return fmt::format("{}, where the CPU alone {}.",
                       stream.placement.steps.empty()
                           ? "It does not compile"
                           : fmt::format("{} of {} fail or never end", with_commas(current.failed),
                                         count_of(current.executions, "execution")),
                       cpu.mostly_fails() ? "fails too" : "takes " + to_string(cpu.working_time()));
  }
  if (cpu.mostly_fails())
    return fmt::format("It takes {}; the CPU alone cannot run it.", to_string(current.latency.mean));
  const Duration own = own_time(subject.stream(), current);
  const Duration cpu_own = own_time(subject.stream(), cpu);
  if (is_all_on_the_cpu(stream.placement))
    return fmt::format("It all runs on the CPU, in {}.", to_string(own));
  if (share_of(current.latency.mean, own) < kSameSpeed && share_of(cpu.latency.mean, cpu_own) < kSameSpeed)
    return against_the_cpu(current.latency.mean, cpu.latency.mean) + ".";
  return fmt::format("{}, leaving out {}.", against_the_cpu(own, cpu_own),
                     current.time.compile > Duration::zero() ? "compiling and waits" : "waits");
}

// The time of the operations, less what does not grow with their size.
Duration growing_time(const Subject& subject, bool on_cpu_alone) {
  const Scenario& scenario = subject.scenario;
  std::map<std::string_view, IndexedVector<OperationIndex, double>> times;
  for (std::size_t at = 0; at < scenario.device_count(); ++at) {
    const DeviceSpec& device = scenario.device(static_cast<DeviceIndex>(at));
    DeviceSpec growing = device;
    growing.latency.per_operation = {};
    for (auto& [code, time] : growing.latency.operations) time = {};
    times[device.name] = LatencyModel(growing, scenario.cpu).expected_times(*subject.stream().model->model);
  }
  double sum = 0;
  for (std::size_t at = 0; at < subject.sources.size(); ++at)
    sum += times[on_cpu_alone ? kCpuDeviceName : subject.placement.operations[at].device]
                [subject.sources[at].index];
  return to_duration(sum);
}

std::optional<double> break_even_work(const Subject& subject, const StreamExplanation& stream) {
  const Duration behind = stream.current.working_time() - stream.cpu_alone.working_time();
  const auto has_control_flow =
      std::ranges::any_of(subject.stream().model->model->operations, is_control_flow, &Operation::code);
  const bool has_other_cause = stream.fallback_time + stream.current.time.throttled > behind * kNotableShare;
  if (behind <= Duration::zero() || has_other_cause || has_control_flow ||
      is_all_on_the_cpu(stream.placement))
    return std::nullopt;
  const Duration saved = growing_time(subject, true) - growing_time(subject, false);
  return saved > Duration::zero() ? std::optional(1 + share_of(behind, saved)) : std::nullopt;
}

std::optional<std::uint64_t> runs_to_repay(const Trial& current, const Trial& cpu) {
  const Duration saved = cpu.working_time() - current.working_time();
  if (saved <= Duration::zero()) return std::nullopt;
  return std::llround(std::max(1.0, std::ceil(share_of(current.start_up - cpu.start_up, saved))));
}

std::string diagnosis_of(const Subject& subject, const StreamExplanation& stream) {
  const PlacementReport& placement = stream.placement;
  const Trial& current = stream.current;
  if (current.mostly_fails() || current.executions == 0) return {};
  if (subject.scenario.devices.empty())
    return "There is no other device; --device or the scenario's `devices` adds one.";
  if (is_all_on_the_cpu(placement)) {
    const auto is_by_choice = [](const Exclusion& exclusion) {
      return exclusion.rule == Exclusion::Rule::kNotListed;
    };
    return !placement.exclusions.empty() && std::ranges::all_of(placement.exclusions, is_by_choice)
               ? "Its `devices` names only the CPU."
               : "No device got any of it, and the application is not told.";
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
  add(on_cpu, fmt::format("to the {} on the CPU", count_of(cpu_operations, "operation")));
  add(stream.fallback_time, "to fallbacks or hangs");
  add(current.time.wake_up, "to waking up");
  add(current.time.reload, "to reloading weights");
  add(current.time.throttled, "to throttling");
  const std::string steps = count_of(placement.steps.size(), "step");
  if (!causes.empty()) return fmt::format("It runs in {}; {}.", steps, joined(causes, ", and "));
  if (current.time.compute > stream.cpu_alone.working_time() && !stream.cpu_alone.mostly_fails())
    return fmt::format("It runs in {}, and computes more slowly than on the CPU, whatever a driver claims.",
                       steps);
  if (stream.overhead_share == 0) return fmt::format("It runs in {}.", steps);
  return fmt::format("It runs in {}; {} of the time goes to dispatch and transfer.", steps,
                     percent(stream.overhead_share));
}

void note_timing(const Subject& subject, const StreamReport& report, StreamExplanation& stream) {
  const auto note_backlog = [&](const Trial& trial, std::string_view who) {
    if (!falls_behind(subject.stream(), trial)) return;
    stream.notes.push_back(
        fmt::format("{} cannot keep up with an arrival every {}, so the mean latency is {}", who,
                    to_string(subject.stream().every->mean()), to_string(trial.latency.mean)));
  };
  if (!is_all_on_the_cpu(stream.placement)) note_backlog(stream.cpu_alone, "the CPU alone");
  const std::size_t notes_before = stream.notes.size();
  note_backlog(stream.current, "it");
  if (share_of(report.time.slot_wait, report.latency.mean) >= kNotableShare) {
    const WaitReport* rival = main_rival(report);
    stream.notes.push_back(fmt::format("of its mean latency of {}, it waits {} for slots{}",
                                       to_string(report.latency.mean), to_string(report.time.slot_wait),
                                       rival ? ", mostly behind " + rival->stream : ""));
  }
  if (const Duration own = own_time(subject.stream(), stream.current);
      stream.notes.size() == notes_before && share_of(stream.current.latency.mean, own) > 1 + kNotableShare) {
    stream.notes.push_back("all told, the mean latency is " + to_string(stream.current.latency.mean));
  }
  if (stream.break_even_work) {
    stream.notes.push_back(fmt::format(
        "with the same steps and transfers, a model needs {} times the work to draw level with the CPU",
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

void note_results(const Subject& subject, const Report& report, StreamExplanation& stream) {
  const StreamReport& ran = report.streams[subject.position];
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
  for (const ExpectationReport& expectation : report.expectations) {
    if (expectation.held || expectation.by_default || expectation.stream != stream.name) continue;
    stream.notes.push_back(
        fmt::format("the expectation {} broke: it {}", to_string(expectation), describe_actual(expectation)));
  }
  if (const std::vector<std::string>& foreign = subject.stream().model->custom_operators; !foreign.empty()) {
    stream.notes.push_back(fmt::format(
        "timing only, because of {}{}. The time of such an operator is a guess from its tensors' sizes, and "
        "`nnemu run` needs --set values=never",
        foreign[0], foreign.size() > 1 ? fmt::format(" (and {} more)", foreign.size() - 1) : ""));
  } else if (report.values == Values::kNever) {
    stream.notes.emplace_back("timing only: no values were computed or checked");
  }
}

void note_cache(const Subject& subject, StreamExplanation& stream) {
  for (const DeviceSpec& device : subject.scenario.devices) {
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

void conclude(const Subject& subject, const Report& report, StreamExplanation& stream) {
  const Trial& current = stream.current;
  stream.overhead_share = share_of(current.time.dispatch + current.time.transfer, current.working_time());
  if (current.has_results() && !current.mostly_fails() && !stream.cpu_alone.mostly_fails()) {
    stream.runs_to_repay = runs_to_repay(current, stream.cpu_alone);
    stream.break_even_work = break_even_work(subject, stream);
  }
  const auto advice_notes = std::ssize(stream.notes);
  stream.verdict = verdict_on(subject, stream);
  if (current.failed > 0 && !current.mostly_fails()) {
    stream.verdict += fmt::format(" That leaves out the {} of {} that failed or never ended.",
                                  with_commas(current.failed), count_of(current.executions, "execution"));
  }
  if (current.wrong > 0) {
    stream.verdict += fmt::format(" But {} of {} {} wrong.", with_commas(current.wrong),
                                  count_of(current.executions, "result"), current.wrong == 1 ? "is" : "are");
  }
  stream.diagnosis = diagnosis_of(subject, stream);
  note_timing(subject, report.streams[subject.position], stream);
  note_devices(report, stream);
  note_results(subject, report, stream);
  note_cache(subject, stream);
  stream.notes.push_back("the CPU is " + describe_cpu(subject.scenario));
  std::ranges::rotate(stream.notes, stream.notes.begin() + advice_notes);
  for (std::string& note : stream.notes) note = as_sentence(std::move(note));
}

}  // namespace nnemu
