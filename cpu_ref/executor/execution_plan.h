#pragma once

#include <cstdint>
#include <map>

#include "cpu_ref/math/numerics.h"
#include "runtime/model/model.h"

namespace nnemu::cpu {

// How an operation is carried out.
enum class Method : std::uint8_t {
  kKernel,
  kFold,   // Its inputs are all constant, so its results are too.
  kAlias,  // Its result is the bytes of input 0 under another shape.
  kGated,  // 8-bit arithmetic on x and f(x), such as x * LOGISTIC(x): a function of x alone, so one table.
  kGate,   // The f of that, if nothing else reads its result. It is computed only for an observer.
  kIf,
  kWhile,
};

// Which input of a gated operation is f(x), and what f is.
struct Gate {
  std::size_t input = 0;
  OperationCode function = OperationCode::kLogistic;
};

enum class BufferIndex : std::uint32_t {};

// What is settled about a model before any shape or value is seen. Results that are never alive at the same
// time share a buffer, which is sized for the largest that has a known shape and grows for the others.
struct ExecutionPlan {
  IndexedVector<OperationIndex, Method> methods;
  std::map<OperationIndex, Gate> gates;
  IndexedVector<OperandIndex, BufferIndex> buffers;  // Meaningful for results that need memory.
  IndexedVector<BufferIndex, std::size_t> buffer_bytes;
};

ExecutionPlan make_execution_plan(const Model& model, const Numerics& numerics);

}  // namespace nnemu::cpu
