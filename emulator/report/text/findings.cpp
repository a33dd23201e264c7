#include "emulator/report/text/findings.h"

#include <algorithm>
#include <variant>

#include "emulator/report/text/plans.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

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

std::string_view incident_words(DeviceIncident::Kind kind) {
  switch (kind) {
    case DeviceIncident::Kind::kDied:
      return "its driver died";
    case DeviceIncident::Kind::kRestarted:
      return "its driver restarted";
    case DeviceIncident::Kind::kStillDown:
      return "its driver had not restarted yet";
    case DeviceIncident::Kind::kWatchdogReset:
      return "its watchdog reset it";
    case DeviceIncident::Kind::kThrottled:
      return "it throttled";
    case DeviceIncident::Kind::kQueueFull:
      return "its queue was full";
    case DeviceIncident::Kind::kOutOfResources:
      return "it ran out of resources";
    case DeviceIncident::Kind::kStaleCache:
      return "it found a stale cache";
    case DeviceIncident::Kind::kDamagedCache:
      return "it found a damaged cache";
    case DeviceIncident::Kind::kUnwrittenCache:
      return "it could not write its cache";
  }
  return {};
}

// Returns what the runtime did about an error that it hid from the application.
std::string_view consequence_of(Call call) {
  switch (call) {
    case Call::kConnect:
      return "so it could not be used";
    case Call::kSupportedOperations:
      return "so it was given no part of that model";
    case Call::kPrepareFromCache:
      return "so it compiled without the cache";
    case Call::kAllocate:
      return "so its own memory was not used";
    default:
      return {};
  }
}

std::string describe_leak(std::uint64_t memory, std::uint64_t handles) {
  std::string text = memory > 0 ? to_string(Bytes{memory}) : "";
  if (handles > 0) append_part(text, count_of(handles, "handle"), " and ");
  return text;
}

std::string sentence(const finding::WrongValues& wrong) {
  const MismatchReport& mismatch = wrong.mismatch;
  return fmt::format("execution {} gave wrong values, starting at {} from {} on {}: {}", mismatch.execution,
                     mismatch.tensor, mismatch.operation, mismatch.device, mismatch.detail);
}

std::string sentence(const finding::Failures& failures) {
  return describe_cause(failures.cause, fmt::format("failed with {}", name_of(failures.cause.status))) +
         (failures.driver_was_dead ? "; a dead driver supports no operations" : "");
}

std::string sentence(const finding::Fallbacks& fallbacks) {
  return describe_cause(fallbacks.cause, "fell back to the CPU");
}

std::string sentence(const finding::CompilationLost&) {
  return "its compilation was lost when the driver died; recompile the model to use the device again";
}

std::string sentence(const finding::NoRecovery&) { return "it had no good result after its driver died"; }

std::string sentence(const finding::Recovered& recovered) {
  return fmt::format("after its driver died, the next good result took {}{}",
                     recovered.count > 1 ? "up to " : "", to_string(recovered.longest));
}

std::string sentence(const finding::Incident& found) {
  const IncidentReport& incident = found.incident;
  return fmt::format("{} {}{}{}", incident_words(incident.kind),
                     occurrences(incident.count, incident.first_time), incident.detail.empty() ? "" : ": ",
                     incident.detail);
}

std::string sentence(const finding::HiddenErrors& hidden) {
  const CallErrors& errors = hidden.errors;
  return fmt::format("{} failed with {}{}{}, {}", name_of(errors.call), name_of(errors.status),
                     errors.count > 1 ? fmt::format(" {} times", with_commas(errors.count)) : "",
                     errors.first_reason.empty() ? "" : " (" + errors.first_reason + ")",
                     consequence_of(errors.call));
}

std::string sentence(const finding::DriverLeak& leak) {
  std::string rates;
  for (const auto& [call, memory, handles] : leak.rates) {
    if (memory + handles > 0) append_part(rates, describe_leak(memory, handles) + " with each " + call);
  }
  return fmt::format("its driver leaked {}{}{}", describe_leak(leak.memory_bytes, leak.handles),
                     rates.empty() ? "" : ", losing ", rates);
}

std::string sentence(const finding::Hang& hang) { return hang.detail; }
std::string sentence(const finding::AllOnCpu&) {
  return "all the work went to the CPU; nnemu explain says why";
}

std::string sentence(const finding::UnsupportedInQuery& query) {
  constexpr std::size_t kMaxKinds = 4;
  std::vector<std::string> kinds;
  std::vector<std::string> parts;
  for (const CpuNodeReport& node : query.cpu_nodes) {
    if (std::ranges::count(kinds, node.kind) > 0) continue;
    kinds.push_back(node.kind);
    if (kinds.size() > kMaxKinds) continue;
    std::string reasons;
    for (const NodeRejection& rejection : node.reasons)
      append_part(reasons, fmt::format("{}: {}", rejection.delegate, rejection.detail), "; ");
    const auto count = std::ranges::count(query.cpu_nodes, node.kind, &CpuNodeReport::kind);
    parts.push_back(fmt::format("{} {} ({})", count, node.kind, reasons));
  }
  if (kinds.size() > kMaxKinds) parts.push_back(count_of(kinds.size() - kMaxKinds, "more kind"));
  return fmt::format(
      "the program asked about {}, and the devices do not support {}. A framework runs those on the CPU, "
      "which "
      "no latency here includes",
      count_of(query.operation_count, "operation"), joined(parts, " and "));
}

std::string sentence(const finding::NeverFreed& leak) { return describe(leak.objects); }

std::string sentence(const finding::ExcludedOperations& excluded) {
  const bool is_all = excluded.whole_model && (excluded.kinds.size() > 1 || excluded.kinds.front().count > 1);
  if (excluded.by_delegate) {
    return fmt::format("the {} {}{} not take {}: {}", joined(excluded.devices, " and "),
                       delegate_noun(excluded.framework), excluded.devices.size() == 1 ? " does" : "s do",
                       is_all ? "any node" : describe_kinds(excluded.kinds), excluded.reason);
  }
  // For Rule::kOperations, the recorded reason names only the first operation's kind, whereas the sentence
  // has already named all the kinds.
  const bool is_by_kind = excluded.rule == Exclusion::Rule::kOperations && !is_all;
  return fmt::format("{} {} not run {}: {}",
                     excluded.devices.empty() ? "the accelerators" : joined(excluded.devices, " and "),
                     excluded.devices.size() == 1 ? "does" : "do",
                     is_all ? "any operation" : describe_kinds(excluded.kinds),
                     is_by_kind ? "not in supports.operations" : excluded.reason);
}

std::string sentence(const finding::MoreExclusions&) { return "`nnemu explain` lists more reasons"; }

std::string sentence(const finding::AutomaticPlacement& automatic) {
  std::vector<std::string> shares;
  for (const auto& [device, count] : automatic.devices)
    shares.push_back(fmt::format("{} on {}", count_of(count, "operation"), device));
  return fmt::format(
      "{} {}{}",
      automatic.fell_back ? "without the fallback, it would have run"
                          : "naming devices turns fallback off; automatic selection would put",
      joined(shares, " and "),
      automatic.compute ? fmt::format(", with about {} of compute", to_string(*automatic.compute)) : "");
}

std::string sentence(const finding::CpuIsFaster& faster) {
  std::string text = fmt::format("the CPU alone would be faster (about {})", to_string(faster.cpu));
  if (faster.overhead_share < 0.5) return text;
  const std::string cause = faster.steps > 1 ? "dispatch and transfer for " + count_of(faster.steps, "step")
                            : faster.mostly_transfer ? "transferring inputs and outputs"
                                                     : "call overhead";
  return fmt::format("{}, because {} of the time goes to {}", text, percent(faster.overhead_share), cause);
}

std::string sentence(const finding::SlowStart& start) {
  return fmt::format("compiling takes {}, so it needs about {} to break even with the CPU alone",
                     to_string(start.compile), count_of(start.executions, "execution"));
}

std::string sentence(const finding::ComparedCpu& compared) { return "the CPU is " + compared.cpu; }

std::string sentence(const finding::Backlog& backlog) {
  return fmt::format("it is ready {} later than its earlier stage, {}, so it starts with a backlog",
                     to_string(backlog.lag), backlog.earlier_stream);
}

std::string sentence(const finding::IdleWakeUp& idle) {
  return "its device goes to sleep between executions; back to back, each would take about " +
         to_string(idle.without);
}

std::string sentence(const finding::WeightReload& reload) {
  return "its weights do not stay in the device's memory; if they did, an execution would take about " +
         to_string(reload.without);
}

std::string sentence(const finding::UnknownCost& unknown) {
  return fmt::format(
      "unknown, because nnemu cannot estimate the cost of {}. Give its time under the device's "
      "`latency.operations`",
      unknown.operator_name);
}

std::string sentence(const finding::Throttling& heat) {
  std::string text = fmt::format("heat slows it from {} when cold to {} at the end", to_string(heat.cold),
                                 to_string(heat.sustained));
  if (!heat.overtaken_by || !heat.other_sustained) return text;
  return fmt::format("{}, so it starts faster than {} ({}) and ends slower", text, *heat.overtaken_by,
                     to_string(*heat.other_sustained));
}

template <class... Kinds>
bool is_one_of(const Finding& found) {
  return (std::holds_alternative<Kinds>(found) || ...);
}

Tone tone_of(const Finding& found) {
  if (is_one_of<finding::WrongValues, finding::Failures, finding::Hang>(found)) return Tone::kBad;
  return is_one_of<finding::CompilationLost, finding::Recovered>(found) ? Tone::kPlain : Tone::kWarning;
}

}  // namespace

std::string describe(const Finding& finding) {
  return std::visit([](const auto& facts) { return sentence(facts); }, finding);
}

std::vector<std::string> describe(std::span<const Finding> findings, FindingTopic topic) {
  std::vector<std::string> sentences;
  for (const Finding& found : findings) {
    if (topic_of(found) == topic) sentences.push_back(describe(found));
  }
  return sentences;
}

std::vector<FindingLine> describe_events(const Report& report, std::span<const StreamReport* const> streams) {
  std::vector<FindingLine> lines;
  const auto add = [&](const std::string& subject, const Finding& found) {
    if (topic_of(found) == FindingTopic::kEvents) lines.push_back({subject, describe(found), tone_of(found)});
  };
  // A hang comes first, and the run's other findings come last.
  for (const Finding& found : report.findings) {
    if (is_one_of<finding::Hang>(found)) add("hang", found);
  }
  for (const DeviceReport& device : report.devices) {
    for (const Finding& found : device.findings) add(device.name, found);
  }
  for (const StreamReport* stream : streams) {
    for (const Finding& found : stream->findings) add(stream->name, found);
  }
  for (const Finding& found : report.findings) {
    if (!is_one_of<finding::Hang>(found))
      add(is_one_of<finding::NeverFreed>(found) ? "never freed" : "plans", found);
  }
  return lines;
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
