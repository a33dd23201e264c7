#include "tools/nnemu/progress.h"

#include <system_error>
#include <utility>

#include "runtime/core/format.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

constexpr std::chrono::milliseconds kQuietStart{700};
constexpr std::chrono::milliseconds kRedrawEvery{150};
// After this long without progress, an estimate of the time left would be misleading.
constexpr std::chrono::seconds kLongPause{2};
constexpr std::string_view kEraseLine = "\r\x1b[K";

// Returns 0 if the number is not known before the run.
std::uint64_t executions_in(const Scenario& scenario) {
  std::uint64_t total = 0;
  for (const StreamSpec& stream : scenario.workload) {
    if (stream.count == kUnknownCount) return 0;
    total += stream.count;
  }
  return total;
}

}  // namespace

ProgressLine::ProgressLine(std::uint64_t total, std::string noun) : total_(total), noun_(std::move(noun)) {
  if (!is_terminal(Channel::kError)) return;
  try {
    drawer_ = std::thread([this, cleared = cleared_.get_future()] { draw_until(cleared); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the work can go on without the line.
  }
}

std::string ProgressLine::describe(std::uint64_t done, Seconds elapsed, Seconds paused) const {
  const bool has_total = total_ > 0 && done <= total_;
  std::string count = has_total ? fmt::format("{} of {} {}", with_commas(done), with_commas(total_), noun_)
                                : fmt::format("{} {}", with_commas(done), noun_);
  if (done == 0 || paused >= kLongPause)
    return fmt::format("{}, still working after {:.0f} s", count, elapsed.count());
  if (!has_total) return count;
  const double share = static_cast<double>(done) / static_cast<double>(total_);
  return fmt::format("{} ({}), about {:.0f} s left", count, percent(share),
                     elapsed.count() * (1 - share) / share);
}

void ProgressLine::draw_until(const std::future<void>& cleared) const {
  using WallClock = std::chrono::steady_clock;
  const WallClock::time_point began = WallClock::now();
  WallClock::time_point changed = began;
  std::uint64_t shown = 0;
  bool drawn = false;
  try {
    for (; cleared.wait_for(drawn ? kRedrawEvery : kQuietStart) == std::future_status::timeout;
         drawn = true) {
      const WallClock::time_point now = WallClock::now();
      const std::uint64_t done = done_.load(std::memory_order_relaxed);
      if (std::exchange(shown, done) != done) changed = now;
      print(std::string(kEraseLine) + describe(done, now - began, now - changed), Channel::kError);
    }
    if (drawn) print(kEraseLine, Channel::kError);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the terminal has gone.
  }
}

void ProgressLine::clear() {
  if (!drawer_.joinable()) return;
  cleared_.set_value();
  drawer_.join();
}

RunProgress::RunProgress(const Scenario& scenario) : line_(executions_in(scenario), "executions") {}

}  // namespace nnemu::cli
