#include "cpu_ref/gemm/staging.h"

#include <algorithm>
#include <cstring>

namespace nnemu::cpu {
namespace {

constexpr std::size_t kBandBytes = 64 << 10;   // Leaves most of a second-level cache to weights and results.
constexpr std::size_t kFewestBandPixels = 48;  // With fewer, fetching the weights would dominate.
constexpr std::size_t kCacheLine = 64;
constexpr std::size_t kOverrun = 64;  // Tiles may read up to a vector past the last pixel, and ignore it.

std::size_t divide_up(std::size_t count, std::size_t divisor) { return (count + divisor - 1) / divisor; }

bool can_read_in_place(const Product& product, const OperandType& input) {
  if (product.is_depthwise() &&
      (product.columns.per_channel != 1 || product.columns.size * kWordBytes < kOverrun))
    return false;
  return input.element_bytes() == kWordBytes && product.depth.input_step == 1 &&
         product.vertical.stays_inside() && product.horizontal.stays_inside();
}

}  // namespace

std::size_t Staging::Axis::size_for(std::size_t outputs) const {
  return (outputs - 1) * stride() + (source.window.taps - 1) * dilation() + 1;
}

std::int64_t Staging::Axis::input_at(std::int64_t position) const {
  const auto& [taps, stride, dilation, padding] = source.window;
  if (by_window) position = position / taps * stride + position % taps * dilation;
  return position - padding < source.inputs ? position - padding : -1;
}

Staging::Staging(const Product& product, const OperandType& input)
    : vertical_{product.vertical},
      horizontal_{product.horizontal},
      input_bytes_(input.element_bytes()),
      value_bytes_(input_bytes_ == 1 && !product.is_depthwise() ? kWordBytes / 2 : kWordBytes),
      pixel_bytes_(product.horizontal.input_step * input_bytes_),
      line_bytes_(product.vertical.input_step * input_bytes_),
      band_lines_(product.vertical.outputs) {
  if (!can_read_in_place(product, input)) plan_copy(product, input);
  plan_runs(product);
}

void Staging::plan_copy(const Product& product, const OperandType& input) {
  for (Axis* axis : {&vertical_, &horizontal_})
    axis->by_window = axis->source.outputs * axis->source.window.taps < axis->source.reach();

  const bool depthwise = product.is_depthwise();
  pixel_bytes_ = (depthwise ? product.columns.size : product.depth.size) * value_bytes_;
  // A depthwise tile reads one cache line of many pixels. A power of two apart, they would evict each other.
  if (depthwise && pixel_bytes_ % (8 * kCacheLine) == 0) pixel_bytes_ += kCacheLine;
  copier_ = choose_pixel_copier(input.code, value_bytes_);
  copy_ = {.channels = depthwise ? product.columns.size / product.columns.per_channel : product.depth.size,
           .repeats = depthwise ? product.columns.per_channel : 1,
           .channel_step = product.depth.input_step,
           .from_step = product.horizontal.input_step,
           .to_step = static_cast<std::ptrdiff_t>(pixel_bytes_ / value_bytes_),
           .zero_point = input.zero_point};

  const auto width = static_cast<std::int64_t>(horizontal_.size_for(product.horizontal.outputs));
  for (std::int64_t position = 0, previous = 0; position < width; ++position) {
    const std::int64_t source = horizontal_.input_at(position);
    const bool continues = previous < 0 ? source < 0 : source == previous + 1;
    if (position == 0 || !continues) segments_.push_back({source, 0});
    ++segments_.back().pixels;
    previous = source;
  }
  line_bytes_ = width * pixel_bytes_;

  // Neighbouring bands copy some lines twice, so a band is at least as long as that overlap.
  const std::size_t lines = std::max({kBandBytes / std::max<std::size_t>(line_bytes_ * vertical_.stride(), 1),
                                      divide_up(kFewestBandPixels, product.horizontal.outputs),
                                      vertical_.size_for(1) / vertical_.stride()});
  band_lines_ = divide_up(band_lines_, divide_up(band_lines_, lines));
}

void Staging::plan_runs(const Product& product) {
  const std::size_t tap_bytes = horizontal_.dilation() * pixel_bytes_;
  const bool taps_adjoin = !product.is_depthwise() && tap_bytes == product.depth.size * value_bytes_;
  const std::size_t taps = product.horizontal.window.taps;
  const std::size_t taps_in_run = taps_adjoin ? taps : 1;
  for (std::int64_t line = 0; line < product.vertical.window.taps; ++line) {
    for (std::size_t tap = 0; tap < taps; tap += taps_in_run)
      runs_.push_back(line * vertical_.dilation() * line_bytes_ + tap * tap_bytes);
  }
  run_length_ = taps_in_run * product.depth.size;
  run_bytes_ = divide_up(run_length_ * value_bytes_, kWordBytes) * kWordBytes;
}

std::size_t Staging::buffer_bytes() const {
  return copier_ ? vertical_.size_for(band_lines_) * line_bytes_ + kOverrun : 0;
}

PixelGrid<const std::byte> Staging::present(const std::byte* plane, std::size_t first_line, std::size_t lines,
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

void Staging::copy_line(const std::byte* plane, std::int64_t position, std::byte* to) const {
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
