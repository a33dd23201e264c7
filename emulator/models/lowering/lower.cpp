#include "emulator/models/lowering/lower.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "emulator/models/lowering/conversion.h"
#include "emulator/models/lowering/run_time.h"
#include "emulator/models/lowering/scope.h"
#include "runtime/core/assert.h"

namespace nnemu::source {
namespace {

bool has_open_shape(const Tensor& tensor, Target target) {
  return tensor.has_run_time_shape && target != Target::kTimingOnly;
}

// Builds one model from nodes of the entry subgraph.
class ModelLowering {
 public:
  ModelLowering(const SharedGraph& graph, Target target)
      : main_(graph->main()),
        constants_(*graph, target, graph),
        analyser_(*graph, target, Analyser::Folding::kSmallConstants),
        emitter_(constants_.budget(), target),
        states_(emitter_),
        scope_(constants_, analyser_, emitter_, &states_, graph->entry) {}

  Scope& scope() { return scope_; }
  States& states() { return states_; }

  void add_input(TensorIndex index) {
    const Tensor& tensor = main_.tensors[index];
    const OperandType type = placeholder_for(tensor, emitter_.target()).type;
    scope_.bind(index, has_open_shape(tensor, emitter_.target())
                           ? emitter_.input_of_any_shape(type, tensor.name)
                           : emitter_.input(type, tensor.name));
  }

  // Lowers the nodes that compute these constants, unless that has been done.
  void add_constants(const std::vector<TensorIndex>& tensors) {
    if (emitter_.target() == Target::kTimingOnly) return;
    std::set<NodeIndex> writers;
    std::vector<TensorIndex> pending = tensors;
    while (!pending.empty()) {
      const TensorIndex index = pending.back();
      pending.pop_back();
      if (index == kOmitted || main_.tensors[index].origin != Origin::kDerived || main_.tensors[index].folded)
        continue;
      const NodeIndex writer = *main_.uses[index].writer;
      if (!constant_nodes_.insert(writer).second) continue;
      writers.insert(writer);
      std::ranges::copy(main_.nodes[writer].arguments, std::back_inserter(pending));
    }
    for (const NodeIndex writer : writers) scope_.lower_node(writer);
  }

  Value output_value(TensorIndex index) {
    const Tensor& tensor = main_.tensors[index];
    const OperandType type = placeholder_for(tensor, emitter_.target()).type;
    if (emitter_.target() == Target::kTimingOnly && tensor.is_constant()) return emitter_.filled(type, 0);
    const Value value = scope_.value_of(index);
    const bool is_written = main_.uses[index].writer.has_value();
    if (value.code() == kOpaque && !is_written)
      unsupported("output '{}' has a type or quantisation that it cannot copy", tensor.name);
    if (tensor.is_stored() && !value.constant)
      unsupported("the data of output '{}' cannot be read", tensor.name);
    return value.code() == type.code || type.code == kOpaque ? value : convert(emitter_, value, type);
  }

  LoweredNodes finish(const std::vector<TensorIndex>& outputs) {
    Values values;
    for (const TensorIndex index : outputs) values.push_back(output_value(index));
    const bool has_results = !values.empty() || !states_.empty();
    if (!has_results && emitter_.custom_count() == 0) return {};
    // A model needs an input and an output. A state that nothing uses provides both.
    if (!has_results || !emitter_.has_inputs())
      states_.read(states_.number_of("unused", "unused"), {kF32, {1}});
    std::ranges::move(states_.last_values(), std::back_inserter(values));

    LoweredNodes lowered{.model = emitter_.finish(values, constants_.graph().relaxed),
                         .outputs = outputs,
                         .states = states_.first_values()};
    lowered.node_of_operation = emitter_.node_of_operation();
    if (emitter_.target() != Target::kTimingOnly) lowered.unsupported = emitter_.custom_operators();
    return lowered;
  }

  cpu::Tensor constant(TensorIndex index) {
    add_constants({index});
    const Value value = evaluate_constants(emitter_, {output_value(index)}).front();
    const std::span<const std::byte> bytes = value.constant->bytes();
    cpu::Tensor tensor{value.type.with_dimensions(carried_shape(value.shape())),
                       {bytes.begin(), bytes.end()}};
    tensor.bytes.resize(tensor.type.bytes());
    return tensor;
  }

 private:
  const Subgraph& main_;
  ConstantStore constants_;
  Analyser analyser_;
  Emitter emitter_;
  States states_;
  Scope scope_;
  std::set<NodeIndex> constant_nodes_;
};

template <class Lower>
auto reporting_errors(const Graph& graph, const Lower& lower) {
  try {
    return lower();
  } catch (...) {
    rethrow_as_input_error(graph.file);
  }
}

bool writes_only_constants(const Subgraph& main, const Node& node) {
  return !node.op.has_side_effects() && std::ranges::all_of(node.outputs, [&](TensorIndex output) {
    return output == kOmitted || main.tensors[output].is_constant();
  });
}

// Only CALL_ONCE calls a subgraph with neither arguments nor results.
bool sets_first_values(const Node& node) {
  return node.arguments.empty() && node.outputs.empty() && !node.subgraphs.empty();
}

std::vector<TensorIndex> inputs_of_part(const Subgraph& main, const std::set<NodeIndex>& nodes,
                                        Target target) {
  std::vector<TensorIndex> inputs;
  std::set<TensorIndex> seen;
  for (const NodeIndex index : nodes) {
    // A node with constant results needs no input at run time. SHAPE, for example, reads no element of its
    // argument.
    if (target != Target::kTimingOnly && writes_only_constants(main, main.nodes[index])) continue;
    for (const TensorIndex argument : main.nodes[index].arguments) {
      if (argument == kOmitted || main.tensors[argument].origin != Origin::kRunTime) continue;
      if (seen.insert(argument).second) inputs.push_back(argument);
    }
    seen.insert(main.nodes[index].outputs.begin(), main.nodes[index].outputs.end());
  }
  std::erase_if(inputs, [&](TensorIndex index) {
    return main.tensors[index].elements() == 0 && !main.tensors[index].has_run_time_shape;
  });
  return inputs;
}

std::vector<TensorIndex> outputs_of_part(const Subgraph& main, const std::set<NodeIndex>& nodes) {
  std::vector<TensorIndex> outputs;
  for (const NodeIndex index : nodes) {
    for (const TensorIndex output : main.nodes[index].outputs) {
      if (output == kOmitted) continue;
      const TensorUses& uses = main.uses[output];
      const bool is_read_outside = std::ranges::any_of(uses.readers, [&](NodeIndex reader) {
        return !nodes.contains(reader) && main.nodes[reader].role != Role::kFolded;
      });
      if (uses.is_output || (is_read_outside && !main.tensors[output].is_constant()))
        outputs.push_back(output);
    }
  }
  return outputs;
}

LoweredNodes lower_part(const SharedGraph& graph, std::set<NodeIndex> nodes, Target target) {
  const Subgraph& main = graph->main();
  ModelLowering lowering(graph, target);
  std::vector<TensorIndex> inputs = inputs_of_part(main, nodes, target);
  const std::vector<TensorIndex> outputs = outputs_of_part(main, nodes);
  for (const TensorIndex input : inputs) lowering.add_input(input);

  const bool computes = target != Target::kTimingOnly;
  // Every part that may touch a variable needs to know its first value.
  if (computes &&
      std::ranges::any_of(nodes, [&](NodeIndex index) { return main.nodes[index].op.has_side_effects(); })) {
    for (const NodeIndex index : main.nodes.indices()) {
      if (sets_first_values(main.nodes[index])) nodes.insert(index);
    }
  }
  for (const NodeIndex index : nodes) {
    if (computes && writes_only_constants(main, main.nodes[index])) continue;
    lowering.add_constants(main.nodes[index].arguments);
    lowering.scope().lower_node(index);
  }
  lowering.add_constants(outputs);
  lowering.states().keep_those_only_written();

  LoweredNodes lowered = lowering.finish(outputs);
  if (lowered.model) lowered.inputs = std::move(inputs);
  return lowered;
}

LoadedModel lower_whole(const SharedGraph& graph, Target target) {
  const Subgraph& main = graph->main();
  if (main.outputs.empty()) invalid("it has no outputs");
  ModelLowering lowering(graph, target);
  for (const TensorIndex input : main.inputs) lowering.add_input(input);
  for (const NodeIndex index : main.nodes.indices()) lowering.scope().lower_node(index);
  LoweredNodes lowered = lowering.finish(main.outputs);

  LoadedModel loaded{.model = std::move(lowered.model),
                     .custom_operators = std::move(lowered.unsupported),
                     .graph = graph,
                     .node_of_operation = std::move(lowered.node_of_operation)};
  for (const TensorIndex input : main.inputs) loaded.inputs.push_back(port_of(main.tensors[input], target));
  for (const TensorIndex output : main.outputs)
    loaded.outputs.push_back(port_of(main.tensors[output], target));
  for (State& state : lowered.states) loaded.states.push_back(std::move(state.first_value));
  return loaded;
}

}  // namespace

LoweredNodes lower_nodes(const SharedGraph& graph, std::span<const NodeIndex> nodes, Target target) {
  NNEMU_ASSERT(target != Target::kNnapi);
  return reporting_errors(*graph, [&] { return lower_part(graph, {nodes.begin(), nodes.end()}, target); });
}

LoadedModel lower_graph(const SharedGraph& graph, Target target) {
  return reporting_errors(*graph, [&] {
    try {
      return lower_whole(graph, target);
    } catch (const NeedsInt64&) {
      return lower_whole(graph, Target::kNnapiWithInt64);
    }
  });
}

cpu::Tensor constant_value(const SharedGraph& graph, TensorIndex tensor, Target target) {
  return reporting_errors(*graph, [&] { return ModelLowering(graph, target).constant(tensor); });
}

OperandType boundary_type(const Tensor& tensor, Target target) {
  return carrier_type(tensor, target)
      .with_dimensions(has_open_shape(tensor, target) ? Dimensions{} : carried_shape(tensor.shape));
}

LoadedModel::Port port_of(const Tensor& tensor, Target target) {
  const bool is_reshaped =
      !has_open_shape(tensor, target) && (tensor.rank() > kCarriedRank || tensor.elements() == 0);
  return {.name = tensor.name,
          .is_int64 = tensor.type == ElementType::kInt64 && target == Target::kNnapi,
          .is_scalar = tensor.rank() == 0,
          .unmerged_shape = is_reshaped ? tensor.shape : Dimensions{},
          .is_complex = tensor.type == ElementType::kComplex64};
}

}  // namespace nnemu::source
