#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <set>

#include "emulator/analysis/explain/explain.h"
#include "emulator/analysis/explain/output/costs.h"
#include "emulator/base/text.h"
#include "emulator/report/text/table.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kStepRows = 7;
constexpr std::size_t kCriticalStageRows = 24;
constexpr std::size_t kExclusionRows = 8;
// These two limit how many kinds of operation one row names. kKindsMissing applies to the row of operations
// that are not in `supports.operations`, and kKindsExcluded to all other rows.
constexpr std::size_t kKindsExcluded = 3;
constexpr std::size_t kKindsMissing = 8;
constexpr std::size_t kSuggestionsShown = 5;
constexpr double kLeastPartitionerGain = 0.01;

// The steps that share one row of the table.
struct StepGroup {
  std::string_view device;
  std::vector<std::size_t> steps;
  std::vector<std::size_t> operations;
  TimeSplit time;
  double runs = 0;
};

// Steps with the same key share a group. Groups keep the order of their first steps.
std::vector<StepGroup> group_steps(const PlacementReport& placement,
                                   const std::function<std::string(std::size_t)>& key_of) {
  std::vector<StepGroup> groups;
  std::map<std::pair<std::string_view, std::string>, std::size_t> known;
  for (std::size_t at = 0; at < placement.steps.size(); ++at) {
    const PlacedStep& step = placement.steps[at];
    const auto [entry, is_new] = known.try_emplace({step.device, key_of(at)}, groups.size());
    StepGroup& group = is_new ? groups.emplace_back(StepGroup{step.device}) : groups[entry->second];
    group.steps.push_back(at);
    std::ranges::copy(step.operations, std::back_inserter(group.operations));
    for (const TimePart& part : kTimeParts) group.time.*part.length += step.time.*part.length;
    group.runs += step.runs;
  }
  return groups;
}

// Returns the finest grouping that fits: by step, by the kinds of operation, or by device.
std::vector<StepGroup> step_rows(const PlacementReport& placement) {
  if (placement.steps.size() <= kStepRows)
    return group_steps(placement, [](std::size_t at) { return std::to_string(at); });
  std::vector<StepGroup> groups = group_steps(placement, [&](std::size_t at) {
    std::set<std::string> kinds;
    for (const std::size_t operation : placement.steps[at].operations)
      kinds.insert(placement.operations[operation].kind);
    return joined({kinds.begin(), kinds.end()});
  });
  return groups.size() <= kStepRows ? groups
                                    : group_steps(placement, [](std::size_t) { return std::string(); });
}

std::string time_cell(Duration time) { return time == Duration::zero() ? "" : to_string(time); }

std::string steps_part(const StreamExplanation& stream, const TextStyle& style) {
  using enum TextTable::Align;
  TextTable table({{"Steps"},
                   {"device"},
                   {"dispatch", kRight},
                   {"transfer", kRight},
                   {"compute", kRight},
                   {"other", kRight},
                   {"total", kRight},
                   {fmt::format("{}s", unit_of(stream.framework))}});
  const auto add = [&](std::string steps, std::string_view device, const TimeSplit& time,
                       std::string operations) {
    const Duration total = sum_of(time);
    table.add({std::move(steps), std::string(device), time_cell(time.dispatch), time_cell(time.transfer),
               time_cell(time.compute), time_cell(total - time.dispatch - time.transfer - time.compute),
               time_cell(total), std::move(operations)});
  };
  const std::vector<StepGroup> groups = step_rows(stream.placement);
  for (const StepGroup& group : groups) {
    const std::size_t count = group.steps.size();
    const auto is_referenced = [&](std::size_t step) { return stream.placement.steps[step].referenced; };
    const std::string runs =
        std::ranges::any_of(group.steps, is_referenced) && group.device != kInterpreterName
            ? fmt::format("; {:g} run{}", std::round(10 * group.runs) / 10, group.runs == 1 ? "" : "s")
            : "";
    add(count == 1 ? std::to_string(group.steps[0] + 1) : count_of(count, "step"),
        device_label(group.device, stream.framework), group.time,
        describe_operations(stream.placement, group.operations) + runs);
  }
  if (stream.fallback_time > Duration::zero())
    table.add(
        {"others", "", "", "", "", "", to_string(stream.fallback_time), "fallbacks, hangs, later plans"});
  if (groups.size() > 1 || stream.fallback_time > Duration::zero()) add("all", "", stream.current.time, "");
  return table.render(style);
}

// All the operations that a device lacks share one row. A device that got no work shows only its main
// exclusion, after those of the other devices.
std::vector<Exclusion> exclusion_rows(const StreamExplanation& stream) {
  const PlacementReport& placement = stream.placement;
  // The application chose each of its delegates, so all of their reasons matter.
  if (stream.framework != Framework::kNnapi) return placement.exclusions;
  std::set<std::string_view> used;
  for (const PlacedStep& step : placement.steps) used.insert(step.device);
  std::vector<Exclusion> rows;
  for (const Exclusion& exclusion : placement.exclusions) {
    const auto same = std::ranges::find_if(rows, [&](const Exclusion& row) {
      return row.device == exclusion.device && row.rule == Exclusion::Rule::kOperations &&
             exclusion.rule == Exclusion::Rule::kOperations;
    });
    if (same == rows.end()) {
      rows.push_back(exclusion);
    } else {
      same->time += exclusion.time;
      std::ranges::copy(exclusion.operations, std::back_inserter(same->operations));
    }
  }
  std::ranges::stable_sort(rows, std::greater(), [&](const Exclusion& row) {
    return std::pair(used.contains(row.device), row.time);
  });
  std::set<std::string> shown;
  std::erase_if(rows, [&](const Exclusion& row) {
    return !shown.insert(row.device).second && !used.contains(row.device) && !is_all_on_the_cpu(placement);
  });
  return rows;
}

std::string describe_exclusion(const StreamExplanation& stream, const Exclusion& exclusion) {
  const PlacementReport& placement = stream.placement;
  if (exclusion.device.empty()) return exclusion.reason;
  const bool by_kind =
      stream.framework == Framework::kNnapi && exclusion.rule == Exclusion::Rule::kOperations;
  const std::size_t count = exclusion.operations.size();
  const std::string number =
      fmt::format("{} {}", unit_of(stream.framework), placement.operations[exclusion.operations[0]].number);
  std::string which =
      count > 1 && count == placement.operations.size() && !by_kind
          ? "all"
          : describe_operations(placement, exclusion.operations, by_kind ? kKindsMissing : kKindsExcluded);
  if (count == 1) {
    which += fmt::format(" ({})", number);
  } else if (exclusion.rule == Exclusion::Rule::kExcept || exclusion.rule == Exclusion::Rule::kReferenced) {
    which += ", such as " + number;
  }
  return fmt::format("{}: {}", which, by_kind ? "not in supports.operations" : exclusion.reason);
}

std::string exclusions_part(const StreamExplanation& stream, const TextStyle& style) {
  TextTable table({{"Not placed on"},
                   {"time", TextTable::Align::kRight},
                   {fmt::format("{}s and reason", unit_of(stream.framework))}});
  for (const Exclusion& exclusion : exclusion_rows(stream))
    table.add({exclusion.device.empty() ? "any device" : exclusion.device, time_cell(exclusion.time),
               describe_exclusion(stream, exclusion)});
  return table.render(style, kExclusionRows);
}

std::string notes_part(const StreamExplanation& stream, const TextStyle& style) {
  TextTable table({{"Notes"}, {""}});
  if (std::string start = describe_start(stream); !start.empty()) table.add({"-", std::move(start)});
  for (const std::string& note : stream.notes) table.add({"-", note});
  return table.render(style);
}

// The arguments are never wrapped, so that they can be copied.
std::string change_lines(std::string_view mark, const Suggestion& change, const TextStyle& style) {
  std::string text = fmt::format(
      "  {} {}: {}\n", mark, printable(change.change),
      style.paint(change.gain() > Duration::zero() && !change.within_error ? Tone::kGood : Tone::kPlain,
                  describe_gain(change)));
  if (!change.caution.empty())
    text += fmt::format("     {}\n", style.paint(Tone::kWarning, "but " + printable(change.caution)));
  return fmt::format("{}     {}\n", text,
                     style.paint(Tone::kFaint, printable(to_arguments(change.overrides))));
}

std::string changes_part(const StreamExplanation& stream, bool is_stage, const TextStyle& style) {
  if (stream.current.executions == 0 || stream.is_pipeline) return {};
  std::string text =
      style.paint(Tone::kHeading, "Suggested changes") +
      style.paint(Tone::kFaint, is_stage ? " (each was simulated; times are for the whole frame)"
                                         : " (each was simulated)") +
      "\n";
  // One extra suggestion is shown if it is the last, in place of the line "and 1 more".
  const std::size_t shown = std::min(
      stream.suggestions.size(), kSuggestionsShown + (stream.suggestions.size() == kSuggestionsShown + 1));
  for (std::size_t at = 0; at < shown; ++at)
    text += change_lines(fmt::format("{}.", at + 1), stream.suggestions[at], style);
  if (shown == 0) text += "  None of the changes that were tried helps.\n";
  if (shown < stream.suggestions.size())
    text += style.paint(Tone::kFaint, fmt::format("  and {} more; --json lists them all",
                                                  stream.suggestions.size() - shown)) +
            "\n";
  return text;
}

std::string headroom_part(const StreamExplanation& stream, const TextStyle& style) {
  if (!stream.headroom || stream.headroom->trial.mostly_fails()) return {};
  const Suggestion& fastest = *stream.headroom;
  const std::string title = style.paint(Tone::kHeading, "With an ideal partitioner") + "\n";
  if (fastest.goal == Suggestion::Goal::kMeanLatency &&
      fastest.gain() < fastest.before * kLeastPartitionerGain + Duration(1))
    return fmt::format("{}  There is no gain: with the `fastest` partitioner it takes {}.\n", title,
                       to_string(fastest.after));
  return title + change_lines("  ", fastest, style);
}

std::string critical_path_part(const StreamExplanation& pipeline, const TextStyle& style) {
  using enum TextTable::Align;
  TextTable table({{"Critical path"},
                   {"on"},
                   {"frames", kRight},
                   {"time", kRight},
                   {"share", kRight},
                   {"slot wait", kRight},
                   {"behind"}});
  if (pipeline.waiting_to_start > Duration::zero()) {
    table.add({{"waiting to start", Tone::kFaint},
               "",
               "",
               to_string(pipeline.waiting_to_start),
               percent(share_of(pipeline.waiting_to_start, pipeline.current.latency.mean)),
               "",
               ""});
  }
  for (const CriticalStage& stage : pipeline.critical_path) {
    table.add({stage.stage, stage.devices, percent(stage.frames), to_string(stage.time), percent(stage.share),
               time_cell(stage.slot_wait), stage.waited_for});
  }
  return table.render(style, kCriticalStageRows);
}

// `noun` says whether this is a stream or a stage.
std::string stream_part(const Explanation& explanation, const StreamExplanation& stream,
                        std::string_view noun, const TextStyle& style) {
  std::string text =
      fmt::format("{}: {} {}, {}, seed {}\n\n{}\n", style.paint(Tone::kHeading, printable(explanation.name)),
                  noun, printable(stream.name),
                  count_of(stream.current.executions + stream.current.dropped,
                           stream.is_pipeline ? "frame" : "execution"),
                  explanation.seed, style.paint(Tone::kHeading, stream.verdict));
  if (!stream.diagnosis.empty()) text += stream.diagnosis + "\n";
  for (const std::string& part :
       {critical_path_part(stream, style), steps_part(stream, style), describe_class_costs(stream, style),
        exclusions_part(stream, style), notes_part(stream, style),
        changes_part(stream, noun == "stage", style), headroom_part(stream, style)}) {
    if (!part.empty()) text += "\n" + part;
  }
  return text;
}

std::string describe_compile_cost(const StreamExplanation& stream) {
  if (stream.current.start_up <= stream.cpu_alone.start_up) return {};
  const std::string compiling = "Compiling takes " + to_string(stream.current.start_up);
  if (stream.within_error) return fmt::format(" {}.", compiling);
  if (!stream.runs_to_repay)
    return fmt::format(" {}, and the executions save no time to make up for it.", compiling);
  return fmt::format(" {}, which pays off after {}.", compiling,
                     count_of(*stream.runs_to_repay, "execution"));
}

}  // namespace

std::string to_arguments(const std::vector<Override>& overrides) {
  std::string text;
  for (const Override& change : overrides)
    text += fmt::format("{}--set {}", text.empty() ? "" : " ", shell_word(change.key + "=" + change.value));
  return text;
}

std::string describe_start(const StreamExplanation& stream) {
  const Trial& current = stream.current;
  if (!current.first_result) return {};
  std::string text = "The first result comes after " + to_string(*current.first_result);
  if (const auto& cpu = stream.cpu_alone.first_result;
      cpu && cpu != current.first_result && !stream.cpu_alone.mostly_fails()) {
    text += fmt::format(", against {} on the CPU.{}", to_string(*cpu),
                        current.mostly_fails() ? "" : describe_compile_cost(stream));
  } else {
    text += ".";
  }
  if (current.next_start_up)
    text += fmt::format(" At the next start, compiling takes {}.", to_string(*current.next_start_up));
  return text;
}

std::string describe_gain(const Suggestion& suggestion) {
  using enum Suggestion::Goal;
  if (!suggestion.trial.has_results() || (suggestion.goal != kResults && suggestion.trial.mostly_fails()))
    return "it fails";
  if (suggestion.goal == kResults)
    return "it then succeeds" + (suggestion.trial.unknown_cost ? "" : ", in " + to_string(suggestion.after));
  if (suggestion.gain() == Duration::zero()) return "no gain";
  const double share = share_of(suggestion.gain(), std::max(suggestion.before, Duration(1)));
  return fmt::format("{}{} -> {} ({}{}{})",
                     suggestion.goal == kFirstResult   ? "first result "
                     : suggestion.goal == kNextStartUp ? "next start "
                                                       : "",
                     to_string(suggestion.before), to_string(suggestion.after), share > 0 ? "-" : "+",
                     share > 0.995 && share < 1 ? "99%" : percent(std::abs(share)),
                     suggestion.within_error ? ", within the error" : "");
}

std::string summarize(const Explanation& explanation, const TextStyle& style) {
  std::string text;
  for (const StreamExplanation& stream : explanation.streams) {
    text += (text.empty() ? "" : "\n\n") + stream_part(explanation, stream, "stream", style);
    for (const StreamExplanation& stage : stream.stages)
      text += "\n\n" + stream_part(explanation, stage, "stage", style);
  }
  if (explanation.streams_left_out > 0)
    text += fmt::format("\nThe scenario has {}; choose one with --stream NAME.\n",
                        count_of(explanation.streams_left_out, "more stream"));
  return text;
}

}  // namespace nnemu
