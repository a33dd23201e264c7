#include "cpu_ref/gemm/scaled_bytes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <span>
#include <string>
#include <utility>

#include "cpu_ref/threads.h"

namespace nnemu::cpu {
namespace {

bool is_multiple_of(float weight, float scale) {
  const float steps = weight / scale;
  if (!(steps > -128.5F && steps < 127.5F)) return false;
  const float product = static_cast<float>(std::lrint(steps)) * scale;
  return std::bit_cast<std::uint32_t>(product) == std::bit_cast<std::uint32_t>(weight);
}

// The smallest weight is a whole number of steps, so each such number gives a candidate, to within a
// rounding.
std::optional<float> find_scale(std::span<const float> weights, float likely) {
  const auto fits = [&](float scale) {
    return std::ranges::all_of(weights, [scale](float weight) { return is_multiple_of(weight, scale); });
  };
  if (fits(likely)) return likely;
  float smallest = std::numeric_limits<float>::infinity();
  for (const float weight : weights) {
    if (weight != 0) smallest = std::min(smallest, std::abs(weight));
  }
  for (int steps = 1; steps <= 128; ++steps) {
    const float scale = smallest / static_cast<float>(steps);
    for (const float candidate : {scale, std::nextafter(scale, 0.0F), std::nextafter(scale, smallest)}) {
      if (fits(candidate)) return candidate;
    }
  }
  return std::nullopt;
}

// The bytes hold only this product's matrix, which may be one of several in the float weights.
WeightPacker byte_packer(GemmGeometry geometry, const ByteKernels& kernels) {
  geometry.matrices.first = 0;
  return {geometry,
          {OperandCode::kTensorQuant8AsymmSigned},
          {.layout = {.lanes = kernels.lanes, .group = kernels.group, .element_bytes = 1},
           .run_length = geometry.depth.size,
           .input_zero_point = kernels.digit_zero_point}};
}

}  // namespace

std::optional<ScaledByteProduct> ScaledByteProduct::of(const GemmGeometry& geometry,
                                                       const GemmOperands& operands) {
  // Smaller weights stay in the cache, where reading floats is faster than splitting the rows.
  constexpr std::size_t kFewestWeights = 16 << 10;
  const auto is_plain = [](const SpatialAxis& axis) {
    return axis.window.taps == 1 && axis.inputs == axis.outputs && axis.stays_inside();
  };
  const std::size_t columns = geometry.columns.size;
  const std::size_t depth = geometry.depth.size;
  const std::size_t rows = geometry.vertical.outputs * geometry.horizontal.outputs;
  const bool suits_rows = GemmShape{.pixels = rows}.is_limited_by_weights() && is_plain(geometry.vertical) &&
                          is_plain(geometry.horizontal) && geometry.planes.count() == 1 &&
                          geometry.planes.first == Plane{} && geometry.depth.input_step == 1 &&
                          geometry.has_dense_output();
  const bool suits_weights = operands.weights.constant != nullptr && columns * depth >= kFewestWeights &&
                             geometry.matrices.count == 1 && geometry.depth.weight_step == 1 &&
                             std::cmp_equal(geometry.columns.weight_step, depth) &&
                             columns >= MicrokernelArgs::kColumnUnit && depth <= FloatRow::kLongest;
  if (!operands.is_float32() || !suits_rows || !suits_weights) return std::nullopt;
  ScaledByteProduct product(geometry, operands);
  if (product.weights_->scales.empty()) return std::nullopt;
  return product;
}

ScaledByteProduct::ScaledByteProduct(const GemmGeometry& geometry, const GemmOperands& operands)
    : geometry_(geometry),
      range_(operands.float_range()),
      kernels_(&byte_kernels()),
      packer_(byte_packer(geometry, *kernels_)),
      weights_(operands.weights.constant->derived<Weights>(
          "scaled " + std::to_string(geometry.matrices.first) + " " + packer_.key(),
          [&] { return convert(operands.weights.as<float>() + geometry.matrices.first); })) {}

ScaledByteProduct::Weights ScaledByteProduct::convert(const float* weights) const {
  const std::size_t depth = geometry_.depth.size;
  Weights converted;
  std::vector<std::int8_t> bytes;
  for (std::size_t column = 0; column < geometry_.columns.size; ++column) {
    const std::span<const float> own(weights + column * depth, depth);
    const std::optional<float> scale = find_scale(own, column == 0 ? 1 : converted.scales.back());
    if (!scale) return {};
    converted.scales.push_back(*scale);
    for (const float weight : own) bytes.push_back(static_cast<std::int8_t>(std::lrint(weight / *scale)));
  }
  // A sparse matrix may pick out the small values of a row, which would then have lost their precision.
  if (3 * std::ranges::count(bytes, 0) > 2 * std::ssize(bytes)) return {};
  packer_.pack(reinterpret_cast<const std::byte*>(bytes.data()), converted.packed.reserve(packer_.bytes()));
  return converted;
}

bool ScaledByteProduct::run(const GemmBuffers& buffers, Scratch& scratch) const {
  const std::size_t depth = geometry_.depth.size;
  const std::size_t columns = geometry_.columns.size;
  const SpatialAxis& rows = geometry_.vertical.outputs > 1 ? geometry_.vertical : geometry_.horizontal;
  FloatRow row{.length = depth, .digits = scratch.take<std::byte>(FloatRow::digits_bytes(depth))};
  for (std::int64_t index = 0; index < rows.outputs; ++index) {
    if (!kernels_->split_row(static_cast<const float*>(buffers.input) + index * rows.input_step, row))
      return false;
    constexpr std::size_t kWeightsPerCycle = 16;
    const std::size_t parts = parts_for(depth * columns / kWeightsPerCycle);
    run_parts(std::min(parts, columns / MicrokernelArgs::kColumnUnit), [&](Part part) {
      MicrokernelArgs job{.runs = MicrokernelArgs::kOneRun,
                          .run_bytes = divide_up(depth, kernels_->group) * kWordBytes,
                          .columns = columns,
                          .end_column = columns,
                          .column_terms = weights_->packed.data(),
                          .weights = weights_->packed.data() + packer_.terms_bytes(),
                          .panel_bytes = packer_.panel_bytes(),
                          .bias = static_cast<const std::byte*>(buffers.bias),
                          .range = range_,
                          .column_scales = weights_->scales.data(),
                          .row_scale = row.scale};
      job.keep_columns_of(part);
      kernels_->multiply_row(job, row, static_cast<float*>(buffers.output) + index * columns);
    });
  }
  return true;
}

}  // namespace nnemu::cpu
