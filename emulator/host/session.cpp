#include "emulator/host/session.h"

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <system_error>
#include <tuple>

#include "emulator/host/notice.h"

namespace nnemu {
namespace {

Scenario for_a_program(Scenario scenario) {
  if (scenario.values == Values::kNever) scenario.values = Values::kAuto;
  return scenario;
}

WorldOptions for_a_program(WorldOptions options) {
  options.hosts_program = true;
  return options;
}

bool never() { return false; }

bool any_pending(std::span<const SharedFence> fences) {
  return std::ranges::any_of(fences, [](const SharedFence& fence) { return fence->pending(); });
}

std::vector<SharedFence> pending_outside_fences(std::span<const ProgramEvent* const> events) {
  std::vector<SharedFence> fences;
  for (const ProgramEvent* event : events) {
    for (const SharedFence& fence : event->outside) {
      if (fence->pending() && std::ranges::find(fences, fence) == fences.end()) fences.push_back(fence);
    }
  }
  return fences;
}

}  // namespace

Session::Session(Scenario scenario, WorldOptions options)
    : world_(for_a_program(std::move(scenario)), for_a_program(std::move(options))),
      loop_(world_.loop()),
      runtime_(world_.runtime()),
      real_(world_.scenario().clock == Clock::kReal),
      shared_loop_(loop_, world_.scenario().clock,
                   {.before_sleep = [this] { note_standing(); },
                    .needs_background = [this] { return needs_background(); },
                    .after_background = [this] { leave(); }}) {}

Session::~Session() {
  shared_loop_.stop_background();
  while (!kept_.empty()) kept_.pop_back();
}

const ExtensionRegistry& Session::extensions() {
  if (extensions_ == nullptr) extensions_ = locked([this] { return &runtime_.extensions(); });
  return *extensions_;
}

void Session::end_run() {
  shared_loop_.stop_background();
  const SharedLoop::Lock lock(shared_loop_);
  shared_loop_.finish_waits();
  RunEnded ended = closing_event();
  ended.leaks = live_objects_.list();
  world_.events().send(ended);
}

void Session::retire(std::unique_ptr<Session> session) {
  session->shared_loop_.stop_background();
  session->retired_ = true;
  if (session->live_objects_.list().empty()) return;
  // Still reachable, or a leak checker would blame the program for a whole world.
  static std::mutex mutex;
  static auto* const kept = new std::vector<std::unique_ptr<Session>>;
  const std::scoped_lock lock(mutex);
  kept->push_back(std::move(session));
}

void Session::forked() {
  shared_loop_.forget_other_threads();
  exports_.clear();  // They are the parent's to signal.
  used_ = false;
}

std::shared_ptr<Compilation> Session::add_compilation(SharedModel model, std::vector<Connection*> devices) {
  const ClientIndex client = world_.add_client(client_name(static_cast<ClientIndex>(clients_.size())));
  clients_.resize(position(client) + 1);
  return std::make_shared<Compilation>(runtime_, std::move(model), client, std::move(devices));
}

// Waiting, and hangs.

bool Session::run_until(const Loop::Condition& done, std::span<const SharedFence> outside) {
  if (shared_loop_.is_private() && loop_.run_ready(done)) return true;
  const bool withholds = withheld_.by == std::this_thread::get_id();
  return shared_loop_.wait_until(
      done, [&] { return real_ || any_pending(outside) || (withheld_.answers > 0 && !withholds); });
}

void Session::advance(Duration duration) {
  if (shared_loop_.is_private()) return loop_.run_for(duration);
  const auto passed = std::make_shared<Fence>();
  loop_.schedule(saturating_add(loop_.now(), duration) - loop_.now(), [passed] { passed->signal(); });
  run_until([&passed] { return !passed->pending(); }, {});
  loop_.run_ready(never, loop_.now());
}

Status Session::report_hang() {
  last_hang_ = world_.diagnose_hang();
  if (withheld_.answers > 0)
    last_hang_.emplace_back(
        "a latch holds an answer, and the test's own thread cannot release it while it waits");
  std::string text =
      fmt::format("at {} the program waits for something that can never happen, so the call fails",
                  to_string(loop_.now().time_since_epoch()));
  for (const std::string& line : last_hang_) text += "\n  " + line;
  print_notice(text);
  world_.events().send(HangChanged{closing_event()});
  return op_failed("the call can never end");
}

// Under the real clock a hang usually ends with the program being killed.
void Session::note_standing() {
  if (!real_ || !world_.events().has_readers<HangChanged>()) return;
  std::vector<std::string> hang = present_hang();
  if (hang == last_hang_) return;
  last_hang_ = std::move(hang);
  world_.events().send(HangChanged{closing_event()});
}

std::vector<std::string> Session::present_hang() {
  return loop_.idle() ? world_.diagnose_hang() : std::vector<std::string>();
}

RunEnded Session::closing_event() {
  RunEnded ended = world_.closing_event();
  for (const ClientIndex client : clients_.indices()) {
    if (clients_[client].unfinished > 0) ended.stuck.push_back({client, clients_[client].unfinished});
  }
  ended.hang = real_ ? present_hang() : last_hang_;
  return ended;
}

// Computations.

Session::Computation Session::begin(Execution& execution) {
  const ClientIndex index = execution.compilation().client();
  Client& client = clients_[index];
  const Origin origin{index, ++client.computations};
  ++client.unfinished;
  execution.set_number(origin.execution);
  world_.events().send(ExecutionBegan{origin, loop_.now()});
  return {origin, loop_.now()};
}

void Session::end(const Execution& execution, const Computation& computation, const Status& status) {
  if (!given_up_.empty() && given_up_.erase(&execution) != 0) return;
  --clients_[computation.origin.client].unfinished;
  world_.report_execution(execution, computation.origin, status, computation.arrived, computation.after);
}

// It stays stuck in the report even if something wakes it later, when the program's buffers may be gone.
Status Session::give_up(const std::shared_ptr<Execution>& execution) {
  if (execution && given_up_.insert(execution.get()).second) {
    execution->abandon();
    kept_.push_front(execution);
  }
  return report_hang();
}

Status Session::give_up(ProgramEvent& event) {
  kept_.push_front(event.event);
  return event.given_up = give_up(event.execution);
}

Task<Status> Session::compute_and_report(std::shared_ptr<Execution> execution, std::shared_ptr<Burst> burst) {
  const Computation computation = begin(*execution);
  Status status = co_await execution->compute(burst.get());
  end(*execution, computation, status);
  co_return status;
}

Status Session::compute(const std::shared_ptr<Execution>& execution, const std::shared_ptr<Burst>& burst) {
  NNEMU_TRY(execution->check_startable(burst.get()));
  // Another thread may be running the loop when the work ends, and only the task itself knows that moment.
  if (!shared_loop_.is_private()) {
    Task<Status> task = compute_and_report(execution, burst);
    return run_or_keep(task, {}) ? task.result() : give_up(execution);
  }
  const Computation computation = begin(*execution);
  Task<Status> task = execution->compute(burst.get());
  if (!run_or_keep(task, {}, execution, burst)) return give_up(execution);
  Status status = task.result();
  end(*execution, computation, status);
  return status;
}

Result<ProgramEvent> Session::start_compute(const std::shared_ptr<Execution>& execution) {
  NNEMU_TRY(execution->check_startable());
  const Computation computation = begin(*execution);
  return follow({.execution = execution}, execution->start_compute(), computation);
}

Result<ProgramEvent> Session::start_compute_after(const std::shared_ptr<Execution>& execution,
                                                  std::span<const ProgramEvent* const> dependencies,
                                                  Duration duration) {
  NNEMU_TRY(execution->check_startable());
  std::vector<std::shared_ptr<Event>> events;
  events.reserve(dependencies.size());
  std::optional<Origin> after;  // Reports name one: the last in the list.
  for (const ProgramEvent* dependency : dependencies) {
    events.push_back(dependency->event);
    if (dependency->origin) after = dependency->origin;
  }
  const std::vector<SharedFence> outside = pending_outside_fences(dependencies);
  Task<Result<ProgramEvent>> task =
      launch_after({.execution = execution, .outside = outside}, std::move(events), duration, after);
  return run_or_keep(task, outside) ? task.result() : give_up(execution);
}

Task<Result<ProgramEvent>> Session::launch_after(ProgramEvent launched,
                                                 std::vector<std::shared_ptr<Event>> dependencies,
                                                 Duration duration, std::optional<Origin> after) {
  Computation computation = begin(*launched.execution);
  computation.after = after;
  Result<std::shared_ptr<Event>> event =
      co_await launched.execution->start_compute_after(std::move(dependencies), duration);
  co_return follow(std::move(launched), std::move(event), computation);
}

Result<ProgramEvent> Session::follow(ProgramEvent launched, Result<std::shared_ptr<Event>> event,
                                     Computation computation) {
  const Execution* execution = launched.execution.get();
  if (!event.ok()) {
    end(*execution, computation, event.status());
    return event.status();
  }
  launched.event = *std::move(event);
  launched.origin = computation.origin;
  // The program cannot free the event, which keeps the execution, before it has ended or been given up.
  ++launches_in_flight_;
  launched.event->ended()->on_signal([this, execution, computation] {
    --launches_in_flight_;
    end(*execution, computation, execution->outcome());
  });
  return launched;
}

// Events.

Status Session::wait(ProgramEvent& event) {
  NNEMU_TRY(event.given_up);
  const Fence& ended = *event.event->ended();
  if (ended.pending() && !run_until([&ended] { return !ended.pending(); }, event.outside))
    return give_up(event);
  return event.event->result();
}

Result<ProgramEvent> Session::import_fence(int descriptor) {
  if (descriptor <= 0) return bad_data("{} is not a fence's descriptor", descriptor);
  const SharedFence fence = loop_.watch(descriptor);
  if (!fence)
    return bad_data("descriptor {} cannot be used: {}", descriptor, std::generic_category().message(errno));
  return ProgramEvent{.event = std::make_shared<Event>(fence), .outside = {fence}};
}

Result<FileDescriptor> Session::export_fence(ProgramEvent& event) {
  const SharedFence fence = event.event->sync_fence();
  if (!fence)
    return bad_data("the event has no fence: its work was not launched on a driver with dependencies");
  NNEMU_TRY_VALUE(descriptor, FenceDescriptor::make());
  FileDescriptor theirs = descriptor.take();
  if (!real_ && event.given_up.ok() && !any_pending(event.outside)) {
    const bool ended = shared_loop_.wait_until([&fence] { return !fence->pending(); }, never);
    if (!ended && withheld_.answers == 0) std::ignore = give_up(event);
  }
  if (!event.given_up.ok() || !fence->pending()) {
    descriptor.signal(event.given_up.ok() ? fence->state() : Fence::State::kError);
    return theirs;
  }
  exports_.push_back({event, std::move(descriptor)});
  fence->on_signal([this, ended = fence.get()] {
    exports_.remove_if([ended](const Export& exported) {
      if (exported.event.event->ended().get() != ended) return false;
      exported.descriptor.signal(ended->state());
      return true;
    });
  });
  return theirs;
}

// The program may now poll a descriptor or read a buffer, with no further call.
void Session::keep_work_going() {
  if (!real_) settle_exports();
  if (needs_background()) {
    shared_loop_.start_background();
  } else if (launches_in_flight_ > 0) {
    note_standing();
  }
}

bool Session::needs_background() const {
  if (real_) return (launches_in_flight_ > 0 || !exports_.empty()) && !loop_.idle();
  return std::ranges::any_of(exports_,
                             [](const Export& exported) { return any_pending(exported.event.outside); });
}

bool Session::waits_for_program(const Export& exported) const {
  return any_pending(exported.event.outside) || withheld_.answers > 0;
}

// In virtual time, each call leaves nothing for the background thread to run, so that the report does not
// depend on which thread came first. A fence that can never signal fails its descriptor, or the program would
// poll for ever.
void Session::settle_exports() {
  // Other threads may keep the loop busy for ever, and this one may be the one to signal the program's
  // fences.
  const bool others_wait = shared_loop_.waiting_threads() > 0;
  const Loop::Condition settled = [&] {
    return std::ranges::all_of(exports_, [&](const Export& exported) {
      return (others_wait || shared_loop_.waiting_threads() > 1) && waits_for_program(exported);
    });
  };
  if (shared_loop_.wait_until(settled, never)) return;
  exports_.remove_if([this](Export& exported) {
    if (waits_for_program(exported)) return false;
    std::ignore = give_up(exported.event);
    exported.descriptor.signal(Fence::State::kError);
    return true;
  });
}

}  // namespace nnemu
