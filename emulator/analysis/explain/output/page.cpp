#include <algorithm>

#include "emulator/analysis/explain/explain.h"
#include "emulator/analysis/explain/output/costs.h"
#include "emulator/report/html/graph.h"
#include "emulator/report/html/pages.h"
#include "emulator/report/html/time_table.h"
#include "runtime/core/format.h"

namespace nnemu::html {
namespace {

Tone tone_of(const StreamExplanation& stream) {
  const Trial& trial = stream.current;
  if (trial.mostly_fails() || trial.wrong > 0) return Tone::kBad;
  if (trial.unknown_cost) return Tone::kWarning;
  if (stream.is_pipeline) return trial.failed + trial.dropped == 0 ? Tone::kGood : Tone::kWarning;
  const bool gains = stream.cpu_alone.mostly_fails() || trial.latency.mean < stream.cpu_alone.latency.mean;
  return gains && !stream.within_error && trial.failed == 0 ? Tone::kGood : Tone::kWarning;
}

Table trials_table(const StreamExplanation& stream, bool is_stage) {
  std::vector<std::pair<const char*, const Trial*>> trials = {{"Unchanged", &stream.current},
                                                              {"Only the CPU", &stream.cpu_alone}};
  // For a stage, that trial holds the figures of the whole frame, which do not belong beside these.
  if (stream.headroom && !is_stage) trials.emplace_back("The fastest partitioner", &stream.headroom->trial);
  Duration longest{};
  for (const auto& [name, trial] : trials) {
    if (!trial->mostly_fails()) longest = std::max(longest, trial->latency.mean);
  }

  Table table{.columns = {{},
                          {"mean latency", Table::Style::kBar},
                          {"80% range", Table::Style::kNumber},
                          {"p99", Table::Style::kNumber},
                          {"steps", Table::Style::kNumber},
                          {"first result", Table::Style::kNumber}}};
  for (const auto& [name, trial] : trials) {
    if (trial->mostly_fails()) {
      table.rows.push_back({{name}, {"most executions fail", Tone::kBad}, {}, {}, {}, {}});
      continue;
    }
    if (trial->unknown_cost) {
      table.rows.push_back({{name}, {"unknown", Tone::kWarning}, {}, {}, {with_commas(trial->steps)}, {}});
      continue;
    }
    table.rows.push_back({{name, trial == &stream.current ? Tone::kHeading : Tone::kPlain},
                          duration_bar(trial->latency.mean, longest),
                          {trial->estimate ? to_string(*trial->estimate) : ""},
                          {to_string(trial->latency.p99)},
                          {with_commas(trial->steps)},
                          {trial->first_result ? to_string(*trial->first_result) : ""}});
  }
  table.note = describe_start(stream);
  return table;
}

Table changes_table(const StreamExplanation& stream) {
  Table table{
      .title = "What to change",
      .columns = {{"", Table::Style::kNumber},
                  {"", Table::Style::kSentence},
                  {"", Table::Style::kNumber},
                  {"", Table::Style::kBar}},
      .note =
          "Each change was simulated separately. A bar shows the share of the time that the change saves."};
  const auto add = [&](std::string rank, const Suggestion& change) {
    const bool saves_time = change.goal != Suggestion::Goal::kResults;
    Cell gain = duration_bar(saves_time ? change.gain() : Duration::zero(), change.before);
    gain.text.clear();
    table.rows.push_back({{std::move(rank), Tone::kFaint},
                          {.text = change.change,
                           .code = to_arguments(change.overrides),
                           .remark = change.caution.empty() ? "" : "but " + change.caution},
                          {describe_gain(change), change.within_error ? Tone::kPlain : Tone::kGood},
                          std::move(gain)});
  };
  for (const Suggestion& change : stream.suggestions) add(std::to_string(table.rows.size() + 1), change);
  if (table.rows.empty()) {
    table.rows.push_back({{}, {"None of the changes that were tried helps."}, {}, {}});
    table.note.clear();
  }
  return table;
}

Table steps_table(const StreamExplanation& stream) {
  std::vector<TimeRow> rows;
  for (const PlacedStep& step : stream.placement.steps) {
    rows.push_back(
        {{{std::to_string(rows.size() + 1), Tone::kFaint},
          {.text = std::string(device_label(step.device, stream.framework)), .device = step.device},
          {describe_operations(stream.placement, step.operations)},
          {step.referenced && step.device != kInterpreterName ? fmt::format("{:.4g}", step.runs) : ""}},
         step.time,
         step.device});
  }
  Table table = time_table("Steps",
                           {{"", Table::Style::kNumber},
                            {"device"},
                            {fmt::format("{}s", unit_of(stream.framework)), Table::Style::kSentence},
                            {"runs", Table::Style::kNumber}},
                           std::move(rows));
  table.note = "Times are means for one execution.";
  if (stream.fallback_time > Duration::zero())
    table.note += fmt::format(" Fallbacks add {}.", to_string(stream.fallback_time));
  return table;
}

// The rows must be sorted, with the longest first.
Table costs_table(std::string title, std::string detail, const std::vector<CostRow>& rows) {
  Table table{.title = std::move(title), .columns = {{}, {"device"}, {"time", Table::Style::kBar}}};
  for (const CostTerm& term : kCostTerms) table.columns.push_back({term.name, Table::Style::kNumber});
  table.columns.push_back({std::move(detail), Table::Style::kSentence});
  for (const CostRow& row : rows) {
    std::vector<Cell>& cells = table.rows.emplace_back(
        std::vector<Cell>{{row.title}, {row.device}, duration_bar(row.time, rows.front().time)});
    for (const CostTerm& term : kCostTerms) cells.push_back({text_of(term, row.terms)});
    cells.push_back({row.detail});
  }
  return table;
}

void add_costs(Page& page, const StreamExplanation& stream) {
  constexpr std::size_t kSlowestNodes = 12;
  const std::string units = fmt::format("{}s", unit_of(stream.framework));
  page.add(costs_table("Costs by class", units, costs_by_class(stream)));
  std::vector<CostRow> nodes = costs_by_node(stream);
  std::erase_if(nodes, [](const CostRow& row) { return row.time == Duration::zero(); });
  std::ranges::stable_sort(nodes, std::greater(), &CostRow::time);
  nodes.resize(std::min(nodes.size(), kSlowestNodes));
  Table table = costs_table("The slowest " + units, "class", nodes);
  table.note =
      "These are the terms of the latency model. The options --nodes and --json list all " + units + ".";
  page.add(table);
}

Table critical_path_table(const StreamExplanation& pipeline) {
  Table table{
      .title = "Critical path",
      .columns = {{"stage"},
                  {"on"},
                  {"frames", Table::Style::kNumber},
                  {"time", Table::Style::kBar},
                  {"slot wait", Table::Style::kNumber},
                  {"behind"}},
      .note =
          "Times are means for one frame. The changes below are judged by the latency of the whole frame."};
  const Duration latency = pipeline.current.latency.mean;
  if (pipeline.waiting_to_start > Duration::zero())
    table.rows.push_back({{"waiting to start", Tone::kFaint},
                          {},
                          {},
                          duration_bar(pipeline.waiting_to_start, latency),
                          {},
                          {}});
  for (const CriticalStage& stage : pipeline.critical_path) {
    table.rows.push_back({{stage.stage, Tone::kHeading},
                          {stage.devices},
                          {percent(stage.frames)},
                          duration_bar(stage.time, latency),
                          {stage.slot_wait > Duration::zero() ? to_string(stage.slot_wait) : ""},
                          {stage.waited_for}});
  }
  return table;
}

void add_stream(Page& page, const StreamExplanation& stream, bool is_stage) {
  page.add_heading(stream.name, stream.model);
  std::vector<std::string> details = stream.notes;
  if (!stream.diagnosis.empty()) details.insert(details.begin(), stream.diagnosis);
  page.add_verdict(tone_of(stream), stream.verdict, details);
  if (stream.is_pipeline) {
    page.add(critical_path_table(stream));
    return;
  }
  page.add(trials_table(stream, is_stage));
  page.add(changes_table(stream));
  const NamedPlacement placement{stream.name, &stream.placement};
  add_graphs(page, {&placement, 1});
  page.add(steps_table(stream));
  add_costs(page, stream);
}

}  // namespace
}  // namespace nnemu::html

void nnemu::write_html(const Explanation& explanation, std::ostream& out) {
  html::Page page("explain", explanation.name, fmt::format("seed {}", explanation.seed));
  if (explanation.streams.empty()) page.add_verdict(Tone::kWarning, "There is no stream to explain.");
  for (const StreamExplanation& stream : explanation.streams) {
    html::add_stream(page, stream, /*is_stage=*/false);
    for (const StreamExplanation& stage : stream.stages) html::add_stream(page, stage, /*is_stage=*/true);
  }
  if (explanation.streams_left_out > 0) {
    page.add_note(fmt::format("This leaves out {}; choose with --stream NAME.",
                              count_of(explanation.streams_left_out, "stream")));
  }
  page.finish(out);
}
