#pragma once

#include <cstdint>
#include <string>

#include "emulator/models/graph/graph.h"
#include "emulator/models/graph/operator.h"

// Branches, loops, calls and resource variables.
namespace nnemu::source {

// Arguments: the condition, then the inputs of both branches.
struct If {
  static constexpr bool kHasSideEffects = true;
  SubgraphIndex then_branch{};
  SubgraphIndex else_branch{};

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Both subgraphs take all the arguments, and the body gives their next values.
struct While {
  static constexpr bool kHasSideEffects = true;
  SubgraphIndex condition{};
  SubgraphIndex body{};

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Runs a subgraph on its arguments. This is a StableHLO composite, or a fused ONNX operator that a decoder
// has expanded into other nodes.
struct Call {
  static constexpr bool kHasSideEffects = true;
  SubgraphIndex subgraph{};
  std::string name;  // Such as "odml.rms_norm".

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Runs a subgraph before the first run, to give the variables their first values.
struct CallOnce {
  static constexpr bool kHasSideEffects = true;
  SubgraphIndex subgraph{};

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

struct VariableHandle {
  std::int32_t variable = 0;  // A position in Graph::variables.

  void infer(Inference& node) const;
};

// Arguments: a handle.
struct ReadVariable {
  static constexpr bool kHasSideEffects = true;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

// Arguments: a handle, the value.
struct AssignVariable {
  static constexpr bool kHasSideEffects = true;

  void infer(Inference& node) const;
  void lower(const Lowering& node, Emitter& emitter) const;
};

}  // namespace nnemu::source
