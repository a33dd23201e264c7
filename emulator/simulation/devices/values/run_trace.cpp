#include "emulator/simulation/devices/values/run_trace.h"

#include <algorithm>
#include <bit>

#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/devices/values/loop_analysis.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxTracedEvents = 65'536;
// A loop is watched for two iterations after this many that were alike, and again each time that their number
// doubles. A loop that ends therefore pays almost nothing.
constexpr std::uint64_t kFirstWatchedIteration = 16;

}  // namespace

bool RunTrace::Event::operator==(const Event& other) const {
  return kind == other.kind && model == other.model && operation == other.operation &&
         load.work == other.load.work && load.activation_bytes == other.load.activation_bytes &&
         load.constant_bytes == other.load.constant_bytes;
}

std::optional<RunTrace::Stop> RunTrace::play(const Section& section, ModelList models,
                                             std::span<const OperationTime> times, StepTimer& timer) const {
  for (std::size_t at = section.begin; at < section.end; ++at) {
    const Event& event = events_[at];
    Status status;
    switch (event.kind) {
      case Event::Kind::kOperation:
        status = timer.add(*models[event.model], event.operation, times[at]);
        break;
      case Event::Kind::kLoopEntered:
        timer.loop_entered();
        break;
      case Event::Kind::kLoopContinues:
        status = timer.loop_continues();
        break;
      case Event::Kind::kLoopLeft:
        timer.loop_left();
        break;
    }
    if (!status.ok()) return Stop{at, std::move(status)};
  }
  return std::nullopt;
}

RunTrace::Stop RunTrace::play_for_ever(ModelList models, std::span<const OperationTime> times,
                                       StepTimer& timer) const {
  timer.skip_iterations();
  for (;;) {
    if (std::optional<Stop> stop = play(sections_.back(), models, times, timer)) return std::move(*stop);
  }
}

bool RunTrace::replay(ModelList models, StepTimer& timer) const {
  std::vector<OperationTime> times(events_.size());
  for (std::size_t at = 0; at < events_.size(); ++at) {
    const Event& event = events_[at];
    if (event.kind == Event::Kind::kOperation)
      times[at] = timer.time_of(*models[event.model], event.operation, event.load);
  }
  const auto is_recorded_timeout = [&](const Stop& stop) {
    return ending_ != Ending::kFinished && stop.event + 1 == events_.size();
  };
  for (const Section& section : sections_) {
    for (std::uint64_t repeat = 0; repeat < section.repeats; ++repeat) {
      if (const std::optional<Stop> stop = play(section, models, times, timer))
        return is_recorded_timeout(*stop);
    }
  }
  if (ending_ == Ending::kNever) return is_recorded_timeout(play_for_ever(models, times, timer));
  return ending_ == Ending::kFinished;
}

std::optional<RunTrace> TraceRecorder::finish(const Status& outcome) && {
  if (!is_complete_ || (!outcome.ok() && trace_.ending_ == RunTrace::Ending::kFinished)) return std::nullopt;
  if (outcome.ok()) {
    trace_.sections_.push_back({section_begin_, trace_.events_.size()});
  } else {
    // The executor left its loops after the timer had failed.
    trace_.events_.resize(section_begin_);
  }
  return std::move(trace_);
}

// An operation that is the same as in the previous iteration need not be timed again.
const OperationTime& TraceRecorder::record(const Event& event) {
  std::vector<Event>& events = trace_.events_;
  const std::size_t earlier = trace_.sections_.empty()
                                  ? section_begin_
                                  : trace_.sections_.back().begin + events.size() - section_begin_;
  if (earlier < section_begin_ && events[earlier] == event) {
    times_.push_back(times_[earlier]);
  } else if (event.kind == Event::Kind::kOperation) {
    times_.push_back(timer_.time_of(*models_[event.model], event.operation, event.load));
  } else {
    times_.emplace_back();
  }
  events.push_back(event);
  if (events.size() <= kMaxTracedEvents) return times_.back();

  // The trace starts again from this event, which is enough to notice an endless loop later.
  is_complete_ = false;
  events = {event};
  times_ = {times_.back()};
  trace_.sections_.clear();
  watched_.clear();
  section_begin_ = 0;
  return times_.back();
}

void TraceRecorder::close_section() {
  std::vector<Event>& events = trace_.events_;
  const std::span<const Event> all = events;
  const std::size_t previous = trace_.sections_.empty() ? section_begin_ : trace_.sections_.back().begin;
  if (std::ranges::equal(all.subspan(previous, section_begin_ - previous), all.subspan(section_begin_))) {
    ++trace_.sections_.back().repeats;
    events.resize(section_begin_);
    times_.resize(section_begin_);
  } else {
    trace_.sections_.push_back({section_begin_, events.size()});
    section_begin_ = events.size();
  }
}

Status TraceRecorder::operation_ran(const Model& model, OperationIndex index, const OperationView& operation,
                                    std::span<std::byte* const> outputs) {
  if (models_[latest_model_] != &model)
    latest_model_ = static_cast<std::uint32_t>(std::ranges::find(models_, &model) - models_.begin());
  if (!watched_.empty()) watch_outputs(model, index, operation, outputs);
  return timer_.add(
      model, index,
      record({Event::Kind::kOperation, latest_model_, index, timer_.load_of(model, operation)}));
}

void TraceRecorder::loop_entered() {
  record({Event::Kind::kLoopEntered});
  watched_.clear();
  timer_.loop_entered();
}

void TraceRecorder::loop_left() {
  record({Event::Kind::kLoopLeft});
  watched_.clear();
  timer_.loop_left();
}

Status TraceRecorder::loop_continues() {
  record({Event::Kind::kLoopContinues});
  close_section();
  if (Status status = timer_.loop_continues(); !status.ok()) {
    trace_.ending_ = RunTrace::Ending::kLoopTimeout;
    return status;
  }
  if (!loop_never_ends()) return {};
  trace_.ending_ = RunTrace::Ending::kNever;
  RunTrace::Stop stop = trace_.play_for_ever(models_, times_, timer_);
  // A deadline may have stopped the loop before its timeout did.
  is_complete_ &= stop.event + 1 == trace_.events_.size();
  return std::move(stop.status);
}

void TraceRecorder::watch_outputs(const Model& model, OperationIndex index, const OperationView& operation,
                                  std::span<std::byte* const> outputs) {
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    if (!deciding_->contains({&model, model.operations[index].outputs[at]})) continue;
    const OperandType& type = operation.outputs[at];
    watched_.back().push_back(hash_of(std::as_bytes(std::span(type.dimensions))));
    if (type.elements() != 0) watched_.back().push_back(hash_of({outputs[at], type.bytes()}));
  }
}

// Call this between iterations. Only a loop that has no other loop inside is ever watched for long enough.
bool TraceRecorder::loop_never_ends() {
  const std::uint64_t repeats = trace_.sections_.back().repeats;
  if (watched_.size() == 2) {
    const bool is_unchanged = watched_[0] == watched_[1];
    watched_.clear();
    return is_unchanged;
  }
  if (watched_.empty() && (repeats < kFirstWatchedIteration || !std::has_single_bit(repeats))) return false;
  if (!deciding_) find_deciding_outputs();
  watched_.emplace_back();
  return false;
}

void TraceRecorder::find_deciding_outputs() {
  deciding_.emplace();
  for (const Model* model : models_) {
    for (const Operation& operation : model->operations) {
      if (operation.code != OperationCode::kWhile) continue;
      const Model* condition = model->operands[operation.inputs[0]].model.get();
      const Model* body = model->operands[operation.inputs[1]].model.get();
      if (condition == nullptr || body == nullptr) continue;
      for (const OperandIndex output : deciding_outputs(*condition, *body)) deciding_->emplace(body, output);
    }
  }
}

}  // namespace nnemu
