#pragma once

#include <optional>
#include <vector>

#include "runtime/compilation/compilation.h"
#include "runtime/execution/burst.h"
#include "runtime/execution/workspace.h"

namespace nnemu {

// The options that an application sets on an execution, apart from its inputs and outputs.
struct ExecutionSettings {
  // A timeout of 0 means no timeout.
  Duration timeout{};
  Duration loop_timeout = kDefaultLoopTimeout;
  bool measure_timing = false;
  bool reusable = false;
  // The Execution functions set_timing_only() and track_hashes() describe these two.
  bool timing_only = false;
  bool track_hashes = false;
  std::vector<ExtensionAttribute> attributes;
  Origin origin;
};

// Runs the plan of one execution, stage by stage. It executes steps, interprets IF and WHILE, and falls back
// to the CPU. Synchronous, asynchronous, burst and fenced executions all use it.
class Computation {
 public:
  // The outcome of running a step, a block or the whole plan.
  struct Outcome {
    Status status;
    bool can_retry_on_cpu = false;  // It is set if running the whole model on the CPU may succeed.
    const Connection* failed_device = nullptr;
  };

  Computation(const Compilation& compilation, Workspace& workspace, const ExecutionSettings& settings);

  // Resets the state before each run() or launch(). The timeout counts from this call.
  void begin();
  // Runs the whole plan. Await the task immediately, because its set-up has already run.
  Task<Outcome> run(Burst* burst);
  // Runs the plan as a fenced execution. The task finishes when the last step has been launched.
  Task<Status> launch(std::vector<SharedFence> dependencies, std::optional<Duration> timeout_after_fences);

  // Prevents any further step from starting.
  void abandon() { abandoned_ = true; }

  bool fell_back() const { return fell_back_; }
  const Timing& timing() const { return timing_; }
  // Returns the fence and query of the last step. They are empty unless a driver ran that step fenced.
  const FencedLaunch& last_launch() const { return last_launch_; }

 private:
  using StepAnswer = Answer<ExecutionResult>;

  static StepAnswer as_answer(const Status& failed);
  static Status abandoned_error() { return op_failed("the application abandoned the execution"); }

  // Running steps.
  Outcome set_up();
  Task<Outcome> run_block(const Block& block);
  Task<Outcome> recover(Outcome outcome);
  Connection::Route route_to(const Step& step) const;
  ExecuteRequest& bind(const Step& step, Frame& frame, StepCall& call) const;
  Task<StepAnswer> execute(const Block& block, const Step& step);
  Task<Outcome> handle_answer(const Block& block, const Step& planned, StepAnswer answer);
  Outcome failure_of(const Step& step, Status status) const;

  // Falling back to the CPU.
  Task<Result<Step>> prepare_on_cpu(Step step);
  Task<StepAnswer> execute_on_cpu(const Block& block, const Step& step);
  Task<Status> run_whole_model_on_cpu(Outcome outcome);
  void report_fallback(const Step* step, const Outcome& outcome);

  // Interpreting IF and WHILE.
  Task<Outcome> interpret_if(Frame& frame, const Interpreted& stage);
  Task<Outcome> interpret_while(const Block& block, Frame& frame, const Interpreted& stage);
  Task<Result<bool>> read_condition(const Value& condition);

  // Runs one step of a fenced execution.
  Task<Outcome> launch_step(const Block& block, const Step& step);

  const Compilation& compilation_;
  const Plan& plan_;
  Workspace& workspace_;
  const ExecutionSettings& settings_;
  Scheduler& scheduler_;
  // The driver's reusable execution, which only a single-step plan has.
  std::shared_ptr<PreparedModel> reusable_;

  Deadline deadline_;
  Burst* burst_ = nullptr;
  bool fell_back_ = false;
  bool abandoned_ = false;
  Timing timing_;

  bool fenced_ = false;
  // The fences that the next step must wait for: the application's dependencies at first, and then the fence
  // of the previous step.
  std::vector<SharedFence> next_waits_for_;
  std::optional<Duration> timeout_after_fences_;
  FencedLaunch last_launch_;
};

}  // namespace nnemu
