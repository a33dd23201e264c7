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

inline OperandIndex random_constant(Graph& graph, const OperandType& type) {
  return graph.constant(type, Constant::of(random_tensor(type, type.elements()).bytes));
}

// These add a convolution with SAME padding and random weights, whose result has the element type of `x`.
inline OperandIndex add_weighted(Graph& graph, OperationCode code, OperandIndex x, const Dimensions& filter,
                                 std::vector<Graph::Input> parameters) {
  const OperandType type = graph.operand(x).type;
  const bool is_float = type.code == OperandCode::kTensorFloat32;
  const std::uint32_t outputs = code == kConv2D ? filter[0] : filter[3];
  const OperandType weights{type.code, filter, is_float ? 0 : 0.001F, type.zero_point};
  const OperandType bias{
      is_float ? type.code : OperandCode::kTensorInt32, {outputs}, type.scale * weights.scale};
  parameters.insert(parameters.begin(),
                    {x, random_constant(graph, weights), random_constant(graph, bias), 1});
  return graph.add(code, parameters, {type.with_dimensions({})});
}

inline OperandIndex add_convolution(Graph& graph, OperandIndex x, std::uint32_t outputs, std::uint32_t taps) {
  return add_weighted(graph, kConv2D, x, {outputs, taps, taps, graph.operand(x).type.dimensions[3]},
                      {1, 1, 0});
}

inline OperandIndex add_depthwise(Graph& graph, OperandIndex x, std::int32_t stride) {
  return add_weighted(graph, kDepthwiseConv2D, x, {1, 3, 3, graph.operand(x).type.dimensions[3]},
                      {stride, stride, 1, 0});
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
