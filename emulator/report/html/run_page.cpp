#include <algorithm>

#include "emulator/report/html/pages.h"
#include "emulator/report/html/run_history.h"
#include "emulator/report/html/time_table.h"
#include "emulator/report/stages.h"
#include "emulator/report/summary.h"
#include "emulator/report/text/baseline.h"
#include "emulator/report/text/findings.h"
#include "emulator/report/text/phone.h"
#include "emulator/report/text/pipelines.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu::html {
namespace {

constexpr std::size_t kMaxVerdictDetails = 6;

void add_run_verdict(Page& page, const Report& report) {
  std::vector<std::string> details;
  for (const ExpectationReport& expectation : report.expectations) {
    if (expectation.held) continue;
    details.push_back(fmt::format("{}: expected {}, {}", expectation.stream, to_string(expectation),
                                  describe_actual(expectation)));
  }
  if (!report.passed) details.insert(details.end(), report.hang.begin(), report.hang.end());
  details.resize(std::min(details.size(), kMaxVerdictDetails));
  if (report.baseline) {
    for (const BaselineCheck* check : changed_checks(*report.baseline)) {
      if (check->fails()) details.push_back(describe_with_subject(*check));
    }
  }
  const Tone tone = !report.passed ? Tone::kBad : report.streams.empty() ? Tone::kWarning : Tone::kGood;
  page.add_verdict(tone, describe_verdict(report), details);
}

Table streams_table(const std::vector<StreamReport>& streams) {
  static constexpr std::pair<Metric, Tone> kProblems[] = {
      {Metric::kWrong, Tone::kBad},         {Metric::kFailed, Tone::kBad},
      {Metric::kStuck, Tone::kBad},         {Metric::kDropped, Tone::kWarning},
      {Metric::kFallbacks, Tone::kWarning}, {Metric::kLate, Tone::kWarning},
      {Metric::kRetries, Tone::kWarning}};
  static constexpr Metric kLatencies[] = {Metric::kMean, Metric::kP50, Metric::kP90, Metric::kP99,
                                          Metric::kMax};
  Table table{.columns = {{"stream"}, {"model"}, {"executions", Table::Style::kNumber}}};
  const auto add_column = [&](Metric metric) {
    table.columns.push_back({std::string(name_of(metric)), Table::Style::kNumber});
  };
  for (const auto& [metric, tone] : kProblems) add_column(metric);
  std::ranges::for_each(kLatencies, add_column);
  table.columns.push_back({"first result", Table::Style::kNumber});

  for (const StreamReport& stream : streams) {
    std::vector<Cell> row = {{stream.name, Tone::kHeading}, {stream.model}, {with_commas(stream.executions)}};
    for (const auto& [metric, tone] : kProblems) {
      const auto count = static_cast<std::uint64_t>(measure(stream, metric).value_or(0));
      row.push_back({count > 0 ? with_commas(count) : "", tone});
    }
    for (const Metric metric : kLatencies) {
      const std::optional<double> value = measure(stream, metric);
      const char* const missing = stream.unknown_cost ? "unknown" : "";
      row.push_back({value ? to_string(metric, *value) : missing});
    }
    row.push_back({stream.first_result ? to_string(*stream.first_result) : ""});
    table.rows.push_back(std::move(row));
  }
  return table;
}

// A subject is not repeated on the next row.
Table sentences_table(std::string title, const std::vector<FindingLine>& findings) {
  Table table{.title = std::move(title), .columns = {{}, {"", Table::Style::kSentence}}};
  std::string_view last_subject;
  for (const FindingLine& finding : findings) {
    table.rows.push_back({{finding.subject == last_subject ? "" : finding.subject, Tone::kHeading},
                          {finding.text, finding.tone == Tone::kBad ? Tone::kBad : Tone::kPlain}});
    last_subject = finding.subject;
  }
  return table;
}

Table findings_table(const Report& report, const std::vector<StreamReport>& listed) {
  std::vector<const StreamReport*> streams;
  streams.reserve(listed.size());
  for (const StreamReport& stream : listed) streams.push_back(&stream);
  std::vector<FindingLine> findings = describe_events(report, streams);
  for (const FaultReport& fault : report.faults)
    findings.push_back({"faults", describe(fault) + ": " + describe_firing(fault)});
  return sentences_table("What happened", findings);
}

Table notes_table(const std::vector<StreamReport>& streams) {
  std::vector<FindingLine> sentences;
  for (const StreamReport& stream : streams) {
    for (const std::string& note : describe(stream.findings, FindingTopic::kPlacement))
      sentences.push_back({stream.name, note});
  }
  return sentences_table("Why", sentences);
}

Table frames_table(const Report& report) {
  std::vector<FindingLine> sentences;
  for (const StreamReport& stream : report.streams) {
    for (const std::string& line : describe_frames(stream)) sentences.push_back({stream.name, line});
  }
  return sentences_table("Frames", sentences);
}

Table stages_table(const Report& report) {
  Table table{
      .title = "Stages",
      .columns = {{"pipeline"},
                  {"stage"},
                  {"on"},
                  {"after"},
                  {"frames", Table::Style::kNumber},
                  {"per frame", Table::Style::kNumber},
                  {"critical path", Table::Style::kBar}},
      .note = "A bar shows the mean time that the stage adds to a frame, as a share of the frame's latency."};
  for (const StreamReport& pipeline : report.streams) {
    for (const StreamReport& stage : pipeline.stages) {
      const StageShare& share = *stage.share;
      table.rows.push_back(
          {{&stage == &pipeline.stages.front() ? pipeline.name : "", Tone::kHeading},
           {stage.name},
           {describe_stage_devices(stage)},
           {joined(share.after)},
           {with_commas(share.frames)},
           {share.per_frame > Duration::zero() ? to_string(share.per_frame) : ""},
           share.critical > Duration::zero() ? duration_bar(share.critical, pipeline.latency.mean) : Cell()});
    }
  }
  return table;
}

Table estimates_table(const Report& report) {
  std::vector<FindingLine> sentences;
  for (const StreamReport& stream : report.streams) {
    for (const std::string& line : describe_estimate(stream)) sentences.push_back({stream.name, line});
  }
  return sentences_table("How far to trust the latencies", sentences);
}

// Returns, for example, "0-3, 7".
std::string describe_nodes(std::vector<std::uint32_t> nodes) {
  std::ranges::sort(nodes);
  std::string text;
  for (std::size_t first = 0, last = 0; first < nodes.size(); first = ++last) {
    while (last + 1 < nodes.size() && nodes[last + 1] == nodes[last] + 1) ++last;
    append_part(
        text, first == last ? std::to_string(nodes[first]) : fmt::format("{}-{}", nodes[first], nodes[last]));
  }
  return text;
}

Table partitions_table(const std::vector<StreamReport>& streams) {
  Table table{.title = "Partitions",
              .columns = {{"stream"}, {"delegate"}, {"nodes", Table::Style::kSentence}}};
  for (const StreamReport& stream : streams) {
    for (const PartitionReport& partition : stream.partitions) {
      table.rows.push_back({{&partition == &stream.partitions.front() ? stream.name : "", Tone::kHeading},
                            {partition.delegate},
                            {describe_nodes(partition.nodes)}});
    }
  }
  return table;
}

Table stream_times_table(const std::vector<StreamReport>& streams) {
  std::vector<TimeRow> rows;
  for (const StreamReport& stream : streams) {
    if (stream.latency.samples > 0)
      rows.push_back({.labels = {{stream.name, Tone::kHeading}}, .time = stream.time, .hung = stream.hung});
  }
  Table table = time_table("Where the time went", {{"stream"}}, std::move(rows));
  table.note =
      "These are means over the executions that returned a result, and count only the time within their "
      "steps.";
  return table;
}

Table devices_table(const Report& report) {
  Table table{.title = "Devices",
              .columns = {{"device"},
                          {"load", Table::Style::kBar},
                          {"steps", Table::Style::kNumber},
                          {"longest queue", Table::Style::kNumber},
                          {"peak heat", Table::Style::kNumber},
                          {"estimated energy", Table::Style::kNumber}}};
  for (const DeviceReport& device : report.devices) {
    const std::optional<double>& joules = device.totals.energy_joules;
    table.rows.push_back({{.text = device.name, .device = device.name},
                          {.text = percent(device.load), .bar = {device.load}, .device = device.name},
                          {with_commas(device.steps)},
                          {device.longest_queue > 0 ? with_commas(device.longest_queue) : ""},
                          {device.peak_heat > 0 ? percent(device.peak_heat) : ""},
                          {joules ? energy_text(*joules) : ""}});
  }
  return table;
}

Table expectations_table(const Report& report) {
  Table table{.title = "Expectations", .columns = {{}, {}, {}, {"", Table::Style::kSentence}}};
  for (const bool held : {false, true}) {
    for (const ExpectationReport& expectation : report.expectations) {
      if (expectation.held != held || (held && expectation.by_default)) continue;
      table.rows.push_back({held ? Cell{"passed", Tone::kGood} : Cell{"FAILED", Tone::kBad},
                            {expectation.stream, Tone::kHeading},
                            {to_string(expectation)},
                            {describe_actual(expectation)}});
    }
  }
  return table;
}

}  // namespace
}  // namespace nnemu::html

void nnemu::write_html(const Report& report, const html::RunHistory& history, std::ostream& out) {
  html::Page page(history.is_of_a_program() ? "exec" : "run", report.name, describe_run(report));
  html::add_run_verdict(page, report);
  const std::vector<StreamReport> listed = streams_and_stages(report);
  page.add(html::streams_table(listed));
  page.add(html::frames_table(report));
  page.add(html::stages_table(report));
  page.add(html::estimates_table(report));
  history.add_charts(page, report);
  page.add(html::findings_table(report, listed));
  page.add(html::notes_table(listed));
  page.add(html::stream_times_table(listed));
  page.add(html::partitions_table(listed));
  history.add_graphs(page);
  page.add(html::devices_table(report));
  page.add(html::sentences_table("Phone", describe_power(report)));
  page.add(html::expectations_table(report));
  page.finish(out);
}
