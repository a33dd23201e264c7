#include "emulator/models/onnx/node_reader.h"

#include <algorithm>
#include <limits>

#include "emulator/base/text.h"
#include "emulator/models/operators/control_flow.h"
#include "emulator/models/operators/onnx/elementwise.h"
#include "runtime/core/format.h"

namespace nnemu::source::onnx {
namespace {

std::int32_t nearest_int32(std::int64_t value) {
  using Limits = std::numeric_limits<std::int32_t>;
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(value, Limits::min(), Limits::max()));
}

}  // namespace

NodeReader::NodeReader(NameScope& scope, const NodeDescription& description, const Attributes& attributes,
                       Node& node)
    : scope_(scope), description_(description), attributes_(attributes), node_(node) {
  for (const std::string& name : description.inputs) node.inputs.push_back(scope.find(name));
  node.arguments = node.inputs;
  types_.assign(output_count(), has_input(0) ? input_type(0) : ElementType::kFloat32);
}

std::vector<Tensor> NodeReader::decode(Decoder decoder) {
  bool trusts_declared_types = decoder == nullptr;
  if (decoder == nullptr) {
    // names_read_by() lists the node's own inputs first. The rest are outer tensors that its subgraphs read,
    // and they become arguments too.
    const std::size_t inputs = input_count() - std::ranges::count(description_.inputs, "");
    const std::vector<std::string_view> names = names_read_by(description_);
    for (std::size_t at = inputs; at < names.size(); ++at) node_.arguments.push_back(scope_.find(names[at]));
  } else {
    try {
      node_.op = decoder(*this);
    } catch (const Unsupported& error) {
      node_.op = TimingOnly{.reason = error.what()};
      trusts_declared_types = true;
    }
    for (const auto& [name, attribute] : attributes_) {
      // Tools keep notes of their own in attributes whose names start with an underscore.
      if (!read_.contains(name) && !name.starts_with('_'))
        cannot_compute("nnemu does not know its attribute " + in_quotes(name));
    }
    if (!uncomputable_.empty() && node_.op.as<TimingOnly>() == nullptr)
      node_.op = TimingOnly{node_.op, uncomputable_};
  }
  std::vector<Tensor> outputs(output_count());
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    outputs[at].type = types_[at];
    const ValueDescription* declared = scope_.declaration_of(description_.outputs[at]);
    if (declared == nullptr) continue;
    outputs[at].declared_shape = scope_.context().shapes.declared_shape(*declared);
    if (trusts_declared_types && declared->type != ElementType::kUndeclared)
      outputs[at].type = declared->type;
  }
  return outputs;
}

std::shared_ptr<const Attribute> NodeReader::attribute(std::string_view name) {
  const auto found = attributes_.find(name);
  if (found == attributes_.end()) return nullptr;
  read_.emplace(name);
  return found->second;
}

template <class T>
const std::vector<T>& NodeReader::list(std::string_view name, std::string_view kind) {
  static const std::vector<T> kNone;
  const std::shared_ptr<const Attribute> found = attribute(name);
  if (!found) return kNone;
  const auto* values = std::get_if<std::vector<T>>(found.get());
  if (values == nullptr) invalid("its `{}` must hold {}", name, kind);
  if (values->size() > kMaxListLength)
    too_large("a `{}` has {} entries; the limit is {}", name, values->size(), kMaxListLength);
  scope_.context().budget.allocate(values->size() * sizeof(T));
  return *values;
}

Integers NodeReader::integers(std::string_view name) {
  Integers values;
  for (const std::int64_t value : list<std::int64_t>(name, "integers"))
    values.push_back(nearest_int32(value));
  return values;
}

std::vector<float> NodeReader::numbers(std::string_view name) { return list<float>(name, "floats"); }

std::vector<std::string> NodeReader::texts(std::string_view name) {
  std::vector<std::string> texts;
  for (const std::string& text : list<std::string>(name, "text")) {
    scope_.context().budget.allocate(text.size());
    texts.push_back(text);
  }
  return texts;
}

std::int32_t NodeReader::integer(std::string_view name, std::optional<std::int32_t> fallback) {
  const Integers values = integers(name);
  if (!values.empty()) return values.front();
  if (!fallback) invalid("it has no `{}`", name);
  return *fallback;
}

float NodeReader::number(std::string_view name, float fallback) {
  const std::vector<float> values = numbers(name);
  return values.empty() ? fallback : values.front();
}

std::string NodeReader::text(std::string_view name, std::string_view fallback) {
  const std::vector<std::string> values = texts(name);
  return values.empty() || values.front().empty() ? std::string(fallback) : values.front();
}

ElementType NodeReader::element_type(std::string_view name, ElementType fallback) {
  const ElementType given = element_type_of(integer(name, 0));
  if (given == ElementType::kUndeclared && fallback == ElementType::kUndeclared)
    invalid("it has no `{}`", name);
  return given == ElementType::kUndeclared ? fallback : given;
}

const GraphDescription& NodeReader::graph(std::string_view name) {
  const auto* found = std::get_if<std::shared_ptr<const GraphDescription>>(attribute(name).get());
  if (found == nullptr) invalid("its `{}` must be a graph", name);
  return **found;
}

Tensor NodeReader::stored(std::string_view name) {
  const Attribute* found = attribute(name).get();
  const auto shape_of = [&](const auto& values) {
    scope_.context().budget.allocate(values.size() * sizeof(values.front()));
    return Dimensions{to_size(std::ssize(values))};
  };
  if (const auto* tensor = std::get_if<Tensor>(found)) return *tensor;
  if (const auto* values = std::get_if<std::vector<std::int64_t>>(found))
    return stored_integers(shape_of(*values), *values);
  if (const auto* values = std::get_if<std::vector<float>>(found))
    return stored_floats(shape_of(*values), *values);
  if (const auto* values = std::get_if<std::vector<std::string>>(found)) {
    const Dimensions shape = shape_of(*values);
    return {.type = ElementType::kString,
            .origin = Origin::kStored,
            .data = Constant::copy_of({}),
            .declared_shape = shape,
            .shape = shape};
  }
  invalid("its `{}` must be a tensor or a list", name);
}

void NodeReader::ignore(std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) attribute(name);
}

const Tensor& NodeReader::input_tensor(std::size_t at) const {
  if (!has_input(at)) invalid("input {} is missing", at);
  return scope_.tensor(input(at));
}

TensorIndex NodeReader::attribute_or_input(std::string_view name, std::size_t at) {
  return has(name) ? constant(stored(name)) : input(at);
}

void NodeReader::set_type(ElementType type, std::size_t at) {
  if (at < types_.size()) types_[at] = type;
}

std::vector<SubgraphIndex> NodeReader::add_subgraphs(const std::vector<NameScope::Callee>& callees,
                                                     std::size_t skipped_outputs) {
  node_.subgraphs = scope_.add_subgraphs(callees, node_.arguments);
  for (const SubgraphIndex index : node_.subgraphs) {
    const Subgraph& subgraph = scope_.context().graph.subgraphs[index];
    if (subgraph.outputs.size() != skipped_outputs + output_count()) {
      invalid("its subgraph has {} outputs, but must have {}", subgraph.outputs.size(),
              skipped_outputs + output_count());
    }
    for (std::size_t at = 0; at < output_count(); ++at)
      set_type(subgraph.tensors[subgraph.outputs[skipped_outputs + at]].type, at);
  }
  return node_.subgraphs;
}

Tensor read_constant(NodeReader& node) {
  if (node.output_count() != 1) invalid("it must have one output");
  for (const std::string_view name :
       {"value", "sparse_value", "value_ints", "value_floats", "value_strings"}) {
    if (node.has(name)) return node.stored(name);
  }
  for (const std::string_view name : {"value_int", "value_float", "value_string"}) {
    if (!node.has(name)) continue;
    Tensor scalar = node.stored(name);
    if (element_count(scalar.shape) != 1) invalid("its `{}` must be a single value", name);
    scalar.declared_shape = scalar.shape = {};
    return scalar;
  }
  invalid("it has no value");
}

// The names of an expansion must differ from those of the fused node's inputs, which it reads from outside.
std::string Expansion::fresh_name() {
  std::string name;
  do {
    name = fmt::format("{}/{}", node_.description().operator_name, name_count_++);
  } while (std::ranges::count(node_.description().inputs, name) > 0);
  return name;
}

std::string Expansion::constant(Tensor tensor) {
  tensor.name = fresh_name();
  return graph_.constants.emplace_back(std::move(tensor)).name;
}

std::string Expansion::add(std::string_view operator_name, std::vector<std::string> inputs,
                           Attributes attributes) {
  return add_many(operator_name, std::move(inputs), std::move(attributes), 1).front();
}

std::vector<std::string> Expansion::add_many(std::string_view operator_name, std::vector<std::string> inputs,
                                             Attributes attributes, std::size_t outputs) {
  NodeDescription node{.inputs = std::move(inputs), .attributes = std::move(attributes)};
  if (const std::size_t colon = operator_name.find(':'); colon != std::string_view::npos) {
    node.domain = operator_name.substr(0, colon);
    operator_name.remove_prefix(colon + 1);
  }
  node.operator_name = operator_name;
  while (node.outputs.size() < outputs) node.outputs.push_back(fresh_name());
  return graph_.nodes.emplace_back(std::move(node)).outputs;
}

Attributes Expansion::forwarded(std::initializer_list<std::string_view> names) {
  Attributes attributes;
  for (const std::string_view name : names) {
    if (node_.has(name)) attributes.emplace(name, node_.attribute(name));
  }
  return attributes;
}

Operator Expansion::finish(std::vector<std::string> outputs) {
  outputs.resize(std::min(outputs.size(), node_.output_count()));
  // An output that the node leaves out is not computed, and the first one takes its place.
  for (std::size_t at = 0; at < outputs.size(); ++at)
    graph_.outputs.push_back({outputs[node_.has_output(at) ? at : 0]});
  node_.set_arguments({});
  return Call{node_.add_subgraphs({{&graph_, {}, &opsets_}}).front(), node_.description().operator_name};
}

}  // namespace nnemu::source::onnx
