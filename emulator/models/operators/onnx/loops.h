#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "emulator/models/graph/graph.h"
#include "emulator/models/graph/operator.h"

// ONNX's loops. A body gives the next values of the state, and then values that are stacked over all
// iterations. The outer tensors that a body reads follow the other arguments, and the body's other inputs.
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
  bool has_batch = false;  // As in opset 8, the first axis of every tensor counts separate scans.

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source::onnx
