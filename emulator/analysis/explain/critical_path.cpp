#include <algorithm>
#include <cstddef>
#include <iterator>
#include <string>
#include <vector>

#include "emulator/analysis/explain/explained_stream.h"
#include "emulator/base/text.h"
#include "emulator/report/text/phone.h"
#include "emulator/report/text/pipelines.h"
#include "emulator/report/text/slowness.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// Returns the positions of the stages, each after those that it waits for.
std::vector<std::size_t> in_running_order(const std::vector<StreamSpec>& stages) {
  std::vector<std::vector<std::size_t>> followers(stages.size());
  std::vector<std::size_t> waits_left(stages.size());
  std::vector<std::size_t> order;
  for (std::size_t at = 0; at < stages.size(); ++at) {
    for (const std::size_t earlier : stages[at].stage->after) followers[earlier].push_back(at);
    waits_left[at] = stages[at].stage->after.size();
    if (waits_left[at] == 0) order.push_back(at);
  }
  for (std::size_t next = 0; next < order.size(); ++next) {
    for (const std::size_t follower : followers[order[next]]) {
      if (--waits_left[follower] == 0) order.push_back(follower);
    }
  }
  return order;
}

std::vector<CriticalStage> critical_path_of(const StreamSpec& pipeline, const StreamReport& ran) {
  std::vector<CriticalStage> path;
  for (const std::size_t at : in_running_order(pipeline.stages)) {
    const StreamReport& stage = ran.stages[at];
    if (stage.share->critical_frames == 0 || ran.unknown_cost) continue;
    path.push_back({.stage = stage.name,
                    .devices = describe_stage_devices(stage),
                    .frames = static_cast<double>(stage.share->critical_frames) /
                              static_cast<double>(ran.latency.samples),
                    .time = stage.share->critical,
                    .share = critical_share(ran, stage),
                    .slot_wait = stage.time.slot_wait,
                    .waited_for = stage.waited_for.empty() ? "" : stage.waited_for.front().stream});
  }
  return path;
}

std::string verdict_on_frames(const StreamReport& ran, const Trial& current) {
  if (current.executions == 0) return "The pipeline has no frames.";
  std::string failures = fmt::format("{} of {} fail or never end.", with_commas(current.failed),
                                     count_of(current.executions, "frame"));
  if (current.mostly_fails()) return failures;
  if (current.unknown_cost)
    return fmt::format("The latency is unknown, because nnemu cannot estimate the cost of {}.",
                       printable(*current.unknown_cost));
  std::string text = fmt::format("A frame takes {} on average, and {} at the 99th percentile.",
                                 to_string(current.latency.mean), to_string(current.latency.p99));
  if (ran.dropped > 0)
    text +=
        fmt::format(" {} of {} are dropped.", with_commas(ran.dropped), count_of(ran.executions, "frame"));
  if (current.failed > 0) text += " " + failures;
  if (current.wrong > 0) text += fmt::format(" {} of the results are wrong.", with_commas(current.wrong));
  return text;
}

std::string diagnosis_of_frames(const StreamSpec& pipeline, const StreamReport& ran,
                                const StreamExplanation& stream) {
  if (stream.current.mostly_fails()) {
    const StreamReport& worst = *std::ranges::max_element(
        ran.stages, {}, [](const StreamReport& stage) { return stage.failed + stage.stuck; });
    return worst.failed + worst.stuck > 0 ? fmt::format("Most failures are in {}.", printable(worst.name))
                                          : "";
  }
  if (stream.critical_path.empty()) return {};
  const CriticalStage& longest = *std::ranges::max_element(stream.critical_path, {}, &CriticalStage::time);
  std::string text = fmt::format("The longest stage on the critical path is {}, with {} of the latency.",
                                 printable(longest.stage), percent(longest.share));
  const Duration work = ran.latency.mean - stream.waiting_to_start;
  if (pipeline.every && work > pipeline.every->mean() * static_cast<double>(pipeline.max_in_flight)) {
    text += fmt::format(
        " The pipeline cannot keep up: a frame arrives every {} and needs {}, with max_in_flight {}.",
        to_string(pipeline.every->mean()), to_string(work), pipeline.max_in_flight);
  }
  return text;
}

}  // namespace

StreamExplanation explain_frames(const StreamSpec& pipeline, const StreamReport& ran, const Trial& current,
                                 const Report& report) {
  StreamExplanation stream{.name = ran.name,
                           .current = current,
                           .is_pipeline = true,
                           .critical_path = critical_path_of(pipeline, ran)};
  Duration in_stages{};
  for (const CriticalStage& stage : stream.critical_path) in_stages += stage.time;
  // Each mean is rounded to a nanosecond, so a smaller difference is no wait.
  if (ran.latency.mean - in_stages > Duration(std::ssize(stream.critical_path)))
    stream.waiting_to_start = ran.latency.mean - in_stages;
  stream.verdict = verdict_on_frames(ran, current);
  stream.diagnosis = diagnosis_of_frames(pipeline, ran, stream);

  stream.notes = describe_frames(ran);
  std::ranges::move(describe_estimate(ran), std::back_inserter(stream.notes));
  if (const std::string time = describe_time(ran); !time.empty())
    stream.notes.push_back("a frame's time goes to: " + time);
  std::vector<std::string> never_critical;
  for (const StreamReport& stage : ran.stages) {
    if (stage.share->frames > 0 && stage.share->critical_frames == 0 && !ran.unknown_cost)
      never_critical.push_back(stage.name);
  }
  if (!never_critical.empty())
    stream.notes.push_back("never on the critical path: " + joined(never_critical));
  if (ran.stuck > 0 && !report.hang.empty()) stream.notes.push_back("the run hangs: " + report.hang.front());
  note_failed_expectations(report, stream);
  for (std::string& note : stream.notes) note = as_sentence(std::move(note));
  return stream;
}

}  // namespace nnemu
