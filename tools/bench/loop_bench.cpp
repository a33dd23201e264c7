// What one action costs the loop, by the number that are pending.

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
