#include "emulator/models/lowering/scope.h"

#include <algorithm>
#include <utility>

#include "emulator/models/lowering/lowering.h"
#include "emulator/models/lowering/run_time.h"
#include "runtime/core/format.h"

namespace nnemu::source {
namespace {

// Returns true if the output needs no operation, because it is omitted or empty, or `infer` gave its values.
bool is_known_early(const std::optional<Inference::Output>& output) {
  return !output || output->constant || element_count(output->shape) == 0;
}

}  // namespace

Scope::Scope(ConstantStore& constants, Analyser& analyser, Emitter& emitter, States* states,
             SubgraphIndex index)
    : constants_(constants),
      analyser_(analyser),
      emitter_(emitter),
      states_(states),
      index_(index),
      subgraph_(constants.graph().subgraphs[index]) {}

Values Scope::lower(const Values& inputs) {
  if (depth_ > kMaxNesting) too_large("control flow is nested deeper than the limit of {}", kMaxNesting);
  if (subgraph_.inputs.size() != inputs.size()) {
    invalid("subgraph {} takes {} inputs, but is given {}", position(index_), subgraph_.inputs.size(),
            inputs.size());
  }
  emitter_.budget().use_operands(1 + inputs.size() + subgraph_.outputs.size());
  for (std::size_t at = 0; at < inputs.size(); ++at) bind(subgraph_.inputs[at], inputs[at]);
  for (const NodeIndex node : subgraph_.nodes.indices()) lower_node(node);
  Values outputs;
  for (const TensorIndex output : subgraph_.outputs) outputs.push_back(value_of(output));
  return outputs;
}

Values Scope::lower_inline(SubgraphIndex subgraph, const Values& inputs) const {
  Scope inner(constants_, analyser_, emitter_, states_, subgraph);
  inner.depth_ = depth_ + 1;
  return inner.lower(inputs);
}

Values Scope::lower_referenced(SubgraphIndex subgraph, Emitter& emitter, const Values& inputs) const {
  Scope inner(constants_, analyser_, emitter, nullptr, subgraph);
  inner.depth_ = depth_ + 1;
  return inner.lower(inputs);
}

States& Scope::states() const {
  if (states_ == nullptr)
    unsupported("state cannot be kept inside a branch or a loop that is decided at run time");
  return *states_;
}

std::optional<std::int32_t> Scope::state_number(TensorIndex index) const {
  const Tensor& tensor = subgraph_.tensors[index];
  if (tensor.origin != Origin::kVariable || values_.contains(index)) return std::nullopt;
  return states().number_of(fmt::format("tensor {} {}", position(index_), position(index)), tensor.name);
}

Value Scope::value_of(TensorIndex index) {
  if (const auto found = values_.find(index); found != values_.end()) return found->second;
  const Tensor& tensor = subgraph_.tensors[index];
  try {
    if (const std::optional<std::int32_t> state = state_number(index)) {
      return states().read(*state, placeholder_for(tensor, emitter_.target()).type);
    }
    if (!tensor.is_stored() && !tensor.folded && tensor.elements() != 0) {
      invalid("it is read before anything has written it");
    }
    return constants_.value_of(tensor);
  } catch (const InvalidModel& error) {
    invalid("tensor {} '{}': {}", position(index), tensor.name, error.what());
  }
}

void Scope::bind(TensorIndex index, const Value& value) {
  const std::string& name = subgraph_.tensors[index].name;
  emitter_.budget().allocate(name.size());
  values_[index] = emitter_.settle(value, name);
}

void Scope::lower_node(NodeIndex index) {
  const Node& node = subgraph_.nodes[index];
  emitter_.budget().use_operands(1 + node.arguments.size() + node.outputs.size());
  if (depth_ == 0) emitter_.begin_node(index);
  const std::string name = node.name.empty() ? fmt::format("#{}", node.number) : node.name;
  emitter_.name_operations(node.operator_name, name);
  if (emitter_.target() == Target::kTimingOnly) {
    emit_custom(node, describe(node));
    return;
  }

  const std::size_t earlier_custom = emitter_.custom_count();
  std::string reason;
  try {
    if (!node.op.is_known()) unsupported("nnemu does not know this operator");
    std::vector<std::optional<Value>> arguments;
    for (const TensorIndex argument : node.arguments) {
      if (argument == kOmitted) {
        arguments.emplace_back();
      } else if (state_number(argument)) {
        // The operator decides the type of its state, so that is not read here.
        arguments.emplace_back(placeholder_for(subgraph_.tensors[argument], emitter_.target()));
      } else {
        arguments.emplace_back(value_of(argument));
      }
    }
    lower_known({subgraph_, node, arguments});
    return;
  } catch (const Unsupported& error) {
    reason = fmt::format("{}: {}", describe(graph(), index_, node), error.what());
    if (states_ == nullptr) throw Unsupported(reason);
  } catch (const InvalidModel& error) {
    reason = fmt::format("{}: {}", describe(graph(), index_, node), error.what());
    // After an unknown operator, shapes are only what the file declares, and those may be stale.
    const auto is_unknown = [](const Node& other) { return !other.work.is_known(); };
    if (earlier_custom == 0 && std::ranges::none_of(graph().main().nodes, is_unknown))
      throw InvalidModel(reason);
  }
  emitter_.keep_custom(earlier_custom);
  emitter_.name_operations(node.operator_name, name);
  emit_custom(node, std::move(reason));
}

Values Scope::lower_alone(const NodeView& node) {
  lower_known(node);
  Values outputs;
  for (const TensorIndex output : node.node().outputs) {
    outputs.push_back(output == kOmitted ? Value{} : value_of(output));
  }
  return outputs;
}

void Scope::lower_known(const NodeView& node) {
  Inference inferred(node, analyser_);
  bool has_shapes = false;
  try {
    for (std::size_t at = 0; at < node.input_count(); ++at) {
      if (node.has_input(at) && node.argument(at).has_run_time_shape) throw NeedsRunTimeValues();
    }
    node.node().op.infer(inferred);
    for (std::size_t at = 0; at < node.output_count(); ++at) {
      if (node.has_output(at) && !inferred.outputs()[at]) invalid("it lists more outputs than it makes");
    }
    has_shapes = true;
    if (node.node().op.has_side_effects() || !std::ranges::all_of(inferred.outputs(), is_known_early)) {
      lower_with_fallbacks(inferred);
    }
  } catch (const NeedsRunTimeValues&) {
    leave_for_run_time(node, has_shapes ? &inferred : nullptr);
  }
  if (has_shapes) bind_known_outputs(inferred);
}

// NNAPI's operations reject many valid cases, and it is simpler to try them than to repeat their rules.
void Scope::lower_with_fallbacks(const Inference& node) {
  const Operator& op = node.node().op;
  // Control flow is not tried again, because each node of its subgraphs has its own attempts.
  const bool may_fall_back = !op.has_side_effects();
  while (true) {
    try {
      op.lower({node, *this}, emitter_);
      emitter_.reset_preference();
      return;
    } catch (const Unsupported&) {
      if (!may_fall_back || !emitter_.relax_preference()) throw;
    } catch (const InvalidModel&) {
      if (!may_fall_back || !emitter_.relax_preference()) throw;
    }
  }
}

void Scope::bind_known_outputs(const Inference& node) {
  for (std::size_t at = 0; at < node.output_count(); ++at) {
    const std::optional<Inference::Output>& output = node.outputs()[at];
    if (!output || !is_known_early(output)) continue;
    const OperandType type = carrier_type(node.output_tensor(at), emitter_.target());
    bind(node.node().outputs[at],
         {type.with_dimensions(output->shape), output->constant ? output->constant : Constant::copy_of({})});
  }
}

void Scope::leave_for_run_time(const NodeView& node, const Inference* inferred) {
  if (!constants_.owner()) unsupported("a parameter is not known until run time");
  const Values results = emit_run_time_node(emitter_, constants_.owner(), index_, node, inferred);
  for (std::size_t at = 0; at < results.size(); ++at) {
    if (node.has_output(at)) bind(node.node().outputs[at], results[at]);
  }
}

void Scope::emit_custom(const Node& node, std::string description) {
  Values inputs;
  for (const TensorIndex index : node.arguments) {
    if (index == kOmitted) continue;
    const Tensor& tensor = subgraph_.tensors[index];
    const bool reads_weights = emitter_.target() != Target::kTimingOnly && tensor.data;
    if (!values_.contains(index) && tensor.is_constant() && !reads_weights) continue;
    Value value = value_of(index);
    if (value.constant || !tensor.is_stored()) inputs.push_back(std::move(value));
  }
  std::vector<TensorIndex> outputs = node.outputs;
  std::erase(outputs, kOmitted);
  std::vector<OperandType> types;
  types.reserve(outputs.size());
  for (const TensorIndex index : outputs) {
    types.push_back(placeholder_for(subgraph_.tensors[index], emitter_.target()).type);
  }
  const Values results = emitter_.emit_custom(inputs, types, std::move(description));
  for (std::size_t at = 0; at < outputs.size(); ++at) bind(outputs[at], results[at]);
}

}  // namespace nnemu::source
