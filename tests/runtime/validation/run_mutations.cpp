#include <limits>

#include "runtime/operations/signature.h"
#include "tests/runtime/validation/edits.h"

namespace nnemu::test {
namespace {

// Makes the output shapes unknown, so that a mutant is not rejected merely for contradicting them.
void forget_output_shapes(Model& model) {
  for (const OperandIndex output : model.outputs) model.operands[output].type.dimensions.clear();
}

void omission(const Model& model, const MutantSink& sink) {
  for (const OperandIndex input : model.operations[kFirst].inputs) {
    emit(sink, model, fmt::format("operand {}", position(input)), kEither, [&](Model& mutant) {
      set_lifetime(mutant, input, Lifetime::kOmitted);
      add_operand(mutant, {ops::kF32, {1}}, Lifetime::kInput);
    });
  }
}

std::vector<Dimensions> shapes_near(const Dimensions& shape) {
  std::vector<Dimensions> shapes(2, shape);
  shapes[0].push_back(1);
  shapes[1].insert(shapes[1].begin(), 2);
  if (shape.size() > 1) shapes.emplace_back(shape.begin() + 1, shape.end());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    shapes.emplace_back(shape)[axis] += 1;
    if (shape[axis] > 1) shapes.emplace_back(shape)[axis] -= 1;
  }
  return shapes;
}

void shape(const Model& model, const MutantSink& sink) {
  for (const OperandIndex index : model.operands.indices()) {
    const Operand& operand = model.operands[index];
    if (!operand.type.is_tensor()) continue;
    for (const Dimensions& other : shapes_near(operand.type.dimensions)) {
      emit(sink, model, fmt::format("operand {} is {}", position(index), to_string(other)), kEither,
           [&](Model& mutant) {
             if (!is_computed(operand.lifetime)) forget_output_shapes(mutant);
             mutant.operands[index].type.dimensions = other;
             fit_value(mutant.operands[index]);
           });
    }
  }
}

// As floats these are 0, subnormals, NaN, -0, infinities and the largest finite values.
constexpr std::uint32_t kEdgeCaseWords[] = {0,          1,          2,          7,
                                            0xffffffff, 0xfffffffb, 0x7fffffff, 0x80000000,
                                            0x7f800000, 0xff800000, 0x7f7fffff, 0xfbff7bff};

void value(const Model& model, const MutantSink& sink) {
  for (const OperandIndex input : model.operations[kFirst].inputs) {
    const Operand& operand = model.operands[input];
    if (operand.lifetime != Lifetime::kConstant && operand.lifetime != Lifetime::kInput) continue;
    for (const std::uint32_t word : kEdgeCaseWords) {
      emit(sink, model, fmt::format("operand {} is all {:#x}", position(input), word), kValid,
           [&](Model& mutant) {
             forget_output_shapes(mutant);
             mutant.operands[input].value = Constant::of(std::vector((operand.type.bytes() + 3) / 4, word));
             set_lifetime(mutant, input, Lifetime::kConstant);
             add_operand(mutant, {ops::kF32, {1}}, Lifetime::kInput);
           });
    }
  }
}

void extreme_scale(const Model& model, const MutantSink& sink) {
  using Limits = std::numeric_limits<float>;
  for (const OperandIndex index : model.operands.indices()) {
    if (model.operands[index].type.scale == 0) continue;
    for (const float extreme : {Limits::denorm_min(), 1e-12F, 1e12F, Limits::max(), Limits::infinity()}) {
      emit_operand(sink, model, index, fmt::format("{}", extreme), kEither,
                   [&](Operand& operand) { operand.type.scale = extreme; });
    }
  }
}

}  // namespace

MutationFamilies run_mutations() {
  return {
      {"omission", omission},
      {"shape", shape},
      {"value", value},
      {"extreme_scale", extreme_scale},
  };
}

}  // namespace nnemu::test
