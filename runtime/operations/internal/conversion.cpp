#include "runtime/operations/internal/conversion.h"

#include <limits>
#include "runtime/operations/internal/defining.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::ops::internal {
namespace {

Status infer_quantization(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY(ScaleLayout::decode(operation));
  const OperandCode integers = operation.code == kQuantize ? outputs[0].code : operation.inputs[0].code();
  if (is_float(integers) || integers == kB8)
    return op_failed("{} is not a type of integers", element_name(integers));
  if (Arguments(operation).has(2) && operation.inputs[2].code() != integers) {
    return op_failed("zero_point is {}; it must be {}", element_name(operation.inputs[2].code()),
                     element_name(integers));
  }
  if (!is_float(operation.inputs[1].code()))
    return op_failed("the scale is {}; it must be a float", element_name(operation.inputs[1].code()));
  return same_shape(operation, outputs);
}

}  // namespace

Result<ScaleLayout> ScaleLayout::decode(const OperationView& operation) {
  const Arguments arguments(operation);
  const Dimensions& shape = operation.inputs[0].dimensions();
  const std::size_t scales = operation.inputs[1].elements();
  if (arguments.has(2) && operation.inputs[2].elements() != 1)
    NNEMU_TRY(arguments.require_elements(2, scales));
  if (scales == 1) return ScaleLayout{.inner = elements_from(shape, 0)};

  NNEMU_TRY_VALUE(axis, arguments.axis(3, shape.size()));
  const std::int64_t block = arguments.integer(4);
  NNEMU_TRY(arguments.require_within(4, block, 0, std::numeric_limits<std::int32_t>::max()));
  if (block == 0) {
    NNEMU_TRY(arguments.require_elements(1, shape[axis]));
  } else {
    Dimensions blocks = shape;
    blocks[axis] = (shape[axis] + block - 1) / block;
    NNEMU_TRY(arguments.require_shape(1, blocks));
  }
  return ScaleLayout{elements_between(shape, 0, axis), shape[axis], elements_from(shape, axis + 1),
                     static_cast<std::size_t>(block)};
}

void add_conversions(Definitions& all) {
  const std::vector<Slot> layout = {optional(any_tensor("zero_point")), optional(integer("axis")),
                                    optional(integer("block"))};
  define(all, kCast, "cast", {tensor("input")}, {any_tensor("output")}, same_shape);
  define(all, kQuantize, "quantize", join({{real_tensor("input"), real_tensor(kScaleSlot)}, layout}),
         {any_tensor("output")}, infer_quantization);
  define(all, kDequantize, "dequantize", join({{any_tensor("input"), tensor(kScaleSlot)}, layout}),
         {one_of("output", {kF32, kF16, kF64})}, infer_quantization);
}

}  // namespace nnemu::ops::internal
