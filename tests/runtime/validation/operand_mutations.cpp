
#include "runtime/operations/signature.h"
#include "tests/runtime/validation/edits.h"

namespace nnemu::test {
namespace {

void operand_type_code(const Model& model, const MutantSink& sink) {
  for (const OperandIndex index : model.operands.indices()) {
    for (const int code : {-1, 16, 9999, 10002}) {
      emit_operand(sink, model, index, std::to_string(code), kInvalid,
                   [&](Operand& operand) { operand.type.code = static_cast<OperandCode>(code); });
    }
  }
}

void scalar_rank(const Model& model, const MutantSink& sink) {
  for (const OperandIndex index : model.operands.indices()) {
    if (model.operands[index].type.is_tensor()) continue;
    emit_operand(sink, model, index, "[0]", kInvalid,
                 [](Operand& operand) { operand.type.dimensions = {0}; });
  }
}

void scale(const Model& model, const MutantSink& sink) {
  for (const OperandIndex index : model.operands.indices()) {
    const OperandType& type = model.operands[index].type;
    const float wrong = type.code == ops::kI32 ? -1.0F : type.scale == 0 ? 1.0F : 0.0F;
    emit_operand(sink, model, index, "wrong", kInvalid,
                 [&](Operand& operand) { operand.type.scale = wrong; });
  }
}

std::vector<std::int32_t> invalid_zero_points(OperandCode code) {
  if (code == ops::kQU) return {-1, 256};
  if (code == ops::kQS) return {-129, 128};
  if (code == ops::kU16) return {-1, 65536};
  return {-1, 1};
}

void zero_point(const Model& model, const MutantSink& sink) {
  for (const OperandIndex index : model.operands.indices()) {
    for (const std::int32_t wrong : invalid_zero_points(model.operands[index].type.code)) {
      emit_operand(sink, model, index, std::to_string(wrong), kInvalid,
                   [&](Operand& operand) { operand.type.zero_point = wrong; });
    }
  }
}

void lifetime_against_writer(const Model& model, const MutantSink& sink) {
  for (const OperandIndex index : model.operands.indices()) {
    for (const Lifetime lifetime :
         {Lifetime::kTemporary, Lifetime::kOutput, Lifetime::kInput, Lifetime::kConstant}) {
      if (is_computed(lifetime) == is_computed(model.operands[index].lifetime)) continue;
      emit(sink, model, fmt::format("operand {} is {}", position(index), describe(lifetime)), kInvalid,
           [&](Model& mutant) { set_lifetime(mutant, index, lifetime); });
    }
  }
}

void lifetime_against_lists(const Model& model, const MutantSink& sink) {
  for (const OperandIndex input : model.inputs) {
    emit_operand(sink, model, input, "also a constant", kInvalid, [](Operand& operand) {
      operand.lifetime = Lifetime::kConstant;
      fit_value(operand);
    });
    emit(sink, model, "input is output", kInvalid, [&](Model& mutant) { mutant.outputs.push_back(input); });
  }
}

// Returns true if this operand's type can change while all other types stay the same.
bool has_free_type(const Operation& operation, OperandIndex index) {
  using enum OperationCode;
  const auto is_input = [&](std::size_t at) { return operation.inputs[at] == index; };
  switch (operation.code) {
    case kCast:
    case kQuantize:
    case kDequantize:
      return true;
    case kArgmax:
    case kArgmin:
    case kRandomMultinomial:
    case kRank:
      return is_input(0);
    case kLshProjection:
    case kAxisAlignedBboxTransform:
    case kGroupedConv2D:
    case kTransposeConv2D:
      return is_input(1);
    // With these input counts, only one input's type distinguishes explicit from implicit padding.
    case kConv2D:
      return is_input(1) || (operation.inputs.size() == 10 && is_input(7));
    case kDepthwiseConv2D:
      return is_input(1) || (operation.inputs.size() == 11 && is_input(8));
    default:
      return false;
  }
}

// Returns a valid type with the given code that is otherwise as close to the original as possible.
OperandType retyped(const OperandType& original, OperandCode code) {
  OperandType type{code};
  if (type.is_tensor())
    type.dimensions = original.has_known_size() && original.is_tensor() ? original.dimensions : Dimensions{1};
  if (code == ops::kPerChannel) {
    type.channels =
        std::make_shared<const ChannelScales>(ChannelScales{0, std::vector<float>(type.dimensions[0], 1)});
  } else if (is_quantized(code)) {
    type.scale = original.scale > 0 ? original.scale : 1;
  }
  return type;
}

void operand_type_against_signature(const Model& model, const MutantSink& sink) {
  for (const OperandIndex index : model.operands.indices()) {
    const Validity validity = has_free_type(model.operations[kFirst], index) ? kEither : kInvalid;
    for (const Named<OperandCode>& type : names_of(OperandCode{})) {
      if (type.value == model.operands[index].type.code || type.value > OperandCode::kModel) continue;
      emit_operand(sink, model, index, type.name, validity, [&](Operand& operand) {
        operand.type = retyped(operand.type, type.value);
        fit_value(operand);
      });
    }
  }
}

void value_length(const Model& model, const MutantSink& sink) {
  for (const OperandIndex index : model.operands.indices()) {
    if (!model.operands[index].value) continue;
    emit_operand(sink, model, index, "one byte more", kInvalid, [](Operand& operand) {
      operand.value = Constant::of(std::vector<std::byte>(operand.type.bytes() + 1));
    });
  }
}

}  // namespace

MutationFamilies operand_mutations() {
  return {
      {"operand_type_code", operand_type_code},
      {"scalar_rank", scalar_rank},
      {"scale", scale},
      {"zero_point", zero_point},
      {"lifetime_against_writer", lifetime_against_writer, true},
      {"lifetime_against_lists", lifetime_against_lists},
      {"operand_type_against_signature", operand_type_against_signature},
      {"value_length", value_length},
  };
}

}  // namespace nnemu::test
