#pragma once

#include <string>

#include "cpu_ref/gemm/geometry.h"
#include "cpu_ref/gemm/microkernels.h"
#include "runtime/operations/operation_view.h"

namespace nnemu::cpu {

// Packs the weights of a GEMM in the order that a microkernel reads them. A packed matrix is one word for
// each column, if the weights are packed as 8 or 16 bits, and then the panels. That word is the term that
// makes up for the input's zero point.
class WeightPacker {
 public:
  struct Format {
    WeightLayout layout;
    std::size_t run_length = 0;  // These two come from Im2col.
    std::int32_t input_zero_point = 0;
    std::size_t fold = 1;  // The number of times that the columns are repeated.
  };

  WeightPacker(const GemmGeometry& geometry, const OperandType& weights, const Format& format);

  std::size_t terms_bytes() const { return terms_bytes_; }
  std::size_t panel_bytes() const { return panel_bytes_; }
  std::size_t matrix_bytes() const { return terms_bytes_ + panels_.count() * panel_bytes_; }
  std::size_t bytes() const { return matrices_.count * matrix_bytes(); }

  // A weight minus its zero point may not fit a byte. A depthwise GEMM then stores it as the sum of several
  // layers, for each of which the microkernel reads the window again. Any other stores it with a zero point
  // of 128 steps, and makes up the difference with MicrokernelArgs::window_factor.
  std::size_t layers() const { return layers_; }
  std::int32_t window_factor() const { return subtracted_ - zero_point_; }

  // Returns a cache key that holds everything the packed form depends on, apart from the weights themselves.
  std::string key() const;

  void pack(const std::byte* weights, std::byte* packed) const;

 private:
  // One of the dimensions that the weights of a column span.
  struct Dimension {
    std::ptrdiff_t size = 0;
    std::ptrdiff_t step = 0;
  };

  // Calls visit(offset of a weight in its column, offset of its place in the first lane of a panel).
  template <class Visit>
  void for_each_weight(const Visit& visit) const;
  template <class From, class To>
  void pack_matrix(const From* weights, std::byte* packed) const;
  template <class From, class To>
  void pack_panel(const From* weights, std::size_t first_column, To* packed, std::byte* terms) const;

  Dimension vertical_;
  Dimension horizontal_;
  Dimension depth_;
  Dimension columns_;
  Matrices matrices_;
  Format format_;
  Panels panels_;
  OperandCode code_;
  std::int32_t zero_point_;
  std::int32_t subtracted_;    // What is subtracted from each weight as it is packed.
  bool groups_lines_ = false;  // A group holds vertical taps, and not adjacent values of a run.
  std::size_t layers_ = 1;
  std::size_t layer_size_ = 0;  // The number of weights in one layer of a panel.
  std::size_t terms_bytes_ = 0;
  std::size_t panel_bytes_ = 0;
};

}  // namespace nnemu::cpu
