#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "emulator/models/graph/graph.h"
#include "emulator/models/graph/operator.h"

// ONNX's loops. The state is the values that one iteration passes to the next. A body returns the next state,
// and then any values that are stacked over all iterations. If a body reads tensors of the outer graph, those
// come last among both the node's arguments and the body's inputs.
namespace nnemu::source::onnx {

// Arguments: an optional maximum number of iterations, an optional condition, the state.
// The body's inputs are the iteration's number, the condition and the state. Its outputs are the next
// condition, the next state and the values to stack.
struct Loop {
  SubgraphIndex body{};
  std::size_t state_count = 0;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: the state, the sequences. The body takes the state, and one element of each sequence.
struct Scan {
  struct Sequence {
    std::int32_t axis = 0;
    bool reversed = false;
  };
  SubgraphIndex body{};
  std::size_t state_count = 0;
  std::vector<Sequence> inputs;
  std::vector<Sequence> outputs;
  // True in opset 8, where the first axis of every tensor is a batch, and each entry is scanned separately.
  bool has_batch = false;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source::onnx
