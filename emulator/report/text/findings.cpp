#include "emulator/report/text/findings.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/report/text/wording.h"

namespace nnemu {
namespace {

std::string moment(Time time) { return to_string(time.time_since_epoch()); }

std::string occurrences(std::uint64_t count, Time first) {
  return count == 1 ? "at " + moment(first)
                    : fmt::format("{} times, first at {}", with_commas(count), moment(first));
}

std::string describe_cause(const Cause& cause, std::string_view verb) {
  const bool compiling = cause.scope == Cause::Scope::kCompilation;
  const std::string_view noun = name_of(cause.scope);
  if (compiling) {
    return fmt::format(
        "{} {} {}: {}", cause.count == 1 ? "its compilation" : count_of(cause.count, noun), verb,
        cause.count == 1 ? "at " + moment(cause.first_time) : "from " + moment(cause.first_time),
        cause.reason);
  }
  if (cause.count == 1) {
    return fmt::format("{}execution {} {}: {}", cause.scope == Cause::Scope::kStep ? "a step of " : "",
                       cause.first_execution, verb, cause.reason);
  }
  return fmt::format("{} {}, first in execution {}: {}", count_of(cause.count, noun), verb,
                     cause.first_execution, cause.reason);
}

// A reason that only adds detail to another, as "...: the driver died" does, is the same news.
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

// Android never prepares a model again, which surprises most people.
bool lost_its_driver(const StreamReport& stream) {
  const auto repeats_death = [](const Cause& cause) {
    return cause.status == ResultCode::kDeadObject && cause.count > 1;
  };
  return stream.compiling.count == 1 && (std::ranges::any_of(stream.fallback_causes, repeats_death) ||
                                         std::ranges::any_of(stream.failure_causes, repeats_death));
}

bool compiled_for_a_dead_driver(const StreamReport& stream, const Cause& cause) {
  return cause.scope == Cause::Scope::kCompilation && cause.status == ResultCode::kBadData &&
         stream.first_result && (stream.recovery.count > 0 || stream.recovery.pending);
}

std::string_view incident_words(DeviceIncident::Kind kind) {
  switch (kind) {
    case DeviceIncident::Kind::kDied:
      return "its driver died";
    case DeviceIncident::Kind::kRestarted:
      return "its driver came back";
    case DeviceIncident::Kind::kStillDown:
      return "its driver was not yet back";
    case DeviceIncident::Kind::kWatchdogReset:
      return "its watchdog reset it";
    case DeviceIncident::Kind::kThrottled:
      return "it throttled";
    case DeviceIncident::Kind::kQueueFull:
      return "its queue was full";
    case DeviceIncident::Kind::kOutOfResources:
      return "it ran out of resources";
    case DeviceIncident::Kind::kStaleCache:
      return "it met a stale cache";
    case DeviceIncident::Kind::kDamagedCache:
      return "it met a damaged cache";
    case DeviceIncident::Kind::kUnwrittenCache:
      return "it could not write its cache";
  }
  return {};
}

// What the runtime does about an error that it keeps from the application. Empty for those that it passes on.
std::string_view quiet_consequence(Call call) {
  switch (call) {
    case Call::kConnect:
      return "so it could not be used";
    case Call::kSupportedOperations:
      return "so it got none of that model";
    case Call::kPrepareFromCache:
      return "so it compiled in full";
    case Call::kAllocate:
      return "so its own memory was not used";
    default:
      return {};
  }
}

std::string describe_loss(std::uint64_t memory, std::uint64_t handles) {
  std::string text = memory > 0 ? to_string(Bytes{memory}) : "";
  if (handles > 0) append_part(text, count_of(handles, "handle"), " and ");
  return text;
}

// An execution that has no compilation to run on fails with that compilation's reason.
bool repeats_a_compilation(const Cause& cause, const std::vector<Cause>& causes) {
  return cause.scope != Cause::Scope::kCompilation && std::ranges::any_of(causes, [&](const Cause& other) {
           return other.scope == Cause::Scope::kCompilation && other.reason == cause.reason;
         });
}

// Nothing went wrong, and yet no accelerator was used.
bool cpu_quietly_took_all(const Report& report) {
  if (report.devices.size() < 2 || report.devices.back().steps == 0 || !report.hang.empty()) return false;
  const auto is_idle = [](const DeviceReport& device) { return device.steps == 0 && device.errors.empty(); };
  return std::all_of(report.devices.begin(), report.devices.end() - 1, is_idle);
}

}  // namespace

std::vector<Finding> findings_of(const StreamReport& stream) {
  std::vector<Finding> findings;
  for (const DepartureReport& departure : stream.departures) {
    const DepartureReport& first = stream.departures.front();
    if (&departure != &first && departure.tensor == first.tensor && departure.device == first.device)
      continue;
    findings.push_back(
        {fmt::format("execution {} gave wrong values, starting at {} from {} on {}: {}", departure.execution,
                     departure.tensor, departure.operation, departure.device, departure.detail),
         Tone::kBad});
  }
  for (const Cause& cause : without_repeats(stream.failure_causes)) {
    if (repeats_a_compilation(cause, stream.failure_causes)) continue;
    findings.push_back(
        {describe_cause(cause, fmt::format("failed with {}", name_of(cause.status))), Tone::kBad});
    if (compiled_for_a_dead_driver(stream, cause)) findings.back().text += "; a dead driver supports nothing";
  }
  for (const Cause& cause : without_repeats(stream.fallback_causes))
    findings.push_back({describe_cause(cause, "fell back to the CPU")});
  if (lost_its_driver(stream)) {
    findings.push_back(
        {"its compilation died with the driver, and only compiling again can mend that", Tone::kPlain});
  } else if (stream.recovery.pending) {
    findings.push_back({"no good result followed the death of its driver"});
  } else if (stream.recovery.count > 0) {
    findings.push_back(
        {fmt::format("after its driver died, the next good result took {}{}",
                     stream.recovery.count > 1 ? "up to " : "", to_string(stream.recovery.longest)),
         Tone::kPlain});
  }
  return findings;
}

std::vector<Finding> findings_of(const DeviceReport& device) {
  std::vector<Finding> findings;
  for (const IncidentReport& incident : device.incidents) {
    // The death's own line says when it returns.
    if (incident.kind == DeviceIncident::Kind::kRestarted && incident.detail.empty()) continue;
    findings.push_back({fmt::format("{} {}{}{}", incident_words(incident.kind),
                                    occurrences(incident.count, incident.first_time),
                                    incident.detail.empty() ? "" : ": ", incident.detail)});
  }
  for (const CallErrors& errors : device.errors) {
    // The runtime reconnects after DEAD_OBJECT and asks again.
    if (quiet_consequence(errors.call).empty() || errors.status == DriverStatus::kDeadObject) continue;
    findings.push_back(
        {fmt::format("{} gave {}{}{}, {}", name_of(errors.call), name_of(errors.status),
                     errors.count > 1 ? fmt::format(" {} times", with_commas(errors.count)) : "",
                     errors.first_reason.empty() ? "" : " (" + errors.first_reason + ")",
                     quiet_consequence(errors.call))});
  }
  if (const std::string leaked =
          describe_loss(device.totals.leaked_memory_bytes, device.totals.leaked_handles);
      !leaked.empty()) {
    std::string rates;
    for (const auto& [call, memory, handles] : device.leak_rates) {
      if (memory + handles > 0) append_part(rates, describe_loss(memory, handles) + " with each " + call);
    }
    findings.push_back(
        {fmt::format("its driver leaked {}{}{}", leaked, rates.empty() ? "" : ", losing ", rates)});
  }
  return findings;
}

std::vector<RunFinding> findings_of(const Report& report, std::span<const StreamReport* const> streams) {
  std::vector<RunFinding> findings;
  for (const std::string& line : report.hang) findings.push_back({{line, Tone::kBad}, "hang"});
  for (const DeviceReport& device : report.devices) {
    for (Finding& finding : findings_of(device)) findings.push_back({std::move(finding), device.name});
  }
  for (const StreamReport* stream : streams) {
    for (Finding& finding : findings_of(*stream)) findings.push_back({std::move(finding), stream->name});
  }
  if (cpu_quietly_took_all(report))
    findings.push_back({{"all the work went to the CPU; nnemu explain says why"}, "plans"});
  for (const std::string& line : report.leaks) findings.push_back({{line}, "never freed"});
  return findings;
}

std::string describe(const FaultReport& fault) {
  return fmt::format("{}{}{} on {}, {}", fault.name, fault.name.empty() ? "" : ": ", name_of(fault.call),
                     fault.device, fault.effect);
}

std::string describe_firing(const FaultReport& fault) {
  if (fault.fired == 0) {
    return fault.calls == 0 ? "never fired: there was no such call"
                            : fmt::format("never fired in {}", count_of(fault.calls, "call"));
  }
  return fmt::format("fired {}{}{}", occurrences(fault.fired, fault.first_time.value_or(Time())),
                     fault.first_match.empty() ? "" : " for ", fault.first_match);
}

}  // namespace nnemu
