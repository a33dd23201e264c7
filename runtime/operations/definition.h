#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"
#include "runtime/operations/signature.h"

namespace nnemu::ops {

// What the 256 steps of a quantised result span, where that is the operation's choice and not the model's.
enum class ResultRange : std::uint8_t { kFree, kZeroToOne, kMinusOneToOne };

// Gives an 8-bit result the scale and zero point of the range. Leaves other types alone.
void quantize_to(ResultRange range, OperandType& result);

// All that the runtime knows about an operation. Each family's header adds a struct of its parameters with a
// `decode` function, which the shape rule and the kernel both use.
struct Definition {
  OperationCode code = OperationCode::kAdd;
  std::string_view name;
  std::vector<Signature> signatures;  // The first that matches is used.

  // Rules beyond the signature that hold when a model is built, giving BAD_DATA. No value may be read, and
  // any rank or dimension may be unknown. Optional.
  Status (*check)(const OperationView&) = nullptr;

  // The level needed for reasons that the signature cannot state, under the same conditions. Optional.
  FeatureLevel (*level)(const OperationView&) = nullptr;

  // The shape rule, with every run-time check that needs only shapes and parameters, giving OP_FAILED. Input
  // shapes are exact, parameters have values, and omitted or empty inputs have been refused unless allowed.
  // `outputs` arrive as declared. It replaces their dimensions, and their quantisation if the operation
  // dictates that. The caller compares the outcome with what was declared, and with the size limit.
  Status (*infer)(const OperationView&, std::span<OperandType> outputs) = nullptr;

  // Arithmetic for one run, once `infer` has passed; a multiply-add is 2. By default, 1 an output element.
  double (*work)(const OperationView&) = nullptr;

  bool accepts_empty = false;          // Inputs with a dimension of 0 reach `infer`.
  bool shapes_depend_on_data = false;  // `infer` gives upper bounds, and the kernel the real shapes.
  ResultCode unusable_operand = ResultCode::kOpFailed;  // For a wrongly empty or omitted operand.
  ResultRange result_range = ResultRange::kFree;        // Of output 0. It is applied before `infer`.
};

using Definitions = std::vector<Definition>;

// In order of code.
const Definitions& all_definitions();
// Null for OEM, extension and foreign operations.
const Definition* find_definition(OperationCode code);

// The shape rule of an operation whose one result has the shape of input 0.
Status same_shape(const OperationView& operation, std::span<OperandType> outputs);

// The axis in [0, rank) for one in [-rank, rank), or OP_FAILED.
Result<std::size_t> resolve_axis(std::int32_t axis, std::size_t rank);

// OP_FAILED, naming the input, unless it has that rank.
Status require_rank(const OperandView& input, std::size_t rank, std::string_view name);

// A computed size as a dimension, or OP_FAILED if it is negative or too large.
Result<std::uint32_t> to_dimension(std::int64_t size);

// Gives `output` the scale and zero point of `input`.
void copy_quantization(const OperandType& input, OperandType& output);

}  // namespace nnemu::ops
