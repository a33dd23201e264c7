#include "runtime/operations/detection/detection.h"

#include "runtime/operations/detection/groups.h"
#include "runtime/operations/families.h"
#include "runtime/operations/input_checks.h"

namespace nnemu::ops {
namespace detection {

std::vector<Signature> float_and_quantized(Signature (*make)(CoordinateSlot coordinates)) {
  Signature floats = make([](std::string_view name) { return tensor(name); });
  floats.types = {{kF32, 3}, {kF16, 3}};
  Signature quantized = make([](std::string_view name) { return tensor(name, kU16); });
  quantized.types = {{kQU, 3}, {kQS, 4}};
  return {floats, quantized};
}

Status require_coordinates(const OperationView& operation, std::size_t index, const Dimensions& shape) {
  NNEMU_TRY(require_input_shape(operation, index, shape));
  if (!is_quantized(operation.inputs[index].code())) return {};
  return require_input_quantization(operation, index, kBoxScale, 0);
}

void set_coordinates(OperandType& output, Dimensions shape) {
  output.dimensions = std::move(shape);
  if (!is_quantized(output.code)) return;
  output.scale = kBoxScale;
  output.zero_point = 0;
}

}  // namespace detection

void add_detection(Definitions& all) {
  detection::add_boxes(all);
  detection::add_regions(all);
}

}  // namespace nnemu::ops
