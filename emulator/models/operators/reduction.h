#pragma once

#include <cstdint>

#include "emulator/models/graph/operator.h"

// Reductions, running sums and ranking.
namespace nnemu::source {

// Arguments: x, the axes. If the axes are omitted, all are reduced; if their list is empty, none is.
struct Reduce {
  enum class Function : std::uint8_t { kMean, kSum, kProduct, kMax, kMin, kAny, kAll };
  Function function = Function::kMean;
  // If true, each reduced axis stays with size 1. If false, it is removed.
  bool keep_dimensions = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, the axis.
struct CumulativeSum {
  // If true, each sum leaves out its own element.
  bool exclusive = false;
  // If true, the sums accumulate from the end of the axis.
  bool reverse = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// ARG_MAX and ARG_MIN. Arguments: x, the axis. The output is int64 unless it declares a type.
struct ArgExtreme {
  bool is_max = true;
  bool keep_dimensions = false;
  bool prefers_last = false;  // Among equal values, true picks the last and false the first.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: x, k. It gives the values and their positions, and prefers the first among equal values.
struct TopK {
  std::int32_t axis = -1;
  bool largest = true;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
