#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "cpu_ref/fusion/elementwise_chain.h"
#include "cpu_ref/gemm/gemm.h"
#include "cpu_ref/kernel.h"

namespace nnemu::cpu {

// A convolution or matrix product, with the padding before it and the chain after it.
struct FusedLayer {
  Gemm gemm;
  ElementwiseChain chain;
  SpatialAxis vertical;
  const OperandView* input = nullptr;
  const OperandView* weights = nullptr;
  const OperandView* bias = nullptr;  // It may be null.

  Gemm::Buffers buffers(const void* from, void* to) const {
    return {from, weights->data, bias ? bias->data : nullptr, to, chain.length() > 0 ? &chain : nullptr};
  }
};

// Computes consecutive float convolutions of one image a few lines at a time, so that the images between them
// never leave the cache. Each of those is a ring of lines, in which line y has the place y modulo its length.
class BandedLayers {
 public:
  // Every layer must have constant weights and a single GEMM.
  explicit BandedLayers(std::vector<FusedLayer> layers);

  void operator()(std::byte* output, Scratch& scratch) const;

 private:
  struct Ring {
    std::size_t lines = 0;
    std::size_t offset = 0;  // Its place in a thread's scratch memory.
  };

  // Where one thread has got to. `next` has the first line that each layer has not computed.
  struct Progress {
    std::byte* scratch = nullptr;
    std::byte* output = nullptr;
    std::span<std::size_t> next;
  };

  std::size_t line_bytes(std::size_t layer) const {
    return layers_[layer].vertical.output_step * sizeof(float);
  }
  std::size_t plan_rings(std::size_t band);
  void compute_up_to(std::size_t index, std::size_t end, const Progress& progress) const;

  std::vector<FusedLayer> layers_;
  std::vector<Ring> rings_;  // It has the result of each layer but the last.
  std::size_t band_ = 1;     // The number of lines that the last layer computes at a time.
  std::size_t ring_bytes_ = 0;
  std::size_t scratch_bytes_ = 0;
  Cycles work_ = 0;
};

}  // namespace nnemu::cpu
