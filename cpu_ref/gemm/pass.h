#pragma once

#include <cstddef>
#include <vector>

#include "cpu_ref/gemm/geometry.h"
#include "cpu_ref/gemm/im2col.h"
#include "cpu_ref/gemm/operands.h"
#include "cpu_ref/gemm/packing.h"
#include "cpu_ref/gemm/sliding.h"
#include "cpu_ref/threads.h"

namespace nnemu::cpu {

// One GEMM, with the im2col, weight packing and microkernel that compute it.
class GemmPass {
 public:
  GemmPass(const GemmGeometry& geometry, const GemmOperands& operands);

  // What one run reads and writes. Its weights are packed, unless reads_raw_weights() is true, and its bias
  // has been repeated fold() times.
  struct Run : GemmBuffers {
    const RequantizationTables* requantization = nullptr;
    std::byte* scratch = nullptr;  // It has scratch_bytes() for this thread alone.
  };

  // Computes an equal share of the output.
  void compute(const Run& run, Part part) const;
  // Computes some lines of a GEMM that has one plane.
  void compute_lines(const Run& run, OutputLines lines) const;
  bool can_read_ring() const { return sliding_ || im2col_.copies_line_by_line(); }

  const GemmGeometry& geometry() const { return geometry_; }
  const WeightPacker& packer() const { return packer_; }
  bool reads_raw_weights() const { return reads_raw_weights_; }
  // Returns the number of adjacent pixels that a narrow depthwise GEMM treats as one, to fill its vectors.
  std::size_t fold() const { return fold_; }
  std::size_t scratch_bytes() const { return sliding_ ? 0 : aligned_size(im2col_.buffer_bytes()); }
  Cycles work() const { return work_; }

 private:
  Microkernel choose_kernel(const GemmOperands& operands) const;
  MicrokernelArgs whole_job() const;
  void compute_plane(const Run& run, MicrokernelArgs& job, const Plane& plane, OutputLines lines) const;
  void compute_band(const Run& run, const MicrokernelArgs& job, PixelGrid<const std::byte> input,
                    PixelGrid<std::byte> output, std::size_t lines) const;

  GemmGeometry geometry_;
  std::size_t lines_per_image_line_;  // It is above 1 if each pixel has been made a line of its own.
  std::size_t input_bytes_;
  std::size_t output_bytes_;
  Im2col im2col_;
  SlidingLoop sliding_;  // If it is not null, it takes the place of im2col and the microkernel.
  std::size_t fold_;
  Microkernel kernel_;
  WeightPacker packer_;
  bool reads_raw_weights_;
  std::vector<std::size_t> runs_;
  Range<float> range_;
  Cycles work_;
};

}  // namespace nnemu::cpu
