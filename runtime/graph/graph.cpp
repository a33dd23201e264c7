#include "runtime/graph/graph.h"

#include "runtime/graph/operation_draft.h"
#include "runtime/validation/model_builder.h"

namespace nnemu {
namespace {

Status check_known(const IndexedVector<OperandIndex, Operand>& operands,
                   const std::vector<OperandIndex>& indices) {
  for (const OperandIndex index : indices) {
    if (!operands.has(index)) return bad_data("operand {} is not of this graph", position(index));
  }
  return {};
}

}  // namespace

Graph::Graph(const ExtensionRegistry* extensions) : builder_(std::make_unique<ModelBuilder>(extensions)) {
  builder_->allow_internal_codes();
}

Graph::Graph(Graph&& other) noexcept = default;
Graph& Graph::operator=(Graph&& other) noexcept = default;
Graph::~Graph() = default;

OperandIndex Graph::input(OperandType type, std::string name) {
  return inputs_.emplace_back(
      declare({.type = std::move(type), .lifetime = Lifetime::kInput, .name = std::move(name)}));
}

OperandIndex Graph::constant(OperandType type, std::shared_ptr<const Constant> value, std::string name) {
  return declare({.type = std::move(type),
                  .lifetime = value ? Lifetime::kConstant : Lifetime::kOmitted,
                  .value = std::move(value),
                  .name = std::move(name)});
}

OperandIndex Graph::add(OperationCode code, const std::vector<Input>& inputs, Output output,
                        std::string name) {
  return add_many(code, inputs, {std::move(output)}, std::move(name)).front();
}

std::vector<OperandIndex> Graph::add_many(OperationCode code, const std::vector<Input>& inputs,
                                          std::vector<Output> outputs, std::string name,
                                          std::shared_ptr<const Callback> callback) {
  Operation operation{.code = code, .number = next_number_++, .name = std::move(name)};
  // Plain values have no operands yet. This partial list of inputs serves only for the check and the error
  // message, and is rebuilt below.
  for (const Input& input : inputs) {
    if (const auto* index = std::get_if<OperandIndex>(&input)) operation.inputs.push_back(*index);
  }
  note(check_known(operands_, operation.inputs));
  Result<OperationDraft> draft = status_.ok() ? draft_operation({operands_, code, inputs, outputs}) : status_;
  if (status_.ok() && !draft.ok())
    status_ = draft.status().within(describe_with_inputs(operation, operands_));

  operation.inputs.clear();
  for (std::size_t at = 0; draft.ok() && at < inputs.size(); ++at) {
    const auto* index = std::get_if<OperandIndex>(&inputs[at]);
    operation.inputs.push_back(index ? *index : declare(std::move(draft->inputs[at])));
  }
  // A failed operation still gets results, so that the caller can continue building.
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    OperandType type = draft.ok() ? std::move(draft->outputs[at]) : outputs[at].type.value_or(OperandType{});
    operation.outputs.push_back(declare({.type = std::move(type), .name = std::move(outputs[at].name)}));
  }
  if (status_.ok()) {
    status_ = builder_->add_operation(code, std::move(operation.inputs), operation.outputs,
                                      std::move(operation.name), operation.number, std::move(callback));
  }
  return operation.outputs;
}

Result<SharedModel> Graph::finish(const std::vector<OperandIndex>& outputs) {
  NNEMU_TRY(status_);
  note(builder_->identify_inputs_and_outputs(inputs_, outputs));
  note(builder_->relax_float32(relaxed_));
  if (status_.ok()) status_ = builder_->finish().status();
  NNEMU_TRY(status_);
  return builder_->model();
}

OperandIndex Graph::declare(Operand operand) {
  if (status_.ok()) status_ = builder_->add_operand(operand.type, operand.name).status();
  const OperandIndex index = operands_.add(std::move(operand));
  if (status_.ok()) status_ = give_value(index);
  return index;
}

Status Graph::give_value(OperandIndex index) {
  const Operand& operand = operands_[index];
  switch (operand.lifetime) {
    case Lifetime::kConstant:
    case Lifetime::kOmitted:
      return builder_->set_value(index, operand.value);
    case Lifetime::kModel:
      return builder_->set_value_from_model(index, operand.model);
    default:
      return {};
  }
}

void Graph::note(Status status) {
  if (status_.ok()) status_ = std::move(status);
}

}  // namespace nnemu
