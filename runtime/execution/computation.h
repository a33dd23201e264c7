#pragma once

#include <optional>
#include <vector>

#include "runtime/compilation/compilation.h"
#include "runtime/execution/burst.h"
#include "runtime/execution/workspace.h"

namespace nnemu {

// What an application chose for an execution, beyond its arguments.
struct ExecutionSettings {
  Duration timeout{};
  Duration loop_timeout = kDefaultLoopTimeout;
  bool measure_timing = false;
  bool reusable = false;
  bool timing_only = false;
  bool track_hashes = false;
  std::vector<ExtensionAttribute> attributes;
  Origin origin;
};

// The one engine behind sync, async, burst and fenced executions. It walks a plan, stage by stage.
//
//   computation.cpp    steps, and when they run again or fall back
//   fallback.cpp       running on the CPU instead
//   interpreter.cpp    IF and WHILE
//   fenced_launch.cpp  the launch rules for fences
class Computation {
 public:
  // How a part of the plan ended.
  struct Ending {
    Status status;
    bool can_retry_on_cpu = false;  // Running the whole model on the CPU is worth trying.
    const Connection* failed_device = nullptr;
  };

  Computation(const Compilation& compilation, Workspace& workspace, const ExecutionSettings& settings);

  // Before each run or launch. The deadline counts from here.
  void begin();
  // To the end. Await it at once.
  Task<Ending> run(Burst* burst);
  // Until the last step has been launched.
  Task<Status> launch(std::vector<SharedFence> dependencies, std::optional<Duration> timeout_after_fences);

  // Nothing more is started.
  void abandon() { abandoned_ = true; }

  bool fell_back() const { return fell_back_; }
  const Timing& timing() const { return timing_; }
  // Of the last step, if a driver ran it fenced.
  const FencedLaunch& last_launch() const { return last_launch_; }

 private:
  using Executed = Answer<ExecutionResult>;

  static Executed as_answer(const Status& failed);
  static Status abandonment() { return op_failed("the application gave the execution up"); }

  Ending set_up();
  Task<Ending> run_block(const Block& block);
  Task<Ending> recover(Ending ending);
  Connection::Route route_to(const Step& step) const;
  void bind_arguments(const Step& step, Frame& frame, StepCall& call) const;
  ExecuteRequest& bind(const Step& step, Frame& frame, StepCall& call) const;
  Task<Executed> execute(const Block& block, const Step& step);
  Task<Ending> settle(const Block& block, const Step& planned, Executed answer);
  Ending failure_of(const Step& step, Status status) const;

  Task<Result<Step>> move_to_cpu(Step step);
  Task<Executed> execute_on_cpu(const Block& block, const Step& step);
  Task<Status> fall_back_in_full(Ending ending);
  void report_fallback(const Step* step, const Ending& ending);

  Task<Ending> interpret_if(Frame& frame, const Interpreted& stage);
  Task<Ending> interpret_while(const Block& block, Frame& frame, const Interpreted& stage);
  Task<Result<bool>> read_condition(const Value& condition);

  Task<Ending> launch_step(const Block& block, const Step& step);

  const Compilation& compilation_;
  const Plan& plan_;
  Workspace& workspace_;
  const ExecutionSettings& settings_;
  Scheduler& scheduler_;
  std::shared_ptr<PreparedModel> reusable_;  // A driver's own object for repeats of a one-step plan.

  Deadline deadline_;
  Burst* burst_ = nullptr;
  bool fell_back_ = false;
  bool abandoned_ = false;
  Timing timing_;

  bool fenced_ = false;
  std::vector<SharedFence> next_waits_for_;
  std::optional<Duration> timeout_after_fences_;
  FencedLaunch last_launch_;
};

// OP_FAILED as soon as one ends in error.
Task<Status> wait_for_all(std::vector<SharedFence> fences);

}  // namespace nnemu
