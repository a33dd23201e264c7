#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"
#include "runtime/operations/signature.h"

namespace nnemu::ops {

// The range of real values that an 8-bit result covers, for operations that fix it. With kFree, the model
// chooses the quantisation.
enum class ResultRange : std::uint8_t { kFree, kZeroToOne, kMinusOneToOne };

// Gives an 8-bit result the scale and zero point of the range. It does not change other types.
void quantize_to(ResultRange range, OperandType& result);

// Defines an operation: its signatures, validation, shape rule and work estimate. Each family's header also
// declares a parameter struct with a `decode` function, which the shape rule and the kernel both use.
struct Definition {
  OperationCode code = OperationCode::kAdd;
  std::string_view name;
  std::vector<Signature> signatures;  // The first signature that matches is used.

  // Optionally validates more than the signature when a model is built, and returns BAD_DATA. It must not
  // read any value, and any rank or dimension may be unknown.
  Status (*check)(const OperationView&) = nullptr;

  // Optionally returns a feature level that the signature cannot express. The limits of `check` apply to it.
  FeatureLevel (*level)(const OperationView&) = nullptr;

  // The shape rule. It also makes every run-time check that needs only shapes and parameters, and returns
  // OP_FAILED. Input shapes are exact, parameters have values, and inputs are omitted or empty only where
  // that is allowed. `outputs` arrive as declared. The rule replaces their dimensions, and their quantisation
  // if the operation dictates it. The caller checks the results against the declarations and the size limit.
  Status (*infer)(const OperationView&, std::span<OperandType> outputs) = nullptr;

  // Returns the arithmetic operations in one run, with a multiply-add as 2. It is called only after `infer`
  // has succeeded. The default is the number of output elements.
  double (*work)(const OperationView&) = nullptr;

  // If this is set, inputs with a dimension of 0 are passed to `infer`.
  bool accepts_empty = false;
  // If this is set, `infer` gives upper bounds and the kernel sets the real shapes.
  bool shapes_depend_on_data = false;
  // The result code for an operand that is wrongly empty or omitted.
  ResultCode unusable_operand = ResultCode::kOpFailed;
  // The fixed range of output 0, which is applied before `infer` is called.
  ResultRange result_range = ResultRange::kFree;
};

using Definitions = std::vector<Definition>;

// Returns the definitions of NNAPI's operations, sorted by operation code.
const Definitions& all_definitions();
// Returns the definitions of the operations that NNAPI does not have, sorted by operation code.
const Definitions& internal_definitions();
// Returns null for OEM operations, extension operations, custom operators and callbacks.
const Definition* find_definition(OperationCode code);

// The shape rule of an operation whose one result has the shape of input 0.
Status same_shape(const OperationView& operation, std::span<OperandType> outputs);

// Converts an axis in [-rank, rank) to one in [0, rank). Returns OP_FAILED for any other axis.
Result<std::size_t> resolve_axis(std::int32_t axis, std::size_t rank);

// Returns OP_FAILED unless the input has that rank. The message calls the input `name`.
Status require_rank(const OperandView& input, std::size_t rank, std::string_view name);

// Converts a computed size to a dimension. Returns OP_FAILED if it is negative or too large.
Result<std::uint32_t> to_dimension(std::int64_t size);

// Gives `output` the scale and zero point of `input`.
void copy_quantization(const OperandType& input, OperandType& output);

}  // namespace nnemu::ops
