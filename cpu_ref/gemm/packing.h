#pragma once

#include <string>

#include "cpu_ref/gemm/geometry.h"
#include "cpu_ref/gemm/microkernels.h"

namespace nnemu::cpu {

// Packs the weights of a GEMM into panels, in the order that the microkernels read them. 8-bit weights are
// widened to pairs of 16-bit values, and a run of odd length is padded with a zero.
class WeightPacker {
 public:
  // `run_length` is Im2col::run_length(), and `lanes` is the width of the panels that the microkernel reads.
  WeightPacker(const GemmGeometry& geometry, const OperandType& weights, std::size_t run_length,
               std::size_t lanes);

  std::size_t matrix_bytes() const { return panels_.count() * panel_words_ * kWordBytes; }
  std::size_t bytes() const { return matrices_.count * matrix_bytes(); }

  // Returns a cache key that holds everything the packed form depends on, apart from the weights themselves.
  std::string key() const;

  void pack(const std::byte* weights, std::byte* packed) const;

 private:
  // One of the dimensions that the weights of a column span.
  struct Dimension {
    std::ptrdiff_t size = 0;
    std::ptrdiff_t step = 0;
  };

  template <class From, class To>
  void pack_panel(const From* first_column, To* packed) const;

  Dimension vertical_;
  Dimension horizontal_;
  Dimension depth_;
  std::ptrdiff_t column_step_;
  Matrices matrices_;
  Panels panels_;
  OperandCode code_;
  std::int32_t zero_point_;
  std::size_t run_length_;
  std::size_t panel_words_ = 0;
};

}  // namespace nnemu::cpu
