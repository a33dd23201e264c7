#include "runtime/model/slice.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "runtime/model/levels.h"
#include "runtime/model/ordering.h"

namespace nnemu {
namespace {

// Copies the operations that a feature level covers into a new model.
class Slicer {
 public:
  Slicer(const Model& original, FeatureLevel level)
      : original_(original), level_(level), readers_(original), copies_(original.operands.size()) {}

  ModelSlice run() && {
    ModelSlice slice;
    for (const OperationIndex index : original_.operations.indices()) {
      if (!fits(index)) continue;
      Operation operation = original_.operations[index];
      if (is_control_flow(operation.code)) return {};
      for (OperandIndex& input : operation.inputs) input = copy_input(input);
      for (OperandIndex& output : operation.outputs) output = copy_output(output);
      reduced_.operations.push_back(std::move(operation));
      slice.origins.push_back(index);
    }
    if (reduced_.outputs.empty() || level_of(reduced_) > level_) return {};
    slice.model = std::make_shared<const Model>(std::move(reduced_));
    return slice;
  }

 private:
  bool fits(OperationIndex index) const { return original_.operations[index].level <= level_; }

  OperandIndex copy_input(OperandIndex index) {
    std::optional<OperandIndex>& copy = copies_[index];
    if (copy) return *copy;
    const Operand& operand = original_.operands[index];
    const bool comes_from_outside = operand.lifetime == Lifetime::kInput || is_computed(operand.lifetime);
    return *(copy = comes_from_outside ? model_input_like(operand) : reduced_.operands.add(operand));
  }

  // The reduced model is never run, so operands of the same type can share one input.
  OperandIndex model_input_like(const Operand& operand) {
    const OperandType& type = operand.type;
    std::vector<OperandIndex>& similar =
        inputs_by_type_[{type.code, type.dimensions, type.scale, type.zero_point}];
    for (const OperandIndex input : similar) {
      if (reduced_.operands[input].type.same_elements(type)) return input;
    }
    reduced_.inputs.push_back(
        reduced_.operands.add({.type = type, .lifetime = Lifetime::kInput, .name = operand.name}));
    return similar.emplace_back(reduced_.inputs.back());
  }

  OperandIndex copy_output(OperandIndex index) {
    const OperandIndex copy = reduced_.operands.add(original_.operands[index]);
    const std::span<const OperationIndex> readers = readers_.of(index);
    Lifetime& lifetime = reduced_.operands[copy].lifetime;
    // A result that is read only by operations outside the slice becomes an output of the slice.
    if (!readers.empty() &&
        std::ranges::none_of(readers, [&](OperationIndex reader) { return fits(reader); })) {
      lifetime = Lifetime::kOutput;
    }
    if (lifetime == Lifetime::kOutput) reduced_.outputs.push_back(copy);
    return *(copies_[index] = copy);
  }

  const Model& original_;
  FeatureLevel level_;
  Readers readers_;
  // Gives the index in `reduced_` of each original operand that has been copied.
  IndexedVector<OperandIndex, std::optional<OperandIndex>> copies_;
  std::map<std::tuple<OperandCode, Dimensions, float, std::int32_t>, std::vector<OperandIndex>>
      inputs_by_type_;
  Model reduced_;  // As on Android, it is not relaxed and has no table of extension names.
};

}  // namespace

ModelSlice slice_to_level(const SharedModel& model, FeatureLevel level) {
  if (level_of(*model) > level) return Slicer(*model, level).run();
  ModelSlice whole{model};
  whole.origins.reserve(model->operations.size());
  for (const OperationIndex index : model->operations.indices()) whole.origins.push_back(index);
  return whole;
}

}  // namespace nnemu
