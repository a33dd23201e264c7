// Measures how long each partitioner takes to split a large graph across three devices and the CPU.

#include <benchmark/benchmark.h>

#include "emulator/scenario/load.h"
#include "emulator/simulation/world.h"
#include "runtime/compilation/compilation.h"
#include "runtime/graph/graph.h"

namespace nnemu {
namespace {

constexpr const char* kPhone = R"(
devices:
  - {name: npu, supports: {operations: [ADD, MUL]}, latency: {dispatch: 20us, transfer: 1 GB/s, compute: 200 GFLOPS}}
  - {name: gpu, supports: {operations: [MUL, SUB]}, latency: {dispatch: 40us, transfer: 4 GB/s, compute: 100 GFLOPS}}
  - {name: dsp, supports: {operations: [SUB, ADD]}, latency: {dispatch: 10us, transfer: 2 GB/s, compute: 50 GFLOPS}}
cpu: {latency: {compute: 100 MFLOPS}}
)";

// Each operation reads the previous result, and one of the `reach` results before that.
SharedModel random_graph(std::size_t operations, std::size_t reach) {
  constexpr OperationCode kCodes[] = {OperationCode::kAdd, OperationCode::kMul, OperationCode::kSub};
  Random random(1, "benchmark", "graph");
  Graph graph;
  std::vector<OperandIndex> values = {graph.input({OperandCode::kTensorFloat32, {4096}})};
  while (values.size() <= operations) {
    const OperandIndex other = values[values.size() - 1 - random() % std::min(reach, values.size())];
    values.push_back(graph.add(kCodes[random() % 3], {values.back(), other, 0}));
  }
  return *graph.finish({values.back()});
}

void compile(benchmark::State& state, Partitioner partitioner) {
  Scenario scenario = load_scenario({.text = kPhone, .file = "partition_bench"});
  scenario.partitioner = partitioner;
  const SharedModel model = random_graph(state.range(0), state.range(1));
  for ([[maybe_unused]] auto round : state) {
    World world(scenario);
    const auto compilation =
        std::make_shared<Compilation>(world.runtime(), model, world.add_client("benchmark"));
    Task<Status> finishing = compilation->finish();
    finishing.start();
    world.loop().run();
    NNEMU_ASSERT(finishing.result().ok());
    state.counters["steps"] = compilation->plan().step_count;
  }
}

void sizes(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"operations", "reach"})
      ->ArgsProduct({{100, 10'000, 100'000}, {1, 20}})
      ->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(compile, android, Partitioner::kAndroid)->Apply(sizes);
BENCHMARK_CAPTURE(compile, fastest, Partitioner::kFastest)->Apply(sizes);

}  // namespace
}  // namespace nnemu

BENCHMARK_MAIN();
