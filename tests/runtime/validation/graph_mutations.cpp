#include <algorithm>

#include "runtime/operations/matching.h"
#include "tests/runtime/validation/edits.h"

namespace nnemu::test {
namespace {

constexpr std::vector<OperandIndex> Operation::* kBothSides[] = {&Operation::inputs, &Operation::outputs};

void execution_order(const Model& model, const MutantSink& sink) {
  emit(sink, model, "reversed", kValid, [](Model& mutant) { std::ranges::reverse(mutant.operations); });
}

void second_writer(const Model& model, const MutantSink& sink) {
  const Operation& original = model.operations[kFirst];
  for (const OperandIndex shared : original.outputs) {
    emit(sink, model, fmt::format("of operand {}", position(shared)), kInvalid, [&](Model& mutant) {
      Operation twin = original;
      for (OperandIndex& output : twin.outputs) {
        if (output != shared) output = add_operand(mutant, model.operands[output].type, Lifetime::kTemporary);
      }
      mutant.operations.push_back(twin);
    });
  }
}

void operation_code(const Model& model, const MutantSink& sink) {
  for (const int code : {-1, static_cast<int>(ops::all_definitions().size()), 9999, 10001}) {
    emit(sink, model, std::to_string(code), kInvalid,
         [&](Model& mutant) { mutant.operations[kFirst].code = static_cast<OperationCode>(code); });
  }
}

// Calls `edit` with each input and output position of the first operation.
void emit_each_slot(const MutantSink& sink, const Model& model,
                    const std::function<Validity(Model&, std::vector<OperandIndex>&, std::size_t)>& edit) {
  for (const auto side : kBothSides) {
    for (std::size_t at = 0; at < (model.operations[kFirst].*side).size(); ++at) {
      Mutant mutant{fmt::format("{} {}", side == &Operation::inputs ? "input" : "output", at), model};
      mutant.validity = edit(mutant.model, mutant.model.operations[kFirst].*side, at);
      sink(mutant);
    }
  }
}

void operand_index(const Model& model, const MutantSink& sink) {
  emit_each_slot(sink, model, [](Model& mutant, std::vector<OperandIndex>& list, std::size_t at) {
    list[at] = static_cast<OperandIndex>(mutant.operands.size());
    return kInvalid;
  });
}

// Returns true if some signature of the first operation has that many inputs.
bool has_form_with(const Model& model, std::size_t inputs) {
  return std::ranges::any_of(
      ops::find_definition(model.operations[kFirst].code)->signatures,
      [&](const ops::Signature& form) { return ops::takes_count(form.inputs, inputs); });
}

void remove_slot(const Model& model, const MutantSink& sink) {
  emit_each_slot(sink, model, [](Model& mutant, std::vector<OperandIndex>& list, std::size_t at) {
    list.erase(list.begin() + static_cast<std::ptrdiff_t>(at));
    return &list == &mutant.operations[kFirst].inputs && has_form_with(mutant, list.size()) ? kEither
                                                                                            : kInvalid;
  });
}

void add_slot(const Model& model, const MutantSink& sink) {
  const bool may_fit = has_form_with(model, model.operations[kFirst].inputs.size() + 1);
  emit(sink, model, "input", may_fit ? kEither : kInvalid, [](Model& mutant) {
    mutant.operations[kFirst].inputs.push_back(add_operand(mutant, {OperandCode::kInt32}, Lifetime::kInput));
  });
  emit(sink, model, "output", kInvalid, [](Model& mutant) {
    mutant.operations[kFirst].outputs.push_back(
        add_operand(mutant, {OperandCode::kInt32}, Lifetime::kOutput));
  });
}

void lost_write(const Model& model, const MutantSink& sink) {
  emit(sink, model, "output 0", kInvalid, [](Model& mutant) {
    OperandIndex& output = mutant.operations[kFirst].outputs[0];
    output = add_operand(mutant, mutant.operands[output].type, Lifetime::kTemporary);
  });
}

void cycle(const Model& model, const MutantSink& sink) {
  emit(sink, model, "reads its own result", kInvalid,
       [](Model& mutant) { mutant.operations[kFirst].inputs[0] = mutant.operations[kFirst].outputs[0]; });
}

// Higher indices are not renumbered, so the last one is out of range unless it was the one removed.
void remove_operand(const Model& model, const MutantSink& sink) {
  for (const OperandIndex index : model.operands.indices()) {
    emit(sink, model, fmt::format("operand {}", position(index)), kInvalid, [&](Model& mutant) {
      mutant.operands.erase(mutant.operands.begin() + static_cast<std::ptrdiff_t>(index));
      for (Operation& operation : mutant.operations) {
        for (const auto side : kBothSides) std::erase(operation.*side, index);
      }
      std::erase(mutant.inputs, index);
      std::erase(mutant.outputs, index);
    });
  }
}

void remove_operation(const Model& model, const MutantSink& sink) {
  for (const OperationIndex index : model.operations.indices()) {
    emit(sink, model, describe(model, index), kInvalid, [&](Model& mutant) {
      mutant.operations.erase(mutant.operations.begin() + static_cast<std::ptrdiff_t>(index));
    });
  }
}

}  // namespace

MutationFamilies graph_mutations() {
  return {
      {"execution_order", execution_order, true},
      {"second_writer", second_writer},
      {"operation_code", operation_code},
      {"operand_index", operand_index},
      {"remove_slot", remove_slot},
      {"add_slot", add_slot},
      {"lost_write", lost_write, true},
      {"cycle", cycle},
      {"remove_operand", remove_operand, true},
      {"remove_operation", remove_operation, true},
  };
}

}  // namespace nnemu::test
