#pragma once

#include <Eigen/Core>
#include <cstddef>

#include "cpu_ref/elementwise/unary_loops.h"
#include "cpu_ref/gemm/gemm.h"
#include "cpu_ref/kernel.h"
#include "runtime/operations/recurrent/recurrent.h"

// Building blocks of the floating-point RNN, LSTM and SVDF kernels.
namespace nnemu::cpu::recurrent {

using Values = Eigen::Map<Eigen::ArrayXf>;
using ConstValues = Eigen::Map<const Eigen::ArrayXf>;

// Applies a cell's activation to an array. `to` may equal `from`.
class CellFunction {
 public:
  explicit CellFunction(ops::CellActivation activation);
  void operator()(const float* from, float* to, std::size_t count) const;

 private:
  FloatUnaryLoop loop_;
  UnaryParameters parameters_;
};

// A weight matrix among an operation's inputs, prepared for multiplying a fixed number of rows.
class WeightMatrix {
 public:
  WeightMatrix(const KernelSpec& spec, std::size_t position, std::size_t rows);

  // Computes result = rows x transpose(matrix) + bias. The bias is optional.
  void multiply(const KernelCall& call, const float* rows, ops::InputPosition bias, float* result) const;

 private:
  std::size_t position_;
  Gemm gemm_;
};

}  // namespace nnemu::cpu::recurrent
