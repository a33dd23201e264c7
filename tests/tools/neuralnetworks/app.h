#pragma once

#include <android/NeuralNetworksExtensions.h>
#include <gmock/gmock.h>

#include <array>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "emulator/simulation/events.h"

namespace nnemu {
class Session;
}

namespace nnemu::test {

constexpr int kOk = ANEURALNETWORKS_NO_ERROR;
constexpr int kNull = ANEURALNETWORKS_UNEXPECTED_NULL;
constexpr int kBadData = ANEURALNETWORKS_BAD_DATA;
constexpr int kBadState = ANEURALNETWORKS_BAD_STATE;
constexpr int kFailed = ANEURALNETWORKS_OP_FAILED;

using Four = std::array<float, 4>;
constexpr Four kInput = {1, 2, 3, 4};
constexpr Four kDoubled = {2, 4, 6, 8};

inline constexpr std::uint32_t kShapeOfFour[] = {4};
inline constexpr ANeuralNetworksOperandType kFourFloats = {ANEURALNETWORKS_TENSOR_FLOAT32, 1, kShapeOfFour, 0,
                                                           0};

// This scenario has one accelerator, on which the ADD of doubling_model() takes 2 ms.
constexpr const char* kOneNpu = "devices: [{name: npu, latency: {operations: {ADD: 2ms}}}]\n";

// Holds four floats in a file, which a test can access both through NNAPI and directly.
struct SharedFour {
  ANeuralNetworksMemory* memory = nullptr;
  Four* values = nullptr;
};

// Puts a session of the test's own behind the C functions, and frees what the test makes through it, newest
// first.
class App : public testing::Test, private EventReader {
 protected:
  App();
  ~App() override;
  // Events can come from another thread, so the run must end before any destructor begins.
  void TearDown() override {
    if (session) finish();
  }

  void start(const std::string& scenario = kOneNpu);
  // Frees everything that was passed to own(), and ends the run.
  const RunEnded& finish();

  template <class Object>
  Object* own(Object* object, void (*free)(Object*)) {
    cleanups_.emplace_back([object, free] { free(object); });
    return object;
  }

  static ANeuralNetworksDevice* device(std::string_view name);
  ANeuralNetworksModel* empty_model();
  // Returns an unfinished model of y = x + x. Its operands are x, the activation and y.
  ANeuralNetworksModel* unfinished_model(const ANeuralNetworksOperandType& output = kFourFloats);
  ANeuralNetworksModel* doubling_model(const ANeuralNetworksOperandType& output = kFourFloats);

  // With an empty device name, the runtime chooses.
  ANeuralNetworksCompilation* unfinished_compilation(std::string_view device_name = {},
                                                     ANeuralNetworksModel* model = nullptr);
  ANeuralNetworksCompilation* compile(std::string_view device_name = {},
                                      ANeuralNetworksModel* model = nullptr);

  ANeuralNetworksExecution* bare_execution(ANeuralNetworksCompilation* compilation);
  // The execution's input is kInput.
  ANeuralNetworksExecution* execution_into(Four& output, ANeuralNetworksCompilation* compilation);
  ANeuralNetworksExecution* execution_between(ANeuralNetworksMemory* input, ANeuralNetworksMemory* output,
                                              ANeuralNetworksCompilation* compilation);
  ANeuralNetworksBurst* burst_for(ANeuralNetworksCompilation* compilation);
  SharedFour shared_four(Four values = {});

  ANeuralNetworksEvent* launch(ANeuralNetworksExecution* execution,
                               const std::vector<ANeuralNetworksEvent*>& after = {});

  // These hold what the session has reported. Read them only while no other thread is running.
  std::vector<ExecutionEnded> executions;
  std::vector<std::string> calls;  // "npu execute"
  std::unique_ptr<Session> session;

 private:
  void subscribe(EventSource& events) override {
    events.subscribe<&App::call_ended, &App::execution_ended, &App::run_ended>(*this);
  }
  void call_ended(const CallEnded& event);
  void execution_ended(const ExecutionEnded& event) { executions.push_back(event); }
  void run_ended(const RunEnded& event) { ended_ = event; }

  std::vector<std::function<void()>> cleanups_;
  std::optional<RunEnded> ended_;
};

}  // namespace nnemu::test
