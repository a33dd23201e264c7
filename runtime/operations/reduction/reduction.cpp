#include "runtime/operations/reduction/reduction.h"

#include <bit>

#include "runtime/operations/families.h"

namespace nnemu::ops {
namespace {

Status infer_reduction(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(reduction, Reduction::decode(operation));
  const OperandView& input = operation.inputs[0];
  outputs[0].dimensions.clear();
  for (std::size_t axis = 0; axis < input.rank(); ++axis) {
    if (!reduction.axes[axis] || reduction.keep_dims)
      outputs[0].dimensions.push_back(reduction.axes[axis] ? 1 : input.dimension(axis));
  }
  copy_quantization(*input.type, outputs[0]);
  return {};
}

Status infer_arg_extreme(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(extreme, ArgExtreme::decode(operation));
  Dimensions& shape = outputs[0].dimensions;
  shape = operation.inputs[0].dimensions();
  shape.erase(shape.begin() + static_cast<std::ptrdiff_t>(extreme.axis));
  return {};
}

Status infer_top_k(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(top, TopK::decode(operation));
  for (OperandType& output : outputs) {
    output.dimensions = operation.inputs[0].dimensions();
    output.dimensions.back() = top.k;
  }
  copy_quantization(*operation.inputs[0].type, outputs[0]);
  return {};
}

double one_for_each_input_element(const OperationView& operation) {
  return static_cast<double>(operation.inputs[0].elements());
}

// TOPK_V2 reads every element, and sorts those that it keeps.
double top_k_work(const OperationView& operation) {
  const OperandType& kept = operation.outputs[0];
  return one_for_each_input_element(operation) +
         static_cast<double>(kept.elements()) * std::bit_width(kept.dimensions.back());
}

Definition reduction(OperationCode code, std::string_view name, std::vector<MainType> types) {
  const bool is_mean = code == OperationCode::kMean;
  return {.code = code,
          .name = name,
          .signatures = {{std::move(types),
                          {tensor("input").max_rank(Reduction::kMaxRank), integers("axes"),
                           is_mean ? integer("keep_dims") : boolean("keep_dims")},
                          {tensor("output")}}},
          .infer = infer_reduction,
          .work = one_for_each_input_element,
          .unusable_operand = is_mean ? ResultCode::kBadData : ResultCode::kOpFailed};
}

Definition arg_extreme(OperationCode code, std::string_view name, std::vector<MainType> types) {
  return {.code = code,
          .name = name,
          .signatures = {{std::move(types), {tensor("input"), integer("axis")}, {tensor("output", kI32)}}},
          .infer = infer_arg_extreme,
          .work = one_for_each_input_element,
          .unusable_operand = ResultCode::kBadData};
}

}  // namespace

Result<Reduction> Reduction::decode(const OperationView& operation) {
  NNEMU_TRY(require_rank(operation.inputs[1], 1, "axes"));
  const OperandView& keep = operation.inputs[2];
  Reduction reduction{.keep_dims = keep.code() == OperandCode::kBool ? keep.flag() : keep.integer() > 0};
  for (const std::int32_t given : operation.inputs[1].integers()) {
    NNEMU_TRY_VALUE(axis, resolve_axis(given, operation.inputs[0].rank()));
    reduction.axes.set(axis);
  }
  return reduction;
}

Result<ArgExtreme> ArgExtreme::decode(const OperationView& operation) {
  NNEMU_TRY_VALUE(axis, resolve_axis(operation.inputs[1].integer(), operation.inputs[0].rank()));
  return ArgExtreme{axis};
}

Result<TopK> TopK::decode(const OperationView& operation) {
  const std::int64_t k = operation.inputs[1].integer();
  const std::uint32_t length = operation.inputs[0].dimensions().back();
  if (k < 1 || k > length)
    return op_failed("k is {}; it must be from 1 to the last dimension, {}", k, length);
  return TopK{static_cast<std::uint32_t>(k)};
}

void add_reduction(Definitions& all) {
  using enum OperationCode;
  const std::vector<MainType> floats = {{kF32, 3}, {kF16, 3}};
  const std::vector<MainType> ordered = {{kF32, 3}, {kF16, 3}, {kQU, 3}, {kQS, 4}};
  all.push_back(reduction(kMean, "MEAN", {{kF32, 2}, {kQU, 2}, {kF16, 3}, {kQS, 4}}));
  all.push_back(reduction(kReduceSum, "REDUCE_SUM", floats));
  all.push_back(reduction(kReduceProd, "REDUCE_PROD", floats));
  all.push_back(reduction(kReduceMax, "REDUCE_MAX", ordered));
  all.push_back(reduction(kReduceMin, "REDUCE_MIN", ordered));
  all.push_back(reduction(kReduceAll, "REDUCE_ALL", {{kB8, 3}}));
  all.push_back(reduction(kReduceAny, "REDUCE_ANY", {{kB8, 3}}));

  const std::vector<MainType> ranked = {{kF32, 3}, {kF16, 3}, {kI32, 3}, {kQU, 3}, {kQS, 4}};
  all.push_back(arg_extreme(kArgmax, "ARGMAX", ranked));
  all.push_back(arg_extreme(kArgmin, "ARGMIN", ranked));
  all.push_back(
      {.code = kTopkV2,
       .name = "TOPK_V2",
       .signatures = {{ranked, {tensor("input"), integer("k")}, {tensor("values"), tensor("indices", kI32)}}},
       .infer = infer_top_k,
       .work = top_k_work});
}

}  // namespace nnemu::ops
