#include "emulator/report/tally/pipeline_tally.h"

#include <algorithm>
#include <utility>

namespace nnemu {
namespace {

void merge_waits(std::vector<ExecutionRecord::SlotWait>& waits,
                 const std::vector<ExecutionRecord::SlotWait>& more) {
  for (const ExecutionRecord::SlotWait& wait : more) {
    const auto known = std::ranges::find(waits, wait.holder, &ExecutionRecord::SlotWait::holder);
    if (known != waits.end()) {
      known->time.add(wait.time);
    } else if (waits.size() < ExecutionRecord::kMaxSlotWaits) {
      waits.push_back(wait);
    }
  }
}

// Adds a stage's compilations to the pipeline's. The stages compile one after another.
void add_compiling(CompileTotals& totals, const CompileTotals& stage) {
  totals.count += stage.count;
  totals.cache_hits += stage.cache_hits;
  totals.cache_misses += stage.cache_misses;
  totals.first += stage.first;
  totals.later_mean += stage.later_mean;
}

}  // namespace

PipelineTally::PipelineTally(const StreamSpec& pipeline, ClientIndex first_stage)
    : first_stage_(first_stage) {
  for (const StreamSpec& spec : pipeline.stages) {
    Stage& stage = stages_.emplace_back(Stage{spec.name, spec.stage->role == StageSpec::Role::kDecode});
    for (const std::size_t earlier : spec.stage->after)
      stage.share.after.push_back(pipeline.stages[earlier].name);
  }
}

std::optional<std::size_t> PipelineTally::stage_of(const std::optional<Origin>& run) const {
  if (!run || run->client < first_stage_) return std::nullopt;
  return position(run->client) - position(first_stage_);
}

void PipelineTally::add_run(const ExecutionEnded& run, const ExecutionRecord& record) {
  auto frame = frames_.find(run.frame->execution);
  if (frame == frames_.end() && spare_.empty()) {
    frame = frames_.try_emplace(run.frame->execution, stages_.size()).first;
  } else if (frame == frames_.end()) {
    spare_.back().key() = run.frame->execution;
    frame = frames_.insert(std::move(spare_.back())).position;
    spare_.pop_back();
  }
  Visit& visit = frame->second[*stage_of(run.origin)];
  if (visit.runs++ == 0) {
    visit.ready = run.arrived;
    visit.first_ended = run.ended;
    visit.waited_for = stage_of(run.after);
    visit.time = {};
    visit.hung = {};
    visit.waits.clear();
  }
  visit.ended = run.ended;
  visit.time.add(record.time);
  visit.hung.add(record.hung);
  merge_waits(visit.waits, record.waits);
}

void PipelineTally::end_frame(const ExecutionEnded& frame, ExecutionRecord& record) {
  Frames::node_type entry = frames_.extract(frame.origin.execution);
  if (!entry) return;
  if (frame.outcome != Outcome::kFailed) {
    add_visits(frame, entry.mapped());
    add_critical_path(frame, entry.mapped(), record);
  }
  for (Visit& visit : entry.mapped()) visit.runs = 0;
  spare_.push_back(std::move(entry));
}

void PipelineTally::add_visits(const ExecutionEnded& frame, const std::vector<Visit>& visits) {
  for (std::size_t at = 0; at < visits.size(); ++at) {
    const Visit& visit = visits[at];
    if (visit.runs == 0) continue;
    Stage& stage = stages_[at];
    ++stage.share.frames;
    stage.busy.add(visit.ended - visit.ready);
    if (!stage.decodes) continue;
    stage.tokens += visit.runs;
    stage.first_tokens.add(visit.first_ended - frame.arrived);
  }
}

void PipelineTally::add_critical_path(const ExecutionEnded& frame, const std::vector<Visit>& visits,
                                      ExecutionRecord& record) {
  for (std::optional<std::size_t> at = stage_of(frame.after); at; at = visits[*at].waited_for) {
    const Visit& visit = visits[*at];
    // A fenced stage begins before the one that it follows has ended, and that time must not count twice.
    const Time from = visit.waited_for ? visits[*visit.waited_for].ended : visit.ready;
    ++stages_[*at].share.critical_frames;
    stages_[*at].critical.add(std::max(visit.ended - from, Duration::zero()));
    record.time.add(visit.time);
    record.hung.add(visit.hung);
    merge_waits(record.waits, visit.waits);
  }
}

void PipelineTally::write_to(StreamReport& pipeline, std::span<StreamReport> stages) const {
  const std::uint64_t results = pipeline.latency.samples;
  Duration longest{};
  for (std::size_t at = 0; at < stages.size(); ++at) {
    const Stage& stage = stages_[at];
    StreamReport& report = stages[at];
    add_compiling(pipeline.compiling, report.compiling);
    pipeline.recovery = {pipeline.recovery.count + report.recovery.count,
                         std::max(pipeline.recovery.longest, report.recovery.longest),
                         pipeline.recovery.pending || report.recovery.pending};
    StageShare& share = report.share.emplace(stage.share);
    // The times leave out an operator whose cost is unknown, so they are not reported.
    if (pipeline.unknown_cost) continue;

    share.per_frame = stage.busy.mean(share.frames);
    share.critical = stage.critical.mean(results);
    if (share.critical > longest) {
      longest = share.critical;
      if (!pipeline.bottleneck) pipeline.bottleneck.emplace();
      pipeline.bottleneck->stage = stage.name;
    }
    if (stage.tokens == 0) continue;
    const double seconds = stage.busy.nanoseconds() / 1e9;
    pipeline.tokens = report.tokens =
        TokenReport{stage.tokens, stage.first_tokens.report(),
                    seconds > 0 ? static_cast<double>(stage.tokens) / seconds : 0};
  }
  if (pipeline.bottleneck) pipeline.bottleneck->stage_share = share_of(longest, pipeline.latency.mean);
}

void PipelineTally::nest(StreamReport& pipeline, std::span<StreamReport> stages) const {
  for (std::size_t at = 0; at < stages.size(); ++at)
    pipeline.stages.emplace_back(std::move(stages[at])).name = stages_[at].name;
}

}  // namespace nnemu
