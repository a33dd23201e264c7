#include <algorithm>
#include <cmath>
#include <map>

#include "emulator/analysis/explain/explain.h"
#include "emulator/analysis/tune/tune.h"
#include "emulator/base/text.h"
#include "emulator/report/json_document.h"
#include "emulator/report/text/table.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

// Writes the result of `nnemu tune` as text and as JSON.
namespace nnemu::tune {
namespace {

constexpr std::size_t kAssignmentsShown = 12;
constexpr std::size_t kExcludedShown = 8;
constexpr std::size_t kFailuresShown = 2;
// A count of combinations above this is written with an exponent.
constexpr double kLargestExactCount = 1e15;

// Joins the first few parts, and counts the others.
std::string first_few(std::vector<std::string> parts, std::size_t most, std::string_view separator) {
  std::string text;
  for (std::size_t at = 0; at < std::min(parts.size(), most); ++at) append_part(text, parts[at], separator);
  if (parts.size() > most) append_part(text, fmt::format("and {} more", parts.size() - most), separator);
  return text;
}

// A stage goes by its own name unless another stream or stage has that name too.
std::string placement_text(const Choice& choice) {
  std::map<std::string, int> uses;
  for (const Assignment& each : choice.assignments) ++uses[each.own_name];
  std::vector<std::string> parts;
  for (const Assignment& each : choice.assignments)
    parts.push_back(
        fmt::format("{}: {}", uses[each.own_name] > 1 ? each.stream : each.own_name, to_string(each)));
  return first_few(std::move(parts), kAssignmentsShown, ", ");
}

std::string figure_text(const RunFigures& figures, Goal goal) {
  if (goal == Goal::kLatency)
    return figures.latency > Duration::zero() ? nnemu::to_string(figures.latency) : "-";
  return figures.energy_joules ? energy_text(*figures.energy_joules) : "";
}

TextTable choice_table(std::string title) {
  using enum TextTable::Align;
  return TextTable(
      {{std::move(title)}, {"latency", kRight}, {"energy", kRight}, {"dropped", kRight}, {"placement"}});
}

void add_choice_row(TextTable& table, TextTable::Cell label, const Choice& choice) {
  const RunFigures& figures = choice.figures;
  const double dropped = static_cast<double>(figures.dropped) /
                         static_cast<double>(std::max<std::uint64_t>(figures.executions, 1));
  table.add({std::move(label), figure_text(figures, Goal::kLatency), figure_text(figures, Goal::kEnergy),
             figures.dropped > 0 ? percent(dropped) : "", placement_text(choice)});
}

std::string choices_text(const Tuning& tuning, const TextStyle& style) {
  TextTable table = choice_table("Choices");
  for (const Choice& choice : tuning.choices) {
    std::string label = choice.chosen ? "chosen" : choice.passed() ? "passes" : "fails";
    if (choice.as_written) label += ", as written";
    add_choice_row(table,
                   {label, choice.chosen     ? Tone::kGood
                           : choice.passed() ? Tone::kPlain
                                             : Tone::kBad},
                   choice);
    if (!choice.passed())
      table.add({"", "", "", "", {first_few(choice.figures.failures, kFailuresShown, "; "), Tone::kBad}});
  }
  return table.render(style);
}

std::string headline(const Tuning& tuning) {
  const Choice& best = tuning.choices.front();
  if (tuning.combinations == 0)
    return "no placement can be chosen, because all the options of a model were left out";
  if (!best.chosen)
    return fmt::format("no placement {}meets the expectations, and the first below comes nearest",
                       tuning.exhaustive ? "" : "that was tried ");
  const std::string text =
      fmt::format("the {}{} is {}", tuning.goal == Goal::kEnergy ? "least energy" : "lowest latency",
                  tuning.exhaustive ? "" : " found", figure_text(best.figures, tuning.goal));
  if (best.as_written) return text + ", with the scenario as written";
  const Choice& written = *std::ranges::find_if(tuning.choices, &Choice::as_written);
  if (!written.passed()) return text + ". The scenario fails as written";
  const std::string before = figure_text(written.figures, tuning.goal);
  return before.empty() ? text : fmt::format("{}, against {} as written", text, before);
}

std::string search_text(const Tuning& tuning) {
  const std::string all = tuning.combinations < kLargestExactCount
                              ? count_of(static_cast<std::uint64_t>(tuning.combinations), "combination")
                          : std::isfinite(tuning.combinations)
                              ? fmt::format("{:.1e} combinations", tuning.combinations)
                              : "countless combinations";
  if (tuning.exhaustive) return fmt::format("The search was exhaustive, over {}.", all);
  return fmt::format(
      "A local search made {}{} among {}, so it may have missed a better one. --runs allows more.",
      count_of(tuning.runs, "full run"),
      tuning.short_runs > 0 ? " and " + count_of(tuning.short_runs, "short one") : "", all);
}

std::string phone_text(const Tuning& tuning, const TextStyle& style) {
  const std::string verdict =
      as_sentence((tuning.phone.empty() ? "" : "on " + tuning.phone + ", ") + headline(tuning));
  std::string text = style.paint(tuning.passed() ? Tone::kGood : Tone::kBad, printable(verdict)) + "\n\n" +
                     choices_text(tuning, style) + "\n";
  const Choice& best = tuning.choices.front();
  if (!best.overrides.empty()) {
    text += style.paint(Tone::kHeading, best.chosen ? "Changes" : "Changes for the nearest") + "\n";
    for (const Override& change : best.overrides) text += "  " + printable(to_arguments({change})) + "\n";
    text += "\n";
  }
  TextTable excluded({{"Left out"}, {"option"}, {"reason"}});
  for (const auto& [assignment, reason] : tuning.excluded)
    excluded.add({assignment.stream, to_string(assignment), reason});
  if (!excluded.empty()) text += excluded.render(style, kExcludedShown) + "\n";

  for (const std::string& note : tuning.notes) text += style.paint(Tone::kWarning, printable(note)) + "\n";
  if (best.figures.streams.size() > 1)
    text += style.paint(Tone::kFaint, "The latency is the sum of the streams' means.") + "\n";
  if (tuning.combinations > 0) text += style.paint(Tone::kFaint, search_text(tuning)) + "\n";
  if (!tuning.output.empty())
    text +=
        printable(fmt::format("{} {}.", tuning.passed() ? "Wrote" : "Did not write", tuning.output)) + "\n";
  return text;
}

struct ChoiceOnPhone {
  const Tuning* tuning = nullptr;
  const Choice* choice = nullptr;
};

struct TuningDocument {
  std::span<const Tuning> tunings;
};

std::optional<std::string> text_or_null(const std::string& text) {
  return text.empty() ? std::nullopt : std::optional(text);
}

}  // namespace
}  // namespace nnemu::tune

namespace nnemu::report_json {

void fields(const tune::Assignment& assignment, auto& field) {
  field("stream", assignment.stream);
  field("devices", assignment.devices);
  field("steps", assignment.steps);
  field("relaxed", assignment.relaxed);
  field("precision", tune::text_or_null(assignment.precision));
  field("values_checked", assignment.values_checked);
}

void fields(const tune::ExcludedOption& excluded, auto& field) {
  fields(excluded.assignment, field);
  field("reason", excluded.reason);
}

void fields(const tune::StreamFigures& stream, auto& field) {
  field("name", stream.name);
  field("latency_ns", stream.latency);
  field("estimate_ns", stream.estimate);
  field("fps", stream.fps);
  field("dropped", stream.dropped);
}

void fields(const tune::ChoiceOnPhone& entry, auto& field) {
  const tune::Choice& choice = *entry.choice;
  std::vector<std::string> changes;
  for (const Override& change : choice.overrides) changes.push_back(change.key + "=" + change.value);
  field("phone", tune::text_or_null(entry.tuning->phone));
  field("chosen", choice.chosen);
  field("as_written", choice.as_written);
  field("passed", choice.passed());
  field("failures", choice.figures.failures);
  field("latency_ns", choice.figures.latency);
  field("energy_joules", choice.figures.energy_joules);
  field("dropped", choice.figures.dropped);
  field("within_error", choice.within_error);
  field("placement", choice.assignments);
  field("set", changes);
  field("streams", choice.figures.streams);
}

void fields(const tune::Tuning& tuning, auto& field) {
  field("phone", tune::text_or_null(tuning.phone));
  field("passed", tuning.passed());
  field("goal", tuning.goal);
  field("output", tune::text_or_null(tuning.passed() ? tuning.output : ""));
  field("combinations", tuning.combinations);
  field("exhaustive", tuning.exhaustive);
  field("runs", tuning.runs);
  field("short_runs", tuning.short_runs);
  field("left_out", tuning.excluded);
  field("notes", tuning.notes);
}

void fields(const tune::TuningDocument& document, auto& field) {
  std::vector<tune::ChoiceOnPhone> choices;
  for (const tune::Tuning& tuning : document.tunings) {
    for (const tune::Choice& choice : tuning.choices) choices.push_back({&tuning, &choice});
  }
  field("passed", std::ranges::all_of(document.tunings, &tune::Tuning::passed));
  field("searches", std::vector(document.tunings.begin(), document.tunings.end()));
  field("choices", choices);
}

}  // namespace nnemu::report_json

namespace nnemu::tune {

std::string to_string(const Assignment& assignment) {
  std::string text;
  for (const std::string& device : assignment.devices) append_part(text, device, "+");
  if (text.empty()) text = "nowhere";
  if (!assignment.precision.empty()) text += " " + assignment.precision;
  if (assignment.relaxed) text += " relaxed";
  if (assignment.steps > assignment.devices.size()) text += fmt::format(" ({} steps)", assignment.steps);
  return text;
}

std::string summarize(std::span<const Tuning> tunings, const TextStyle& style) {
  std::string text;
  TextTable overview = choice_table("Phones");
  for (const Tuning& tuning : tunings) {
    append_part(text, phone_text(tuning, style), "\n");
    if (tuning.passed()) {
      add_choice_row(overview, tuning.phone, tuning.choices.front());
    } else {
      overview.add({tuning.phone, "", "", "", {"nothing was chosen", Tone::kBad}});
    }
  }
  return tunings.size() > 1 ? text + "\n" + overview.render(style) : text;
}

void write_json(std::span<const Tuning> tunings, std::ostream& out) {
  report_json::write_document(TuningDocument{tunings}, out);
}

}  // namespace nnemu::tune
