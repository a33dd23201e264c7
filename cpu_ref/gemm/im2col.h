#pragma once

#include <vector>

#include "cpu_ref/gemm/geometry.h"
#include "cpu_ref/gemm/im2col_copy.h"
#include "cpu_ref/gemm/microkernels.h"

namespace nnemu::cpu {

// Presents a product's input so that every window is the same few runs of words, with no edges to test for.
// Where the input is not already so, it is copied, padded and widened, in bands of lines that fit the cache.
class Im2col {
 public:
  Im2col(const GemmGeometry& geometry, const OperandType& input);

  // As in MicrokernelArgs.
  const std::vector<std::size_t>& runs() const { return runs_; }
  std::size_t run_bytes() const { return run_bytes_; }
  // The number of weights that go with a run.
  std::size_t run_length() const { return run_length_; }

  // The most lines of output to ask for at once, and the room that they need.
  std::size_t band_lines() const { return band_lines_; }
  std::size_t buffer_bytes() const;

  // The first pixel of each window, for some lines of the output.
  PixelGrid<const std::byte> present(const std::byte* plane, std::size_t first_line, std::size_t lines,
                                     std::byte* buffer) const;

 private:
  // One axis of the copy. It is the input with its padding, or each window in turn if that is shorter, which
  // bounds the copy whatever the stride and the dilation.
  struct Axis {
    SpatialAxis source;
    bool by_window = false;

    std::size_t stride() const { return by_window ? source.window.taps : source.window.stride; }
    std::size_t dilation() const { return by_window ? 1 : source.window.dilation; }
    std::size_t size_for(std::size_t outputs) const;
    // Negative for padding.
    std::int64_t input_at(std::int64_t position) const;
  };

  // Neighbouring pixels of a line that come from neighbouring inputs, or are all padding.
  struct Segment {
    std::int64_t input = 0;
    std::size_t pixels = 0;
  };

  void plan_copy(const GemmGeometry& geometry, const OperandType& input);
  void plan_runs(const GemmGeometry& geometry);
  void copy_line(const std::byte* plane, std::int64_t position, std::byte* to) const;

  Axis vertical_;
  Axis horizontal_;
  std::size_t input_bytes_;  // Of one value, in the input.
  std::size_t value_bytes_;  // And as tiles read it.
  std::size_t pixel_bytes_;
  std::size_t line_bytes_;
  std::size_t band_lines_;

  PixelCopier copier_ = nullptr;  // Null if the input is read where it is.
  PixelCopy copy_;
  std::vector<Segment> segments_;

  std::vector<std::size_t> runs_;
  std::size_t run_length_ = 0;
  std::size_t run_bytes_ = 0;
};

}  // namespace nnemu::cpu
