#include "emulator/models/lowering/analyser.h"

#include <algorithm>
#include <utility>

#include "emulator/models/lowering/scope.h"
#include "runtime/core/format.h"

namespace nnemu::source {

// One pass over a subgraph, with the value that each of its tensors has so far.
class Analyser::Pass {
 public:
  Pass(Analyser& analyser, SubgraphIndex index)
      : analyser_(analyser),
        index_(index),
        subgraph_(analyser.graph().subgraphs[index]),
        annotated_(analyser.annotates() ? &analyser.annotated_->subgraphs[index] : nullptr) {}

  Inference::Call run(const Values& inputs, const std::vector<ElementType>& types) {
    if (subgraph_.inputs.size() != inputs.size()) {
      invalid("subgraph {} takes {} inputs, but is given {}", position(index_), subgraph_.inputs.size(),
              inputs.size());
    }
    analyser_.budget().use_operands(1 + inputs.size() + subgraph_.outputs.size());
    for (std::size_t at = 0; at < inputs.size(); ++at) {
      annotate(subgraph_.inputs[at], inputs[at], at < types.size() ? types[at] : ElementType::kUndeclared);
      values_[subgraph_.inputs[at]] = inputs[at];
    }
    Inference::Call call{.work = {.kind = WorkClass::kNone}};
    for (const NodeIndex node : subgraph_.nodes.indices()) call.work += visit(node);
    for (const TensorIndex output : subgraph_.outputs) {
      call.outputs.push_back(value_of(output));
      call.types.push_back(subgraph_.tensors[output].type);
    }
    return call;
  }

 private:
  bool is_small(std::size_t elements) const {
    return analyser_.folds_everything() || elements <= kMaxListLength;
  }

  const Value& value_of(TensorIndex index) {
    if (const auto found = values_.find(index); found != values_.end()) return found->second;
    const Tensor& tensor = subgraph_.tensors[index];
    try {
      const Value value = placeholder_for(tensor, analyser_.target());
      if (tensor.origin == Origin::kVariable) return values_[index] = value;
      if (!tensor.is_stored() && value.elements() != 0) invalid("it is read before anything has written it");
      check_stored_size(tensor);
      return values_[index] = is_small(value.elements()) ? analyser_.constants_.value_of(tensor) : value;
    } catch (const InvalidModel& error) {
      invalid("tensor {} '{}': {}", position(index), tensor.name, error.what());
    }
  }

  void annotate(TensorIndex index, const Value& value, ElementType type) {
    if (annotated_ == nullptr) return;
    Tensor& tensor = annotated_->tensors[index];
    if (tensor.is_stored())
      invalid("tensor {} '{}' is a constant, but is written", position(index), tensor.name);
    if (tensor.type == ElementType::kUndeclared) tensor.type = type;
    tensor.shape = value.shape();
    tensor.has_run_time_shape = value.has_run_time_shape;
  }

  Work visit(NodeIndex index) {
    const Node& node = subgraph_.nodes[index];
    analyser_.budget().use_operands(1 + node.arguments.size() + node.outputs.size());
    try {
      std::vector<std::optional<Value>> arguments;
      for (const TensorIndex argument : node.arguments) {
        arguments.push_back(argument == kOmitted ? std::nullopt : std::optional(value_of(argument)));
      }
      Inference inference({subgraph_, node, arguments}, analyser_);
      const bool is_exact = infer(inference);
      Work work = inference.work();
      work.is_estimate |= !is_exact;
      record_outputs(inference, is_exact);
      if (annotated_ != nullptr) annotated_->nodes[index].work = work;
      return work;
    } catch (const InvalidModel& error) {
      invalid("{}: {}", describe(analyser_.graph(), index_, node), error.what());
    }
  }

  // Sets every output. Returns false if their shapes are not known until run time.
  bool infer(Inference& node) {
    bool is_exact = true;
    for (std::size_t at = 0; at < node.input_count(); ++at) {
      is_exact &= !node.has_input(at) || !node.argument(at).has_run_time_shape;
    }
    try {
      if (!node.node().op.is_known()) unsupported("it has no shape rule");
      node.set_work(WorkClass::kOther);
      node.node().op.infer(node);
      for (std::size_t at = 0; at < node.output_count(); ++at) {
        if (node.has_output(at) && !node.outputs()[at]) invalid("it lists more outputs than it makes");
      }
      return is_exact;
    } catch (const NeedsRunTimeValues&) {
      is_exact = false;
    } catch (const Unsupported&) {
      node.set_work(WorkClass::kUnknown);
      analyser_.has_unchecked_shapes_ = true;
      // A node with no usable shape rule is trusted to have the shapes that the file declares.
      is_exact = true;
    } catch (const InvalidModel&) {
      // The model is at fault only if the shapes that the rule saw were neither estimated nor unchecked.
      if (is_exact && !analyser_.has_unchecked_shapes_) throw;
    }
    for (std::size_t at = 0; at < node.output_count(); ++at) {
      if (node.has_output(at) && !node.outputs()[at]) set_declared_shape(node, at, is_exact);
    }
    return is_exact;
  }

  // Sets the shape of an output for which no shape rule gave one. That is usually the shape that the file
  // declares. Argument 0's present shape is used instead in two cases: if the file declares the same shape
  // for both, since the user may have resized the argument, and as an estimate of a run-time shape that the
  // file leaves out.
  static void set_declared_shape(Inference& node, std::size_t at, bool is_exact) {
    const std::optional<Dimensions>& declared = node.output_tensor(at).declared_shape;
    const bool follows =
        node.has_input(0) && (declared ? declared == node.input_tensor(0).declared_shape : !is_exact);
    Dimensions shape = follows ? node.shape(0) : declared.value_or(Dimensions{});
    std::ranges::replace(shape, 0U, 1U);
    node.set_shape(std::move(shape), at, node.has_input(0) ? ElementType::kUndeclared : ElementType::kOther);
  }

  void record_outputs(const Inference& node, bool is_exact) {
    const std::vector<TensorIndex>& outputs = node.node().outputs;
    const bool is_derived = is_exact && !node.node().op.has_side_effects() &&
                            std::ranges::all_of(node.node().arguments, [&](TensorIndex argument) {
                              return argument == kOmitted || subgraph_.tensors[argument].is_constant();
                            });
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      if (!node.has_output(at)) continue;
      const Inference::Output& output = *node.outputs()[at];
      Value value{carrier_type(output.type, node.output_tensor(at).quantization, analyser_.target())
                      .with_dimensions(output.shape)};
      value.has_run_time_shape = !is_exact;
      if (is_exact) value.constant = value.elements() == 0 ? Constant::copy_of({}) : output.constant;
      annotate(outputs[at], value, output.type);
      values_[outputs[at]] = std::move(value);
    }
    if (is_exact && is_worth_folding(node)) fold(node);
    if (annotated_ == nullptr) return;
    for (const TensorIndex output : outputs) {
      if (output == kOmitted) continue;
      Tensor& tensor = annotated_->tensors[output];
      tensor.folded = values_[output].constant;
      tensor.origin = is_derived || tensor.folded ? Origin::kDerived : Origin::kRunTime;
    }
  }

  bool is_worth_folding(const Inference& node) const {
    if (node.node().op.has_side_effects()) return false;
    for (std::size_t at = 0; at < node.input_count(); ++at) {
      if (node.has_input(at) && !node.is_known(at)) return false;
    }
    // Many models unpack a hundred small biases, and no shape depends on those.
    const bool unpacks_weights = node.work().kind == WorkClass::kConversion && node.has_output(0) &&
                                 is_float(node.output_tensor().type) && node.elements(0) > kMaxRank;
    if (unpacks_weights && !analyser_.folds_everything()) return false;
    return std::ranges::all_of(node.outputs(), [&](const std::optional<Inference::Output>& output) {
      return !output || (!output->constant && is_small(element_count(output->shape)));
    });
  }

  // Computes the node's outputs now, so that later shape rules can read them as constants.
  void fold(const Inference& node) {
    try {
      Emitter emitter(analyser_.budget(), analyser_.target());
      const Values results =
          Scope(analyser_.constants_, analyser_, emitter, nullptr, index_).lower_alone(node);
      for (std::size_t at = 0; at < results.size(); ++at) {
        if (!node.has_output(at)) continue;
        Value& value = values_[node.node().outputs[at]];
        if (results[at].code() == value.code() && !results[at].type.channels)
          value.constant = results[at].constant;
      }
    } catch (const Unsupported&) {
      return;  // The outputs are then computed when the model runs.
    } catch (const InvalidModel&) {
      return;  // Lowering reports this, if it turns out that the node runs.
    }
  }

  Analyser& analyser_;
  SubgraphIndex index_;
  const Subgraph& subgraph_;
  Subgraph* annotated_;
  std::unordered_map<TensorIndex, Value> values_;
};

Analyser::Analyser(Graph& graph) : annotated_(&graph), constants_(graph, Target::kInternal) {}

Analyser::Analyser(const Graph& graph, Target target, Folding folding)
    : folding_(folding), constants_(graph, target) {}

Inference::Call Analyser::run(SubgraphIndex index, const Values& inputs,
                              const std::vector<ElementType>& types) {
  if (!graph().subgraphs.has(index)) invalid("there is no subgraph {}", position(index));
  if (std::ranges::count(callers_, index) > 0) invalid("subgraph {} calls itself", position(index));
  if (callers_.size() > kMaxNesting)
    too_large("control flow is nested deeper than the limit of {}", kMaxNesting);
  callers_.push_back(index);
  try {
    Inference::Call call = Pass(*this, index).run(inputs, types);
    callers_.pop_back();
    return call;
  } catch (...) {
    callers_.pop_back();
    throw;
  }
}

Value placeholder_for(const Tensor& tensor, Target target) {
  Value value{carrier_type(tensor, target).with_dimensions(tensor.shape)};
  check_size(value.type);
  if (value.elements() == 0) value.constant = Constant::copy_of({});
  return value;
}

std::string describe(const Graph& graph, SubgraphIndex subgraph, const Node& node) {
  std::string text = describe(node);
  if (subgraph != graph.entry)
    text.insert(text.find(" ("), fmt::format(" of subgraph {}", position(subgraph)));
  return text;
}

}  // namespace nnemu::source
