#include "cpu_ref/gemm/im2col.h"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "cpu_ref/math/element_type.h"

namespace nnemu::cpu {
namespace {

// A depthwise GEMM does little work on each word, so its band must stay in the first-level cache. Any other
// band leaves most of the second-level cache for weights and results.
constexpr std::size_t kDepthwiseBandBytes = 24 << 10;
constexpr std::size_t kBandBytes = 64 << 10;
constexpr std::size_t kWidestVector = 64;

bool can_read_in_place(const GemmGeometry& geometry, const OperandType& input) {
  if (geometry.is_depthwise() &&
      (geometry.columns.per_channel != 1 || geometry.columns.size * kWordBytes < kWidestVector))
    return false;
  return input.element_bytes() == kWordBytes && geometry.depth.input_step == 1 &&
         geometry.vertical.stays_inside() && geometry.horizontal.stays_inside();
}

// A fixed number of repeats lets the compiler write them with one vector store.
template <class T, std::size_t kRepeats>
void repeat_values(const T* from, std::ptrdiff_t step, std::size_t count, std::size_t repeats, T* to) {
  if (kRepeats != 0) repeats = kRepeats;
  for (std::size_t i = 0; i < count; ++i, to += repeats) {
    const T value = from[static_cast<std::ptrdiff_t>(i) * step];
    for (std::size_t copy = 0; copy < repeats; ++copy) to[copy] = value;
  }
}

template <class T>
auto repeating_loop(std::size_t repeats) {
  if (repeats == 1) return repeat_values<T, 1>;
  if (repeats == 2) return repeat_values<T, 2>;
  if (repeats == 4) return repeat_values<T, 4>;
  return repeats == 8 ? repeat_values<T, 8> : repeat_values<T, 0>;
}

}  // namespace

void Im2col::Axis::choose_form() {
  const std::int64_t needed = divide_up(source.reach(), unit);
  by_window = source.outputs * source.window.taps < needed;
}

std::size_t Im2col::Axis::size_for(std::size_t outputs) const {
  return (outputs - 1) * stride() + (source.window.taps - 1) * dilation() + 1;
}

std::int64_t Im2col::Axis::input_at(std::int64_t position, std::int64_t distance) const {
  const auto& [taps, stride, dilation, padding] = source.window;
  position = by_window ? position / taps * stride + position % taps * dilation : position * unit;
  position += distance - padding;
  return position < source.inputs ? position : -1;
}

Im2col::Im2col(const GemmGeometry& geometry, const OperandType& input)
    : vertical_{geometry.vertical},
      horizontal_{geometry.horizontal},
      input_bytes_(input.element_bytes()),
      value_bytes_(kWordBytes),
      pixel_bytes_(geometry.horizontal.input_step * input_bytes_),
      line_bytes_(geometry.vertical.input_step * input_bytes_),
      usual_band_(geometry.vertical.outputs),
      longest_band_(usual_band_),
      copies_(!can_read_in_place(geometry, input)) {
  if (input_bytes_ == 1) plan_conversion(geometry, input);
  if (copies_) {
    plan_copy(geometry);
    plan_bands(geometry);
  }
  plan_runs(geometry);
}

void Im2col::plan_conversion(const GemmGeometry& geometry, const OperandType& input) {
  const ByteKernels& kernels = byte_kernels();
  const bool is_signed = stores<std::int8_t>(input.code);
  zero_point_ = input.zero_point;
  if (is_signed != kernels.has_signed_inputs) {
    conversion_.flip = 0x80;
    zero_point_ += is_signed ? 128 : -128;
  }
  if (kernels.group < kWordBytes)
    conversion_.zero_point = static_cast<std::int16_t>(std::exchange(zero_point_, 0));

  if (!geometry.is_depthwise()) {
    copier_ = kernels.copy;
    value_bytes_ = kWordBytes / kernels.group;
    return;
  }
  // Each line of the copy serves several taps, so the window has fewer taps, which are further apart.
  copier_ = kernels.interleave;
  lines_in_word_ = kernels.group;
  ops::WindowAxis& window = vertical_.source.window;
  line_distance_ = window.dilation;
  window.taps = static_cast<std::int64_t>(divide_up(window.taps, kernels.group));
  window.dilation *= static_cast<std::int64_t>(kernels.group);
  padding_line_.assign(geometry.horizontal.inputs * geometry.horizontal.input_step,
                       static_cast<std::byte>(input.zero_point));
}

void Im2col::plan_copy(const GemmGeometry& geometry) {
  vertical_.unit = std::gcd(vertical_.source.window.stride, vertical_.source.window.dilation);
  vertical_.choose_form();
  horizontal_.choose_form();

  repeats_ = geometry.is_depthwise() ? geometry.columns.per_channel : 1;
  channels_ = geometry.is_depthwise() ? geometry.columns.size / repeats_ : geometry.depth.size;
  channel_step_ = geometry.depth.input_step;
  pixel_bytes_ = channels_ * repeats_ * value_bytes_;

  const auto width = static_cast<std::int64_t>(horizontal_.size_for(geometry.horizontal.outputs));
  for (std::int64_t position = 0, previous = 0; position < width; ++position) {
    const std::int64_t source = horizontal_.input_at(position);
    const bool continues = previous < 0 ? source < 0 : source == previous + 1;
    if (position == 0 || !continues) segments_.push_back({source, 0});
    ++segments_.back().pixels;
    previous = source;
  }
  line_bytes_ = width * pixel_bytes_;

  has_dense_pixels_ = channel_step_ == 1 && repeats_ == 1 &&
                      (width == 1 || std::cmp_equal(geometry.horizontal.input_step, channels_));
  has_dense_lines_ = has_dense_pixels_ && lines_in_word_ == 1 && segments_.size() == 1 &&
                     segments_[0].input == 0 &&
                     std::cmp_equal(geometry.vertical.input_step, width * channels_) &&
                     geometry.vertical.stays_inside() && !vertical_.by_window && vertical_.unit == 1;
}

void Im2col::plan_bands(const GemmGeometry& geometry) {
  const std::size_t outputs = geometry.vertical.outputs;
  if (geometry.horizontal.outputs == 1 && vertical_.size_for(1) == 1) {
    // The lines are the rows of a matrix, so each band can be a whole number of blocks.
    const std::size_t block_bytes = std::max<std::size_t>(PixelBlock::kUsualPixels * line_bytes_, 1);
    usual_band_ = PixelBlock::kUsualPixels * std::max<std::size_t>(kDepthwiseBandBytes / 2 / block_bytes, 1);
    longest_band_ = std::min(outputs, usual_band_ + PixelBlock::kMostPixels - PixelBlock::kUsualPixels);
    return;
  }
  // With fewer pixels in a band, loading the weights would dominate.
  const std::size_t fewest_pixels =
      geometry.is_depthwise() ? PixelBlock::kTallestTile : PixelBlock::kUsualPixels;
  const std::size_t bytes = geometry.is_depthwise() ? kDepthwiseBandBytes : kBandBytes;
  // Adjacent bands overlap and copy some lines twice, so a band is several times as long as that overlap.
  const std::size_t overlap = vertical_.size_for(1) - std::min(vertical_.size_for(1), vertical_.stride());
  const std::size_t lines =
      std::max({bytes / std::max<std::size_t>(line_bytes_ * vertical_.stride(), 1),
                divide_up(fewest_pixels, geometry.horizontal.outputs), 2 * overlap / vertical_.stride()});
  // Split the output lines into bands of nearly equal size, none longer than `lines`.
  usual_band_ = longest_band_ = divide_up(outputs, divide_up(outputs, lines));
}

void Im2col::plan_runs(const GemmGeometry& geometry) {
  const std::size_t tap_bytes = horizontal_.dilation() * pixel_bytes_;
  const bool taps_adjoin = !geometry.is_depthwise() && tap_bytes == geometry.depth.size * value_bytes_;
  const std::size_t taps = geometry.horizontal.window.taps;
  const std::size_t taps_in_run = taps_adjoin ? taps : 1;
  for (std::int64_t line = 0; line < vertical_.source.window.taps; ++line) {
    for (std::size_t tap = 0; tap < taps; tap += taps_in_run)
      runs_.push_back(line * vertical_.dilation() * line_bytes_ + tap * tap_bytes);
  }
  run_length_ = taps_in_run * geometry.depth.size;
  run_bytes_ = round_up(run_length_ * value_bytes_, kWordBytes);
}

std::size_t Im2col::staging_bytes() const {
  return copier_ && !has_dense_pixels_ ? line_bytes_ / value_bytes_ * lines_in_word_ : 0;
}

std::size_t Im2col::buffer_bytes() const {
  return copies_ ? vertical_.size_for(longest_band_) * line_bytes_ + kOverrun + staging_bytes() : 0;
}

PixelGrid<const std::byte> Im2col::present(const std::byte* plane, const OutputLines& lines,
                                           std::byte* buffer) const {
  const std::size_t first = lines.first * vertical_.stride();
  if (copies_) {
    const std::size_t count = vertical_.size_for(lines.end - lines.first);
    std::byte* const end = buffer + count * line_bytes_;
    if (has_dense_lines_) {
      const std::size_t width = segments_[0].pixels;
      copy_pixels({plane + first * width * channels_ * input_bytes_}, 0, count * width, buffer, nullptr);
    } else {
      for (std::size_t line = 0; line < count; ++line)
        copy_line(plane, lines.input_ring, static_cast<std::int64_t>(first + line),
                  buffer + line * line_bytes_, end + kOverrun);
    }
    // Lanes that are not used still read these bytes, and a subnormal float there would be slow.
    if (!copier_) std::memset(end, 0, kWidestVector);
  }
  return {.first = copies_ ? buffer : plane + first * line_bytes_,
          .pixel_step = pixel_step(),
          .line_step = vertical_.stride() * line_bytes_};
}

void Im2col::copy_line(const std::byte* plane, std::size_t ring, std::int64_t position, std::byte* to,
                       std::byte* staging) const {
  Lines lines = {};
  for (std::size_t i = 0; i < lines_in_word_; ++i) {
    const std::int64_t line = vertical_.input_at(position, static_cast<std::int64_t>(i) * line_distance_);
    if (line >= 0) {
      lines[i] = plane + (ring == 0 ? line : line % ring) * vertical_.source.input_step * input_bytes_;
    } else if (lines_in_word_ > 1) {
      lines[i] = padding_line_.data();
    } else {
      std::memset(to, zero_point_, line_bytes_);
      return;
    }
  }
  // The segments are written from left to right, because a copier may write past the end of one.
  for (const auto [input, pixels] : segments_) {
    if (input < 0) {
      std::memset(to, zero_point_, pixels * pixel_bytes_);
    } else {
      copy_pixels(lines, input, pixels, to, staging);
    }
    to += pixels * pixel_bytes_;
  }
}

void Im2col::copy_pixels(Lines lines, std::size_t first, std::size_t pixels, std::byte* to,
                         std::byte* staging) const {
  const std::size_t offset = first * horizontal_.source.input_step * input_bytes_;
  const std::size_t count = pixels * channels_ * repeats_;
  if (!copier_) return gather(lines[0] + offset, pixels, to);
  if (has_dense_pixels_) return copier_(lines.data(), offset, count, conversion_, to);
  for (std::size_t i = 0; i < lines_in_word_; ++i, staging += count) {
    gather(lines[i] + offset, pixels, staging);
    lines[i] = staging;
  }
  copier_(lines.data(), 0, count, conversion_, to);
}

// Writes the values of some pixels contiguously, without converting them.
void Im2col::gather(const std::byte* from, std::size_t pixels, std::byte* to) const {
  const std::size_t bytes = channels_ * repeats_ * input_bytes_;
  if (has_dense_pixels_) {
    std::memcpy(to, from, pixels * bytes);
    return;
  }
  with_element_size(input_bytes_, [&]<class T>() {
    const auto repeat = repeating_loop<T>(repeats_);
    for (std::size_t pixel = 0; pixel < pixels; ++pixel, to += bytes) {
      const T* values = reinterpret_cast<const T*>(from) + pixel * horizontal_.source.input_step;
      if (channel_step_ == 1 && repeats_ == 1) {
        std::memcpy(to, values, bytes);
      } else {
        repeat(values, channel_step_, channels_, repeats_, reinterpret_cast<T*>(to));
      }
    }
  });
}

}  // namespace nnemu::cpu
