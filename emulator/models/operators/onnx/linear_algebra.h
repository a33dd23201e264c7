#pragma once

#include <string>

#include "emulator/models/graph/operator.h"

// ONNX's matrix operators, other than the plain product.
namespace nnemu::source::onnx {

// Computes alpha * a * b + beta * c for two matrices. Arguments: a, b, an optional c.
struct Gemm {
  float alpha = 1;
  float beta = 1;
  bool transpose_a = false;
  bool transpose_b = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// FusedMatMul, which computes alpha * a * b.
struct ScaledMatrixProduct {
  struct Side {
    bool transposed = false;
    // If true, this side is [rows, batch axes..., columns]. If false, it is [batch axes..., rows, columns].
    bool rows_come_first = false;
  };
  float alpha = 1;
  Side a;
  Side b;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

struct Einsum {
  std::string equation;  // Such as "bij,bjk->bik".

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Gives the determinant of each matrix in the last two axes.
struct Determinant {
  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source::onnx
