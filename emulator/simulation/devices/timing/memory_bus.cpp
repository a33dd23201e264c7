#include "emulator/simulation/devices/timing/memory_bus.h"

#include <algorithm>
#include <functional>

namespace nnemu {

void MemoryBus::join(User user, Time now, Duration alone, double bytes) {
  if (bytes <= 0 || alone <= Duration::zero()) return;
  advance(now);
  const auto nanoseconds = static_cast<double>(alone.count());
  const Transfer transfer{user, progress_ + nanoseconds,
                          std::min(1.0, bytes * 1e9 / nanoseconds / bandwidth_.per_second)};
  transfers_.insert(std::ranges::lower_bound(transfers_, transfer.end, std::greater(), &Transfer::end),
                    transfer);
}

Duration MemoryBus::remaining(User user, Time now) {
  advance(now);
  double share = total_share();
  double progress = progress_;
  double time = 0;
  for (auto transfer = transfers_.rbegin(); transfer != transfers_.rend(); ++transfer) {
    time += (transfer->end - progress) * std::max(share, 1.0);
    if (transfer->user == user) return to_duration(time);
    progress = transfer->end;
    share -= transfer->share;
  }
  return Duration::zero();
}

void MemoryBus::leave(User user, Time now) {
  advance(now);
  std::erase_if(transfers_, [&](const Transfer& transfer) { return transfer.user == user; });
}

void MemoryBus::advance(Time now) {
  auto elapsed = static_cast<double>((now - since_).count());
  since_ = now;
  for (double share = total_share(); !transfers_.empty(); transfers_.pop_back()) {
    const Transfer& next = transfers_.back();
    const double slowdown = std::max(share, 1.0);
    const double needed = (next.end - progress_) * slowdown;
    if (needed > elapsed) {
      progress_ += elapsed / slowdown;
      return;
    }
    elapsed -= needed;
    progress_ = next.end;
    share -= next.share;
  }
  progress_ = 0;
}

double MemoryBus::total_share() const {
  double total = 0;
  for (const Transfer& transfer : transfers_) total += transfer.share;
  return total;
}

}  // namespace nnemu
