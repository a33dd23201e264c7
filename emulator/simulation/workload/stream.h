#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emulator/simulation/devices/memory/memory_contents.h"
#include "emulator/simulation/values/judge.h"
#include "emulator/simulation/workload/arrivals.h"
#include "emulator/simulation/workload/async_condition.h"
#include "emulator/simulation/workload/inbox.h"
#include "emulator/simulation/workload/workload_limits.h"
#include "runtime/runtime.h"

namespace nnemu {

class StageRuns;

// The parts of a World that its streams use. They outlive the streams.
struct StreamServices {
  WorldContext world_context;
  Runtime& runtime;
  Judge& judge;
  const VirtualDevices& devices;
};

// One frame of a pipeline, while its stages work on it.
struct FrameInFlight {
  // Adds the result of one run of a stage.
  void add(const ExecutionEnded& run, const std::string& stage);
  // Records that a stage has finished with the frame, or has skipped it. The frame may be gone afterwards.
  void leave_stage() {
    if (--stages_left == 0) finished.notify();
  }

  ExecutionEnded& result;
  std::size_t stages_left = 0;
  AsyncCondition finished;
};

// Schedules the executions of one client of the workload, which is a stream or a stage of a pipeline. It
// takes requests in order, either from its arrival times or from the clients that it follows. It starts each
// when it has room, and passes it on to its own followers. A derived class says what one execution does.
class Stream {
 public:
  struct Setup {
    const StreamServices& services;
    WorkloadLimits& limits;
    ClientIndex client{};
    const StreamSpec& spec;
    const Stream* pipeline = nullptr;  // It is null unless the client is a stage.
  };

  explicit Stream(const Setup& setup);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  virtual ~Stream();

  // Makes request n of `follower` wait for request n of this stream.
  void add_follower(Stream& follower);
  Task<> run();

  std::uint64_t unfinished() const;
  // Describes what the stream is waiting for, if that is another stream and not a driver.
  std::optional<std::string> describe_wait() const;

 protected:
  // One execution of a request. A stage that repeats has several for the same request.
  struct Run {
    StreamRequest& request;
    std::uint64_t number = 0;
    bool is_last = true;
    bool fence_passed_on = false;
  };

  // Prepares for executions, as a newly started application would.
  virtual Task<> launch() = 0;
  // Frees what launch() made. No execution is in flight.
  virtual void exit() = 0;
  // Must call begin() and then end(). Await the task immediately.
  virtual Task<> execute(Run& run) = 0;

  // Announces the execution, and returns its result so far.
  ExecutionEnded begin(const Run& run);
  // Announces the result. After the request's last run, it also passes the request on.
  void end(Run& run, ExecutionEnded& ended);
  // Lets the followers that can wait on a fence start before the execution ends.
  void pass_on_fence(Run& run, const std::shared_ptr<Event>& event);

  // Returns true if an execution is unfinished or may still come.
  bool expects_more() const;
  // Returns the number of executions that are certain to begin later.
  std::uint64_t certain_to_begin() const;
  void count_attempt() { limits_.count_attempt(spec_, spec_.count - finished_, scheduler_.now()); }

  WorldContext world_context_;
  Scheduler& scheduler_;
  const StreamSpec& spec_;
  ClientIndex client_;

 private:
  // A pipeline launches its stages, and is the sender of those that follow no other.
  friend class Pipeline;

  bool follows() const { return inbox_.senders() > 0; }
  bool has_requests_left() const;
  bool can_wait_on_fence() const;
  std::optional<Time> replacement_time() const;

  Task<> run_stage(StreamRequest& request, std::uint32_t runs);
  Task<> run_in_background(StreamRequest request, std::uint32_t runs);
  void drop(StreamRequest& request, Time time);
  void pass_on(const StreamRequest& request, bool fence_passed_on = false);
  void deliver(const StreamRequest& request);
  void close_inbox();

  BackgroundTasks& background_;
  WorkloadLimits& limits_;
  const Stream* pipeline_;
  std::uint64_t max_in_flight_;
  Arrivals arrivals_;
  Inbox inbox_;
  std::unique_ptr<StageRuns> stage_runs_;  // It is null unless this is a stage.
  std::vector<Stream*> followers_;
  // Wakes the stream when a request is delivered, and when an execution ends.
  AsyncCondition progress_;

  std::uint64_t taken_ = 0;     // The number of requests that have been taken.
  std::uint64_t finished_ = 0;  // The number of those that have been passed on.
  std::uint64_t begun_ = 0;     // These two count executions.
  std::uint64_t ended_ = 0;
  // The number of requests in background tasks. It stays 0 if the stream works on one request at a time.
  std::uint64_t in_flight_ = 0;
  std::uint64_t instant_executions_ = 0;  // The number of executions in a row that took no time.
  bool has_ended_ = false;
};

}  // namespace nnemu
