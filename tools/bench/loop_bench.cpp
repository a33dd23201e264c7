// Measures the loop's time for one action, as a function of the number of pending actions.

#include <benchmark/benchmark.h>

#include "emulator/simulation/loop/loop.h"

namespace nnemu {
namespace {

struct Recurring {
  Loop* loop;
  Duration period;
  void operator()() const { loop->schedule(period, *this); }
};

void one_action(benchmark::State& state) {
  Loop loop;
  for (int i = 0; i < state.range(); ++i) Recurring{&loop, Duration(1000 + i)}();
  loop.run_until([&state] { return !state.KeepRunning(); });
}

BENCHMARK(one_action)->Arg(1)->Arg(8)->Arg(1000);

}  // namespace
}  // namespace nnemu

BENCHMARK_MAIN();
