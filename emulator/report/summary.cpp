#include "emulator/report/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "emulator/input/text.h"
#include "emulator/report/text/findings.h"
#include "emulator/report/text/plans.h"
#include "emulator/report/text/slowness.h"
#include "emulator/report/text/table.h"

namespace nnemu {
namespace {

using Cell = TextTable::Cell;
using StreamList = std::vector<const StreamReport*>;

constexpr std::size_t kMostRows = 8;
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
  std::string render(const TextStyle& style, std::size_t most_rows = kMostRows) const {
    return table_.render(style, most_rows);
  }

 private:
  TextTable table_;
  std::string last_subject_;
};

// If they cannot all be shown, those in trouble come first.
StreamList streams_to_show(const Report& report) {
  StreamList streams;
  for (const StreamReport& stream : report.streams) streams.push_back(&stream);
  const auto trouble = [](const StreamReport* stream) {
    return std::tuple(stream->executions > stream->ok, !stream->fallback_causes.empty(), stream->late > 0,
                      stream->executions);
  };
  if (streams.size() > kMostRows + 1) std::ranges::stable_sort(streams, std::greater(), trouble);
  return streams;
}

std::string plans_part(const StreamList& streams, const TextStyle& style) {
  NotesTable table("Plans");
  const StreamReport* previous = nullptr;
  for (const StreamReport* stream : streams) {
    const std::string compiling = describe_compiling(*stream);
    if (stream->plan.empty()) {
      table.add(stream->name,
                stream->compiling.count == 0 ? "its compilation never ended" : "its compilation failed",
                Tone::kBad);
    } else if (previous && describe_plan(previous->plan) == describe_plan(stream->plan) &&
               describe_compiling(*previous) == compiling) {
      table.add(stream->name, "the same");
      continue;
    } else {
      table.add(stream->name, describe_plan(stream->plan));
    }
    table.add(stream->name, compiling, Tone::kFaint);
    previous = stream;
  }
  return table.render(style);
}

std::string notes_part(const StreamList& streams, const StreamNotes& notes, const TextStyle& style) {
  NotesTable table("Why");
  for (const StreamReport* stream : streams) {
    const auto found = notes.find(stream->name);
    if (found == notes.end()) continue;
    for (const std::string& note : found->second) table.add(stream->name, note);
  }
  return table.render(style);
}

std::string streams_part(const StreamList& streams, const TextStyle& style) {
  struct Count {
    Metric metric;
    Tone tone;
  };
  static constexpr Count kCounts[] = {{Metric::kOk, Tone::kPlain},          {Metric::kWrong, Tone::kBad},
                                      {Metric::kFailed, Tone::kBad},        {Metric::kStuck, Tone::kBad},
                                      {Metric::kFallbacks, Tone::kWarning}, {Metric::kLate, Tone::kWarning},
                                      {Metric::kRetries, Tone::kWarning}};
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
      const auto count = static_cast<std::uint64_t>(*measure(*stream, metric));
      row.emplace_back(with_commas(count), count > 0 ? tone : Tone::kPlain);
    }
    for (const Metric metric : kLatencies) {
      const std::optional<double> value = measure(*stream, metric);
      row.emplace_back(value ? to_string(metric, *value) : "");
    }
    table.add(std::move(row));
  }
  return table.render(style, kMostRows);
}

std::string latency_part(const StreamList& streams, const TextStyle& style) {
  NotesTable table("Latency");
  for (const StreamReport* stream : streams) {
    table.add(stream->name, describe_time(*stream));
    table.add(stream->name, describe_trend(*stream));
    table.add(stream->name, describe_avoidable_time(*stream));
    table.add(stream->name,
              describe_sustained(*stream, std::span(streams).first(std::min(streams.size(), kMostRows))));
  }
  return table.render(style, 2 * kMostRows);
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
  return table.render(style, kMostRows);
}

std::string faults_part(const Report& report, const TextStyle& style) {
  std::vector<const FaultReport*> faults;
  for (const FaultReport& fault : report.faults) faults.push_back(&fault);
  if (faults.size() > kMostRows + 1)
    std::ranges::stable_partition(faults, [](const FaultReport* fault) { return fault->fired == 0; });
  TextTable table({{"Faults"}, {}});
  for (const FaultReport* fault : faults)
    table.add(
        {describe(*fault), {describe_firing(*fault), fault->fired == 0 ? Tone::kWarning : Tone::kPlain}});
  return table.render(style, kMostRows);
}

// Nothing went wrong, and yet no accelerator was used.
bool cpu_quietly_took_all(const Report& report) {
  if (report.devices.size() < 2 || report.devices.back().steps == 0 || !report.hang.empty()) return false;
  const auto is_idle = [](const DeviceReport& device) { return device.steps == 0 && device.errors.empty(); };
  return std::all_of(report.devices.begin(), report.devices.end() - 1, is_idle);
}

std::string findings_part(const Report& report, const StreamList& streams, const TextStyle& style) {
  NotesTable table("What happened");
  for (const std::string& line : report.hang) table.add("hang", line, Tone::kBad);
  for (const DeviceReport& device : report.devices) {
    for (Finding& finding : findings_of(device))
      table.add(device.name, std::move(finding.text), finding.tone);
  }
  for (const StreamReport* stream : streams) {
    for (Finding& finding : findings_of(*stream))
      table.add(stream->name, std::move(finding.text), finding.tone);
  }
  if (cpu_quietly_took_all(report))
    table.add("plans", "all the work went to the CPU; nnemu explain says why", Tone::kWarning);
  for (const std::string& line : report.leaks) table.add("never freed", line, Tone::kWarning);
  return table.render(style, 2 * kMostRows);
}

std::string expectations_part(const Report& report, const TextStyle& style) {
  TextTable table({{"Expectations"}, {}, {}, {}});
  for (const bool held : {false, true}) {
    for (const ExpectationReport& expectation : report.expectations) {
      if (expectation.held != held || (held && expectation.by_default)) continue;
      const std::string note = expectation.by_default ? " (expected by default)" : "";
      table.add({expectation.stream, held ? Cell("held", Tone::kGood) : Cell("BROKEN", Tone::kBad),
                 to_string(expectation), describe_actual(expectation) + note});
    }
  }
  return table.render(style, kMostRows);
}

std::string values_sentence(const Report& report) {
  if (report.values == Values::kNever) return "Timing only: no values were computed or checked.";
  std::uint64_t succeeded = 0;
  std::uint64_t verified = 0;
  double error = 0;
  for (const StreamReport& stream : report.streams) {
    succeeded += stream.ok + stream.wrong;
    verified += stream.verified;
    error = std::max(error, stream.largest_error);
  }
  if (verified < succeeded)
    return fmt::format("The values of {} were not checked.", count_of(succeeded - verified, "execution"));
  if (succeeded == 0) return {};
  if (error == 0) return "Every result equals the CPU reference.";
  return std::isinf(error)
             ? "The largest error was infinite."
             : fmt::format("The largest error was {:.3g}% of its output's largest value.", 100 * error);
}

std::string verdict_part(const Report& report, const TextStyle& style) {
  if (report.streams.empty() && report.passed)
    return style.paint(Tone::kWarning, "Nothing ran") + ": no stream or program compiled a model.\n";
  const auto broken = std::ranges::count(report.expectations, false, &ExpectationReport::held);
  const auto unfired = std::ranges::count(report.faults, 0, &FaultReport::fired);
  std::string text = report.passed ? style.paint(Tone::kGood, "PASSED") : style.paint(Tone::kBad, "FAILED");
  if (!report.passed)
    text += broken > 0 ? fmt::format(": {} broke", count_of(broken, "expectation")) : ": it hung";
  if (unfired > 0)
    text += fmt::format(", {} {} never fired", report.passed ? "but" : "and", count_of(unfired, "fault"));
  const std::string values = values_sentence(report);
  return fmt::format("{}.{}{}\n", text, values.empty() ? "" : " ", values);
}

}  // namespace

std::string describe_verdict(const Report& report) {
  std::string line = verdict_part(report, {});
  line.pop_back();
  return line;
}

std::string summarize(const Report& report, const TextStyle& style, const StreamNotes& notes) {
  const StreamList streams = streams_to_show(report);
  std::string text =
      fmt::format("{}: seed {}, {} of virtual time\n", style.paint(Tone::kHeading, printable(report.name)),
                  report.seed, to_string(report.virtual_time));
  for (const std::string& part :
       {plans_part(streams, style), notes_part(streams, notes, style), streams_part(streams, style),
        latency_part(streams, style), devices_part(report, style), faults_part(report, style),
        findings_part(report, streams, style), expectations_part(report, style),
        verdict_part(report, style)}) {
    if (!part.empty()) text += "\n" + part;
  }
  return text;
}

}  // namespace nnemu
