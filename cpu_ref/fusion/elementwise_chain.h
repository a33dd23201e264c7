#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "cpu_ref/elementwise/binary_loops.h"
#include "cpu_ref/gemm/operands.h"
#include "runtime/operations/operation_view.h"

namespace nnemu::cpu {

// One of the operations that a fused kernel computes.
struct FusedOperation {
  // The views must stay where they are. The kernel reads the inputs' addresses from them on each run.
  OperationView view;
  // For each input, the position of the earlier operation that writes it, if that is one of the fused ones.
  std::vector<std::optional<std::size_t>> writers;
};

// Returns true for the operations that an ElementwiseChain may be able to compute.
bool is_chainable(OperationCode code);

// Computes float operations on single elements a few kilobytes at a time, so that their intermediate results
// stay in the first-level cache. It runs the loops of the operations' own kernels, so it gives the same
// results.
class ElementwiseChain final : public Epilogue {
 public:
  // Makes the chain of the operations from `first` on. If `first` is not 0, the operation before it has
  // written the results that apply() gets. Returns nothing if an operation has an operand or a function that
  // it lacks.
  static std::optional<ElementwiseChain> of(std::span<const FusedOperation> operations, std::size_t first);

  // If the chain starts by clamping, this is left to the operation before it.
  Range<float> first_limits() const { return first_limits_; }
  std::size_t length() const { return stages_.size(); }

  void apply(float* results, std::size_t first, std::size_t count) const override;

 private:
  static constexpr std::size_t kChunk = 1024;
  static constexpr std::size_t kMostSlots = 5;  // Slot 0 is the results, and the others are on the stack.

  // An operand is an earlier result of the chain, a constant that repeats, or an input of an operation.
  struct Source {
    std::optional<std::size_t> slot;
    std::vector<float> repeated;  // It holds enough repeats for a chunk that starts anywhere in the first.
    std::size_t period = 0;
    const OperandView* input = nullptr;
    bool moves = true;  // It is false for an input with a single element.
  };

  struct Stage {
    std::vector<Source> sources;
    std::size_t slot = 0;
    // It has one of these two loops.
    FloatBinaryLoop binary = nullptr;
    std::function<void(const float* from, float* to, std::size_t count)> unary;
    // It is set if the binary loop clamps its results, or if the unary one does nothing else.
    std::optional<Range<float>> range;
  };

  class Builder;

  std::vector<Stage> stages_;
  Range<float> first_limits_ = kNoLimits;
};

}  // namespace nnemu::cpu
