#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "cpu_ref/math/numerics.h"
#include "runtime/model/model.h"

namespace nnemu::cpu {

// Says how an operation is executed.
enum class Method : std::uint8_t {
  kKernel,
  // Its inputs are all constant, so it is computed once (constant folding).
  kFold,
  // Its result shares the bytes of input 0, with another shape.
  kAlias,
  // It is 8-bit arithmetic on x and f(x), such as x * LOGISTIC(x), and is fused into one lookup table of x.
  kFusedTable,
  // It is the f of such a fusion and has no other reader, so it is computed only for an observer.
  kFusedAway,
  kIf,
  kWhile,
};

// Identifies f, and which input is f(x), in an operation that is fused into a lookup table.
struct FusedFunction {
  std::size_t input = 0;
  OperationCode function = OperationCode::kLogistic;
};

enum class BufferIndex : std::uint32_t {};

// The decisions about a model that do not depend on run-time shapes or values. Results whose lifetimes do not
// overlap share a buffer. It is sized for the largest result of known shape, and grows if another needs more.
struct ExecutionPlan {
  IndexedVector<OperationIndex, Method> methods;
  std::map<OperationIndex, FusedFunction> fused_functions;
  // Each group lists operations in order. Unless an observer reads their values, the last computes them all.
  std::vector<std::vector<OperationIndex>> fused_groups;
  IndexedVector<OperationIndex, std::optional<std::size_t>> group_of;
  IndexedVector<OperandIndex, BufferIndex> buffers;  // It is meaningful only for results that need memory.
  IndexedVector<BufferIndex, std::size_t> buffer_bytes;
};

ExecutionPlan make_execution_plan(const Model& model, const Numerics& numerics);

}  // namespace nnemu::cpu
