#include "tools/nnemu/explore/interruption.h"

#include <atomic>

namespace nnemu::cli {
namespace {

std::atomic<int> signals_received;
std::atomic<int> last_signal;

}  // namespace

Interruption::Interruption() {
  for (std::size_t at = 0; at < kSignals.size(); ++at) {
    before_[at] = std::signal(kSignals[at], note);
    // A signal that was ignored, as under nohup, stays ignored.
    if (before_[at] == SIG_IGN) std::signal(kSignals[at], SIG_IGN);
  }
}

Interruption::~Interruption() { restore(); }

void Interruption::restore() {
  for (std::size_t at = 0; at < kSignals.size(); ++at) std::signal(kSignals[at], before_[at]);
}

void Interruption::note(int signal) {
  last_signal = signal;
  if (++signals_received > 2) reraise();
}

bool Interruption::stop_requested() { return signals_received > 0; }

bool Interruption::abort_requested() { return signals_received > (last_signal == SIGINT ? 1 : 0); }

void Interruption::reraise() {
  restore();
  if (stop_requested()) std::raise(last_signal);
}

}  // namespace nnemu::cli
