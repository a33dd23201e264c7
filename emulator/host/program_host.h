#pragma once

#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <type_traits>
#include <unordered_set>
#include <vector>

#include "emulator/host/fence_descriptor.h"
#include "emulator/host/live_object_counter.h"
#include "emulator/host/shared_loop.h"
#include "emulator/simulation/world.h"
#include "runtime/execution/execution.h"

namespace nnemu {

class Capture;

// Holds the state behind an ANeuralNetworksEvent.
struct ProgramEvent {
  std::shared_ptr<Event> event;
  // The execution that signals the event. It is null for a fence that the program imported from a descriptor.
  std::shared_ptr<Execution> execution;
  // The program's own fences that the event may be waiting for.
  std::vector<SharedFence> program_fences;
  // This becomes an error once a wait has found that the work can never end.
  Status abandoned;
  // The computation that signals the event.
  std::optional<Origin> origin;
};

// emulator/host/ runs real programs against an emulated phone. This class is its centre: it wraps a World in
// blocking calls that any of the program's threads may make. A blocking call starts the work, and then runs
// the event loop until the work is done. In virtual time, a call that can never end prints what is waiting
// for what, and returns OP_FAILED. Under the real clock it hangs.
//
// The program is the workload, so the scenario's streams do not run, and values are always computed.
class ProgramHost {
 public:
  explicit ProgramHost(Scenario scenario, WorldOptions options = {});
  ProgramHost(const ProgramHost&) = delete;
  ProgramHost& operator=(const ProgramHost&) = delete;
  ~ProgramHost();

  // Calls `use` while holding the lock that protects the World.
  template <class Use>
  auto locked(Use&& use) {
    const SharedLoop::Lock lock(shared_loop_);
    if (lock.outermost()) begin_call();
    if constexpr (std::is_void_v<decltype(use())>) {
      use();
      if (lock.outermost()) after_call();
    } else {
      auto result = use();
      if (lock.outermost()) after_call();
      return result;
    }
  }

  // Emits RunEnded, which lists the stuck work and the objects that were never freed. Call it once, outside
  // locked().
  void end_run();

  // Destroys the host, unless the program still holds objects that belong to it. In that case the host is
  // kept for ever, and retired() tells the libraries not to use it, because its event readers may have been
  // destroyed.
  static void retire(std::unique_ptr<ProgramHost> host);
  bool retired() const { return retired_.load(std::memory_order_relaxed); }

  LiveObjectCounter& live_objects() { return live_objects_; }
  SharedLoop& shared_loop() { return shared_loop_; }
  // Only the first call of this function takes the lock. The caller needs the lock to read the registry.
  const ExtensionRegistry& extensions();

  // Makes the host save the program's models and inputs in a folder. Call it before the program's first call.
  void start_capture(const std::filesystem::path& folder);
  // Returns null unless start_capture() was called. Use the result only inside locked().
  Capture* capture() const { return capture_.get(); }

  // Call the members below only inside locked().

  World& world() { return world_; }
  Runtime& runtime() { return runtime_; }

  // Counts the driver answers that a test's latches hold. While there are any, a wait is not a hang, unless
  // it is on the test's own thread, which would have to release them.
  struct HeldAnswers {
    std::size_t count = 0;
    std::thread::id test_thread;
  };
  HeldAnswers& held_answers() { return held_answers_; }

  // Runs a task, whose result is a Status or a Result, until it ends. If it can never end, this reports a
  // hang, and keeps the task alive together with `owner`, which owns whatever the task refers to.
  template <class T>
  T block_on(Task<T> task, const std::shared_ptr<const void>& owner = nullptr) {
    if (run_or_keep(task, {}, owner)) return task.result();
    return report_hang();
  }

  // Lets time pass. Other threads may be waiting at the same time.
  void advance(Duration duration);

  // Adds a client of the World, which the report shows as a stream.
  ClientIndex add_client();
  // These two number and report an execution. One that is begun and never ended is reported as stuck.
  Origin begin_execution(ClientIndex index);
  void end_execution(const ExecutionEnded& ended);

  // Creates a compilation. Each is a separate client of the World, and so a separate stream in the report.
  std::shared_ptr<Compilation> add_compilation(SharedModel model, std::vector<Connection*> devices = {});

  // These give each computation a number, and report it when its work ends.
  Status compute(const std::shared_ptr<Execution>& execution, const std::shared_ptr<Burst>& burst = nullptr);
  Result<ProgramEvent> start_compute(const std::shared_ptr<Execution>& execution);
  Result<ProgramEvent> start_compute_after(const std::shared_ptr<Execution>& execution,
                                           std::span<const ProgramEvent* const> dependencies,
                                           Duration duration);

  Status wait(ProgramEvent& event);
  Result<ProgramEvent> import_fence(int descriptor);
  // Returns a descriptor that becomes ready without any further call. To ensure that in virtual time, the
  // work is run immediately, as far as the program's own fences allow.
  Result<FileDescriptor> export_fence(ProgramEvent& event);

  // Returns true if the program has made a call. In the child of a fork, only the child's own calls count.
  bool used() const { return used_; }
  // Call this in the child of a fork that was made while holding the lock of shared_loop().
  void forked();

 private:
  struct Client {
    std::uint64_t computations = 0;
    std::uint64_t unfinished = 0;
  };
  struct Computation {
    Origin origin;
    Time arrived;
    // The computation whose event this one waits for, if it was started with dependencies.
    std::optional<Origin> after;
  };
  // A fence that the program holds as a descriptor, and that has not signalled yet.
  struct ExportedFence {
    ProgramEvent event;
    FenceDescriptor descriptor;
  };

  void begin_call() {
    used_ = true;
    if (uses_real_clock_) loop_.catch_up();
    // This is also needed before the call, because the program may have signalled a fence since its last
    // call.
    after_call();
  }
  void after_call() {
    if (uses_real_clock_ || !exports_.empty()) keep_work_going();
  }

  // Starts the task, and returns true once it has ended. If it can never end, this moves the task and
  // `owners`, which own what it refers to, into stuck_work_ and returns false.
  template <class T>
  bool run_or_keep(Task<T>& task, std::span<const SharedFence> program_fences, const auto&... owners) {
    task.start();
    const auto keep = [&] {
      (stuck_work_.push_front(owners), ...);
      stuck_work_.push_back(std::make_shared<Task<T>>(std::move(task)));
    };
    try {
      if (task.done() || run_until([&task] { return task.done(); }, program_fences)) return true;
    } catch (...) {
      keep();
      throw;
    }
    keep();
    return false;
  }

  bool run_until(const Loop::Condition& done, std::span<const SharedFence> program_fences);
  Status report_hang();
  void record_hang_state();
  std::vector<std::string> current_hang();
  RunEnded closing_event();

  void end_freed_clients();
  Computation begin(Execution& execution, Mode mode, bool has_inputs_ready = true);
  void end(const Execution& execution, const Computation& computation, const Status& status);
  Status abandon(const std::shared_ptr<Execution>& execution);
  Status abandon(ProgramEvent& event);
  Task<Status> compute_and_report(std::shared_ptr<Execution> execution, std::shared_ptr<Burst> burst);
  Task<Result<ProgramEvent>> launch_after(ProgramEvent launched,
                                          std::vector<std::shared_ptr<Event>> dependencies, Duration duration,
                                          std::optional<Origin> after);
  Result<ProgramEvent> track_launch(ProgramEvent launched, Result<std::shared_ptr<Event>> event,
                                    Computation computation);

  void keep_work_going();
  bool needs_background() const;
  bool waits_for_program(const ExportedFence& exported) const;
  void run_exported_work();

  LiveObjectCounter live_objects_;
  World world_;
  Loop& loop_;
  Runtime& runtime_;
  bool uses_real_clock_;
  std::map<ClientIndex, Client> clients_;  // It has only the clients that have not ended.
  std::uint32_t client_count_ = 0;
  // Freed clients are looked for when there are this many, which keeps the cost constant for each.
  std::size_t clients_before_sweep_ = 0;
  std::unique_ptr<Capture> capture_;
  std::list<ExportedFence> exports_;
  // The number of asynchronous and fenced executions in progress.
  std::uint64_t launches_in_flight_ = 0;
  // The tasks that can never end, and before them the objects that they refer to. The list is destroyed from
  // the back, so the tasks go first.
  std::list<std::shared_ptr<const void>> stuck_work_;
  std::unordered_set<const Execution*> abandoned_;
  std::vector<std::string> last_hang_;
  HeldAnswers held_answers_;
  bool used_ = false;
  std::atomic<const ExtensionRegistry*> extensions_ = nullptr;
  std::atomic<bool> retired_ = false;
  SharedLoop shared_loop_;
};

}  // namespace nnemu
