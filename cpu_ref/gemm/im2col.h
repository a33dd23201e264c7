#pragma once

#include <vector>

#include "cpu_ref/gemm/geometry.h"
#include "cpu_ref/gemm/im2col_copy.h"
#include "cpu_ref/gemm/microkernels.h"

namespace nnemu::cpu {

// The im2col stage of a GEMM. It arranges the input so that every window is the same few contiguous runs of
// words, with no bounds checks. Unlike a classic im2col it does not duplicate pixels that windows share.
// Input that already has this form is read in place. Other input is copied, padded and widened in bands of
// lines that fit the cache.
class Im2col {
 public:
  Im2col(const GemmGeometry& geometry, const OperandType& input);

  // These two give the values of the same names in MicrokernelArgs.
  const std::vector<std::size_t>& runs() const { return runs_; }
  std::size_t run_bytes() const { return run_bytes_; }
  // Returns the number of weights that multiply one run.
  std::size_t run_length() const { return run_length_; }

  // Return the most output lines that present() can prepare at once, and the buffer size that it needs.
  std::size_t band_lines() const { return band_lines_; }
  std::size_t buffer_bytes() const;

  // Prepares the input for some output lines, and returns the address of the first pixel of each window.
  PixelGrid<const std::byte> present(const std::byte* plane, std::size_t first_line, std::size_t lines,
                                     std::byte* buffer) const;

 private:
  // One axis of the copy. It holds either the padded input or, if that is shorter, each window in turn. This
  // bounds the size of the copy for any stride and dilation.
  struct Axis {
    SpatialAxis source;
    bool by_window = false;

    std::size_t stride() const { return by_window ? source.window.taps : source.window.stride; }
    std::size_t dilation() const { return by_window ? 1 : source.window.dilation; }
    std::size_t size_for(std::size_t outputs) const;
    // Returns the input position for a position in the copy, or a negative number for padding.
    std::int64_t input_at(std::int64_t position) const;
  };

  // Adjacent pixels of a line that either come from adjacent input pixels or are all padding. `input` is the
  // position of the first one in the input line, and is negative for padding.
  struct Segment {
    std::int64_t input = 0;
    std::size_t pixels = 0;
  };

  void plan_copy(const GemmGeometry& geometry, const OperandType& input);
  void plan_runs(const GemmGeometry& geometry);
  void copy_line(const std::byte* plane, std::int64_t position, std::byte* to) const;

  Axis vertical_;
  Axis horizontal_;
  std::size_t input_bytes_;  // The size of one value in the input.
  std::size_t value_bytes_;  // The size of one value as the microkernels read it.
  std::size_t pixel_bytes_;
  std::size_t line_bytes_;
  std::size_t band_lines_;

  PixelCopier copier_ = nullptr;  // It is null if the input is read in place.
  PixelCopy copy_;
  std::vector<Segment> segments_;

  std::vector<std::size_t> runs_;
  std::size_t run_length_ = 0;
  std::size_t run_bytes_ = 0;
};

}  // namespace nnemu::cpu
