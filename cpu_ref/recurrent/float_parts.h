#pragma once

#include <Eigen/Core>
#include <cstddef>

#include "cpu_ref/elementwise/unary_loops.h"
#include "cpu_ref/gemm/gemm.h"
#include "cpu_ref/kernel.h"
#include "runtime/operations/recurrent/recurrent.h"

// What the float cells and SVDF are made of.
namespace nnemu::cpu::recurrent {

using Values = Eigen::Map<Eigen::ArrayXf>;
using ConstValues = Eigen::Map<const Eigen::ArrayXf>;

// A cell's activation, applied to many values. `to` may be `from`.
class CellFunction {
 public:
  explicit CellFunction(ops::CellActivation activation);
  void operator()(const float* from, float* to, std::size_t count) const;

 private:
  FloatUnaryLoop loop_;
  UnaryParameters parameters_;
};

// One matrix among an operation's inputs, made ready to multiply a fixed number of rows.
class WeightMatrix {
 public:
  WeightMatrix(const KernelSpec& spec, std::size_t position, std::size_t rows);

  // result = rows x the matrix's transpose + the bias, if there is one.
  void multiply(const KernelCall& call, const float* rows, ops::InputPosition bias, float* result) const;

 private:
  std::size_t position_;
  Gemm layer_;
};

}  // namespace nnemu::cpu::recurrent
