#include "runtime/operations/analysis.h"

#include <algorithm>

#include "runtime/operations/matching.h"

namespace nnemu::ops {
namespace {

Status check_inputs_usable(const Definition& definition, const OperationView& operation) {
  const Signature& signature = closest_signature(definition, operation);
  for (std::size_t index = 0; index < operation.inputs.size(); ++index) {
    const OperandView& input = operation.inputs[index];
    const Slot& slot = slot_at(signature.inputs, operation.inputs.size(), index);
    if (input.omitted) {
      if (slot.may_be_omitted) continue;
      return failure(definition.unusable_operand, "{} is omitted; it must have a value",
                     describe_slot("input", index, slot));
    }
    if (input.type->is_tensor() && input.rank() == 0) {
      return op_failed("{} has no shape", describe_slot("input", index, slot));
    }
    if (!definition.accepts_empty && input.elements() == 0) {
      return failure(definition.unusable_operand, "{} has shape {}; it must not be empty",
                     describe_slot("input", index, slot), to_string(input.dimensions()));
    }
  }
  return {};
}

Status check_result(const Definition& definition, std::size_t index, const OperandType& result,
                    const OperandType& declared) {
  // GATHER adds the ranks of its inputs, so without a limit a chain of them could make a shape exhaust
  // memory.
  constexpr std::size_t kHighestUndeclaredRank = 64;
  if (result.rank() > std::max(declared.rank(), kHighestUndeclaredRank)) {
    return op_failed("output {} would have rank {}; one above {} must be declared", index, result.rank(),
                     kHighestUndeclaredRank);
  }
  if (!definition.shapes_depend_on_data && !is_as_declared(result.dimensions, declared.dimensions)) {
    return op_failed("output {} is declared as {}, but the inputs make it {}", index,
                     to_string(declared.dimensions), to_string(result.dimensions));
  }
  if (result.bytes() > kMaxOperandBytes) {
    return op_failed("output {} would be {}; an operand must be smaller than 4 GiB", index,
                     to_string(result));
  }
  return {};
}

// Visits a model's operations in order, and infers the shapes that do not depend on run-time values.
class ShapePropagation {
 public:
  explicit ShapePropagation(const Model& model) : model_(model), inferred_(model.operands.size()) {}

  std::optional<OperationLoad> visit(const Operation& operation) {
    if (is_control_flow(operation.code) || !gather_inputs(operation)) return std::nullopt;
    declared_.resize(operation.outputs.size());
    std::ranges::transform(operation.outputs, declared_.begin(),
                           [&](OperandIndex output) -> auto& { return model_.operands[output].type; });
    const OperationView view{operation.code, inputs_, declared_};

    const Definition* definition = find_definition(operation.code);
    if (definition == nullptr) {
      if (!std::ranges::all_of(declared_, &OperandType::has_known_size)) return std::nullopt;
      return load_of(view);
    }
    if (definition->shapes_depend_on_data || !parameters_known(view)) return std::nullopt;
    Result<std::vector<OperandType>> results = infer_outputs(view);
    if (!results.ok()) return std::nullopt;
    const OperationLoad load = load_of({operation.code, inputs_, *results});
    for (std::size_t index = 0; index < results->size(); ++index) {
      if ((*results)[index].same_elements(declared_[index]) && declared_[index].has_known_size()) continue;
      inferred_[operation.outputs[index]] = std::make_unique<OperandType>(std::move((*results)[index]));
    }
    return load;
  }

 private:
  // Collects the operation's inputs. Returns false if the shape of one is unknown.
  bool gather_inputs(const Operation& operation) {
    inputs_.clear();
    for (const OperandIndex index : operation.inputs) {
      OperandView& input = inputs_.emplace_back(view_of(model_.operands[index]));
      if (inferred_[index]) {
        input.type = inferred_[index].get();
      } else if (!input.omitted && !input.type->has_known_size()) {
        return false;
      }
    }
    return true;
  }

  const Model& model_;
  // An entry is null if the operand's declared type is already exact.
  IndexedVector<OperandIndex, std::unique_ptr<OperandType>> inferred_;
  std::vector<OperandView> inputs_;
  std::vector<OperandType> declared_;
};

}  // namespace

bool is_as_declared(const Dimensions& exact, const Dimensions& declared) {
  return declared.empty() ||
         std::ranges::equal(exact, declared, [](std::uint32_t size, std::uint32_t stated) {
           return stated == 0 || stated == size;
         });
}

OperandView view_of(const Operand& operand) {
  return {.type = &operand.type,
          .data = operand.value ? operand.value->bytes().data() : nullptr,
          .constant = operand.value.get(),
          .omitted = operand.lifetime == Lifetime::kOmitted};
}

void DeclaredOperation::assign(const Model& model, const Operation& operation) {
  code_ = operation.code;
  inputs_.resize(operation.inputs.size());
  for (std::size_t index = 0; index < inputs_.size(); ++index) {
    inputs_[index] = view_of(model.operands[operation.inputs[index]]);
  }
  outputs_.resize(operation.outputs.size());
  for (std::size_t index = 0; index < outputs_.size(); ++index) {
    outputs_[index] = model.operands[operation.outputs[index]].type;
  }
}

std::vector<const Slot*> input_slots(const OperationView& operation) {
  const Definition* definition = find_definition(operation.code);
  if (definition == nullptr) return {};
  const Signature& signature = closest_signature(*definition, operation);
  std::vector<const Slot*> slots(operation.inputs.size());
  for (std::size_t index = 0; index < slots.size(); ++index) {
    slots[index] = &slot_at(signature.inputs, slots.size(), index);
  }
  return slots;
}

bool parameters_known(const OperationView& operation) {
  const Definition* definition = find_definition(operation.code);
  if (definition == nullptr) return true;
  const Signature& signature = closest_signature(*definition, operation);
  for (std::size_t index = 0; index < operation.inputs.size(); ++index) {
    const OperandView& input = operation.inputs[index];
    const Slot& slot = slot_at(signature.inputs, operation.inputs.size(), index);
    if (slot.is_parameter && input.data == nullptr && !input.omitted) return false;
  }
  return true;
}

Result<std::vector<OperandType>> infer_outputs(const OperationView& operation) {
  const Definition* definition = find_definition(operation.code);
  if (definition == nullptr || definition->infer == nullptr) return op_failed("it has no shape rule");
  NNEMU_TRY(check_inputs_usable(*definition, operation));
  // Check the signature again, because ranks that were unknown when the model was built were not checked.
  if (const auto valid = check_against(*definition, operation); !valid.ok()) {
    return op_failed("{}", valid.status().message());
  }

  std::vector<OperandType> results(operation.outputs.begin(), operation.outputs.end());
  quantize_to(definition->result_range, results[0]);
  NNEMU_TRY(definition->infer(operation, results));
  for (std::size_t index = 0; index < results.size(); ++index) {
    OperandType& result = results[index];
    // A tensor result of rank 0 gets the shape [1], because an empty list of dimensions means an unknown
    // rank.
    if (result.is_tensor() && result.dimensions.empty()) result.dimensions = {1};
    NNEMU_TRY(check_result(*definition, index, result, operation.outputs[index]));
  }
  return results;
}

OperationLoad load_of(const OperationView& operation) {
  OperationLoad load;
  for (const OperandView& input : operation.inputs) {
    if (input.omitted || !input.type->is_tensor()) continue;
    (input.constant != nullptr ? load.constant_bytes : load.activation_bytes) +=
        static_cast<double>(input.type->bytes());
  }
  for (const OperandType& output : operation.outputs) {
    if (output.is_tensor()) load.activation_bytes += static_cast<double>(output.bytes());
    load.work += static_cast<double>(output.elements());
  }
  const Definition* definition = find_definition(operation.code);
  if (definition != nullptr && definition->work != nullptr) load.work = definition->work(operation);
  return load;
}

IndexedVector<OperationIndex, std::optional<OperationLoad>> static_loads(const Model& model) {
  ShapePropagation shapes(model);
  IndexedVector<OperationIndex, std::optional<OperationLoad>> loads;
  loads.reserve(model.operations.size());
  for (const Operation& operation : model.operations) loads.push_back(shapes.visit(operation));
  return loads;
}

}  // namespace nnemu::ops
