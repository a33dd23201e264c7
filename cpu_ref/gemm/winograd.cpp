#include "cpu_ref/gemm/winograd.h"

#include <algorithm>
#include <array>
#include <utility>

#include "runtime/core/format.h"

namespace nnemu::cpu {
namespace {

// Describes the products of the transformed inputs, which have a matrix for each point of each group.
GemmGeometry winograd_products(const GemmGeometry& convolution) {
  GemmGeometry products = GemmGeometry::of_matrices(1, convolution.depth.size, convolution.columns.size);
  products.matrices = {.count = convolution.matrices.count * kWinogradPoints,
                       .step = convolution.depth.size * convolution.columns.size};
  return products;
}

// A small block keeps its transforms in the cache. But each block reads all the weights, so it is larger if
// those do not stay there.
std::size_t tiles_in_block(const GemmGeometry& geometry) {
  constexpr std::size_t kCachedWeightBytes = 256 << 10;
  const std::size_t bytes = kWinogradPoints * geometry.depth.size * geometry.columns.size * sizeof(float);
  return bytes <= kCachedWeightBytes ? PixelBlock::kUsualPixels / 2 : PixelBlock::kUsualPixels;
}

// Applies the filter transform along one axis.
std::array<float, 4> spread_taps(float a, float b, float c) {
  return {a, (a + c + b) / 2, (a + c - b) / 2, c};
}

// Writes the points of the filter of one input channel and one column.
void transform_filter(const GemmGeometry& geometry, const float* taps, float* points,
                      std::size_t point_step) {
  const std::ptrdiff_t across = geometry.horizontal.weight_step;
  std::array<std::array<float, 4>, 3> lines;
  for (std::ptrdiff_t y = 0; y < 3; ++y) {
    const float* line = taps + y * geometry.vertical.weight_step;
    lines[y] = spread_taps(line[0], line[across], line[2 * across]);
  }
  for (std::size_t x = 0; x < 4; ++x) {
    const std::array<float, 4> column = spread_taps(lines[0][x], lines[1][x], lines[2][x]);
    for (std::size_t y = 0; y < 4; ++y) points[(4 * y + x) * point_step] = column[y];
  }
}

}  // namespace

bool WinogradConvolution::suits_filter(std::size_t height, std::size_t width, std::size_t depth,
                                       std::size_t columns) {
  // With fewer channels, the transforms would take as long as the multiplications that they save.
  return height == 3 && width == 3 && depth >= 16 && columns >= 12;
}

bool WinogradConvolution::suits(const GemmGeometry& geometry, const GemmOperands& operands) {
  const SpatialAxis& down = geometry.vertical;
  const SpatialAxis& across = geometry.horizontal;
  const auto is_dense = [](const SpatialAxis& axis) {
    return axis.window.stride == 1 && axis.window.dilation == 1;
  };
  // With fewer tiles, reading the larger weights would dominate. An odd size wastes part of its last tiles.
  constexpr std::size_t kFewestTiles = 9;
  const std::size_t tiles = divide_up(down.outputs, 2) * divide_up(across.outputs, 2);
  return operands.is_float32() && geometry.depth.input_step == 1 && is_dense(down) && is_dense(across) &&
         suits_filter(down.window.taps, across.window.taps, geometry.depth.size, geometry.columns.size) &&
         tiles >= kFewestTiles && std::cmp_less_equal(8 * tiles, 3 * down.outputs * across.outputs);
}

WinogradConvolution::WinogradConvolution(const GemmGeometry& geometry, const GemmOperands& operands)
    : geometry_(geometry),
      range_(operands.float_range()),
      transforms_(choose_winograd_transforms()),
      tiles_across_(divide_up(geometry.horizontal.outputs, 2)),
      usual_tiles_(tiles_in_block(geometry)),
      input_row_bytes_(aligned_size(geometry.depth.size * sizeof(float))),
      product_row_bytes_(aligned_size(geometry.columns.size * sizeof(float))),
      kernel_(choose_microkernel(Arithmetic::kFloat32, {.pixels = tiles(),
                                                        .columns = geometry.columns.size,
                                                        .runs = 1,
                                                        .run_length = geometry.depth.size})),
      packer_(winograd_products(geometry), *operands.weights.type, {kernel_.layout, geometry.depth.size}),
      work_(geometry.planes.count() * tiles() * kWinogradPoints *
            divide_up(geometry.columns.size, word_lanes()) * (geometry.depth.size / 2 + 3)) {
  if (operands.weights.constant == nullptr) return;
  const std::string key = fmt::format("winograd {} {} {} {}+{} {}", geometry.vertical.weight_step,
                                      geometry.horizontal.weight_step, geometry.columns.weight_step,
                                      geometry.matrices.step, geometry.matrices.first, packer_.key());
  packed_ = operands.weights.constant->derived<Buffer>(key, [&] {
    Buffer buffer;
    ScratchBuffer scratch;
    pack(operands.weights.data, scratch, buffer.reserve(packer_.bytes()));
    return buffer;
  });
}

void WinogradConvolution::pack(const void* weights, Scratch& scratch, std::byte* packed) const {
  const auto& [depth, input_step, weight_step] = geometry_.depth;
  const std::size_t columns = geometry_.columns.size;
  const Matrices& matrices = geometry_.matrices;
  auto* const points = scratch.take<float>(matrices.count * kWinogradPoints * columns * depth);
  for (std::size_t matrix = 0; matrix < matrices.count; ++matrix) {
    for (std::size_t column = 0; column < columns; ++column) {
      const float* taps = static_cast<const float*>(weights) + matrices.first + matrix * matrices.step +
                          column * geometry_.columns.weight_step;
      float* const first = &points[(matrix * kWinogradPoints * columns + column) * depth];
      for (std::size_t i = 0; i < depth; ++i)
        transform_filter(geometry_, taps + i * weight_step, first + i, columns * depth);
    }
  }
  packer_.pack(reinterpret_cast<const std::byte*>(points), packed);
}

// The size is an odd number of cache lines, so that a tile's points do not compete for one set of the cache.
std::size_t WinogradConvolution::matrix_bytes(std::size_t row_bytes) const {
  return most_tiles() * row_bytes | kBufferAlignment;
}

bool WinogradConvolution::run(const GemmBuffers& buffers, Scratch& scratch) const {
  const std::size_t depth = geometry_.depth.size;
  const std::size_t columns = geometry_.columns.size;
  Share common{buffers,
               {.runs = MicrokernelArgs::kOneRun,
                .run_bytes = depth * sizeof(float),
                .run_length = depth,
                .columns = columns,
                .end_column = columns,
                .panel_bytes = packer_.panel_bytes(),
                .range = kNoLimits}};
  if (packed_) {
    common.buffers.weights = packed_->data();
  } else {
    auto* const packed = scratch.take<std::byte>(packer_.bytes());
    pack(buffers.weights, scratch, packed);
    common.buffers.weights = packed;
  }
  auto* const zeros = scratch.take<float>(depth);
  std::fill_n(zeros, depth, 0.0F);
  common.zeros = zeros;

  const std::size_t parts = parts_for(work_);
  // With few tiles, dividing the columns spares each thread from reading all the weights.
  const bool divides_columns = parts > 1 && tiles() * geometry_.planes.count() <= PixelBlock::kMostPixels &&
                               columns >= 2 * parts * MicrokernelArgs::kColumnUnit;
  const bool applies_epilogue = geometry_.has_dense_output() && !divides_columns;
  if (!applies_epilogue) common.buffers.epilogue = nullptr;

  const std::size_t input_bytes = kWinogradPoints * matrix_bytes(input_row_bytes_);
  const std::size_t product_bytes = kWinogradPoints * matrix_bytes(product_row_bytes_);
  const std::size_t share_bytes = input_bytes + product_bytes + product_row_bytes_;
  auto* const memory = scratch.take<std::byte>(parts * share_bytes);
  run_parts(parts, [&](Part part) {
    Share share = common;
    share.inputs = memory + part.index * share_bytes;
    share.products = share.inputs + input_bytes;
    share.unused = reinterpret_cast<float*>(share.products + product_bytes);
    if (divides_columns) share.job.keep_columns_of(std::exchange(part, {}));
    compute(share, part);
  });
  return applies_epilogue;
}

void WinogradConvolution::compute(Share& share, Part part) const {
  const Planes& planes = geometry_.planes;
  const std::size_t all_tiles = planes.count() * tiles();
  for (std::size_t tile = part.begin(all_tiles), end = part.end(all_tiles); tile < end;) {
    const std::size_t plane = tile / tiles();
    const std::size_t left = std::min(end, (plane + 1) * tiles()) - tile;
    const TileBlock block{planes.at(plane / planes.inner.count, plane % planes.inner.count), tile % tiles(),
                          left <= most_tiles() ? left : usual_tiles_};
    transform_inputs(share, block);
    multiply(share, block);
    transform_products(share, block);
    if (share.buffers.epilogue) apply_epilogue(share, block);
    tile += block.count;
  }
}

void WinogradConvolution::transform_inputs(const Share& share, const TileBlock& block) const {
  const SpatialAxis& down = geometry_.vertical;
  const SpatialAxis& across = geometry_.horizontal;
  const float* const image = static_cast<const float*>(share.buffers.input) + block.plane.input;
  const std::size_t point_step = matrix_bytes(input_row_bytes_) / sizeof(float);
  auto line = static_cast<std::int64_t>(block.first / tiles_across_);
  auto place = static_cast<std::int64_t>(block.first % tiles_across_);
  for (std::size_t tile = 0; tile < block.count; ++tile) {
    const std::int64_t top = 2 * line - down.window.padding;
    const std::int64_t left = 2 * place - across.window.padding;
    const bool is_inside = top >= 0 && top + 4 <= down.inputs && left >= 0 && left + 4 <= across.inputs;
    const float* pixels[kWinogradPoints];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < kWinogradPoints; ++i) {
      const std::int64_t y = top + static_cast<std::int64_t>(i / 4);
      const std::int64_t x = left + static_cast<std::int64_t>(i % 4);
      const bool exists = is_inside || (y >= 0 && y < down.inputs && x >= 0 && x < across.inputs);
      pixels[i] = exists ? image + y * down.input_step + x * across.input_step : share.zeros;
    }
    transforms_.input(pixels, geometry_.depth.size,
                      reinterpret_cast<float*>(share.inputs + tile * input_row_bytes_), point_step);
    if (std::cmp_equal(++place, tiles_across_)) place = 0, ++line;
  }
}

void WinogradConvolution::multiply(Share& share, const TileBlock& block) const {
  PixelBlock rows;
  rows.pixels = block.count;
  for (std::size_t row = 0; row < block.count; ++row) {
    rows.inputs[row] = share.inputs + row * input_row_bytes_;
    rows.outputs[row] = share.products + row * product_row_bytes_;
  }
  rows.repeat_last_pixel();
  for (std::size_t point = 0; point < kWinogradPoints; ++point) {
    rows.input_shift = point * matrix_bytes(input_row_bytes_);
    rows.output_shift = point * matrix_bytes(product_row_bytes_);
    share.job.weights = static_cast<const std::byte*>(share.buffers.weights) +
                        (block.plane.matrix * kWinogradPoints + point) * packer_.matrix_bytes();
    kernel_.multiply(share.job, rows);
  }
}

void WinogradConvolution::transform_products(const Share& share, const TileBlock& block) const {
  const SpatialAxis& down = geometry_.vertical;
  const SpatialAxis& across = geometry_.horizontal;
  const std::size_t column = share.job.first_column;
  float* const image = static_cast<float*>(share.buffers.output) + block.plane.output + column;
  const auto* bias = static_cast<const float*>(share.buffers.bias);
  if (bias != nullptr) bias += block.plane.channel + column;
  const std::size_t point_step = matrix_bytes(product_row_bytes_) / sizeof(float);
  auto line = static_cast<std::int64_t>(block.first / tiles_across_);
  auto place = static_cast<std::int64_t>(block.first % tiles_across_);
  for (std::size_t tile = 0; tile < block.count; ++tile) {
    float* pixels[4];
#pragma GCC unroll 4
    for (std::int64_t i = 0; i < 4; ++i) {
      const std::int64_t y = 2 * line + i / 2;
      const std::int64_t x = 2 * place + i % 2;
      const bool exists = y < down.outputs && x < across.outputs;
      pixels[i] = exists ? image + y * down.output_step + x * across.output_step : share.unused;
    }
    transforms_.output(reinterpret_cast<const float*>(share.products + tile * product_row_bytes_) + column,
                       point_step, bias, range_, share.job.end_column - column, pixels);
    if (std::cmp_equal(++place, tiles_across_)) place = 0, ++line;
  }
}

void WinogradConvolution::apply_epilogue(const Share& share, const TileBlock& block) const {
  const auto height = static_cast<std::size_t>(geometry_.vertical.outputs);
  const auto width = static_cast<std::size_t>(geometry_.horizontal.outputs);
  for (std::size_t tile = block.first, end = tile + block.count; tile < end;) {
    const std::size_t top = tile / tiles_across_ * 2;
    const std::size_t place = tile % tiles_across_;
    const std::size_t count = std::min(end - tile, tiles_across_ - place);
    const std::size_t results = std::min(2 * count, width - 2 * place) * geometry_.columns.size;
    for (std::size_t y = top; y < std::min(top + 2, height); ++y) {
      const std::size_t position = block.plane.output + (y * width + 2 * place) * geometry_.columns.size;
      share.buffers.epilogue->apply(static_cast<float*>(share.buffers.output) + position, position, results);
    }
    tile += count;
  }
}

}  // namespace nnemu::cpu
