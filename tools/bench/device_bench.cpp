// Measures the overhead of a virtual device, without the runtime.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <array>

#include "emulator/scenario/load.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/faults/faulty_device.h"
#include "emulator/simulation/loop/loop.h"
#include "runtime/graph/graph.h"

namespace nnemu {
namespace {

constexpr const char* kDevice = R"(
devices:
  - {name: npu, latency: {dispatch: {lognormal: {median: 100us, p99: 400us}}, operations: {ADD: 300us}}}
)";
// This fault is never due, so it adds only the cost of checking for faults.
constexpr const char* kIdleFault =
    "faults: [{device: npu, call: execute, from: 999h, fail: GENERAL_FAILURE}]";
constexpr int kBatch = 100'000;

const Dimensions kShape{1, 4};

SharedModel one_addition() {
  Graph graph;
  const OperandIndex x = graph.input({OperandCode::kTensorFloat32, kShape});
  return *graph.finish({graph.add(OperationCode::kAdd, {x, x, 0})});
}

struct LoneDevice {
  explicit LoneDevice(const std::string& text) : scenario(load_scenario({text, "benchmark"})) {}

  std::shared_ptr<PreparedModel> prepare(const SharedModel& model) const {
    std::shared_ptr<PreparedModel> prepared;
    driver->prepare({model}, [&](auto answer) { prepared = std::move(answer.value); });
    return prepared;
  }

  const Scenario scenario;
  Loop loop;
  EventStream events;
  WorldContext world_context{scenario, loop, events};
  std::shared_ptr<VirtualDevice> hardware = make_virtual_device(world_context, DeviceIndex{0});
  std::shared_ptr<Device> driver = with_faults(world_context, DeviceIndex{0}, hardware);
};

// Each reply launches the next step. The step's result is cached, so nothing is computed.
struct StepChain {
  void next() {
    if (left-- > 0) prepared->execute(request, [this](const auto&) { next(); });
  }

  std::shared_ptr<PreparedModel> prepared;
  std::array<std::byte, 16> x{};
  std::array<std::byte, 16> y{};
  ContentHash x_hash = hash_of(x);
  ContentHash y_hash = ContentHash::kUnknown;
  Argument input{.data = x.data(), .length = x.size(), .dimensions = &kShape, .hash = &x_hash};
  Argument output{.data = y.data(), .length = y.size(), .dimensions = &kShape, .hash = &y_hash};
  ExecuteRequest request{{&input, 1}, {&output, 1}};
  int left = 0;
};

void step(benchmark::State& state, const char* faults) {
  LoneDevice device(std::string(kDevice) + faults);
  StepChain chain{device.prepare(one_addition())};
  while (state.KeepRunningBatch(kBatch)) {
    chain.left = kBatch;
    chain.next();
    device.loop.run();
  }
}
BENCHMARK_CAPTURE(step, faultless, "");
BENCHMARK_CAPTURE(step, behind_a_fault, kIdleFault);

void prepare(benchmark::State& state) {
  const LoneDevice device(kDevice);
  std::vector<SharedModel> models(kBatch);
  std::ranges::generate(models, one_addition);
  std::vector<std::shared_ptr<PreparedModel>> prepared;
  while (state.KeepRunningBatch(kBatch)) {
    prepared.clear();
    for (const SharedModel& model : models) prepared.push_back(device.prepare(model));
  }
}
BENCHMARK(prepare);

}  // namespace
}  // namespace nnemu

BENCHMARK_MAIN();
