#pragma once

#include <gmock/gmock.h>

#include <span>
#include <vector>

#include "cpu_ref/executor.h"
#include "tests/support/samples/families.h"

namespace nnemu::test {

using enum OperationCode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

inline OperandType floats(Dimensions shape) { return {OperandCode::kTensorFloat32, std::move(shape)}; }

template <class T>
cpu::Binding bind(std::vector<T>& values, const Dimensions* dimensions = nullptr) {
  return {reinterpret_cast<std::byte*>(values.data()), values.size() * sizeof(T), dimensions};
}

inline Status run_with(cpu::Executor& executor, const std::vector<cpu::Binding>& inputs,
                       const std::vector<cpu::Binding>& outputs, cpu::RunObserver* observer = nullptr) {
  return executor.run(inputs, outputs, observer);
}

// Records what a run reports.
class RecordingObserver : public cpu::RunObserver {
 public:
  Status operation_ran(const Model& /*model*/, OperationIndex /*index*/, const OperationView& operation,
                       std::span<std::byte* const> outputs) override {
    events.emplace_back(name_of(operation.code));
    sources.push_back(operation.inputs[0].data);
    results.push_back(outputs[0]);
    return {};
  }
  void loop_entered() override { events.emplace_back("entered"); }
  Status loop_continues() override {
    return iterations_left-- > 0 ? Status() : failure(ResultCode::kMissedDeadlineTransient, "time is up");
  }
  void loop_left() override { events.emplace_back("left"); }

  int iterations_left = 100;
  std::vector<std::string> events;
  std::vector<const std::byte*> sources;
  std::vector<const std::byte*> results;
};

}  // namespace nnemu::test
