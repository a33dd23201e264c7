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

// Arguments: an optional number of iterations, an optional condition, the state. The body takes the number of
// the iteration and the condition before the state, and gives the next condition before it.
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
