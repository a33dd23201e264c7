#include "cpu_ref/gemm/pass.h"

#include <algorithm>
#include <utility>

#include "cpu_ref/gemm/byte_kernels.h"
#include "cpu_ref/math/element_type.h"

namespace nnemu::cpu {
namespace {

std::size_t lanes_for(const OperandType& input) {
  return input.element_bytes() == 1 ? byte_kernels().lanes : word_lanes();
}

std::size_t pixels_per_matrix(const GemmGeometry& geometry) {
  return geometry.vertical.outputs * geometry.horizontal.outputs * geometry.planes.count() /
         geometry.matrices.count;
}

// Describes a 1x1 convolution as a matrix product with one line for each pixel. Bands and threads can then
// divide it anywhere.
GemmGeometry with_pixels_as_lines(GemmGeometry geometry) {
  SpatialAxis& down = geometry.vertical;
  SpatialAxis& across = geometry.horizontal;
  const auto is_plain = [](const SpatialAxis& axis) {
    return axis.window.taps == 1 && axis.window.stride == 1 && axis.stays_inside();
  };
  if (!is_plain(down) || !is_plain(across) || across.outputs == 1 || geometry.is_depthwise() ||
      down.input_step != across.outputs * across.input_step ||
      down.output_step != across.outputs * across.output_step)
    return geometry;
  const std::int64_t pixels = down.outputs * across.outputs;
  down = {.inputs = pixels,
          .outputs = pixels,
          .input_step = across.input_step,
          .output_step = across.output_step};
  across = {};
  return geometry;
}

// Returns true for non-constant weights that are already row-major matrices of words, with one row for each
// output column.
bool has_raw_rows(const GemmGeometry& geometry, const OperandView& weights) {
  const std::size_t depth = geometry.depth.size;
  return weights.constant == nullptr && weights.type->element_bytes() == kWordBytes &&
         geometry.vertical.window.taps * geometry.horizontal.window.taps == 1 &&
         geometry.depth.weight_step == 1 && std::cmp_equal(geometry.columns.weight_step, depth) &&
         geometry.matrices.first == 0 &&
         (geometry.matrices.count == 1 || geometry.matrices.step == depth * geometry.columns.size);
}

// Folds pixels until the columns fill whole tiles, as far as the width of the image allows.
std::size_t choose_fold(const GemmGeometry& geometry, const Im2col& im2col, std::size_t lanes) {
  const std::size_t columns = geometry.columns.size;
  if (!geometry.is_depthwise() || im2col.pixel_step() != columns * kWordBytes ||
      std::cmp_not_equal(geometry.horizontal.output_step, columns))
    return 1;
  std::size_t fold = 1;
  while (fold * columns % (4 * lanes) != 0 && fold * columns <= 6 * lanes &&
         geometry.horizontal.outputs % (2 * fold) == 0)
    fold *= 2;
  return fold;
}

}  // namespace

GemmPass::GemmPass(const GemmGeometry& geometry, const GemmOperands& operands)
    : geometry_(with_pixels_as_lines(geometry)),
      lines_per_image_line_(geometry_.vertical.outputs / geometry.vertical.outputs),
      input_bytes_(operands.input.element_bytes()),
      output_bytes_(operands.output.element_bytes()),
      im2col_(geometry_, operands.input),
      sliding_(operands.is_float32() ? choose_sliding_loop(geometry_) : nullptr),
      fold_(sliding_ ? 1 : choose_fold(geometry_, im2col_, lanes_for(operands.input))),
      kernel_(choose_kernel(operands)),
      packer_(geometry_, *operands.weights.type,
              {kernel_.layout, im2col_.run_length(), im2col_.zero_point(), fold_}),
      reads_raw_weights_(kernel_.layout.lanes == 1 && has_raw_rows(geometry_, operands.weights)),
      range_(operands.float_range()) {
  for (std::size_t layer = 0; layer < packer_.layers(); ++layer)
    runs_.insert(runs_.end(), im2col_.runs().begin(), im2col_.runs().end());

  // A core does two multiplications of vectors in a cycle, and takes a few cycles to finish each vector.
  const std::size_t vectors = pixels_per_matrix(geometry_) * geometry_.matrices.count *
                              divide_up(geometry_.columns.size, lanes_for(operands.input));
  work_ = vectors * (runs_.size() * im2col_.run_bytes() / kWordBytes / 2 + 3);
}

Microkernel GemmPass::choose_kernel(const GemmOperands& operands) const {
  const OperandType& weights = *operands.weights.type;
  const bool is_centered = weights.zero_point == (stores<std::uint8_t>(weights.code) ? 128 : 0);
  const GemmShape shape{.depthwise = geometry_.is_depthwise(),
                        .pixels = pixels_per_matrix(geometry_),
                        .columns = geometry_.columns.size,
                        .runs = im2col_.runs().size(),
                        .run_length = im2col_.run_length(),
                        .has_raw_rows = has_raw_rows(geometry_, operands.weights),
                        .has_byte_weights = input_bytes_ == 1 && is_centered};
  if (input_bytes_ == 1) return byte_kernels().choose(shape);
  if (operands.input.code == OperandCode::kTensorInt32) return choose_microkernel(Arithmetic::kInt32, shape);
  return choose_microkernel(operands.is_float32() ? Arithmetic::kFloat32 : Arithmetic::kFloat16, shape);
}

MicrokernelArgs GemmPass::whole_job() const {
  const std::size_t columns = geometry_.columns.size * fold_;
  return {.runs = runs_,
          .run_bytes = im2col_.run_bytes(),
          .run_length = im2col_.run_length(),
          .columns = columns,
          .end_column = columns,
          .panel_bytes = packer_.panel_bytes(),
          .range = range_,
          .window_factor = packer_.window_factor()};
}

void GemmPass::compute_lines(const Run& run, OutputLines lines) const {
  MicrokernelArgs job = whole_job();
  lines.first *= lines_per_image_line_;
  lines.end *= lines_per_image_line_;
  compute_plane(run, job, geometry_.planes.first, lines);
}

void GemmPass::compute(const Run& run, Part part) const {
  MicrokernelArgs job = whole_job();
  const Planes& planes = geometry_.planes;
  const auto lines = static_cast<std::size_t>(geometry_.vertical.outputs);
  const std::size_t all_lines = planes.count() * lines;
  if (part.count == 1 && planes.count() == 1) return compute_plane(run, job, planes.first, {0, lines});

  // With few pixels, dividing the columns spares each thread from reading all the weights.
  const std::size_t units = job.columns / MicrokernelArgs::kColumnUnit;
  if (!geometry_.is_depthwise() && units >= 2 * part.count &&
      (all_lines < 4 * part.count || pixels_per_matrix(geometry_) <= PixelBlock::kMostPixels)) {
    job.keep_columns_of(std::exchange(part, {}));
  }
  for (std::size_t line = part.begin(all_lines), end = part.end(all_lines); line < end;) {
    const std::size_t plane = line / lines;
    const std::size_t first = line - plane * lines;
    const std::size_t count = std::min(lines - first, end - line);
    compute_plane(run, job, planes.at(plane / planes.inner.count, plane % planes.inner.count),
                  {first, first + count});
    line += count;
  }
}

void GemmPass::compute_plane(const Run& run, MicrokernelArgs& job, const Plane& plane,
                             OutputLines lines) const {
  job.column_terms = static_cast<const std::byte*>(run.weights) + plane.matrix * packer_.matrix_bytes();
  job.weights = job.column_terms + packer_.terms_bytes();
  job.bias = run.bias ? static_cast<const std::byte*>(run.bias) + plane.channel * kWordBytes : nullptr;
  if (input_bytes_ == 1) job.requantization = run.requantization->at(plane.channel);

  const auto* input = static_cast<const std::byte*>(run.input) + plane.input * input_bytes_;
  PixelGrid<std::byte> output{.pixel_step = geometry_.horizontal.output_step * output_bytes_ * fold_,
                              .line_step = geometry_.vertical.output_step * output_bytes_};
  for (std::size_t line = lines.first; line < lines.end;) {
    const std::size_t position = plane.output + line * geometry_.vertical.output_step;
    output.first = static_cast<std::byte*>(run.output) + position * output_bytes_;
    if (sliding_) {
      sliding_(geometry_, job, input, lines.input_ring, line++, output.first);
      if (run.epilogue)
        run.epilogue->apply(reinterpret_cast<float*>(output.first), position, geometry_.vertical.output_step);
      continue;
    }
    const std::size_t band = im2col_.band_lines(lines.end - line);
    compute_band(run, job, im2col_.present(input, {line, line + band, lines.input_ring}, run.scratch), output,
                 band);
    line += band;
  }
}

void GemmPass::compute_band(const Run& run, const MicrokernelArgs& job, PixelGrid<const std::byte> input,
                            PixelGrid<std::byte> output, std::size_t lines) const {
  std::size_t width = fold_ == 1 ? geometry_.horizontal.outputs : geometry_.horizontal.outputs / fold_;
  input.pixel_step *= fold_;
  if (width == 1) {
    input.pixel_step = input.line_step;
    output.pixel_step = output.line_step;
    std::swap(width, lines);
  }

  PixelBlock block;
  std::size_t line = 0;
  std::size_t x = 0;
  std::size_t pixels_in_line =
      0;  // The size of the previous block, if its tables cover part of just one line.
  for (std::size_t left = lines * width; left > 0; left -= block.pixels) {
    block.pixels = left <= PixelBlock::kMostPixels ? left : PixelBlock::kUsualPixels;
    const bool is_in_line = x + block.pixels <= width;
    const std::byte* const first_input = input.first + line * input.line_step + x * input.pixel_step;
    std::byte* const first_output = output.first + line * output.line_step + x * output.pixel_step;
    if (is_in_line && block.pixels == pixels_in_line) {
      block.input_shift = first_input - block.inputs[0];
      block.output_shift = first_output - block.outputs[0];
      x += block.pixels;
      if (x == width) x = 0, ++line;
    } else {
      block.input_shift = block.output_shift = 0;
      for (std::size_t pixel = 0; pixel < block.pixels;) {
        for (const std::size_t end = std::min(width, x + block.pixels - pixel); x < end; ++x, ++pixel) {
          block.inputs[pixel] = input.first + line * input.line_step + x * input.pixel_step;
          block.outputs[pixel] = output.first + line * output.line_step + x * output.pixel_step;
        }
        if (x == width) x = 0, ++line;
      }
      block.repeat_last_pixel();
    }
    pixels_in_line = is_in_line ? block.pixels : 0;
    kernel_.multiply(job, block);

    if (!run.epilogue) continue;
    float* const results = reinterpret_cast<float*>(first_output) + job.first_column;
    const std::size_t position = results - static_cast<float*>(run.output);
    const std::size_t count = job.end_column - job.first_column;
    const std::size_t pieces = count == job.columns ? 1 : block.pixels;
    for (std::size_t piece = 0; piece < pieces; ++piece) {
      run.epilogue->apply(results + piece * job.columns, position + piece * job.columns,
                          pieces == 1 ? count * block.pixels : count);
    }
  }
}

}  // namespace nnemu::cpu
