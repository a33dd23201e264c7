#include "emulator/simulation/workload/stream.h"

#include <algorithm>
#include <utility>

#include "emulator/simulation/workload/stage_runs.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// A stream that runs back to back for a `duration` would never reach its end if its executions took no time,
// as when they fail at once. It stops after this many of those in a row.
constexpr std::uint64_t kMaxInstantExecutions = 1'000;

std::uint64_t requests_at_once(const StreamSpec& stream) {
  if (stream.is_pipeline() || stream.stage) return stream.max_in_flight;
  const bool overlaps = (stream.mode == Mode::kAsync || stream.mode == Mode::kFenced) &&
                        (stream.every || stream.arrivals || stream.after);
  return overlaps ? stream.max_in_flight : 1;
}

}  // namespace

void FrameInFlight::add(const ExecutionEnded& run, const std::string& stage) {
  if (!run.status.ok() && result.status.ok())
    result.status = failure(run.status.code(), "stage {}: {}", stage, run.status.message());
  if (run.outcome == Outcome::kWrong) result.outcome = Outcome::kWrong;
  result.fell_back |= run.fell_back;
  result.verified &= run.verified;
  result.no_reference |= run.no_reference;
  result.retries += run.retries;
  result.error = std::max(result.error, run.error);
  result.after = run.origin;
}

Stream::Stream(const Setup& setup)
    : world_context_(setup.services.world_context),
      scheduler_(world_context_.scheduler),
      spec_(setup.spec),
      client_(setup.client),
      background_(setup.services.runtime.background()),
      limits_(setup.limits),
      pipeline_(setup.pipeline),
      max_in_flight_(requests_at_once(spec_)),
      arrivals_(spec_, world_context_.scenario.seed) {
  if (pipeline_ != nullptr)
    stage_runs_ = std::make_unique<StageRuns>(spec_, pipeline_->spec_.name, world_context_.scenario.seed);
}

Stream::~Stream() = default;

void Stream::add_follower(Stream& follower) {
  followers_.push_back(&follower);
  follower.inbox_.add_sender();
}

Task<> Stream::run() {
  if (pipeline_ == nullptr) {
    co_await Sleep(scheduler_, spec_.start);
    co_await launch();
  }
  arrivals_.start(scheduler_.now());
  // While a stage works on one frame, another frame in flight may need to skip it.
  const bool overlaps = (pipeline_ != nullptr ? pipeline_->max_in_flight_ : max_in_flight_) > 1;

  while (has_requests_left()) {
    StreamRequest request;
    if (follows()) {
      while (!inbox_.has_next() && !inbox_.is_exhausted()) co_await progress_.wait();
      if (inbox_.is_exhausted()) break;
      request = inbox_.take();
      limits_.remove_from_backlog();
    } else if (arrivals_.are_timed()) {
      request.sequence = taken_ + 1;
      request.arrived = arrivals_.take();
      if (request.arrived > scheduler_.now()) co_await Sleep(scheduler_, request.arrived - scheduler_.now());
    } else {
      while (in_flight_ >= max_in_flight_) co_await progress_.wait();
      if (!has_requests_left()) break;
      request.sequence = taken_ + 1;
      arrivals_.take();
    }
    ++taken_;

    const std::uint32_t runs = stage_runs_ ? stage_runs_->next() : 1;
    // Only a fenced execution can pass the fence on to its driver, so any other waits for it here.
    if (request.event && (spec_.mode != Mode::kFenced || runs == 0)) {
      const bool succeeded = co_await Signal(*request.event->ended());
      request.failed = !succeeded;
    }
    if (request.dropped || runs == 0 || (request.failed && pipeline_ != nullptr)) {
      // Continue from the loop, because otherwise the request would go down a long chain by recursion.
      co_await Sleep(scheduler_, Duration::zero());
      request.event.reset();
      if (request.dropped) {
        drop(request, scheduler_.now());
      } else {
        pass_on(request);
      }
      continue;
    }

    // A restart waits until every execution has ended.
    const bool restarts = spec_.restart_every && begun_ > 0 && begun_ % *spec_.restart_every == 0;
    while (in_flight_ >= (restarts ? 1 : max_in_flight_)) co_await progress_.wait();
    if (const std::optional<Time> replaced =
            spec_.drop == Drop::kOldest ? replacement_time() : std::nullopt) {
      count_attempt();
      drop(request, *replaced);
      continue;
    }
    if (restarts) {
      co_await launch();
      // No requests arrive while an application is still starting. A follower is different: its request has
      // already arrived at the first stream, and waits for the compilation.
      if (arrivals_.are_timed())
        arrivals_.postpone(scheduler_.now() - std::exchange(request.arrived, scheduler_.now()));
    }
    if (!follows() && !arrivals_.are_timed()) request.arrived = scheduler_.now();

    if (overlaps) {
      background_.start(run_in_background(std::move(request), runs));
    } else if (pipeline_ != nullptr) {
      co_await run_stage(request, runs);
    } else {
      Run only{request, request.sequence};
      co_await execute(only);
    }
  }
  while (in_flight_ > 0) co_await progress_.wait();
  exit();
  has_ended_ = true;

  // A follower ends at its own `count`, unless this stream has ended before it got there.
  if (pipeline_ == nullptr && taken_ < spec_.count && !followers_.empty()) {
    co_await Sleep(scheduler_, Duration::zero());
    for (Stream* follower : followers_) follower->close_inbox();
  }
  co_return Done();
}

Task<> Stream::run_stage(StreamRequest& request, std::uint32_t runs) {
  for (std::uint32_t left = runs; left > 0 && !request.failed; --left) {
    Run run{request, begun_ + 1, left == 1};
    co_await execute(run);
  }
  co_return Done();
}

Task<> Stream::run_in_background(StreamRequest request, std::uint32_t runs) {
  ++in_flight_;
  limits_.add_in_flight(spec_);
  Run only{request, request.sequence};
  Task<> work = pipeline_ != nullptr ? run_stage(request, runs) : execute(only);
  co_await work;
  --in_flight_;
  limits_.remove_in_flight();
  progress_.notify();
  co_return Done();
}

bool Stream::has_requests_left() const {
  if (follows()) return taken_ < spec_.count && !inbox_.is_exhausted();
  return arrivals_.has_next(scheduler_.now()) && instant_executions_ < kMaxInstantExecutions;
}

// Returns the time at which a newer request replaced the one that is waiting, if any has.
std::optional<Time> Stream::replacement_time() const {
  if (!has_requests_left()) return std::nullopt;
  if (follows())
    return inbox_.has_next() && !inbox_.next().dropped ? std::optional(scheduler_.now()) : std::nullopt;
  const bool has_arrived = arrivals_.are_timed() && arrivals_.next() <= scheduler_.now();
  return has_arrived ? std::optional(arrivals_.next()) : std::nullopt;
}

void Stream::drop(StreamRequest& request, Time time) {
  world_context_.events.send(ExecutionDropped{{client_, request.sequence}, request.arrived, time});
  request.dropped = true;
  request.event.reset();
  pass_on(request);
}

ExecutionEnded Stream::begin(const Run& run) {
  ++begun_;
  ExecutionEnded ended{
      .origin = {client_, run.number}, .arrived = run.request.arrived, .after = run.request.after};
  if (run.request.frame != nullptr) ended.frame = run.request.frame->result.origin;
  world_context_.events.send(ExecutionBegan{ended.origin, ended.arrived, ended.frame});
  return ended;
}

void Stream::end(Run& run, ExecutionEnded& ended) {
  if (!ended.status.ok()) ended.outcome = Outcome::kFailed;
  ++ended_;
  world_context_.events.send(ended);
  if (spec_.duration && !arrivals_.are_timed())
    instant_executions_ = ended.ended == ended.arrived ? instant_executions_ + 1 : 0;

  StreamRequest& request = run.request;
  request.failed = !ended.status.ok();
  request.after = ended.origin;
  request.event.reset();
  if (request.frame != nullptr) {
    request.frame->add(ended, spec_.name);
    request.arrived = scheduler_.now();
  }
  if (run.is_last || request.failed) pass_on(request, run.fence_passed_on);
}

// A stream takes the fence even if it must wait for it by itself. A stage takes it only to give it to a
// driver.
bool Stream::can_wait_on_fence() const {
  return pipeline_ == nullptr || (spec_.mode == Mode::kFenced && inbox_.senders() == 1);
}

void Stream::pass_on_fence(Run& run, const std::shared_ptr<Event>& event) {
  if (!run.is_last || std::exchange(run.fence_passed_on, true) || followers_.empty()) return;
  const StreamRequest early{.sequence = run.request.sequence,
                            .arrived = pipeline_ != nullptr ? scheduler_.now() : run.request.arrived,
                            .after = Origin{client_, run.number},
                            .event = event,
                            .frame = run.request.frame};
  for (Stream* follower : followers_) {
    if (follower->can_wait_on_fence()) follower->deliver(early);
  }
}

void Stream::pass_on(const StreamRequest& request, bool fence_passed_on) {
  ++finished_;
  for (Stream* follower : followers_) {
    if (!fence_passed_on || !follower->can_wait_on_fence()) follower->deliver(request);
  }
  if (request.frame != nullptr) request.frame->leave_stage();
}

void Stream::deliver(const StreamRequest& request) {
  if (request.sequence > spec_.count || !inbox_.deliver(request)) return;
  limits_.add_to_backlog(spec_);
  progress_.notify();
}

void Stream::close_inbox() {
  inbox_.close();
  progress_.notify();
}

bool Stream::expects_more() const {
  if (finished_ < taken_) return true;
  if (pipeline_ == nullptr) return has_requests_left();
  // The pipeline may have a frame that has not reached this stage, or one that waits to begin.
  const bool has_waiting_frame =
      pipeline_->taken_ - pipeline_->finished_ > pipeline_->begun_ - pipeline_->ended_;
  return pipeline_->begun_ > taken_ || has_waiting_frame || pipeline_->has_requests_left();
}

std::uint64_t Stream::certain_to_begin() const {
  if (spec_.count == kUnknownCount) return 0;
  // A request may be dropped, either here or by a stream earlier in the chain.
  const std::vector<StreamSpec>& workload = world_context_.scenario.workload;
  const StreamSpec* stream = &spec_;
  for (; stream->after && stream->drop == Drop::kNever; stream = &workload[*stream->after]) {
  }
  return stream->drop == Drop::kNever && stream->count != kUnknownCount ? spec_.count - begun_ : 0;
}

std::uint64_t Stream::unfinished() const {
  if (pipeline_ != nullptr) return begun_ - ended_;
  // A stream that runs back to back for a `duration` has no known total, but it had at least one request
  // left.
  const bool is_open_ended = spec_.duration && !arrivals_.are_timed() && !has_ended_;
  if (!follows()) return std::max<std::uint64_t>(arrivals_.total() - finished_, is_open_ended ? 1 : 0);
  return (inbox_.is_closed() || spec_.count == kUnknownCount ? inbox_.received() : spec_.count) - finished_;
}

std::optional<std::string> Stream::describe_wait() const {
  if (!spec_.after || unfinished() == 0) return std::nullopt;
  return fmt::format("{} waits on the {} of {}", spec_.name,
                     spec_.mode == Mode::kFenced ? "fences" : "results",
                     world_context_.scenario.workload[*spec_.after].name);
}

}  // namespace nnemu
