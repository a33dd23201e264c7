#pragma once

#include <functional>
#include <vector>

#include "runtime/graph/graph.h"

// These functions build small models for tests. They throw, with the reason, if the model is invalid.
namespace nnemu::mock {

using Op = OperationCode;

OperandType float32(Dimensions dimensions);
OperandType float16(Dimensions dimensions);
OperandType int32(Dimensions dimensions);
OperandType quant8_asymm(Dimensions dimensions, float scale, std::int32_t zero_point);

// Builds a model with one output, which `build` returns. For several outputs, use a Graph directly.
//
//   make_model([](Graph& graph) {
//     const auto x = graph.input(float32({1, 4}));
//     return graph.add(Op::kAdd, {x, x, 0});
//   });
SharedModel make_model(const std::function<OperandIndex(Graph&)>& build);

// Builds a model of one-input operations, each of which reads the result of the one before it, as in
// chain(float32({4}), {Op::kRelu, Op::kTanh}).
SharedModel chain(const OperandType& input, const std::vector<Op>& operations);

}  // namespace nnemu::mock
