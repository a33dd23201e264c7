#include "emulator/report/summary.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <span>

#include "emulator/base/text.h"
#include "emulator/report/stages.h"
#include "emulator/report/text/baseline.h"
#include "emulator/report/text/findings.h"
#include "emulator/report/text/phone.h"
#include "emulator/report/text/pipelines.h"
#include "emulator/report/text/plans.h"
#include "emulator/report/text/slowness.h"
#include "emulator/report/text/table.h"
#include "emulator/report/text/verdict.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

using Cell = TextTable::Cell;
using StreamList = std::vector<const StreamReport*>;

constexpr std::size_t kMaxRows = 8;
constexpr std::ptrdiff_t kLinesOfScreen = 24;
constexpr TextTable::Align kRight = TextTable::Align::kRight;

// A table of names and sentences, in which a name is not repeated on the next row.
class NotesTable {
 public:
  explicit NotesTable(std::string title) : table_({{std::move(title)}, {}}) {}

  void add(const std::string& subject, std::string text, Tone tone = Tone::kPlain) {
    if (text.empty()) return;
    table_.add({subject == last_subject_ ? "" : subject, {std::move(text), tone}});
    last_subject_ = subject;
  }
  std::string render(const TextStyle& style, std::size_t max_rows = kMaxRows) const {
    return table_.render(style, max_rows);
  }

 private:
  TextTable table_;
  std::string last_subject_;
};

// If not all streams fit, those with problems come first.
StreamList streams_to_show(const Report& report) {
  StreamList streams;
  for (const StreamReport& stream : report.streams) streams.push_back(&stream);
  const auto trouble = [](const StreamReport* stream) {
    return std::tuple(stream->executions > stream->ok + stream->dropped, stream->dropped > 0,
                      !stream->fallback_causes.empty(), stream->late > 0, stream->executions);
  };
  // A table shows one row more than its limit instead of the line "and 1 more".
  if (streams.size() > kMaxRows + 1) std::ranges::stable_sort(streams, std::greater(), trouble);
  return streams;
}

// Returns the streams, each followed by its stages. `storage` receives the stages, under their full names.
StreamList with_stages(const StreamList& streams, std::deque<StreamReport>& storage) {
  StreamList all;
  for (const StreamReport* stream : streams) {
    all.push_back(stream);
    for (const StreamReport& stage : stream->stages)
      all.push_back(&storage.emplace_back(with_full_name(*stream, stage)));
  }
  return all;
}

std::string frames_part(const StreamList& streams, const TextStyle& style) {
  NotesTable table("Frames");
  for (const StreamReport* stream : streams) {
    for (std::string& text : describe_frames(*stream)) table.add(stream->name, std::move(text));
  }
  return table.render(style, 3 * kMaxRows);
}

std::string stages_part(const StreamList& streams, const TextStyle& style) {
  std::string text;
  for (const StreamReport* stream : std::span(streams).first(std::min(streams.size(), kMaxRows))) {
    if (!stream->stages.empty()) append_part(text, stages_table(*stream, style), "\n");
  }
  return text;
}

std::string plans_part(const StreamList& streams, const TextStyle& style) {
  NotesTable table("Plans");
  const StreamReport* previous = nullptr;
  for (const StreamReport* stream : streams) {
    if (!runs_a_model(*stream)) continue;
    const std::string compiling = describe_compiling(*stream);
    if (stream->plan.empty()) {
      table.add(stream->name,
                stream->compiling.count == 0 ? "its compilation never ended" : "its compilation failed",
                Tone::kBad);
    } else if (previous && describe_plan(*previous) == describe_plan(*stream) &&
               describe_compiling(*previous) == compiling) {
      table.add(stream->name, "the same");
      continue;
    } else {
      table.add(stream->name, describe_plan(*stream));
    }
    table.add(stream->name, compiling, Tone::kFaint);
    previous = stream;
  }
  return table.render(style);
}

std::string notes_part(const StreamList& streams, const TextStyle& style) {
  NotesTable table("Why");
  std::vector<std::string> previous;
  for (const StreamReport* stream : streams) {
    std::vector<std::string> notes = describe(stream->findings, FindingTopic::kPlacement);
    if (notes.empty()) continue;
    if (notes == previous) {
      table.add(stream->name, "the same");
      continue;
    }
    for (const std::string& note : notes) table.add(stream->name, note);
    previous = std::move(notes);
  }
  return table.render(style);
}

std::string streams_part(const StreamList& streams, const TextStyle& style) {
  struct Count {
    Metric metric;
    Tone tone;
  };
  static constexpr Count kCounts[] = {
      {Metric::kOk, Tone::kPlain},        {Metric::kWrong, Tone::kBad},
      {Metric::kFailed, Tone::kBad},      {Metric::kStuck, Tone::kBad},
      {Metric::kDropped, Tone::kWarning}, {Metric::kFallbacks, Tone::kWarning},
      {Metric::kLate, Tone::kWarning},    {Metric::kRetries, Tone::kWarning}};
  static constexpr Metric kLatencies[] = {Metric::kMean, Metric::kP50, Metric::kP99, Metric::kMax};

  std::vector<TextTable::Column> columns = {{"Streams"}, {"executions", kRight}};
  std::vector<Count> counts;
  for (const Count& count : kCounts) {
    const auto occurred = [&](const StreamReport* stream) { return measure(*stream, count.metric) > 0; };
    if (count.metric != Metric::kOk && std::ranges::none_of(streams, occurred)) continue;
    counts.push_back(count);
    columns.push_back({std::string(name_of(count.metric)), kRight});
  }
  for (const Metric metric : kLatencies) columns.push_back({std::string(name_of(metric)), kRight});

  TextTable table(std::move(columns));
  for (const StreamReport* stream : streams) {
    std::vector<Cell> row = {stream->name, with_commas(stream->executions)};
    for (const auto& [metric, tone] : counts) {
      const std::optional<double> count = measure(*stream, metric);
      row.emplace_back(count ? with_commas(std::llround(*count)) : "", count > 0 ? tone : Tone::kPlain);
    }
    for (const Metric metric : kLatencies) {
      const std::optional<double> value = measure(*stream, metric);
      const char* const missing = stream->unknown_cost ? "unknown" : "";
      row.emplace_back(value ? to_string(metric, *value) : missing);
    }
    table.add(std::move(row));
  }
  return table.render(style, kMaxRows);
}

std::string latency_part(const StreamList& streams, const TextStyle& style) {
  NotesTable table("Latency");
  for (const StreamReport* stream : streams) {
    // The lines about a pipeline already cover its stages.
    if (!stream->share) {
      // A range comes first, but caveats without one come last.
      std::vector<std::string> lines = describe_estimate(*stream);
      lines.insert(stream->estimate ? lines.end() : lines.begin(),
                   {describe_time(*stream), describe_trend(*stream)});
      for (std::string& text : lines) table.add(stream->name, std::move(text));
    }
    for (std::string& text : describe(stream->findings, FindingTopic::kLatency))
      table.add(stream->name, std::move(text));
  }
  return table.render(style, 2 * kMaxRows);
}

std::string devices_part(const Report& report, const TextStyle& style) {
  TextTable table({{"Devices"},
                   {"steps", kRight},
                   {"load", kRight},
                   {"longest queue", kRight},
                   {"peak heat", kRight},
                   {"energy", kRight}});
  for (const DeviceReport& device : report.devices) {
    if (device.steps == 0 && device.name == kCpuDeviceName) continue;
    const DeviceTotals& totals = device.totals;

    table.add({device.name, with_commas(device.steps), percent(device.load),
               device.longest_queue > 0 ? with_commas(device.longest_queue) : "",
               device.peak_heat > 0 ? percent(device.peak_heat) : "",
               totals.energy_joules ? energy_text(*totals.energy_joules) : ""});
  }
  return table.render(style, kMaxRows);
}

std::string power_part(const Report& report, const TextStyle& style) {
  NotesTable table("Phone");
  for (FindingLine& line : describe_power(report)) table.add(line.subject, std::move(line.text), line.tone);
  return table.render(style);
}

std::string faults_part(const Report& report, const TextStyle& style) {
  std::vector<const FaultReport*> faults;
  for (const FaultReport& fault : report.faults) faults.push_back(&fault);
  if (faults.size() > kMaxRows + 1)
    std::ranges::stable_partition(faults, [](const FaultReport* fault) { return fault->fired == 0; });
  TextTable table({{"Faults"}, {}});
  for (const FaultReport* fault : faults)
    table.add(
        {describe(*fault), {describe_firing(*fault), fault->fired == 0 ? Tone::kWarning : Tone::kPlain}});
  return table.render(style, kMaxRows);
}

std::string findings_part(const Report& report, const StreamList& streams, const TextStyle& style) {
  NotesTable table("What happened");
  for (FindingLine& finding : describe_events(report, streams))
    table.add(finding.subject, std::move(finding.text), finding.tone);
  return table.render(style, 2 * kMaxRows);
}

std::string failed_expectations_part(const Report& report, const TextStyle& style) {
  TextTable table({{"Failed"}, {}, {}});
  for (const ExpectationReport& expectation : report.expectations) {
    if (expectation.held) continue;
    table.add({expectation.stream,
               {to_string(expectation), Tone::kBad},
               describe_actual(expectation) + (expectation.by_default ? " (expected by default)" : "")});
  }
  return table.render(style, kMaxRows);
}

}  // namespace

std::string describe_run(const Report& report) {
  return fmt::format("{}seed {}, {} of {} time", report.phone.empty() ? "" : printable(report.phone) + ", ",
                     report.seed, to_string(report.virtual_time), name_of(report.clock));
}

std::string summarize(const Report& report, const TextStyle& style) {
  const StreamList streams = streams_to_show(report);
  std::deque<StreamReport> stages;
  const StreamList clients = with_stages(streams, stages);
  const std::string verdict = describe_verdict(report, style) + "\n";
  std::string text = fmt::format("{}: {}\n{}", style.paint(Tone::kHeading, printable(report.name)),
                                 describe_run(report), verdict);
  for (const std::string& part :
       {failed_expectations_part(report, style), report.baseline ? summarize(*report.baseline, style) : "",
        streams_part(streams, style), frames_part(streams, style), stages_part(streams, style),
        findings_part(report, clients, style), plans_part(clients, style), notes_part(clients, style),
        latency_part(clients, style), devices_part(report, style), power_part(report, style),
        faults_part(report, style)}) {
    if (!part.empty()) text += "\n" + part;
  }
  // By now the verdict may have scrolled out of a terminal.
  if (std::ranges::count(text, '\n') >= kLinesOfScreen) text += "\n" + verdict;
  return text;
}

}  // namespace nnemu
