#include "emulator/simulation/devices/support/operation_matcher.h"

#include <algorithm>
#include <set>

#include "emulator/frameworks/support/node_support.h"
#include "emulator/simulation/devices/model_summary.h"
#include "emulator/simulation/devices/source_nodes.h"
#include "runtime/operations/matching.h"

namespace nnemu {
namespace {

std::optional<double> scalar_value(const OperandView& input) {
  if (input.data == nullptr) return std::nullopt;
  switch (input.code()) {
    case OperandCode::kInt32:
      return input.integer();
    case OperandCode::kBool:
      return input.flag() ? 1 : 0;
    case OperandCode::kFloat32:
    case OperandCode::kFloat16:
      return input.real();
    default:
      return std::nullopt;
  }
}

// Returns the value of a named parameter. An optional trailing input that was omitted has its default value.
std::optional<double> parameter_value(const OperationView& operation, std::string_view name) {
  const std::vector<const ops::Slot*> given = ops::input_slots(operation);
  if (given.empty()) return std::nullopt;
  for (std::size_t index = 0; index < given.size(); ++index) {
    if (given[index]->name == name) return scalar_value(operation.inputs[index]);
  }
  const ops::Signature& signature = ops::closest_signature(*ops::find_definition(operation.code), operation);
  const auto slot = std::ranges::find(signature.inputs, name, &ops::Slot::name);
  if (slot == signature.inputs.end()) return std::nullopt;
  return slot->default_value;
}

std::optional<std::string> find_matching_node(const OperationPattern& pattern, const SourceNodes& part) {
  for (const source::NodeIndex index : part.nodes) {
    std::string evidence;
    if (part.node(index).runs() &&
        frameworks::matches(pattern, frameworks::facts_of({part.graph->main(), index}), &evidence))
      return source::describe(part.node(index)) + (evidence.empty() ? "" : ": ") + evidence;
  }
  return std::nullopt;
}

// A node's results are those outputs of its operations that the model returns or that another node reads.
std::vector<OperandIndex> results_of_matching_nodes(const OperationPattern& pattern, const Model& model,
                                                    const SourceNodes& part) {
  std::set<source::NodeIndex> matching;
  for (const source::NodeIndex index : part.nodes) {
    if (part.node(index).runs() &&
        frameworks::matches(pattern, frameworks::facts_of({part.graph->main(), index})))
      matching.insert(index);
  }
  const Readers readers(model);
  std::vector<OperandIndex> results;
  for (const Operation& operation : model.operations) {
    const source::NodeIndex node = part.node_of(operation);
    if (!matching.contains(node)) continue;
    const auto is_elsewhere = [&](OperationIndex reader) {
      return part.node_of(model.operations[reader]) != node;
    };
    for (const OperandIndex output : operation.outputs) {
      if (model.operands[output].lifetime == Lifetime::kOutput ||
          std::ranges::any_of(readers.of(output), is_elsewhere))
        results.push_back(output);
    }
  }
  return results;
}

}  // namespace

// Every compilation asks about every operation, so this collects only the facts that the pattern tests.
bool OperationMatcher::matches(const OperationPattern& pattern, OperationIndex index, std::string* evidence) {
  const Operation& operation = model_.operations[index];
  if (operation.is_auxiliary) return false;
  frameworks::OperatorFacts facts{.name = operation.code, .number = operation.number};
  if (!pattern.types.empty() && !operation.inputs.empty()) {
    facts.type = model_.operands[operation.inputs[0]].type.code;
    facts.type_name = element_name(*facts.type);
  }
  if (!frameworks::may_match(pattern, facts)) return false;

  const bool tests_channels = pattern.channels || pattern.channels_not_multiple_of;
  const bool tests_tensors = pattern.rank || pattern.dimension || pattern.bytes || pattern.unknown_shape ||
                             !pattern.axes.empty() || tests_channels;
  const bool tests_window = pattern.kernel || pattern.stride || pattern.dilation;
  if (tests_tensors || tests_window || !pattern.parameters.empty()) declared_.assign(model_, operation);
  if (tests_tensors) add_tensors(operation, facts);
  if (tests_channels && parameter_value(declared_.view(), "nchw") == 1) facts.channel_axis = 1;
  if (tests_window) add_window(facts);
  add_parameters(pattern, facts);
  if (!pattern.feeds.empty()) add_readers(operation, facts);
  return frameworks::matches(pattern, facts, evidence);
}

void OperationMatcher::add_tensors(const Operation& operation, frameworks::OperatorFacts& facts) const {
  facts.tensors.reserve(operation.inputs.size() + operation.outputs.size());
  const auto add = [&](OperandIndex index, bool is_first) {
    const Operand& operand = model_.operands[index];
    const OperandType& type = operand.type;
    if (!type.is_tensor() || operand.lifetime == Lifetime::kOmitted) return;
    facts.tensors.push_back({operand.name, type.dimensions, static_cast<double>(type.bytes()),
                             !type.has_known_size(), position(index)});
    if (is_first) facts.activations.push_back(facts.tensors.back());
  };
  const std::vector<const ops::Slot*> slots = ops::input_slots(declared_.view());
  for (std::size_t at = 0; at < operation.inputs.size(); ++at) {
    if (slots.empty() || !slots[at]->is_parameter) add(operation.inputs[at], at == 0);
  }
  for (std::size_t at = 0; at < operation.outputs.size(); ++at) add(operation.outputs[at], at == 0);
}

void OperationMatcher::add_parameters(const OperationPattern& pattern,
                                      frameworks::OperatorFacts& facts) const {
  for (const auto& [name, bound] : pattern.parameters) {
    if (const std::optional<double> value = parameter_value(declared_.view(), name))
      facts.parameters.emplace_back(name, *value);
  }
}

void OperationMatcher::add_window(frameworks::OperatorFacts& facts) const {
  const OperationView operation = declared_.view();
  const auto sizes = [&](std::string_view height, std::string_view width) -> Dimensions {
    const std::optional<double> rows = parameter_value(operation, height);
    const std::optional<double> columns = parameter_value(operation, width);
    if (!rows || !columns || *rows < 0 || *columns < 0) return {};
    return {static_cast<std::uint32_t>(*rows), static_cast<std::uint32_t>(*columns)};
  };
  facts.strides = sizes("stride_h", "stride_w");
  // An operation without strides has no window.
  if (facts.strides.empty()) return;
  facts.dilations = sizes("dilation_h", "dilation_w");
  if (facts.dilations.empty()) facts.dilations = {1, 1};
  facts.kernel = sizes("window_h", "window_w");
  // A convolution's window is in the middle two axes of its filter.
  const Dimensions& filter = operation.inputs[1].type->dimensions;
  if (facts.kernel.empty() && filter.size() == 4) facts.kernel = {filter[1], filter[2]};
}

void OperationMatcher::add_readers(const Operation& operation, frameworks::OperatorFacts& facts) {
  if (!readers_) readers_.emplace(model_);
  for (const OperandIndex output : operation.outputs) {
    for (const OperationIndex reader : readers_->of(output))
      facts.readers.push_back({model_.operations[reader].code, describe(model_, reader)});
  }
}

std::optional<std::string> find_match(const OperationPattern& pattern, const SharedModel& model) {
  if (const SourceNodes* part = source_nodes_of(model)) return find_matching_node(pattern, *part);
  std::vector<const Model*> models = referenced_models(*model);
  models.insert(models.begin(), model.get());
  for (const Model* searched : models) {
    OperationMatcher matcher(*searched);
    for (const OperationIndex index : searched->operations.indices()) {
      if (!matcher.matches(pattern, index)) continue;
      std::string evidence;
      matcher.matches(pattern, index, &evidence);
      return describe(*searched, index) + (searched == model.get() ? "" : " of a referenced model") +
             (evidence.empty() ? "" : ": ") + evidence;
    }
  }
  return std::nullopt;
}

std::vector<OperandIndex> results_of_matches(const OperationPattern& pattern, const SharedModel& model) {
  if (const SourceNodes* part = source_nodes_of(model))
    return results_of_matching_nodes(pattern, *model, *part);
  OperationMatcher matcher(*model);
  std::vector<OperandIndex> results;
  for (const OperationIndex index : model->operations.indices()) {
    const std::vector<OperandIndex>& outputs = model->operations[index].outputs;
    if (matcher.matches(pattern, index)) results.insert(results.end(), outputs.begin(), outputs.end());
  }
  return results;
}

}  // namespace nnemu
