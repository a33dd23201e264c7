#include "runtime/operations/image/resizing.h"

#include <cmath>

#include "runtime/operations/families.h"

namespace nnemu::ops {
namespace {

// Positions are computed in float32, which represents integers exactly only up to this value.
constexpr std::uint32_t kLongestSide = 1 << 24;

// Returns the output size along one axis. `wanted` is either that size or a scale factor.
Result<std::uint32_t> resized(std::uint32_t size, const OperandView& wanted, std::string_view name) {
  const double result = wanted.code() == OperandCode::kInt32
                            ? static_cast<double>(wanted.integer())
                            : std::floor(static_cast<float>(size) * wanted.real());
  if (result >= 1 && result <= kLongestSide) return static_cast<std::uint32_t>(result);
  return op_failed("the new {} is {}; it must be from 1 to {}", name, result, kLongestSide);
}

Status infer_resize(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(resize, ResizeParameters::decode(operation));
  outputs[0].dimensions = resize.output.dimensions(resize.nchw);
  copy_quantization(*operation.inputs[0].type, outputs[0]);
  return {};
}

// Each output element takes three interpolations of one multiply-add each.
double bilinear_work(const OperationView& operation) {
  return 6 * static_cast<double>(operation.outputs[0].elements());
}

// Returns one signature that takes the new size and one that takes scale factors. `float32_level` is the
// feature level that introduced the first of them for float32.
std::vector<Signature> resize_signatures(int float32_level, Slot nchw) {
  const std::vector<Slot> flags = {nchw, boolean("align_corners").trailing(4).defaults_to(0),
                                   boolean("half_pixel").trailing(4).defaults_to(0)};
  return {{.types = {{kF32, float32_level}, {kF16, 3}, {kQU, 3}, {kQS, 4}},
           .inputs = join({{tensor("input"), integer("width"), integer("height")}, flags}),
           .outputs = {tensor("output")}},
          {.types = {{kF32, 3}, {kF16, 3}, {kQU, 3}, {kQS, 4}},
           .inputs = join({{tensor("input"), real("width_scale"), real("height_scale")}, flags}),
           .outputs = {tensor("output")}}};
}

}  // namespace

Result<ResizeParameters> ResizeParameters::decode(const OperationView& operation) {
  ParameterReader reader(operation, 3);
  ResizeParameters resize{.nchw = reader.flag(), .align_corners = reader.flag(), .half_pixel = reader.flag()};
  if (resize.align_corners && resize.half_pixel)
    return op_failed("align_corners and half_pixel are both set; at most one may be");
  NNEMU_TRY_VALUE(input, ImageShape::of(operation.inputs[0], resize.nchw));
  NNEMU_TRY(input.require_pixels());
  NNEMU_TRY_VALUE(width, resized(input.width, operation.inputs[1], "width"));
  NNEMU_TRY_VALUE(height, resized(input.height, operation.inputs[2], "height"));
  resize.input = input;
  resize.output = {input.batches, height, width, input.channels};
  return resize;
}

void add_resizing(Definitions& all) {
  all.push_back({.code = OperationCode::kResizeBilinear,
                 .name = "RESIZE_BILINEAR",
                 .signatures = resize_signatures(1, optional_nchw()),
                 .infer = infer_resize,
                 .work = bilinear_work,
                 .accepts_empty = true});
  all.push_back({.code = OperationCode::kResizeNearestNeighbor,
                 .name = "RESIZE_NEAREST_NEIGHBOR",
                 .signatures = resize_signatures(3, boolean("nchw")),
                 .infer = infer_resize,
                 .accepts_empty = true});
}

}  // namespace nnemu::ops
