#include "emulator/simulation/loop/loop.h"

#include <algorithm>
#include <utility>

#include "emulator/base/input_error.h"
#include "emulator/base/random.h"
#include "emulator/base/text.h"
#include "emulator/simulation/loop/action_queue.h"
#include "emulator/simulation/loop/external_fences.h"
#include "emulator/simulation/loop/io_waiter.h"
#include "runtime/core/assert.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr Duration kLongestSleep = std::chrono::hours(24);

[[noreturn, gnu::noinline]] void throw_end_of_time() {
  throw InputError({"the scenario"}, "the run would last longer than the clock can count, about 292 years",
                   "Shorten its durations, or lower its counts.");
}

[[noreturn, gnu::noinline]] void throw_time_stands_still(Time now, std::uint64_t actions) {
  throw InputError(
      {"the scenario"},
      fmt::format("{} events ran at {} with no time passing", actions, to_string(now.time_since_epoch())),
      "Give the devices some latency, or give the retries a limit or a delay.");
}

}  // namespace

class Loop::State {
 public:
  State(Loop& loop, Clock clock, std::optional<std::uint64_t> shuffle_seed, std::uint64_t max_in_an_instant)
      : loop_(loop), real_(clock == Clock::kReal), max_in_an_instant_(max_in_an_instant) {
    if (real_) epoch_ = IoWaiter::WallClock::now();
    if (shuffle_seed) shuffle_.emplace(*shuffle_seed, "ties", "");
  }

  std::uint64_t next_rank() { return shuffle_ ? (*shuffle_)() : scheduled_++; }

  Time time_after(Duration delay) const {
    NNEMU_ASSERT(delay >= Duration::zero());
    if (delay > Time::max() - loop_.now()) throw_end_of_time();
    return loop_.now() + delay;
  }

  // Runs the actions that are due by `limit`, until it would have to sleep. Returns true as soon as `done` is
  // given and true.
  bool drain(const Condition* done, Time limit = Time::max()) {
    if (external_fences.any_pending()) take_signals();
    do {
      if (run_due(done, limit)) return true;
    } while (external_fences.any_pending() && take_signals());
    return false;
  }

  void catch_up() {
    if (!real_) return;
    const Time wall = wall_time();
    run_due(nullptr, wall);
    loop_.advance_to(std::max(loop_.now(), wall));
  }

  // Works like drain(), but runs inside the io_context and sleeps whenever something may still happen by
  // `limit`.
  bool run_with_waits(const Condition* done, Time limit = Time::max()) {
    bool is_done = false;
    waiter().run([&]() -> std::optional<LoopWait> {
      is_done = drain(done, limit);
      const bool action_to_come = !queue.empty() && queue.next_time() <= limit;
      // Only a run without a time limit waits for external fences alone.
      if (is_done || (!action_to_come && (limit != Time::max() || !external_fences.any_pending())))
        return std::nullopt;
      return next_wait();
    });
    return is_done;
  }

  LoopWait next_wait() const {
    LoopWait wait{.readable = external_fences.descriptors()};
    if (real_ && !queue.empty()) {
      wait.until = epoch_ + std::min(queue.next_time(), wall_time() + kLongestSleep).time_since_epoch();
    }
    return wait;
  }

  IoWaiter& waiter() {
    if (!waiter_) waiter_ = IoWaiter::make();
    return *waiter_;
  }

  ActionQueue queue;
  ExternalFences external_fences;

 private:
  [[gnu::flatten]] bool run_due(const Condition* done, Time limit) {
    std::uint64_t in_this_instant = 0;
    while (done == nullptr || !(*done)()) {
      if (queue.empty()) return false;
      const Time time = queue.next_time();
      if (time > limit) return false;
      if (time != loop_.now()) {
        if (real_ && time > wall_time()) return false;
        loop_.advance_to(time);
        in_this_instant = 0;
      } else if (++in_this_instant == max_in_an_instant_) {
        throw_time_stands_still(time, in_this_instant);
      }
      queue.run_next();
    }
    return true;
  }

  bool take_signals() {
    catch_up();
    return external_fences.signal_ready();
  }

  Time wall_time() const { return Time(IoWaiter::WallClock::now() - epoch_); }

  Loop& loop_;
  bool real_;
  std::uint64_t max_in_an_instant_;
  IoWaiter::WallClock::time_point epoch_;
  std::uint64_t scheduled_ = 0;
  std::optional<Random> shuffle_;
  std::unique_ptr<IoWaiter> waiter_;
};

Loop::Loop(Clock clock, std::optional<std::uint64_t> shuffle_seed, std::uint64_t max_actions_in_an_instant)
    : state_(std::make_unique<State>(*this, clock, shuffle_seed, max_actions_in_an_instant)) {}

Loop::~Loop() { clear(); }

void Loop::schedule(Duration delay, Action action) {
  state_->queue.push(state_->time_after(delay), state_->next_rank(), std::move(action));
}

[[gnu::flatten]] void Loop::schedule_call(Duration delay, Function function, void* object,
                                          std::uint64_t argument) {
  state_->queue.push(state_->time_after(delay), state_->next_rank(), function, object, argument);
}

void Loop::run() { state_->run_with_waits(nullptr); }

// Most calls never need to sleep, and entering the io_context would cost more than running their actions.
bool Loop::run_until(const Condition& done) { return run_ready(done) || state_->run_with_waits(&done); }

void Loop::run_for(Duration duration) {
  const Time end = saturating_add(now(), duration);
  // This empty action moves the clock to the end of the period.
  schedule(end - now(), [] {});
  // Virtual time never sleeps, so try without the io_context first.
  state_->drain(nullptr, end);
  if (now() < end) state_->run_with_waits(nullptr, end);
}

void Loop::clear() {
  // Destroying an action may schedule more actions, through the destructors of the objects that it holds.
  while (!state_->queue.empty()) state_->queue.drop_next();
}

std::shared_ptr<Fence> Loop::watch(int descriptor) {
  FileDescriptor copy = FileDescriptor::duplicate(descriptor);
  return copy.valid() ? state_->external_fences.add(std::move(copy)) : nullptr;
}

bool Loop::idle() { return state_->queue.empty() && !state_->external_fences.any_pending(); }
bool Loop::run_ready(const Condition& done, Time limit) { return state_->drain(&done, limit); }
void Loop::catch_up() { state_->catch_up(); }

std::optional<Time> Loop::next_action_time() const {
  return state_->queue.empty() ? std::nullopt : std::optional(state_->queue.next_time());
}

LoopWait Loop::next_wait() {
  state_->external_fences.forget_finished();
  return state_->next_wait();
}

void throw_too_long(std::string_view what, std::string_view name, const SourceLocation& where) {
  throw InputError(where.file.empty() ? SourceLocation{"the scenario"} : where,
                   fmt::format("{} {} would last more than 18 years", what, in_quotes(name)),
                   "Check the units of its durations and rates.");
}

}  // namespace nnemu
