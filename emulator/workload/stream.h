#pragma once

#include <deque>
#include <map>
#include <vector>

#include "emulator/workload/application.h"
#include "emulator/workload/doorbell.h"
#include "emulator/workload/stream_judge.h"
#include "runtime/execution/event.h"

namespace nnemu {

// Plays one entry of the workload as an application would: it compiles, and computes at each arrival.
//
// Arrivals are drawn only as there is room for them, so a stream that falls behind holds no backlog.
class Stream {
 public:
  Stream(const Surroundings& surroundings, Runtime& runtime, Suspects& suspects, WorkloadLimits& limits,
         ClientIndex client, std::string cache_directory);

  void add_follower(Stream& follower) { followers_.push_back(&follower); }
  Task<> run();

  std::uint64_t unfinished() const { return spec_.count - ended_; }
  // What it waits for, if that is not a driver.
  std::optional<std::string> describe_wait() const;

 private:
  // What an execution hands to the one that follows it.
  struct Cue {
    Time arrived;
    std::shared_ptr<Event> event;  // Null if there is no fence left to wait for.
    bool failed = false;

    // No attempt can succeed after that.
    bool leader_failed() const {
      return failed || (event && event->ended()->state() == Fence::State::kError);
    }
  };

  Task<> execute(std::uint64_t number, Cue cue);
  Task<> execute_and_ring(std::uint64_t number, Cue cue);
  Task<Status> compute_fenced(Execution& execution, std::uint64_t number, const Cue& cue,
                              bool& followers_cued);
  void cue_followers(std::uint64_t number, const Cue& cue);

  Surroundings surroundings_;
  Scheduler& scheduler_;
  Runtime& runtime_;
  Suspects& suspects_;
  ClientIndex client_;
  const StreamSpec& spec_;
  Random arrivals_;
  std::deque<Stimulus> stimuli_;
  WorkloadLimits& limits_;
  Application application_;
  StreamJudge judge_;

  std::vector<Stream*> followers_;
  std::map<std::uint64_t, Cue> cues_;
  Doorbell doorbell_;  // Rings for a cue, and when an execution ends.
  std::uint64_t in_flight_ = 0;
  std::uint64_t ended_ = 0;
};

}  // namespace nnemu
