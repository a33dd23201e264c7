#include "emulator/host/program_host.h"

#include <algorithm>
#include <cerrno>
#include <mutex>
#include <system_error>
#include <tuple>

#include "emulator/host/environment.h"
#include "emulator/host/recording/capture.h"

namespace nnemu {
namespace {

Scenario adapted_for_program(Scenario scenario) {
  if (scenario.values == Values::kNever) scenario.values = Values::kAuto;
  return scenario;
}

WorldOptions adapted_for_program(WorldOptions options) {
  options.hosts_program = true;
  return options;
}

bool never() { return false; }

bool any_pending(std::span<const SharedFence> fences) {
  return std::ranges::any_of(fences, [](const SharedFence& fence) { return fence->pending(); });
}

std::vector<SharedFence> pending_program_fences(std::span<const ProgramEvent* const> events) {
  std::vector<SharedFence> fences;
  for (const ProgramEvent* event : events) {
    for (const SharedFence& fence : event->program_fences) {
      if (fence->pending() && std::ranges::find(fences, fence) == fences.end()) fences.push_back(fence);
    }
  }
  return fences;
}

}  // namespace

ProgramHost::ProgramHost(Scenario scenario, WorldOptions options)
    : world_(adapted_for_program(std::move(scenario)), adapted_for_program(std::move(options))),
      loop_(world_.loop()),
      runtime_(world_.runtime()),
      uses_real_clock_(world_.scenario().clock == Clock::kReal),
      shared_loop_(loop_, world_.scenario().clock,
                   {.before_sleep = [this] { record_hang_state(); },
                    .needs_background = [this] { return needs_background(); },
                    .after_background = [this] { after_call(); }}) {}

ProgramHost::~ProgramHost() {
  shared_loop_.stop_background();
  while (!stuck_work_.empty()) stuck_work_.pop_back();
}

const ExtensionRegistry& ProgramHost::extensions() {
  if (extensions_ == nullptr) extensions_ = locked([this] { return &runtime_.extensions(); });
  return *extensions_;
}

void ProgramHost::end_run() {
  shared_loop_.stop_background();
  const SharedLoop::Lock lock(shared_loop_);
  shared_loop_.finish_waits();
  RunEnded ended = closing_event();
  ended.leaks = live_objects_.list();
  world_.events().send(ended);
}

void ProgramHost::retire(std::unique_ptr<ProgramHost> host) {
  host->shared_loop_.stop_background();
  host->retired_ = true;
  if (host->live_objects_.list().empty()) return;
  // The host stays reachable, so that a leak checker does not report it as a leak of the program's.
  static std::mutex mutex;
  static auto* const kept = new std::vector<std::unique_ptr<ProgramHost>>;
  const std::scoped_lock lock(mutex);
  kept->push_back(std::move(host));
}

void ProgramHost::forked() {
  shared_loop_.forget_other_threads();
  // The parent process signals these descriptors.
  exports_.clear();
  used_ = false;
}

ClientIndex ProgramHost::add_client() {
  if (clients_.size() >= clients_before_sweep_) end_freed_clients();
  const ClientIndex client = world_.add_client(client_name(static_cast<ClientIndex>(client_count_++)));
  clients_.try_emplace(client);
  return client;
}

// A client with an unfinished execution is kept, so that the report can call that stuck.
void ProgramHost::end_freed_clients() {
  for (const ClientIndex client : live_objects_.remove_freed_clients()) {
    if (clients_[client].unfinished > 0) continue;
    clients_.erase(client);
    world_.end_client(client);
  }
  clients_before_sweep_ = 2 * clients_.size();
}

void ProgramHost::start_capture(const std::filesystem::path& folder) {
  capture_ = std::make_unique<Capture>(folder, world_.events());
}

std::shared_ptr<Compilation> ProgramHost::add_compilation(SharedModel model,
                                                          std::vector<Connection*> devices) {
  return std::make_shared<Compilation>(runtime_, std::move(model), add_client(), std::move(devices));
}

// Waiting, and detecting hangs.

// Returns false if `done` can never become true. Even if the loop is idle, the wait continues under the real
// clock, while the program may still signal one of `program_fences`, or while another thread may release a
// test's latch.
bool ProgramHost::run_until(const Loop::Condition& done, std::span<const SharedFence> program_fences) {
  if (shared_loop_.is_private() && loop_.run_ready(done)) return true;
  const bool is_test_thread = held_answers_.test_thread == std::this_thread::get_id();
  return shared_loop_.wait_until(done, [&] {
    return uses_real_clock_ || any_pending(program_fences) || (held_answers_.count > 0 && !is_test_thread);
  });
}

void ProgramHost::advance(Duration duration) {
  if (shared_loop_.is_private()) return loop_.run_for(duration);
  const auto passed = std::make_shared<Fence>();
  loop_.schedule(saturating_add(loop_.now(), duration) - loop_.now(), [passed] { passed->signal(); });
  run_until([&passed] { return !passed->pending(); }, {});
  // Other actions that are due at the same moment run too.
  loop_.run_ready(never, loop_.now());
}

Status ProgramHost::report_hang() {
  last_hang_ = world_.diagnose_hang();
  if (held_answers_.count > 0)
    last_hang_.emplace_back(
        "a latch holds an answer, and the test's own thread cannot release it while it waits");
  std::string text =
      fmt::format("at {} the program waits for something that can never happen, so the call fails",
                  to_string(loop_.now().time_since_epoch()));
  for (const std::string& line : last_hang_) text += "\n  " + line;
  print_notice(text);
  world_.events().send(HangChanged{closing_event()});
  return op_failed("the call would block for ever");
}

// Under the real clock a hang usually ends with the program being killed, so it is recorded as soon as it is
// seen.
void ProgramHost::record_hang_state() {
  if (!uses_real_clock_ || !world_.events().has_readers<HangChanged>()) return;
  std::vector<std::string> hang = current_hang();
  if (hang == last_hang_) return;
  last_hang_ = std::move(hang);
  world_.events().send(HangChanged{closing_event()});
}

std::vector<std::string> ProgramHost::current_hang() {
  return loop_.idle() ? world_.diagnose_hang() : std::vector<std::string>();
}

RunEnded ProgramHost::closing_event() {
  RunEnded ended = world_.closing_event();
  for (const auto& [index, client] : clients_) {
    if (client.unfinished > 0) ended.stuck.push_back({index, client.unfinished});
  }
  ended.hang = uses_real_clock_ ? current_hang() : last_hang_;
  return ended;
}

// Computations.

Origin ProgramHost::begin_execution(ClientIndex index) {
  Client& client = clients_[index];
  const Origin origin{index, ++client.computations};
  ++client.unfinished;
  world_.events().send(ExecutionBegan{origin, loop_.now()});
  return origin;
}

void ProgramHost::end_execution(const ExecutionEnded& ended) {
  --clients_[ended.origin.client].unfinished;
  world_.events().send(ended);
}

ProgramHost::Computation ProgramHost::begin(Execution& execution, Mode mode, bool has_inputs_ready) {
  const Origin origin = begin_execution(execution.compilation().client());
  execution.set_number(origin.execution);
  if (capture_) capture_->add(origin, describe_for_capture(execution, mode, has_inputs_ready));
  return {origin, loop_.now()};
}

void ProgramHost::end(const Execution& execution, const Computation& computation, const Status& status) {
  if (!abandoned_.empty() && abandoned_.erase(&execution) != 0) return;
  --clients_[computation.origin.client].unfinished;
  world_.report_execution(execution, computation.origin, status, computation.arrived, computation.after);
}

// Abandons an execution that can never end. It stays stuck in the report even if something wakes it later,
// because the program's buffers may be gone by then.
Status ProgramHost::abandon(const std::shared_ptr<Execution>& execution) {
  if (execution && abandoned_.insert(execution.get()).second) {
    execution->abandon();
    stuck_work_.push_front(execution);
  }
  return report_hang();
}

Status ProgramHost::abandon(ProgramEvent& event) {
  stuck_work_.push_front(event.event);
  return event.abandoned = abandon(event.execution);
}

Task<Status> ProgramHost::compute_and_report(std::shared_ptr<Execution> execution,
                                             std::shared_ptr<Burst> burst) {
  const Computation computation = begin(*execution, burst ? Mode::kBurst : Mode::kSync);
  Status status = co_await execution->compute(burst.get());
  end(*execution, computation, status);
  co_return status;
}

Status ProgramHost::compute(const std::shared_ptr<Execution>& execution,
                            const std::shared_ptr<Burst>& burst) {
  NNEMU_TRY(execution->check_startable(burst.get()));
  // Another thread may be running the loop when the work ends. So the task reports its own end, because the
  // clock may have moved on by the time that this thread wakes.
  if (!shared_loop_.is_private()) {
    Task<Status> task = compute_and_report(execution, burst);
    return run_or_keep(task, {}) ? task.result() : abandon(execution);
  }
  const Computation computation = begin(*execution, burst ? Mode::kBurst : Mode::kSync);
  Task<Status> task = execution->compute(burst.get());
  if (!run_or_keep(task, {}, execution, burst)) return abandon(execution);
  Status status = task.result();
  end(*execution, computation, status);
  return status;
}

Result<ProgramEvent> ProgramHost::start_compute(const std::shared_ptr<Execution>& execution) {
  NNEMU_TRY(execution->check_startable());
  const Computation computation = begin(*execution, Mode::kAsync);
  return track_launch({.execution = execution}, execution->start_compute(), computation);
}

Result<ProgramEvent> ProgramHost::start_compute_after(const std::shared_ptr<Execution>& execution,
                                                      std::span<const ProgramEvent* const> dependencies,
                                                      Duration duration) {
  NNEMU_TRY(execution->check_startable());
  std::vector<std::shared_ptr<Event>> events;
  events.reserve(dependencies.size());
  // Reports name only one dependency, which is the last in the list.
  std::optional<Origin> after;
  for (const ProgramEvent* dependency : dependencies) {
    events.push_back(dependency->event);
    if (dependency->origin) after = dependency->origin;
  }
  const std::vector<SharedFence> program_fences = pending_program_fences(dependencies);
  Task<Result<ProgramEvent>> task = launch_after({.execution = execution, .program_fences = program_fences},
                                                 std::move(events), duration, after);
  return run_or_keep(task, program_fences) ? task.result() : abandon(execution);
}

Task<Result<ProgramEvent>> ProgramHost::launch_after(ProgramEvent launched,
                                                     std::vector<std::shared_ptr<Event>> dependencies,
                                                     Duration duration, std::optional<Origin> after) {
  const bool has_inputs_ready = std::ranges::none_of(
      dependencies, [](const std::shared_ptr<Event>& event) { return event->ended()->pending(); });
  Computation computation = begin(*launched.execution, Mode::kFenced, has_inputs_ready);
  computation.after = after;
  Result<std::shared_ptr<Event>> event =
      co_await launched.execution->start_compute_after(std::move(dependencies), duration);
  co_return track_launch(std::move(launched), std::move(event), computation);
}

Result<ProgramEvent> ProgramHost::track_launch(ProgramEvent launched, Result<std::shared_ptr<Event>> event,
                                               Computation computation) {
  const Execution* execution = launched.execution.get();
  if (!event.ok()) {
    end(*execution, computation, event.status());
    return event.status();
  }
  launched.event = *std::move(event);
  launched.origin = computation.origin;
  // The raw pointer stays valid because the event owns the execution, and the program cannot free the event
  // before the work has ended or been abandoned.
  ++launches_in_flight_;
  launched.event->ended()->on_signal([this, execution, computation] {
    --launches_in_flight_;
    end(*execution, computation, execution->outcome());
  });
  return launched;
}

// Events.

Status ProgramHost::wait(ProgramEvent& event) {
  NNEMU_TRY(event.abandoned);
  const Fence& ended = *event.event->ended();
  if (ended.pending() && !run_until([&ended] { return !ended.pending(); }, event.program_fences))
    return abandon(event);
  return event.event->result();
}

Result<ProgramEvent> ProgramHost::import_fence(int descriptor) {
  if (descriptor <= 0) return bad_data("{} is not a fence's descriptor", descriptor);
  const SharedFence fence = loop_.watch(descriptor);
  if (!fence)
    return bad_data("descriptor {} cannot be used: {}", descriptor, std::generic_category().message(errno));
  return ProgramEvent{.event = std::make_shared<Event>(fence), .program_fences = {fence}};
}

Result<FileDescriptor> ProgramHost::export_fence(ProgramEvent& event) {
  const SharedFence fence = event.event->sync_fence();
  if (!fence)
    return bad_data("the event has no fence: its work was not launched on a driver with dependencies");
  NNEMU_TRY_VALUE(descriptor, FenceDescriptor::make());
  FileDescriptor theirs = descriptor.take();
  if (!uses_real_clock_ && event.abandoned.ok() && !any_pending(event.program_fences)) {
    const bool ended = shared_loop_.wait_until([&fence] { return !fence->pending(); }, never);
    if (!ended && held_answers_.count == 0) std::ignore = abandon(event);
  }
  if (!event.abandoned.ok() || !fence->pending()) {
    descriptor.signal(event.abandoned.ok() ? fence->state() : Fence::State::kError);
    return theirs;
  }
  exports_.push_back({event, std::move(descriptor)});
  fence->on_signal([this, ended = fence.get()] {
    exports_.remove_if([ended](const ExportedFence& exported) {
      if (exported.event.event->ended().get() != ended) return false;
      exported.descriptor.signal(ended->state());
      return true;
    });
  });
  return theirs;
}

// After a call returns, the program may poll a descriptor or read a buffer without calling again, so pending
// work must proceed by itself.
void ProgramHost::keep_work_going() {
  if (!uses_real_clock_) run_exported_work();
  if (needs_background()) {
    shared_loop_.start_background();
  } else if (launches_in_flight_ > 0) {
    record_hang_state();
  }
}

bool ProgramHost::needs_background() const {
  if (uses_real_clock_) return (launches_in_flight_ > 0 || !exports_.empty()) && !loop_.idle();
  return std::ranges::any_of(
      exports_, [](const ExportedFence& exported) { return any_pending(exported.event.program_fences); });
}

// Returns true if the program may yet unblock the work, by signalling its own fence or releasing a latch.
bool ProgramHost::waits_for_program(const ExportedFence& exported) const {
  return any_pending(exported.event.program_fences) || held_answers_.count > 0;
}

// In virtual time, each call leaves nothing for the background thread to run, so that the report does not
// depend on which thread ran first. If a fence can never signal, its descriptor is failed, because the
// program would otherwise poll for ever.
void ProgramHost::run_exported_work() {
  // This thread must not wait for the loop to go idle while other threads keep it busy, because it may be the
  // one that will signal the program's fences.
  const bool others_wait = shared_loop_.waiting_threads() > 0;
  const Loop::Condition settled = [&] {
    return std::ranges::all_of(exports_, [&](const ExportedFence& exported) {
      // The count of waiting threads includes this thread once it waits, so above 1 means that another is
      // waiting.
      return (others_wait || shared_loop_.waiting_threads() > 1) && waits_for_program(exported);
    });
  };
  if (shared_loop_.wait_until(settled, never)) return;
  exports_.remove_if([this](ExportedFence& exported) {
    if (waits_for_program(exported)) return false;
    std::ignore = abandon(exported.event);
    exported.descriptor.signal(Fence::State::kError);
    return true;
  });
}

}  // namespace nnemu
