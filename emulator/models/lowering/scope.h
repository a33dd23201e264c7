#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "emulator/models/lowering/analyser.h"
#include "emulator/models/lowering/emitter.h"
#include "emulator/models/lowering/states.h"

namespace nnemu::source {

// Lowers the nodes of one subgraph, and holds the value that each of its tensors has so far.
class Scope {
 public:
  // `states` is null where the model can hold neither states nor custom operations, as in a branch of an IF.
  // A node that cannot be lowered then throws Unsupported.
  Scope(ConstantStore& constants, Analyser& analyser, Emitter& emitter, States* states, SubgraphIndex index);

  // Lowers every node in order, and returns the outputs.
  Values lower(const Values& inputs);
  void lower_node(NodeIndex index);
  // Lowers a node for the given arguments, and returns a value for each of its outputs.
  Values lower_alone(const NodeView& node);

  // Lowers another subgraph into this model.
  Values lower_inline(SubgraphIndex subgraph, const Values& inputs) const;
  // Lowers another subgraph into the model of a branch or a loop.
  Values lower_referenced(SubgraphIndex subgraph, Emitter& emitter, const Values& inputs) const;

  const Graph& graph() const { return constants_.graph(); }
  Emitter& emitter() const { return emitter_; }
  States& states() const;

  // Returns the number of the state that a variable tensor holds, or nothing for any other tensor.
  std::optional<std::int32_t> state_number(TensorIndex index) const;
  Value value_of(TensorIndex index);
  void bind(TensorIndex index, const Value& value);

 private:
  // Lowers a node whose operator nnemu knows.
  void lower_known(const NodeView& node);
  void lower_with_fallbacks(const Inference& node);
  void bind_known_outputs(const Inference& node);
  // `inferred` is null if the shapes of the outputs are not known either.
  void leave_for_run_time(const NodeView& node, const Inference* inferred);
  void emit_custom(const Node& node, std::string description);

  ConstantStore& constants_;
  Analyser& analyser_;
  Emitter& emitter_;
  States* states_;
  SubgraphIndex index_;
  const Subgraph& subgraph_;
  std::unordered_map<TensorIndex, Value> values_;
  std::size_t depth_ = 0;
};

}  // namespace nnemu::source
