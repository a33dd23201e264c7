#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emulator/simulation/values/judge.h"
#include "emulator/simulation/workload/application.h"
#include "emulator/simulation/workload/async_condition.h"
#include "emulator/simulation/workload/input_pool.h"
#include "runtime/execution/event.h"

namespace nnemu {

// The parts of a World that its streams use. They outlive the streams.
struct StreamServices {
  WorldContext world_context;
  Runtime& runtime;
  Judge& judge;
  const VirtualDevices& devices;
};

// Runs one entry of the workload as an application would: it compiles the model, and then executes it for
// each request.
//
// The next arrival time is drawn only when the stream can start it, so a stream that falls behind stores no
// backlog.
class Stream {
 public:
  Stream(const StreamServices& services, InputPools& input_pools, WorkloadLimits& limits, ClientIndex client,
         std::unique_ptr<Backend> backend);

  // A later stage is a stream whose `after` names this one. Its execution n follows this stream's execution
  // n.
  void add_later_stage(Stream& later_stage) { later_stages_.push_back(&later_stage); }
  Task<> run();

  std::uint64_t unfinished() const { return spec_.count - ended_; }
  // Describes what the stream is waiting for, if that is an earlier stage and not a driver.
  std::optional<std::string> describe_wait() const;

 private:
  // What an execution passes to the corresponding execution of a later stage.
  struct StageResult {
    // When the request arrived at the first stage. A stream with no earlier stage uses only this field.
    Time arrived;
    std::shared_ptr<Event> event;  // It is null if there is no fence left to wait for.
    bool failed = false;

    // Returns true if the earlier stage failed, in which case retrying cannot help.
    bool has_failed() const { return failed || (event && event->ended()->state() == Fence::State::kError); }
  };

  Task<> execute(std::uint64_t number, StageResult earlier);
  Task<> execute_and_notify(std::uint64_t number, StageResult earlier);
  Task<Status> compute_fenced(ReusableExecution& execution, std::uint64_t number, const StageResult& earlier,
                              bool& later_stages_notified);
  std::unique_ptr<ReusableExecution> take_idle_execution(CompiledModel& compiled, InputSet& inputs);
  void judge_result(ReusableExecution& reusable, ExecutionEnded& ended);
  void judge_unsent_inputs(const ExecutionValues& values, ExecutionEnded& ended);
  void notify_later_stages(std::uint64_t number, const StageResult& earlier);

  WorldContext world_context_;
  Scheduler& scheduler_;
  Runtime& runtime_;
  Judge& judge_;
  ClientIndex client_;
  const StreamSpec& spec_;
  Random arrivals_;
  InputSequence inputs_;
  WorkloadLimits& limits_;
  Application application_;
  bool copies_may_be_corrupt_;
  // These say whether the inputs that no execution will send have been checked, for each cause of changed
  // values.
  bool numerics_covered_ = false;
  bool stale_cache_covered_ = false;
  bool translation_covered_ = false;

  std::vector<Stream*> later_stages_;
  // The results of the earlier stage that this stream has not yet taken, by execution number.
  std::map<std::uint64_t, StageResult> earlier_results_;
  // Wakes the stream when an earlier stage passes on a result, and when an execution ends.
  AsyncCondition progress_;
  std::uint64_t started_ = 0;
  // It stays 0 in a stream that runs one execution at a time.
  std::uint64_t in_flight_ = 0;
  std::uint64_t ended_ = 0;
};

}  // namespace nnemu
