#pragma once

#include <array>
#include <vector>

#include "cpu_ref/gemm/byte_kernels.h"
#include "cpu_ref/gemm/geometry.h"
#include "cpu_ref/gemm/microkernels.h"
#include "cpu_ref/gemm/operands.h"
#include "runtime/model/operand_type.h"

namespace nnemu::cpu {

template <class Byte>
struct PixelGrid {
  Byte* first = nullptr;
  std::size_t pixel_step = 0;
  std::size_t line_step = 0;
};

// The im2col stage of a GEMM. It arranges the input so that every window is the same few contiguous runs of
// words, with no bounds checks. Unlike a classic im2col it does not duplicate pixels that windows share.
// Input that already has this form is read in place. Other input is copied, padded and converted in bands of
// lines that fit the cache. In an 8-bit depthwise GEMM, a word holds one channel at several vertical taps.
class Im2col {
 public:
  Im2col(const GemmGeometry& geometry, const OperandType& input);

  // These three give the values of the same names in MicrokernelArgs.
  const std::vector<std::size_t>& runs() const { return runs_; }
  std::size_t run_bytes() const { return run_bytes_; }
  std::size_t run_length() const { return run_length_; }

  // Returns the number that stands for zero in the words.
  std::int32_t zero_point() const { return zero_point_; }
  // Returns the distance between the windows of adjacent output pixels.
  std::size_t pixel_step() const { return horizontal_.stride() * pixel_bytes_; }

  // Returns how many of the output lines that are left to do present() should prepare next.
  std::size_t band_lines(std::size_t left) const { return left <= longest_band_ ? left : usual_band_; }
  std::size_t buffer_bytes() const;
  bool copies_line_by_line() const { return copies_ && !has_dense_lines_; }

  // Prepares the input for some output lines, and returns the address of the first pixel of each window.
  PixelGrid<const std::byte> present(const std::byte* plane, const OutputLines& lines,
                                     std::byte* buffer) const;

 private:
  // One axis of the copy. It holds either the padded input or, if that is shorter, each window in turn. This
  // bounds the size of the copy for any stride and dilation.
  struct Axis {
    SpatialAxis source;
    bool by_window = false;
    std::int64_t unit = 1;  // The windows read only every unit-th position, so only those are copied.

    void choose_form();
    std::size_t stride() const { return by_window ? source.window.taps : source.window.stride / unit; }
    std::size_t dilation() const { return by_window ? 1 : source.window.dilation / unit; }
    std::size_t size_for(std::size_t outputs) const;
    // Returns the input position that is `distance` after a position in the copy, or a negative number for
    // padding.
    std::int64_t input_at(std::int64_t position, std::int64_t distance = 0) const;
  };

  // Adjacent pixels of a line that either come from adjacent input pixels or are all padding. `input` is the
  // position of the first one in the input line, and is negative for padding.
  struct Segment {
    std::int64_t input = 0;
    std::size_t pixels = 0;
  };

  // The input lines that one line of the copy is made from. A line of padding is null.
  using Lines = std::array<const std::byte*, kWordBytes>;

  void plan_conversion(const GemmGeometry& geometry, const OperandType& input);
  void plan_copy(const GemmGeometry& geometry);
  void plan_bands(const GemmGeometry& geometry);
  void plan_runs(const GemmGeometry& geometry);
  void copy_line(const std::byte* plane, std::size_t ring, std::int64_t position, std::byte* to,
                 std::byte* staging) const;
  void copy_pixels(Lines lines, std::size_t first, std::size_t pixels, std::byte* to,
                   std::byte* staging) const;
  void gather(const std::byte* from, std::size_t pixels, std::byte* to) const;
  std::size_t staging_bytes() const;

  Axis vertical_;
  Axis horizontal_;
  std::size_t input_bytes_;  // The size of one value in the input.
  std::size_t value_bytes_;  // The size that it takes up in the words.
  std::size_t pixel_bytes_;
  std::size_t line_bytes_;
  std::size_t usual_band_;
  std::size_t longest_band_;

  bool copies_ = false;
  std::size_t channels_ = 0;
  std::size_t repeats_ = 1;  // The number of times that each channel is written.
  std::ptrdiff_t channel_step_ = 1;
  bool has_dense_pixels_ = false;  // The copy of adjacent pixels has the same values in the same order.
  bool has_dense_lines_ = false;   // The same holds for whole lines.
  std::vector<Segment> segments_;

  // The remaining conversion is for 8-bit input only.
  ByteCopier copier_ = nullptr;
  ByteConversion conversion_;
  std::int32_t zero_point_ = 0;
  std::size_t lines_in_word_ = 1;
  std::int64_t line_distance_ = 0;
  std::vector<std::byte> padding_line_;  // It is interleaved in place of a line that is outside the input.

  std::vector<std::size_t> runs_;
  std::size_t run_length_ = 0;
  std::size_t run_bytes_ = 0;
};

}  // namespace nnemu::cpu
