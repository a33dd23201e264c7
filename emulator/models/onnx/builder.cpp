#include "emulator/models/onnx/builder.h"

#include <algorithm>
#include <set>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/models/graph/errors.h"
#include "emulator/models/onnx/decoders/decoders.h"
#include "emulator/models/onnx/node_reader.h"
#include "emulator/models/onnx/quantized_groups.h"
#include "runtime/core/format.h"

namespace nnemu::source::onnx {
namespace {

// Counts one level of nesting for as long as it lives.
class NestingLevel {
 public:
  explicit NestingLevel(std::size_t& depth) : depth_(depth) {
    if (depth_ > kMaxNesting) {
      too_large("functions and control flow are nested deeper than the limit of {}", kMaxNesting);
    }
    ++depth_;
  }
  NestingLevel(const NestingLevel&) = delete;
  NestingLevel& operator=(const NestingLevel&) = delete;
  ~NestingLevel() { --depth_; }

 private:
  std::size_t& depth_;
};

// Functions let a small file repeat a long name or list many times, so each use is counted.
void count_against(Budget& budget, const NodeDescription& node) {
  budget.use_operands(1 + node.inputs.size() + node.outputs.size());
  std::size_t bytes = node.operator_name.size() + node.domain.size() + node.overload.size();
  for (const std::string& name : node.inputs) bytes += name.size();
  for (const std::string& name : node.outputs) bytes += name.size();
  for (const auto& [name, attribute] : node.attributes) {
    bytes += sizeof(Attribute) + name.size();
    if (const auto* graph = std::get_if<std::shared_ptr<const GraphDescription>>(attribute.get())) {
      budget.use_operands((*graph)->constants.size() + (*graph)->inputs.size() + (*graph)->outputs.size());
      for (const NodeDescription& inner : (*graph)->nodes) count_against(budget, inner);
    }
  }
  budget.allocate(bytes);
}

// Most operators of the first opsets mean the same today, but these broadcast or were declared differently.
void check_opset(const NodeDescription& node, std::int32_t opset, const std::string& file) {
  static const std::set<std::string_view> kChanged{
      "BatchNormalization", "Cast", "Dropout", "GRU", "LSTM", "PRelu", "RNN", "Tile", "Upsample"};
  if (!node.domain.empty() || opset >= kOldestOpset) return;
  if (!kChanged.contains(node.operator_name) && !node.attributes.contains("broadcast")) return;
  throw InputError({file},
                   fmt::format("the model uses {} as it was in opset {}; the oldest known is {}",
                               in_quotes(node.operator_name), opset, kOldestOpset),
                   "Export it again, or upgrade it with onnx.version_converter.");
}

}  // namespace

Graph build_graph(const ModelDescription& model, const InputShapes& shapes) {
  BuildContext context{shapes, Budget(model.file_bytes)};
  context.graph.format = Format::kOnnx;
  context.graph.file = model.file;
  context.graph.file_bytes = model.file_bytes;
  for (const FunctionDescription& function : model.functions) {
    context.functions[{function.domain, function.name, function.overload}] = &function;
  }
  context.graph.entry = context.graph.subgraphs.add({});
  NameScope::Target target;
  NameScope(context, target, model.opsets).add_graph(model.graph, {});
  context.graph.subgraphs[context.graph.entry] = std::move(target.subgraph);
  return std::move(context.graph);
}

NameScope::NameScope(BuildContext& context, Target& target, const Opsets& opsets)
    : context_(context), target_(target), opsets_(&opsets) {}

TensorIndex NameScope::add_tensor(Tensor tensor) {
  context_.budget.use_operands(1);
  tensor.name = shown_name(tensor.name);
  return target_.subgraph.tensors.add(std::move(tensor));
}

TensorIndex NameScope::find(std::string_view name) {
  if (name.empty()) return kOmitted;
  if (const auto found = names_.find(name); found != names_.end()) return found->second;
  if (outer_ == nullptr) invalid("nothing writes the tensor {}", in_quotes(name));
  const TensorIndex outside = outer_->find(name);
  if (outside == kOmitted) return kOmitted;
  if (outer_->tensor(outside).is_stored()) return names_[name] = add_tensor(outer_->tensor(outside));
  // A run-time tensor of an outer graph is "captured": add_subgraphs() makes it an extra input of this one.
  if (!captures_.contains(outside)) {
    captures_[outside] =
        add_tensor({.name = outer_->tensor(outside).name, .type = outer_->tensor(outside).type});
  }
  return names_[name] = captures_[outside];
}

const Node* NameScope::writer_of(TensorIndex index) const {
  const auto found = target_.writers.find(index);
  return found == target_.writers.end() ? nullptr : &target_.subgraph.nodes[found->second];
}

const ValueDescription* NameScope::declaration_of(std::string_view name) const {
  const auto found = declarations_.find(name);
  return found == declarations_.end() ? nullptr : found->second;
}

void NameScope::define(std::string_view name, TensorIndex index) {
  if (!name.empty() && !names_.emplace(name, index).second)
    invalid("the tensor {} is written twice", in_quotes(name));
}

void NameScope::add_graph(const GraphDescription& graph, const std::vector<ElementType>& types) {
  const NestingLevel level(context_.depth);
  Subgraph& subgraph = target_.subgraph;
  subgraph.name = shown_name(graph.name);
  target_.next_number = static_cast<std::uint32_t>(graph.nodes.size());
  context_.budget.use_operands(1 + graph.inputs.size() + graph.outputs.size() + graph.inner_values.size());
  for (const auto* values : {&graph.inner_values, &graph.outputs}) {
    for (const ValueDescription& value : *values) declarations_[value.name] = &value;
  }
  // Some exporters store a shared constant twice.
  for (const Tensor& constant : graph.constants) names_[constant.name] = add_tensor(constant);
  for (const ValueDescription& input : graph.inputs) {
    if (const auto found = names_.find(input.name);
        found != names_.end() && tensor(found->second).is_stored())
      continue;
    Tensor added{.name = input.name, .type = input.type};
    if (outer_ == nullptr) {
      if (input.type == ElementType::kUndeclared) invalid("input {} has no type", in_quotes(input.name));
      added.declared_shape = added.shape = context_.shapes.by_input.at(input.name);
    } else if (subgraph.inputs.size() < types.size()) {
      added.type = types[subgraph.inputs.size()];
    }
    subgraph.inputs.push_back(add_tensor(std::move(added)));
    define(input.name, subgraph.inputs.back());
  }
  if (outer_ != nullptr && subgraph.inputs.size() != types.size()) {
    invalid("its subgraph has {} inputs, but must have {}", subgraph.inputs.size(), types.size());
  }
  add_nodes(graph, /*are_in_the_file=*/true);
  for (const ValueDescription& output : graph.outputs) {
    subgraph.outputs.push_back(find(output.name));
    if (subgraph.outputs.back() == kOmitted) invalid("an output of the graph is left out");
  }
  form_quantized_groups(subgraph, context_.budget);
}

std::vector<SubgraphIndex> NameScope::add_subgraphs(const std::vector<Callee>& callees,
                                                    std::vector<TensorIndex>& arguments) {
  std::vector<Target> targets(callees.size());
  std::vector<std::map<TensorIndex, TensorIndex>> captures;
  std::set<TensorIndex> captured;
  for (std::size_t at = 0; at < callees.size(); ++at) {
    NameScope inner(context_, targets[at], callees[at].opsets == nullptr ? *opsets_ : *callees[at].opsets);
    inner.outer_ = this;
    inner.function_attributes_ = function_attributes_;
    inner.add_graph(*callees[at].graph, callees[at].input_types);
    for (const auto& [outside, inside] : inner.captures_) captured.insert(outside);
    captures.push_back(std::move(inner.captures_));
  }
  std::vector<SubgraphIndex> indices;
  for (std::size_t at = 0; at < callees.size(); ++at) {
    Subgraph& subgraph = targets[at].subgraph;
    for (const TensorIndex outside : captured) {
      subgraph.inputs.push_back(captures[at].contains(outside)
                                    ? captures[at][outside]
                                    : subgraph.tensors.add({.type = tensor(outside).type}));
    }
    indices.push_back(context_.graph.subgraphs.add(std::move(subgraph)));
  }
  arguments.insert(arguments.end(), captured.begin(), captured.end());
  return indices;
}

void NameScope::add_nodes(const GraphDescription& graph, bool are_in_the_file) {
  for (const NodeDescription& node : graph.nodes) count_against(context_.budget, node);
  for (const std::size_t at : execution_order(graph.nodes)) {
    add_node(graph.nodes[at], are_in_the_file ? static_cast<std::uint32_t>(at) : target_.next_number++);
  }
}

void NameScope::add_node(const NodeDescription& description, std::uint32_t number) {
  const bool has_name = !description.name.empty() || description.outputs.empty();
  const auto opset = opsets_->find(description.domain);
  Node node{.number = number,
            .name = shown_name(prefix_ + (has_name ? description.name : description.outputs.front())),
            .operator_name = shown_name(description.operator_name),
            .domain = shown_name(description.domain),
            .version = opset == opsets_->end() ? 1 : opset->second};
  if (opset == opsets_->end() && description.domain.empty()) invalid("it does not say which opset it uses");
  check_opset(description, node.version, context_.graph.file);
  try {
    const Attributes attributes = resolved(description.attributes);
    const Decoder decoder = find_decoder(description.domain, description.operator_name);
    const auto function =
        context_.functions.find({description.domain, description.operator_name, description.overload});
    if (decoder == nullptr && function != context_.functions.end()) {
      inline_function(*function->second, description, attributes);
      return;
    }
    NodeReader reader(*this, description, attributes, node);
    if (description.domain.empty() && description.operator_name == "Constant") {
      Tensor constant = read_constant(reader);
      constant.name = prefix_ + description.outputs.front();
      define(description.outputs.front(), add_tensor(std::move(constant)));
      return;
    }
    node.is_custom = !description.domain.empty() && decoder == nullptr;
    for (Tensor& output : reader.decode(decoder)) {
      const std::string& name = description.outputs[node.outputs.size()];
      output.name = prefix_ + name;
      node.outputs.push_back(name.empty() ? kOmitted : add_tensor(std::move(output)));
      define(name, node.outputs.back());
    }
  } catch (const InvalidModel& error) {
    invalid("{}: {}", describe(node), error.what());
  }
  const NodeIndex index = target_.subgraph.nodes.add(std::move(node));
  for (const TensorIndex output : target_.subgraph.nodes[index].outputs) {
    if (output != kOmitted) target_.writers[output] = index;
  }
}

void NameScope::inline_function(const FunctionDescription& function, const NodeDescription& call,
                                const Attributes& attributes) {
  const NestingLevel level(context_.depth);
  const GraphDescription& body = function.body;
  if (call.inputs.size() > body.inputs.size() || call.outputs.size() > body.outputs.size()) {
    invalid("it has more inputs or outputs than its function");
  }
  context_.budget.use_operands(body.inputs.size() + function.defaults.size() + function.opsets.size() +
                               opsets_->size());
  Attributes given = attributes;
  given.insert(function.defaults.begin(), function.defaults.end());
  Opsets opsets = function.opsets;
  opsets.insert(opsets_->begin(), opsets_->end());

  NameScope inner(context_, target_, opsets);
  inner.function_attributes_ = &given;
  inner.prefix_ = shown_name(prefix_ + (call.name.empty() ? call.operator_name : call.name) + "/");
  for (std::size_t at = 0; at < body.inputs.size(); ++at) {
    inner.define(body.inputs[at].name, at < call.inputs.size() ? find(call.inputs[at]) : kOmitted);
  }
  const std::size_t earlier_tensors = target_.subgraph.tensors.size();
  inner.add_nodes(body, /*are_in_the_file=*/false);
  for (std::size_t at = 0; at < call.outputs.size(); ++at) {
    if (call.outputs[at].empty()) continue;
    const TensorIndex result = inner.find(body.outputs[at].name);
    if (result != kOmitted && position(result) >= earlier_tensors)
      tensor(result).name = shown_name(prefix_ + call.outputs[at]);
    define(call.outputs[at], result);
  }
}

// A reference to an attribute that the call leaves out is left out too.
Attributes NameScope::resolved(const Attributes& attributes) const {
  Attributes result;
  for (const auto& [name, attribute] : attributes) {
    const auto* reference = std::get_if<AttributeReference>(attribute.get());
    if (reference == nullptr) {
      result[name] = attribute;
    } else if (function_attributes_ != nullptr && function_attributes_->contains(reference->name)) {
      result[name] = function_attributes_->at(reference->name);
    }
  }
  return result;
}

}  // namespace nnemu::source::onnx
