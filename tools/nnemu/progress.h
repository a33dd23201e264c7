#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

namespace nnemu::cli {

// A progress line on standard error. It appears only if the work takes a while and standard error is a
// terminal, and the destructor erases it.
class ProgressLine {
 public:
  // `noun` says what is counted, in the plural.
  ProgressLine(std::uint64_t total, std::string noun);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  bool visible() const { return visible_; }
  void update(std::uint64_t done);
  void clear();

 private:
  using WallClock = std::chrono::steady_clock;

  std::uint64_t total_;
  std::string noun_;
  bool visible_;
  bool drawn_ = false;
  WallClock::time_point began_ = WallClock::now();
  WallClock::time_point next_draw_;
};

// Shows the progress of a scenario's executions.
class RunProgress final : public EventReader {
 public:
  explicit RunProgress(const Scenario& scenario);

  bool visible() const { return line_.visible(); }
  void subscribe(EventSource& events) override {
    events.subscribe<&RunProgress::execution_ended, &RunProgress::execution_dropped, &RunProgress::run_ended>(
        *this);
  }

 private:
  void execution_ended(const ExecutionEnded& event) {
    if (!event.frame) line_.update(++done_);
  }
  void execution_dropped(const ExecutionDropped&) { line_.update(++done_); }
  void run_ended(const RunEnded&) { line_.clear(); }

  ProgressLine line_;
  std::uint64_t done_ = 0;
};

}  // namespace nnemu::cli
