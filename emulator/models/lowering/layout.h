#pragma once

#include <functional>

#include "emulator/models/lowering/emitter.h"

// The kernels keep channels last, while ONNX keeps them first. Each convolution therefore transposes its
// input and its result. These functions let most of those transpositions cancel.
namespace nnemu::source {

// Transposes `x`. A later transposition of the result reads `x` itself, and may then have nothing to do.
Value change_layout(Emitter& emitter, const Value& x, const Integers& permutation);

// `axes[i]` is the position that axis i of the inputs has in `values`.
using LayoutFunction = std::function<Value(const Values& values, const Integers& axes)>;

// Applies an operation that works in any layout, such as an element-wise one. If an input comes from
// change_layout(), the operation is applied before that change. The inputs must broadcast to one rank.
Value in_source_layout(Emitter& emitter, const Values& inputs, const LayoutFunction& apply);

}  // namespace nnemu::source
