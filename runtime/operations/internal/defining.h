#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>
#include <vector>

#include "runtime/operations/definition.h"
#include "runtime/operations/internal/arguments.h"

// These are the helpers for writing the definitions of the internal operations. A Slot describes one input or
// output of an operation: its name, and the types that it takes.
namespace nnemu::ops::internal {

inline constexpr OperandCode kI64 = OperandCode::kTensorInt64;
inline constexpr OperandCode kF64 = OperandCode::kTensorFloat64;

// Returns a slot for a tensor of any element type. The shape rule may restrict the type further.
Slot any_tensor(std::string_view name);
// Returns a slot for a tensor of real numbers, which may have any floating-point or quantised type.
Slot real_tensor(std::string_view name);
// Returns a slot for 8-bit integers, which may be plain or quantised.
Slot byte_tensor(std::string_view name);
constexpr Slot index_tensor(std::string_view name) { return one_of(name, {kI32, kI64}); }
constexpr Slot integer_list(std::string_view name) { return index_tensor(name).parameter(); }
// Lets the operand be omitted, or be left out at the end of the list.
constexpr Slot optional(Slot slot) { return slot.omissible().trailing(1); }

using ShapeRule = Status (*)(const OperationView&, std::span<OperandType>);

// Adds a definition, and returns it for further settings. If an output slot takes only int64, the operation
// also gets a signature with int32 there. The output is then int64 unless the caller asks for int32.
Definition& define(Definitions& all, OperationCode code, std::string_view name, std::vector<Slot> inputs,
                   std::vector<Slot> outputs, ShapeRule infer);

// The kinds of element that arithmetic tells apart. They can be combined with |.
enum NumberKinds : unsigned { kReals = 1, kIntegers = 2, kBooleans = 4 };

// Returns OP_FAILED unless input 0 is of one of the kinds.
Status require_kinds(const OperationView& operation, unsigned kinds);
// Returns OP_FAILED unless the listed inputs, where present, are computed in the same type as input 0.
Status require_like_first(const OperationView& operation, std::initializer_list<std::size_t> inputs);
// Returns OP_FAILED unless output 0 is computed in the same type as input 0.
Status require_result_like_first(const OperationView& operation);

void add_elementwise(Definitions& all);
void add_conversions(Definitions& all);
void add_shapes(Definitions& all);
void add_copies(Definitions& all);
void add_indexing(Definitions& all);
void add_reductions(Definitions& all);
void add_searches(Definitions& all);
void add_linear_algebra(Definitions& all);
void add_windows(Definitions& all);
void add_resampling(Definitions& all);
void add_recurrent_layer(Definitions& all);

}  // namespace nnemu::ops::internal
