#pragma once

#include <cstddef>
#include <memory>

#include "cpu_ref/buffer.h"
#include "cpu_ref/gemm/geometry.h"
#include "cpu_ref/gemm/microkernels.h"
#include "cpu_ref/gemm/operands.h"
#include "cpu_ref/gemm/packing.h"
#include "cpu_ref/gemm/winograd_transforms.h"
#include "cpu_ref/threads.h"

namespace nnemu::cpu {

// Computes a float 3x3 convolution with Winograd's F(2x2, 3x3), as in Lavin and Gray, "Fast Algorithms for
// Convolutional Neural Networks" (2016). Each tile of 2x2 outputs takes 16 matrix products in place of 36.
// Larger tiles would save more, but unlike this size they round much worse than the plain sum does.
class WinogradConvolution {
 public:
  // Neither choice depends on the processor or on whether the weights are constant, because it changes how
  // the results are rounded.
  static bool suits_filter(std::size_t height, std::size_t width, std::size_t depth, std::size_t columns);
  static bool suits(const GemmGeometry& geometry, const GemmOperands& operands);

  WinogradConvolution(const GemmGeometry& geometry, const GemmOperands& operands);

  // Returns false if it has left the epilogue to the caller.
  bool run(const GemmBuffers& buffers, Scratch& scratch) const;

 private:
  // What one thread computes, and its memory for one block of tiles.
  struct Share {
    GemmBuffers buffers;  // Its weights are packed.
    MicrokernelArgs job;
    std::byte* inputs = nullptr;
    std::byte* products = nullptr;
    const float* zeros = nullptr;  // It stands for a pixel of padding.
    float* unused = nullptr;       // It takes the results that lie outside an image of odd size.
  };

  // Adjacent tiles of one plane, which are counted along the lines.
  struct TileBlock {
    Plane plane;
    std::size_t first = 0;
    std::size_t count = 0;
  };

  std::size_t tiles() const { return tiles_across_ * divide_up(geometry_.vertical.outputs, 2); }
  std::size_t most_tiles() const { return std::min(tiles(), usual_tiles_ + usual_tiles_ / 2); }
  std::size_t matrix_bytes(std::size_t row_bytes) const;
  void pack(const void* weights, Scratch& scratch, std::byte* packed) const;
  void compute(Share& share, Part part) const;
  void transform_inputs(const Share& share, const TileBlock& block) const;
  void multiply(Share& share, const TileBlock& block) const;
  void transform_products(const Share& share, const TileBlock& block) const;
  void apply_epilogue(const Share& share, const TileBlock& block) const;

  GemmGeometry geometry_;
  Range<float> range_;
  WinogradTransforms transforms_;
  std::size_t tiles_across_;
  std::size_t usual_tiles_;  // The number of tiles in every block but the last.
  // The bytes that one tile has in each of the 16 matrices of inputs and of products.
  std::size_t input_row_bytes_;
  std::size_t product_row_bytes_;
  Microkernel kernel_;
  WeightPacker packer_;
  std::shared_ptr<const Buffer> packed_;  // It is null unless the weights are constant.
  Cycles work_;
};

}  // namespace nnemu::cpu
