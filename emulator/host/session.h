#pragma once

#include <list>
#include <memory>
#include <span>
#include <string>
#include <thread>
#include <type_traits>
#include <unordered_set>
#include <vector>

#include "emulator/host/build.h"
#include "emulator/host/fence_descriptor.h"
#include "emulator/host/live_object_counter.h"
#include "emulator/host/shared_loop.h"
#include "emulator/simulation/world.h"
#include "runtime/execution/execution.h"

namespace nnemu {

// An event as a program holds it.
struct ProgramEvent {
  std::shared_ptr<Event> event;
  std::shared_ptr<Execution> execution;  // Null for a fence that the program brought.
  std::vector<SharedFence> outside;      // The program's own fences that may hold it back.
  Status given_up;                       // Not ok once a wait has found that it can never end.
  std::optional<Origin> origin;          // Of its computation.
};

// A world as a program sees it: safe for many threads, with calls that block. A blocking call starts the
// work, then runs the loop until it is done. In virtual time one that can never end prints who waits on what,
// and gives OP_FAILED; under the real clock it hangs.
//
// The program is the workload, so the scenario's streams do not run, and values are always computed.
class Session {
 public:
  explicit Session(Scenario scenario, WorldOptions options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  // Calls `use` with the world to itself.
  template <class Use>
  auto locked(Use&& use) {
    const SharedLoop::Lock lock(shared_loop_);
    if (lock.outermost()) arrive();
    if constexpr (std::is_void_v<decltype(use())>) {
      use();
      if (lock.outermost()) leave();
    } else {
      auto result = use();
      if (lock.outermost()) leave();
      return result;
    }
  }

  // Sends RunEnded, with what is stuck and what was never freed. Call it once, outside locked().
  void end_run();

  // Destroys the session, unless the program still holds objects of it. Then it stays for ever, and retired()
  // tells the C library to leave it alone, as its readers may be gone.
  static void retire(std::unique_ptr<Session> session);
  bool retired() const { return retired_.load(std::memory_order_relaxed); }

  LiveObjectCounter& live_objects() { return live_objects_; }
  SharedLoop& shared_loop() { return shared_loop_; }
  // Only the first call takes the lock. Reading the registry needs it.
  const ExtensionRegistry& extensions();

  // All that follows is for use inside locked().

  World& world() { return world_; }
  Runtime& runtime() { return runtime_; }

  // Answers that a test keeps back. While there are any, a wait is no hang, unless it is on the thread that
  // would have to let them go.
  struct Withheld {
    std::size_t answers = 0;
    std::thread::id by;
  };
  Withheld& withheld() { return withheld_; }

  // Runs a task, whose result is a Status or a Result, to its end. If it has none, the task is kept, along
  // with the `owner` of whatever it refers to.
  template <class T>
  T block_on(Task<T> task, const std::shared_ptr<const void>& owner = nullptr) {
    if (run_or_keep(task, {}, owner)) return task.result();
    return report_hang();
  }

  // Lets time pass, while other threads may be waiting too.
  void advance(Duration duration);

  // Each compilation is a client of the world.
  std::shared_ptr<Compilation> add_compilation(SharedModel model, std::vector<Connection*> devices = {});

  // These number each computation, and report it when its work ends.
  Status compute(const std::shared_ptr<Execution>& execution, const std::shared_ptr<Burst>& burst = nullptr);
  Result<ProgramEvent> start_compute(const std::shared_ptr<Execution>& execution);
  Result<ProgramEvent> start_compute_after(const std::shared_ptr<Execution>& execution,
                                           std::span<const ProgramEvent* const> dependencies,
                                           Duration duration);

  Status wait(ProgramEvent& event);
  Result<ProgramEvent> import_fence(int descriptor);
  // The descriptor becomes ready with no further call. In virtual time the work is done at once for that, as
  // far as the program's own fences allow.
  Result<FileDescriptor> export_fence(ProgramEvent& event);

  // False in the child of a fork, until it makes a call of its own.
  bool used() const { return used_; }
  // In the child of a fork that was made while holding the lock of shared_loop().
  void forked();

 private:
  struct Client {
    std::uint64_t computations = 0;
    std::uint64_t unfinished = 0;
  };
  struct Computation {
    Origin origin;
    Time arrived;
    std::optional<Origin> after;
  };
  struct Export {
    ProgramEvent event;
    FenceDescriptor descriptor;
  };

  void arrive() {
    used_ = true;
    if (real_) loop_.catch_up();
    leave();
  }
  void leave() {
    if (real_ || !exports_.empty()) keep_work_going();
  }

  template <class T>
  bool run_or_keep(Task<T>& task, std::span<const SharedFence> outside, const auto&... owners) {
    task.start();
    const auto keep = [&] {
      (kept_.push_front(owners), ...);
      kept_.push_back(std::make_shared<Task<T>>(std::move(task)));
    };
    try {
      if (task.done() || run_until([&task] { return task.done(); }, outside)) return true;
    } catch (...) {
      keep();
      throw;
    }
    keep();
    return false;
  }

  bool run_until(const Loop::Condition& done, std::span<const SharedFence> outside);
  Status report_hang();
  void note_standing();
  std::vector<std::string> present_hang();
  RunEnded closing_event();

  Computation begin(Execution& execution);
  void end(const Execution& execution, const Computation& computation, const Status& status);
  Status give_up(const std::shared_ptr<Execution>& execution);
  Status give_up(ProgramEvent& event);
  Task<Status> compute_and_report(std::shared_ptr<Execution> execution, std::shared_ptr<Burst> burst);
  Task<Result<ProgramEvent>> launch_after(ProgramEvent launched,
                                          std::vector<std::shared_ptr<Event>> dependencies, Duration duration,
                                          std::optional<Origin> after);
  Result<ProgramEvent> follow(ProgramEvent launched, Result<std::shared_ptr<Event>> event,
                              Computation computation);

  void keep_work_going();
  bool needs_background() const;
  bool waits_for_program(const Export& exported) const;
  void settle_exports();

  LiveObjectCounter live_objects_;
  World world_;
  Loop& loop_;
  Runtime& runtime_;
  bool real_;
  IndexedVector<ClientIndex, Client> clients_;
  std::list<Export> exports_;
  std::uint64_t launches_in_flight_ = 0;         // Asynchronous and fenced executions.
  std::list<std::shared_ptr<const void>> kept_;  // Owners, then tasks.
  std::unordered_set<const Execution*> given_up_;
  std::vector<std::string> last_hang_;
  Withheld withheld_;
  bool used_ = false;
  std::atomic<const ExtensionRegistry*> extensions_ = nullptr;
  std::atomic<bool> retired_ = false;
  SharedLoop shared_loop_;
};

}  // namespace nnemu
