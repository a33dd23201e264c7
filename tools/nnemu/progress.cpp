#include "tools/nnemu/progress.h"

#include <utility>

#include "runtime/core/format.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

constexpr std::chrono::milliseconds kQuietStart{700};
constexpr std::chrono::milliseconds kRedrawEvery{150};
constexpr std::string_view kEraseLine = "\r\x1b[K";

// Returns 0 if the number is not known before the run, in which case no progress is shown.
std::uint64_t executions_in(const Scenario& scenario) {
  std::uint64_t total = 0;
  for (const StreamSpec& stream : scenario.workload) {
    if (stream.count == kUnknownCount) return 0;
    total += stream.count;
  }
  return total;
}

}  // namespace

ProgressLine::ProgressLine(std::uint64_t total, std::string noun)
    : total_(total),
      noun_(std::move(noun)),
      visible_(is_terminal(Channel::kError)),
      next_draw_(began_ + kQuietStart) {}

void ProgressLine::update(std::uint64_t done) {
  if (!visible_ || done == 0 || done > total_) return;
  const WallClock::time_point now = WallClock::now();
  if (now < next_draw_) return;
  next_draw_ = now + kRedrawEvery;
  const double share = static_cast<double>(done) / static_cast<double>(total_);
  const double seconds_left = std::chrono::duration<double>(now - began_).count() * (1 - share) / share;
  print(fmt::format("{}{} of {} {} ({}), about {:.0f} s left", kEraseLine, with_commas(done),
                    with_commas(total_), noun_, percent(share), seconds_left),
        Channel::kError);
  drawn_ = true;
}

void ProgressLine::clear() {
  if (std::exchange(drawn_, false)) print(kEraseLine, Channel::kError);
}

RunProgress::RunProgress(const Scenario& scenario) : line_(executions_in(scenario), "executions") {}

}  // namespace nnemu::cli
