#include "cpu_ref/gemm/im2col.h"

#include <algorithm>
#include <cstring>

namespace nnemu::cpu {
namespace {

// This size leaves most of an L2 cache for weights and results.
constexpr std::size_t kBandBytes = 64 << 10;
// With fewer pixels in a band, loading the weights would dominate.
constexpr std::size_t kFewestBandPixels = 48;
constexpr std::size_t kCacheLine = 64;
// Microkernels may read up to one vector past the last pixel, and ignore it.
constexpr std::size_t kOverrun = 64;

std::size_t divide_up(std::size_t count, std::size_t divisor) { return (count + divisor - 1) / divisor; }

bool can_read_in_place(const GemmGeometry& geometry, const OperandType& input) {
  if (geometry.is_depthwise() &&
      (geometry.columns.per_channel != 1 || geometry.columns.size * kWordBytes < kOverrun))
    return false;
  return input.element_bytes() == kWordBytes && geometry.depth.input_step == 1 &&
         geometry.vertical.stays_inside() && geometry.horizontal.stays_inside();
}

}  // namespace

std::size_t Im2col::Axis::size_for(std::size_t outputs) const {
  return (outputs - 1) * stride() + (source.window.taps - 1) * dilation() + 1;
}

std::int64_t Im2col::Axis::input_at(std::int64_t position) const {
  const auto& [taps, stride, dilation, padding] = source.window;
  if (by_window) position = position / taps * stride + position % taps * dilation;
  return position - padding < source.inputs ? position - padding : -1;
}

Im2col::Im2col(const GemmGeometry& geometry, const OperandType& input)
    : vertical_{geometry.vertical},
      horizontal_{geometry.horizontal},
      input_bytes_(input.element_bytes()),
      value_bytes_(input_bytes_ == 1 && !geometry.is_depthwise() ? kWordBytes / 2 : kWordBytes),
      pixel_bytes_(geometry.horizontal.input_step * input_bytes_),
      line_bytes_(geometry.vertical.input_step * input_bytes_),
      band_lines_(geometry.vertical.outputs) {
  if (!can_read_in_place(geometry, input)) plan_copy(geometry, input);
  plan_runs(geometry);
}

void Im2col::plan_copy(const GemmGeometry& geometry, const OperandType& input) {
  for (Axis* axis : {&vertical_, &horizontal_})
    axis->by_window = axis->source.outputs * axis->source.window.taps < axis->source.reach();

  const bool depthwise = geometry.is_depthwise();
  pixel_bytes_ = (depthwise ? geometry.columns.size : geometry.depth.size) * value_bytes_;
  // A depthwise microkernel reads one cache line from each of many pixels. If those were a power of two
  // apart, they would evict each other.
  if (depthwise && pixel_bytes_ % (8 * kCacheLine) == 0) pixel_bytes_ += kCacheLine;
  copier_ = choose_pixel_copier(input.code, value_bytes_);
  copy_ = {.channels = depthwise ? geometry.columns.size / geometry.columns.per_channel : geometry.depth.size,
           .repeats = depthwise ? geometry.columns.per_channel : 1,
           .channel_step = geometry.depth.input_step,
           .from_step = geometry.horizontal.input_step,
           .to_step = static_cast<std::ptrdiff_t>(pixel_bytes_ / value_bytes_),
           .zero_point = input.zero_point};

  const auto width = static_cast<std::int64_t>(horizontal_.size_for(geometry.horizontal.outputs));
  for (std::int64_t position = 0, previous = 0; position < width; ++position) {
    const std::int64_t source = horizontal_.input_at(position);
    const bool continues = previous < 0 ? source < 0 : source == previous + 1;
    if (position == 0 || !continues) segments_.push_back({source, 0});
    ++segments_.back().pixels;
    previous = source;
  }
  line_bytes_ = width * pixel_bytes_;

  // Adjacent bands overlap and copy some lines twice, so a band is at least as long as that overlap.
  const std::size_t lines = std::max({kBandBytes / std::max<std::size_t>(line_bytes_ * vertical_.stride(), 1),
                                      divide_up(kFewestBandPixels, geometry.horizontal.outputs),
                                      vertical_.size_for(1) / vertical_.stride()});
  // Split the output lines into bands of nearly equal size, none longer than `lines`.
  band_lines_ = divide_up(band_lines_, divide_up(band_lines_, lines));
}

void Im2col::plan_runs(const GemmGeometry& geometry) {
  const std::size_t tap_bytes = horizontal_.dilation() * pixel_bytes_;
  const bool taps_adjoin = !geometry.is_depthwise() && tap_bytes == geometry.depth.size * value_bytes_;
  const std::size_t taps = geometry.horizontal.window.taps;
  const std::size_t taps_in_run = taps_adjoin ? taps : 1;
  for (std::int64_t line = 0; line < geometry.vertical.window.taps; ++line) {
    for (std::size_t tap = 0; tap < taps; tap += taps_in_run)
      runs_.push_back(line * vertical_.dilation() * line_bytes_ + tap * tap_bytes);
  }
  run_length_ = taps_in_run * geometry.depth.size;
  run_bytes_ = divide_up(run_length_ * value_bytes_, kWordBytes) * kWordBytes;
}

std::size_t Im2col::buffer_bytes() const {
  return copier_ ? vertical_.size_for(band_lines_) * line_bytes_ + kOverrun : 0;
}

PixelGrid<const std::byte> Im2col::present(const std::byte* plane, std::size_t first_line, std::size_t lines,
                                           std::byte* buffer) const {
  const std::size_t first = first_line * vertical_.stride();
  if (copier_) {
    const std::size_t count = vertical_.size_for(lines);
    for (std::size_t line = 0; line < count; ++line)
      copy_line(plane, static_cast<std::int64_t>(first + line), buffer + line * line_bytes_);
    std::memset(buffer + count * line_bytes_, 0, kOverrun);
  }
  return {.first = copier_ ? buffer : plane + first * line_bytes_,
          .pixel_step = horizontal_.stride() * pixel_bytes_,
          .line_step = vertical_.stride() * line_bytes_};
}

void Im2col::copy_line(const std::byte* plane, std::int64_t position, std::byte* to) const {
  const std::int64_t line = vertical_.input_at(position);
  if (line < 0) {
    std::memset(to, 0, line_bytes_);
    return;
  }
  const std::byte* from = plane + line * vertical_.source.input_step * input_bytes_;
  for (const auto [input, pixels] : segments_) {
    if (input < 0) {
      std::memset(to, 0, pixels * pixel_bytes_);
    } else {
      copier_(copy_, from + input * copy_.from_step * input_bytes_, pixels, to);
    }
    to += pixels * pixel_bytes_;
  }
}

}  // namespace nnemu::cpu
