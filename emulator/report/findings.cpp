#include "emulator/report/findings.h"

#include <algorithm>
#include <ranges>
#include <span>
#include <stdexcept>
#include <utility>

#include "emulator/report/report.h"

namespace nnemu {
namespace {

// A throttled stream is compared with only this many others, so that the cost stays linear.
constexpr std::size_t kMaxStreamsCompared = 64;

// Merges each cause into an earlier one whose reason only adds detail to it, as "...: the driver died" does.
std::vector<Cause> without_repeats(const std::vector<Cause>& causes) {
  std::vector<Cause> merged;
  for (const Cause& cause : causes) {
    const auto same = std::ranges::find_if(merged, [&](const Cause& earlier) {
      return earlier.scope == cause.scope && earlier.status == cause.status &&
             earlier.reason.starts_with(cause.reason + ": ");
    });
    if (same == merged.end()) {
      merged.push_back(cause);
    } else {
      same->count += cause.count;
    }
  }
  return merged;
}

// An execution that has no compilation to run on fails with that compilation's reason.
bool repeats_a_compilation(const Cause& cause, const std::vector<Cause>& causes) {
  return cause.scope != Cause::Scope::kCompilation && std::ranges::any_of(causes, [&](const Cause& other) {
           return other.scope == Cause::Scope::kCompilation && other.reason == cause.reason;
         });
}

// Returns true if a compilation's BAD_DATA is probably due to a driver's death: the stream had a result, and
// one of its drivers died during the run.
bool compiled_for_a_dead_driver(const StreamReport& stream, const Cause& cause) {
  return cause.scope == Cause::Scope::kCompilation && cause.status == ResultCode::kBadData &&
         stream.first_result && (stream.recovery.count > 0 || stream.recovery.pending);
}

// Returns true if the stream compiled only once, and met DEAD_OBJECT repeatedly.
bool lost_its_compilation(const StreamReport& stream) {
  const auto repeats_death = [](const Cause& cause) {
    return cause.status == ResultCode::kDeadObject && cause.count > 1;
  };
  return stream.compiling.count == 1 && (std::ranges::any_of(stream.fallback_causes, repeats_death) ||
                                         std::ranges::any_of(stream.failure_causes, repeats_death));
}

void add_result_findings(StreamReport& stream) {
  std::vector<Finding>& findings = stream.findings;
  for (const MismatchReport& mismatch : stream.mismatches) {
    const MismatchReport& first = stream.mismatches.front();
    if (&mismatch == &first || mismatch.tensor != first.tensor || mismatch.device != first.device)
      findings.emplace_back(finding::WrongValues{mismatch});
  }
  for (const Cause& cause : without_repeats(stream.failure_causes)) {
    if (!repeats_a_compilation(cause, stream.failure_causes))
      findings.emplace_back(finding::Failures{cause, compiled_for_a_dead_driver(stream, cause)});
  }
  for (const Cause& cause : without_repeats(stream.fallback_causes))
    findings.emplace_back(finding::Fallbacks{cause});
  if (lost_its_compilation(stream)) {
    findings.emplace_back(finding::CompilationLost());
  } else if (stream.recovery.pending) {
    findings.emplace_back(finding::NoRecovery());
  } else if (stream.recovery.count > 0) {
    findings.emplace_back(finding::Recovered{stream.recovery.count, stream.recovery.longest});
  }
}

// Adds a finding if waking the device or reloading its weights adds more than a quarter to the time that an
// execution needs.
void add_avoidable_time(StreamReport& stream) {
  const TimeSplit& time = stream.time;
  const Duration needed = time.dispatch + time.transfer + time.compute + time.throttled;
  // The first execution always wakes the device and loads its weights, so the median has to be slow too.
  const bool is_usual = stream.latency.samples > 2 && stream.latency.p50 > needed + needed / 4;
  if (!is_usual || std::max(time.wake_up, time.reload) <= needed / 4) return;
  stream.findings.push_back(time.wake_up > time.reload ? Finding(finding::IdleWakeUp{needed})
                                                       : finding::WeightReload{needed});
}

void add_model_findings(StreamReport& stream) {
  add_result_findings(stream);
  if (stream.unknown_cost) stream.findings.emplace_back(finding::UnknownCost{*stream.unknown_cost});
  add_avoidable_time(stream);
}

// Returns the mean latency of the first of these periods that has a result, or 0 if none has.
Duration first_mean(const auto& periods) {
  const auto found = std::ranges::find_if(periods, [](const Period& period) { return period.results > 0; });
  return found == periods.end() ? Duration::zero() : found->mean;
}
Duration when_cold(const StreamReport& stream) { return first_mean(stream.timeline); }
Duration when_sustained(const StreamReport& stream) {
  return first_mean(std::views::reverse(stream.timeline));
}

void add_throttling(StreamReport& stream, std::span<const StreamReport> others) {
  finding::Throttling throttling{when_cold(stream), when_sustained(stream)};
  if (stream.time.throttled == Duration::zero() || throttling.sustained <= throttling.cold) return;
  const auto overtakes = std::ranges::find_if(others, [&](const StreamReport& other) {
    return other.model == stream.model && when_cold(other) > throttling.cold &&
           when_sustained(other) < throttling.sustained;
  });
  if (overtakes != others.end() && !stream.model.empty()) {
    throttling.overtaken_by = overtakes->name;
    throttling.other_sustained = when_sustained(*overtakes);
  }
  stream.findings.emplace_back(std::move(throttling));
}

bool is_hidden_from_the_application(const CallErrors& errors) {
  // After DEAD_OBJECT the runtime reconnects and asks again, so that error has no consequence of its own.
  return errors.status != DriverStatus::kDeadObject &&
         (errors.call == Call::kConnect || errors.call == Call::kSupportedOperations ||
          errors.call == Call::kPrepareFromCache || errors.call == Call::kAllocate);
}

void add_device_findings(DeviceReport& device) {
  for (const IncidentReport& incident : device.incidents) {
    // The finding for a death already says when the driver restarts.
    if (incident.kind != DeviceIncident::Kind::kRestarted || !incident.detail.empty())
      device.findings.emplace_back(finding::Incident{incident});
  }
  for (const CallErrors& errors : device.errors) {
    if (is_hidden_from_the_application(errors)) device.findings.emplace_back(finding::HiddenErrors{errors});
  }
  const DeviceTotals& totals = device.totals;
  if (totals.leaked_memory_bytes > 0 || totals.leaked_handles > 0)
    device.findings.emplace_back(
        finding::DriverLeak{totals.leaked_memory_bytes, totals.leaked_handles, device.leak_rates});
}

bool ran_only_on_the_cpu(const Report& report) {
  // The last device is always the CPU.
  if (report.devices.size() < 2 || report.devices.back().steps == 0 || !report.hang.empty()) return false;
  const auto is_idle = [](const DeviceReport& device) { return device.steps == 0 && device.errors.empty(); };
  return std::all_of(report.devices.begin(), report.devices.end() - 1, is_idle);
}

template <std::size_t kIndex = 0>
Finding find_kind(std::string_view kind) {
  if constexpr (kIndex == std::variant_size_v<Finding>) {
    throw std::invalid_argument("unknown finding " + std::string(kind));
  } else {
    using Alternative = std::variant_alternative_t<kIndex, Finding>;
    return Alternative::kKind == kind ? Finding(Alternative()) : find_kind<kIndex + 1>(kind);
  }
}

}  // namespace

std::string_view kind_of(const Finding& finding) {
  return std::visit([]<class Alternative>(const Alternative&) { return Alternative::kKind; }, finding);
}

FindingTopic topic_of(const Finding& finding) {
  return std::visit([]<class Alternative>(const Alternative&) { return Alternative::kTopic; }, finding);
}

Finding finding_of_kind(std::string_view kind) { return find_kind(kind); }

void add_findings(Report& report) {
  for (const std::string& line : report.hang) report.findings.emplace_back(finding::Hang{line});
  if (ran_only_on_the_cpu(report)) report.findings.emplace_back(finding::AllOnCpu());
  for (const LeakedObjects& objects : report.leaked_objects)
    report.findings.emplace_back(finding::NeverFreed{objects});
  std::ranges::for_each(report.devices, add_device_findings);
  for (StreamReport& stream : report.streams) {
    // The findings of a pipeline's stages already say why its frames failed or were slow.
    for (StreamReport& stage : stream.stages) add_model_findings(stage);
    if (stream.stages.empty()) {
      add_model_findings(stream);
    } else if (std::ranges::none_of(stream.stages, &StreamReport::failed)) {
      add_result_findings(stream);
    }
    add_throttling(stream,
                   std::span(report.streams).first(std::min(report.streams.size(), kMaxStreamsCompared)));
  }
}

}  // namespace nnemu
