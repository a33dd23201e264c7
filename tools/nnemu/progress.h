#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

namespace nnemu::cli {

// One line on standard error that appears if the work takes a while, and goes with the object. It shows
// nothing unless that is a terminal.
class ProgressLine {
 public:
  // `noun` is what is counted, in the plural.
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

// Follows the executions of a scenario's workload.
class RunProgress final : public EventReader {
 public:
  explicit RunProgress(const Scenario& scenario);

  bool visible() const { return line_.visible(); }
  void subscribe(EventSource& events) override {
    events.subscribe<&RunProgress::execution_ended, &RunProgress::run_ended>(*this);
  }

 private:
  void execution_ended(const ExecutionEnded&) { line_.update(++done_); }
  void run_ended(const RunEnded&) { line_.clear(); }

  ProgressLine line_;
  std::uint64_t done_ = 0;
};

}  // namespace nnemu::cli
