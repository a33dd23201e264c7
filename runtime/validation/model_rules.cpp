#include "runtime/validation/model_rules.h"

#include <algorithm>
#include <map>

#include "runtime/validation/operand_rules.h"

namespace nnemu {
namespace {

using Writers = IndexedVector<OperandIndex, const Operation*>;

Result<Writers> find_writers(const Model& model) {
  Writers writers(model.operands.size());
  for (const Operation& operation : model.operations) {
    for (const OperandIndex output : operation.outputs) {
      if (const Lifetime lifetime = model.operands[output].lifetime; !is_computed(lifetime)) {
        return bad_data("{} writes {}, which is {}", describe(operation), describe(model, output),
                        describe(lifetime));
      }
      if (writers[output] != nullptr) {
        return bad_data("{} is written twice, by {} and by {}", describe(model, output),
                        describe(*writers[output]), describe(operation));
      }
      writers[output] = &operation;
    }
  }
  return writers;
}

// Checks the model's list of inputs or of outputs. `count` is the number of operands that have `lifetime`. It
// can exceed the list's size if the program identified the inputs and outputs more than once.
Status check_listed(const Model& model, const std::vector<OperandIndex>& list, Lifetime lifetime,
                    std::size_t count) {
  for (const OperandIndex index : list) {
    if (model.operands[index].lifetime == lifetime) continue;
    return bad_data("{} was named as {}, but is now {}", describe(model, index), describe(lifetime),
                    describe(model.operands[index].lifetime));
  }
  if (count == list.size()) return {};
  return bad_data("an operand that an earlier call made {} is missing from the last list",
                  describe(lifetime));
}

}  // namespace

Status check_operands(const Model& model) {
  NNEMU_TRY_VALUE(writers, find_writers(model));
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  for (const OperandIndex index : model.operands.indices()) {
    const Operand& operand = model.operands[index];
    if (const Status status = check_finished_operand(operand); !status.ok()) {
      return status.within(describe(model, index));
    }
    if (is_computed(operand.lifetime) && writers[index] == nullptr) {
      return bad_data("{} is {}, but no operation writes it", describe(model, index),
                      describe(operand.lifetime));
    }
    if (operand.lifetime == Lifetime::kInput) ++inputs;
    if (operand.lifetime == Lifetime::kOutput) ++outputs;
  }
  NNEMU_TRY(check_listed(model, model.inputs, Lifetime::kInput, inputs));
  return check_listed(model, model.outputs, Lifetime::kOutput, outputs);
}

void drop_unused_operands(Model& model) {
  const auto for_each_mention = [&model](const auto& visit) {
    for (Operation& operation : model.operations) {
      std::ranges::for_each(operation.inputs, visit);
      std::ranges::for_each(operation.outputs, visit);
    }
    std::ranges::for_each(model.inputs, visit);
    std::ranges::for_each(model.outputs, visit);
  };
  IndexedVector<OperandIndex, char> used(model.operands.size());
  for_each_mention([&](OperandIndex index) { used[index] = 1; });
  if (std::ranges::find(used, 0) == used.end()) return;

  IndexedVector<OperandIndex, OperandIndex> renumbered(model.operands.size());
  std::size_t kept = 0;
  for (const OperandIndex index : model.operands.indices()) {
    if (used[index] == 0) continue;
    renumbered[index] = static_cast<OperandIndex>(kept++);
    if (renumbered[index] != index) model.operands[renumbered[index]] = std::move(model.operands[index]);
  }
  model.operands.resize(kept);
  for_each_mention([&](OperandIndex& index) { index = renumbered[index]; });
}

Result<std::vector<ExtensionPrefix>> list_extensions(const Model& model,
                                                     const ExtensionRegistry* extensions) {
  std::map<std::uint16_t, std::string_view> names;
  const auto note = [&](auto code) {
    if (is_extension(code)) names[extension_prefix(code)] = *extensions->name_for(extension_prefix(code));
  };
  for (const Operation& operation : model.operations) note(operation.code);
  for (const Operand& operand : model.operands) {
    note(operand.type.code);
    if (!operand.model) continue;
    for (const ExtensionPrefix& inner : operand.model->extensions) names[inner.prefix] = inner.name;
  }

  std::vector<ExtensionPrefix> table;
  for (const auto& [prefix, name] : names) {
    if (!is_valid_extension_name(name)) {
      return bad_data("extension name '{}' must hold a dot, and otherwise only a-z, 0-9 and '_'", name);
    }
    table.push_back({std::string(name), prefix});
  }
  return table;
}

}  // namespace nnemu
