#pragma once

#include <cstdint>
#include <type_traits>

#include "runtime/model/operation_code.h"

// The internal operations compute what model files contain and NNAPI cannot express. Only the importers
// create them. Each header in this folder lists the operations of one family. The first comment line of an
// operation gives its operands in order, as `inputs -> outputs`. For example, `input, UnaryFunction ->
// output` is added like this:
//
//   graph.add(internal::kUnary, {x, internal::parameter(UnaryFunction::kGelu)});
//
// The notation is:
// - `name?` is optional: it may be Graph::Omitted, and may be left out at the end of the list.
// - `name = value` is optional in the same way, and has that default.
// - `name[]` is a list of integers: an int32 or int64 tensor, which may be computed at run time. Its shape
//   does not matter. Tensors of indices are int32 or int64 too.
// - The name of an enum stands for an INT32 scalar that holds one of its values. See parameter() below.
// - The "stated type" of a result is the type that the caller gives to the output operand.
//
// These rules hold for all the operations:
// - A tensor may have any rank and may be empty. A scalar of a model file is a tensor of shape [1].
// - A negative axis or index counts from the end. One that is out of range fails the run.
// - A result has the type of the first input, unless the operation says otherwise.
// - Arithmetic takes float16 and per-tensor quantised operands wherever it takes float32, in any mixture. It
//   computes on their real values, and rounds each result once to the type stated for it. The real value of
//   a quantised number q is scale * (q - zero_point).
// - Element-wise functions, reductions, kMatMul and the transforms compute float64 inputs in float64. The
//   other arithmetic computes them in float32.
// - Integer arithmetic wraps, and division by zero gives 0.
namespace nnemu::ops::internal {

enum class Family : std::uint8_t {
  kElementwise,
  kConversion,
  kShapes,
  kMovement,
  kIndexing,
  kReduction,
  kSearch,
  kLinearAlgebra,
  kWindows,
  kResampling,
  kRecurrent,
};

// The codes are never stored, so they may change between releases.
constexpr OperationCode code_in(Family family, int number) {
  constexpr int kCodesPerFamily = 100;
  return static_cast<OperationCode>(static_cast<int>(OperationCode::kFirstInternal) +
                                    kCodesPerFamily * static_cast<int>(family) + number);
}

// Converts an enumerator to the value of the INT32 operand that carries it.
template <class Enum>
  requires std::is_enum_v<Enum>
constexpr std::int32_t parameter(Enum value) {
  return static_cast<std::int32_t>(value);
}

}  // namespace nnemu::ops::internal
