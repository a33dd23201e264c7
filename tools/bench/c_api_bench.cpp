// Measures the overhead of the C library, for one tiny execution and for compiling very large models.

#include <android/NeuralNetworks.h>
#include <benchmark/benchmark.h>
#include <nnemu_hook.h>

#include <array>
#include <stdexcept>
#include <vector>

#include "emulator/base/random.h"
#include "emulator/host/session.h"
#include "emulator/scenario/load.h"

namespace nnemu {
namespace {

constexpr const char* kCpuOnly = "devices: []";
constexpr const char* kOneAccelerator = "devices: [{name: npu}]";
constexpr const char* kThreeDevices = R"(devices:
  - {name: adder, supports: {operations: [ADD]}}
  - {name: multiplier, supports: {operations: [MUL]}}
  - {name: subtracter, supports: {operations: [SUB]}})";
constexpr std::array kOperationsOfThreeDevices = {ANEURALNETWORKS_ADD, ANEURALNETWORKS_MUL,
                                                  ANEURALNETWORKS_SUB};

void check(int code) {
  if (code != ANEURALNETWORKS_NO_ERROR) throw std::runtime_error(fmt::format("an NNAPI call gave {}", code));
}

// In a chain, each operation reads the previous result. Otherwise it reads two random earlier tensors.
enum class Wiring { kChain, kRandom };

// A session with one finished model. Its operations work on four floats, and alternate between three devices.
class Program {
 public:
  Program(const char* scenario, std::uint32_t operations, Wiring wiring)
      : session_(load_scenario({scenario, "benchmark"})) {
    nnemu_use_session(session_build(), &session_);
    check(ANeuralNetworksModel_create(&model_));
    const std::uint32_t four = 4;
    const ANeuralNetworksOperandType scalar = {ANEURALNETWORKS_INT32};
    const ANeuralNetworksOperandType tensor = {ANEURALNETWORKS_TENSOR_FLOAT32, 1, &four};
    const std::int32_t activation = ANEURALNETWORKS_FUSED_NONE;
    check(ANeuralNetworksModel_addOperand(model_, &scalar));
    check(ANeuralNetworksModel_setOperandValue(model_, 0, &activation, sizeof activation));
    // Operand 0 is the activation, operands 1 and 2 are the inputs, and each later operand is a result.
    const std::uint32_t inputs[] = {1, 2};
    const std::uint32_t end = 3 + operations;
    for (std::uint32_t operand = 1; operand < end; ++operand)
      check(ANeuralNetworksModel_addOperand(model_, &tensor));

    Random random(1, "wiring", "");
    std::vector<bool> is_read(end);
    for (std::uint32_t result = 3; result < end; ++result) {
      const auto earlier = [&] { return static_cast<std::uint32_t>(1 + random() % (result - 1)); };
      const bool chain = wiring == Wiring::kChain;
      const std::uint32_t operands[] = {chain ? result - 1 : earlier(), chain ? 1 : earlier(), 0};
      is_read[operands[0]] = is_read[operands[1]] = true;
      check(ANeuralNetworksModel_addOperation(
          model_, kOperationsOfThreeDevices[(chain ? result : random()) % 3], 3, operands, 1, &result));
    }
    std::vector<std::uint32_t> outputs;
    for (std::uint32_t result = 3; result < end; ++result) {
      if (!is_read[result]) outputs.push_back(result);
    }
    check(ANeuralNetworksModel_identifyInputsAndOutputs(model_, 2, inputs, outputs.size(), outputs.data()));
    check(ANeuralNetworksModel_finish(model_));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() {
    free_compilation();
    ANeuralNetworksModel_free(model_);
    nnemu_use_session(session_build(), nullptr);
  }

  void compile() {
    check(ANeuralNetworksCompilation_create(model_, &compilation_));
    check(ANeuralNetworksCompilation_finish(compilation_));
  }
  void free_compilation() { ANeuralNetworksCompilation_free(std::exchange(compilation_, nullptr)); }

  ANeuralNetworksExecution* new_execution() {
    ANeuralNetworksExecution* execution = nullptr;
    check(ANeuralNetworksExecution_create(compilation_, &execution));
    check(ANeuralNetworksExecution_setInput(execution, 0, nullptr, &input_, sizeof input_));
    check(ANeuralNetworksExecution_setInput(execution, 1, nullptr, &input_, sizeof input_));
    check(ANeuralNetworksExecution_setOutput(execution, 0, nullptr, &output_, sizeof output_));
    return execution;
  }

 private:
  Session session_;
  ANeuralNetworksModel* model_ = nullptr;
  ANeuralNetworksCompilation* compilation_ = nullptr;
  std::array<float, 4> input_ = {1, 2, 3, 4};
  std::array<float, 4> output_ = {};
};

void add_sync(benchmark::State& state, const char* scenario) {
  Program program(scenario, 1, Wiring::kChain);
  program.compile();
  for ([[maybe_unused]] auto round : state) {
    ANeuralNetworksExecution* execution = program.new_execution();
    check(ANeuralNetworksExecution_compute(execution));
    ANeuralNetworksExecution_free(execution);
  }
}

void add_reused(benchmark::State& state, const char* scenario) {
  Program program(scenario, 1, Wiring::kChain);
  program.compile();
  ANeuralNetworksExecution* execution = program.new_execution();
  check(ANeuralNetworksExecution_setReusable(execution, true));
  for ([[maybe_unused]] auto round : state) check(ANeuralNetworksExecution_compute(execution));
  ANeuralNetworksExecution_free(execution);
}

void add_async(benchmark::State& state, const char* scenario) {
  Program program(scenario, 1, Wiring::kChain);
  program.compile();
  for ([[maybe_unused]] auto round : state) {
    ANeuralNetworksExecution* execution = program.new_execution();
    ANeuralNetworksEvent* event = nullptr;
    check(ANeuralNetworksExecution_startCompute(execution, &event));
    check(ANeuralNetworksEvent_wait(event));
    ANeuralNetworksEvent_free(event);
    ANeuralNetworksExecution_free(execution);
  }
}

void compile(benchmark::State& state, Wiring wiring) {
  Program program(kThreeDevices, state.range(), wiring);
  for ([[maybe_unused]] auto round : state) {
    program.compile();
    state.PauseTiming();
    program.free_compilation();
    state.ResumeTiming();
  }
}

void build_model(benchmark::State& state) {
  for ([[maybe_unused]] auto round : state)
    const Program program(kThreeDevices, state.range(), Wiring::kRandom);
}

BENCHMARK_CAPTURE(add_sync, cpu, kCpuOnly);
BENCHMARK_CAPTURE(add_sync, accelerator, kOneAccelerator);
BENCHMARK_CAPTURE(add_reused, cpu, kCpuOnly);
BENCHMARK_CAPTURE(add_reused, accelerator, kOneAccelerator);
BENCHMARK_CAPTURE(add_async, cpu, kCpuOnly);
BENCHMARK_CAPTURE(add_async, accelerator, kOneAccelerator);
BENCHMARK_CAPTURE(compile, chain, Wiring::kChain)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(compile, random, Wiring::kRandom)->Arg(10'000)->Arg(100'000)->Unit(benchmark::kMillisecond);
BENCHMARK(build_model)->Arg(100'000)->Unit(benchmark::kMillisecond);

}  // namespace
}  // namespace nnemu

BENCHMARK_MAIN();
