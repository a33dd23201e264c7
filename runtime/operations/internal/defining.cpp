#include "runtime/operations/internal/defining.h"

#include <algorithm>
#include <utility>

#include "runtime/operations/input_checks.h"

namespace nnemu::ops::internal {
namespace {

bool holds_elements(OperandCode code) {
  return OperandType{code}.is_tensor() && code != OperandCode::kTensorOemByte;
}

NumberKinds kind_of(OperandCode code) {
  if (is_float(code) || is_quantized(code)) return kReals;
  return code == kB8 ? kBooleans : kIntegers;
}

// Returns float32 for every real type except float64, and any other type unchanged.
OperandCode computed_as(OperandCode code) { return kind_of(code) == kReals && code != kF64 ? kF32 : code; }

Slot tensor_where(std::string_view name, bool (*takes)(OperandCode)) {
  Slot slot = one_of(name, {});
  for (const Named<OperandCode>& type : all_operand_codes()) {
    if (holds_elements(type.value) && takes(type.value)) slot.codes |= tensor(name, type.value).codes;
  }
  return slot;
}

Status require_computed_alike(std::string_view name, OperandCode code, OperandCode first) {
  if (computed_as(code) == computed_as(first)) return {};
  return op_failed("{} is {}, which does not match the first input's {}", name, element_name(code),
                   element_name(first));
}

}  // namespace

Slot any_tensor(std::string_view name) { return tensor_where(name, holds_elements); }

Slot real_tensor(std::string_view name) {
  return tensor_where(name, [](OperandCode code) { return kind_of(code) == kReals; });
}

Slot byte_tensor(std::string_view name) {
  return tensor_where(name,
                      [](OperandCode code) { return OperandType{code}.element_bytes() == 1 && code != kB8; });
}

Definition& define(Definitions& all, OperationCode code, std::string_view name, std::vector<Slot> inputs,
                   std::vector<Slot> outputs, ShapeRule infer) {
  Signature signature{.inputs = std::move(inputs), .outputs = std::move(outputs)};
  signature.types.push_back({kF32, static_cast<int>(FeatureLevel::kBeyondDrivers)});
  for (const Named<OperandCode>& type : all_operand_codes()) {
    if (holds_elements(type.value) && type.value != kF32)
      signature.types.push_back({type.value, signature.types[0].level});
  }
  all.push_back(
      {.code = code, .name = name, .signatures = {signature}, .infer = infer, .accepts_empty = true});

  bool has_indices = false;
  for (Slot& slot : signature.outputs) {
    if (slot.codes != tensor("", kI64).codes) continue;
    slot.codes = index_tensor("").codes;
    has_indices = true;
  }
  if (has_indices) all.back().signatures.push_back(std::move(signature));
  return all.back();
}

Status require_kinds(const OperationView& operation, unsigned kinds) {
  const OperandCode code = operation.inputs[0].code();
  if ((kinds & kind_of(code)) != 0) return {};
  return op_failed("it is not defined for {}", element_name(code));
}

Status require_like_first(const OperationView& operation, std::initializer_list<std::size_t> inputs) {
  for (const std::size_t index : inputs) {
    if (!Arguments(operation).has(index)) continue;
    NNEMU_TRY(require_computed_alike(input_name(operation, index), operation.inputs[index].code(),
                                     operation.inputs[0].code()));
  }
  return {};
}

Status require_result_like_first(const OperationView& operation) {
  return require_computed_alike("the result", operation.outputs[0].code, operation.inputs[0].code());
}

}  // namespace nnemu::ops::internal

namespace nnemu::ops {

const Definitions& internal_definitions() {
  static const Definitions kDefinitions = [] {
    Definitions all;
    internal::add_elementwise(all);
    internal::add_conversions(all);
    internal::add_shapes(all);
    internal::add_copies(all);
    internal::add_indexing(all);
    internal::add_reductions(all);
    internal::add_searches(all);
    internal::add_linear_algebra(all);
    internal::add_windows(all);
    internal::add_resampling(all);
    internal::add_recurrent_layer(all);
    std::ranges::sort(all, {}, &Definition::code);
    return all;
  }();
  return kDefinitions;
}

}  // namespace nnemu::ops
