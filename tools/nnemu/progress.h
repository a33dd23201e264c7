#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>
#include <string>
#include <thread>

#include "emulator/scenario/scenario.h"
#include "emulator/simulation/events.h"

namespace nnemu::cli {

// A progress line on standard error. It appears only if the work takes a while and standard error is a
// terminal, and the destructor erases it. A thread of its own draws it, so it also shows that one long piece
// of work, such as a model's loop, is still running.
class ProgressLine {
 public:
  // `noun` says what is counted, in the plural. `total` is 0 if it is not known.
  ProgressLine(std::uint64_t total, std::string noun);
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  bool visible() const { return drawer_.joinable(); }
  void update(std::uint64_t done) { done_.store(done, std::memory_order_relaxed); }
  // Erases the line for good.
  void clear();

 private:
  using Seconds = std::chrono::duration<double>;

  std::string describe(std::uint64_t done, Seconds elapsed, Seconds paused) const;
  void draw_until(const std::future<void>& cleared) const;

  std::uint64_t total_;
  std::string noun_;
  std::atomic<std::uint64_t> done_ = 0;
  std::promise<void> cleared_;
  std::thread drawer_;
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
