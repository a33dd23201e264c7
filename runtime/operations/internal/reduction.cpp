#include "runtime/operations/internal/reduction.h"

#include <algorithm>
#include "runtime/operations/input_checks.h"
#include "runtime/operations/internal/defining.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::ops::internal {
namespace {

// Checks that input 1 is a Reduction no later than `last`, and that it is defined for the input's type. This
// relies on the order of the enumerators.
Status check_reduction(const OperationView& operation, Reduction last) {
  const Arguments arguments(operation);
  NNEMU_TRY(arguments.require_within(1, arguments.integer(1), 0, parameter(last)));
  const auto reduction = static_cast<Reduction>(arguments.integer(1));
  unsigned kinds = reduction < Reduction::kEuclideanNorm ? kReals | kIntegers : kReals;
  if (reduction <= Reduction::kMaximum) kinds |= kBooleans;
  NNEMU_TRY(require_kinds(operation, kinds));
  return require_result_like_first(operation);
}

Status infer_reduce(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(check_reduction(operation, Reduction::kLast));
  NNEMU_TRY_VALUE(is_reduced, decode_reduced_axes(operation));
  outputs[0].dimensions.clear();
  for (std::size_t axis = 0; axis < is_reduced.size(); ++axis) {
    if (is_reduced[axis] && !Arguments(operation).flag(3)) continue;
    outputs[0].dimensions.push_back(is_reduced[axis] ? 1 : operation.inputs[0].dimension(axis));
  }
  return {};
}

Status infer_cumulative(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(check_reduction(operation, Reduction::kMaximum));
  NNEMU_TRY(Arguments(operation).axis(2, operation.inputs[0].rank()));
  return same_shape(operation, outputs);
}

Status infer_softmax(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(require_kinds(operation, kReals));
  NNEMU_TRY(Arguments(operation).axis(1, operation.inputs[0].rank()));
  if (Arguments(operation).has(2)) NNEMU_TRY(require_input_not_negative(operation, 2));
  return same_shape(operation, outputs);
}

Status infer_normalize(const OperationView& operation, std::span<OperandType> outputs) {
  const Arguments arguments(operation);
  const Dimensions& shape = operation.inputs[0].dimensions();
  NNEMU_TRY(require_kinds(operation, kReals));
  NNEMU_TRY_VALUE(axis, arguments.axis(3, shape.size()));
  for (const std::size_t index : {1, 2}) {
    if (!arguments.has(index)) continue;
    const Dimensions& own = operation.inputs[index].dimensions();
    NNEMU_TRY_VALUE(common, broadcast_shape(shape, own));
    if (common != shape)
      return op_failed("{} has shape {}, which is larger than the input's {}", input_name(operation, index),
                       to_string(own), to_string(shape));
  }
  for (OperandType& output : outputs) output.dimensions = shape;
  for (OperandType& statistic : outputs.subspan(1))
    std::fill(statistic.dimensions.begin() + axis, statistic.dimensions.end(), 1);
  return {};
}

double work_for_each_input(const OperationView& operation) {
  return static_cast<double>(operation.inputs[0].elements());
}

}  // namespace

Result<std::vector<bool>> decode_reduced_axes(const OperationView& operation) {
  const Arguments arguments(operation);
  const auto rank = static_cast<std::int64_t>(operation.inputs[0].rank());
  const IntegerList axes = arguments.list(2);
  std::vector<bool> is_reduced(rank, !arguments.has(2) || (axes.empty() && arguments.flag(4)));
  for (const std::int64_t axis : axes) {  // TFLite allows an axis to be listed twice.
    NNEMU_TRY(arguments.require_within(2, axis, -rank, rank - 1));
    is_reduced[(axis + rank) % rank] = true;
  }
  return is_reduced;
}

void add_reductions(Definitions& all) {
  const Slot input = tensor("input");
  define(all, kReduce, "reduce",
         {input, integer("reduction"), optional(integer_list("axes")), optional(boolean("keep_axes")),
          optional(boolean("empty_means_all"))},
         {any_tensor("output")}, infer_reduce)
      .work = work_for_each_input;
  define(all, kCumulative, "cumulative",
         {input, integer("reduction"), integer_list("axis"), optional(boolean("exclusive")),
          optional(boolean("reverse"))},
         {any_tensor("output")}, infer_cumulative);
  define(all, kSoftmax, "softmax",
         {input, integer("axis"), optional(float32("beta")), optional(boolean("logarithm"))},
         {real_tensor("output")}, infer_softmax);
  define(all, kNormalize, "normalize",
         {input, real_tensor("scale").omissible(), real_tensor("bias").omissible(), integer("axis"),
          float32("epsilon"), boolean("subtract_mean")},
         {real_tensor("output"), tensor("mean", kF32).trailing(1),
          tensor("inverse_deviation", kF32).trailing(1)},
         infer_normalize);
}

}  // namespace nnemu::ops::internal
