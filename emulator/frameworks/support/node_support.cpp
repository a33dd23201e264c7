#include "emulator/frameworks/support/node_support.h"

#include <algorithm>

#include "emulator/base/text.h"
#include "emulator/frameworks/support/rule_sets.h"
#include "emulator/models/operators/binary.h"
#include "emulator/models/operators/convolution.h"
#include "emulator/models/operators/image.h"
#include "emulator/models/operators/indexing.h"
#include "emulator/models/operators/layout.h"
#include "emulator/models/operators/matrix.h"
#include "emulator/models/operators/normalization.h"
#include "emulator/models/operators/pooling.h"
#include "emulator/models/operators/reduction.h"
#include "runtime/core/format.h"

namespace nnemu::frameworks {
namespace {

OperatorFacts::Tensor tensor_facts(const source::Tensor& tensor) {
  if (tensor.has_run_time_shape) return {tensor.name, Dimensions(tensor.rank()), 0, true};
  return {tensor.name, tensor.shape, tensor.bytes()};
}

// Returns true for a constant list of integers, such as axes or sizes. An integer bias does not count, and is
// recognised by having a scale.
bool is_parameter_tensor(const source::Tensor& tensor) {
  return tensor.is_constant() && tensor.quantization.scales.empty() &&
         (tensor.type == ElementType::kInt32 || tensor.type == ElementType::kInt64);
}

void add_activation(OperatorFacts& facts, source::Activation activation) {
  facts.parameters.emplace_back("activation", static_cast<int>(activation));
}

void add_window(OperatorFacts& facts, const source::Window& window, Dimensions kernel) {
  if (window.layout == source::Layout::kChannelsFirst) facts.channel_axis = 1;
  for (std::size_t axis = 0; axis < kernel.size(); ++axis) {
    facts.strides.push_back(static_cast<std::uint32_t>(window.stride(axis)));
    facts.dilations.push_back(static_cast<std::uint32_t>(window.dilation(axis)));
  }
  if (kernel.size() == 2) {
    facts.parameters.insert(facts.parameters.end(), {{"stride_h", window.stride(0)},
                                                     {"stride_w", window.stride(1)},
                                                     {"dilation_h", window.dilation(0)},
                                                     {"dilation_w", window.dilation(1)},
                                                     {"window_h", kernel[0]},
                                                     {"window_w", kernel[1]}});
  }
  facts.kernel = std::move(kernel);
}

template <class Kind>
void add_convolution(OperatorFacts& facts, const NodeContext& node) {
  const Kind* convolution = node.node().op.as<Kind>();
  const source::Tensor* filter = node.subgraph().argument(node.node(), 1);
  if (convolution == nullptr || filter == nullptr || filter->rank() < 3) return;
  add_window(facts, convolution->window,
             source::FilterShape::of(filter->shape, convolution->filter_layout).spatial);
  add_activation(facts, convolution->activation);
}

void add_pool(OperatorFacts& facts, const NodeContext& node, const source::Pool& pool) {
  Dimensions kernel(pool.size.begin(), pool.size.end());
  const source::Tensor* input = node.subgraph().argument(node.node(), 0);
  if (kernel.empty() && input != nullptr && input->rank() >= 3) {
    kernel = source::ImageShape::of(input->shape, pool.window.layout).spatial;
  }
  add_window(facts, pool.window, std::move(kernel));
  add_activation(facts, pool.activation);
}

// The parameters have the names of the same NNAPI inputs.
void add_parameters(OperatorFacts& facts, const NodeContext& node) {
  const source::Operator& op = node.node().op;
  const auto add = [&](std::string_view name, double value) { facts.parameters.emplace_back(name, value); };
  add_convolution<source::Convolution>(facts, node);
  add_convolution<source::TransposedConvolution>(facts, node);
  if (const auto* pool = op.as<source::Pool>()) add_pool(facts, node, *pool);
  if (const auto* binary = op.as<source::Binary>()) add_activation(facts, binary->activation);
  if (const auto* dense = op.as<source::FullyConnected>()) add_activation(facts, dense->activation);
  if (const auto* concatenate = op.as<source::Concatenate>()) add("axis", concatenate->axis);
  if (const auto* gather = op.as<source::Gather>()) add("axis", gather->axis);
  if (const auto* pack = op.as<source::Pack>()) add("axis", pack->axis);
  if (const auto* reduce = op.as<source::Reduce>()) add("keep_dims", reduce->keep_dimensions);
  if (const auto* to_depth = op.as<source::SpaceToDepth>()) add("block_size", to_depth->block_size);
  if (const auto* to_space = op.as<source::DepthToSpace>()) add("block_size", to_space->block_size);
  if (const auto* softmax = op.as<source::Softmax>()) {
    add("beta", softmax->beta);
    add("axis", softmax->axis);
  }
  if (const auto* resize = op.as<source::Resize>()) {
    add("align_corners", resize->align_corners);
    add("half_pixel", resize->half_pixel_centers);
  }
}

// A merged node is not seen, so the reader is its head or, if the tensor is inside its own group, whatever
// reads its result.
void add_readers(OperatorFacts& facts, const source::Subgraph& subgraph, TensorIndex result) {
  const NodeIndex writer = *subgraph.uses[result].writer;
  std::vector<TensorIndex> tensors{result};
  for (std::size_t at = 0; at < tensors.size(); ++at) {
    if (tensors[at] == source::kOmitted) continue;
    for (const NodeIndex index : subgraph.uses[tensors[at]].readers) {
      const source::Node& reader = subgraph.nodes[index];
      if (reader.role == source::Role::kFolded) continue;
      if (!reader.runs() && reader.head == writer) {
        tensors.insert(tensors.end(), reader.outputs.begin(), reader.outputs.end());
        continue;
      }
      const source::Node& seen = reader.runs() ? reader : subgraph.nodes[reader.head];
      facts.readers.push_back({{subgraph, seen}, printable(seen.operator_name)});
    }
  }
}

std::optional<Rejection> check_operator(const NodeSupport& support, const NodeContext& context) {
  const source::Node& node = context.node();
  const auto lists_it = [&](const std::vector<OperatorName>& names) {
    return !names.empty() && OperatorSpellings(context.subgraph(), node).is_among(names);
  };
  if (lists_it(support.also)) return std::nullopt;
  if (support.rules != nullptr) {
    if (auto rejection = support.rules->table.check_in_either_format(context)) return rejection;
  }
  if (support.operators) {
    if (lists_it(*support.operators)) return std::nullopt;
    return Rejection{Rejection::Reason::kOperator,
                     fmt::format("{} is not in supports.operations", printable(node.operator_name))};
  }
  if (!node.is_custom || support.rules != nullptr) return std::nullopt;
  return Rejection{
      Rejection::Reason::kOperator,
      fmt::format("{} is a custom operator that supports.operations and supports.also do not list",
                  printable(node.operator_name))};
}

}  // namespace

NodeSupport node_support_of(const Supports& supports) {
  return {.rules = supports.rules ? find_rule_set(name_of(*supports.rules)) : nullptr,
          .operators = supports.operations,
          .also = supports.also,
          .except = supports.except};
}

std::optional<OperandCode> operand_code_of(ElementType type) {
  using enum OperandCode;
  static constexpr std::pair<ElementType, OperandCode> kCodes[] = {
      {ElementType::kFloat32, kTensorFloat32},     {ElementType::kFloat16, kTensorFloat16},
      {ElementType::kFloat64, kTensorFloat64},     {ElementType::kInt8, kTensorQuant8AsymmSigned},
      {ElementType::kUint8, kTensorQuant8Asymm},   {ElementType::kInt16, kTensorQuant16Symm},
      {ElementType::kUint16, kTensorQuant16Asymm}, {ElementType::kInt32, kTensorInt32},
      {ElementType::kUint32, kTensorUint32},       {ElementType::kInt64, kTensorInt64},
      {ElementType::kUint64, kTensorUint64},       {ElementType::kBool, kTensorBool8}};
  for (const auto& [element, code] : kCodes) {
    if (element == type) return code;
  }
  return std::nullopt;
}

OperatorFacts facts_of(const NodeContext& node) {
  const source::Node& stored = node.node();
  OperatorFacts facts{.name = {node.subgraph(), stored}, .version = stored.version, .number = stored.number};
  // The arguments put the data first, even where the file starts with an axis or a shape.
  const std::vector<TensorIndex>& inputs = stored.arguments.empty() ? stored.inputs : stored.arguments;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (inputs[at] == source::kOmitted) continue;
    const source::Tensor& tensor = node.tensor(inputs[at]);
    if (at == 0) {
      facts.type = operand_code_of(tensor.type);
      facts.type_name = name_of(tensor.type);
      facts.activations.push_back(tensor_facts(tensor));
    }
    if (at == 0 || !is_parameter_tensor(tensor)) facts.tensors.push_back(tensor_facts(tensor));
  }
  for (std::size_t at = 0; at < node.output_count(); ++at) {
    if (node.output_index(at) == source::kOmitted) continue;
    facts.tensors.push_back(tensor_facts(node.output(at)));
    if (at == 0) facts.activations.push_back(facts.tensors.back());
    add_readers(facts, node.subgraph(), node.output_index(at));
  }
  add_parameters(facts, node);
  return facts;
}

std::optional<Rejection> check_support(const NodeSupport& support, const NodeContext& node) {
  if (!node.node().runs()) return std::nullopt;
  if (const auto answer = support.overrides.find(&node.node()); answer != support.overrides.end()) {
    if (answer->second) return std::nullopt;
    return Rejection{Rejection::Reason::kRule, "the device's delegate did not accept it"};
  }
  if (auto rejection = check_operator(support, node)) return rejection;
  if (support.except.empty()) return std::nullopt;

  const OperatorFacts facts = facts_of(node);
  for (std::size_t at = 0; at < support.except.size(); ++at) {
    std::string evidence;
    if (!matches(support.except[at], facts, &evidence)) continue;
    return Rejection{
        .reason = Rejection::Reason::kException,
        .text = fmt::format("it matches supports.except[{}]{}{}", at, evidence.empty() ? "" : ": ", evidence),
        .pattern = at};
  }
  return std::nullopt;
}

}  // namespace nnemu::frameworks
