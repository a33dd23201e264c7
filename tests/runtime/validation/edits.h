#pragma once

#include "tests/runtime/validation/mutator.h"

// What the families of mutations are written with.
namespace nnemu::test {

using enum Validity;
using Edit = std::function<void(Model&)>;

// The operation under test.
inline constexpr OperationIndex kFirst{0};

// Hands an edited copy of the model to the sink.
void emit(const MutantSink& sink, const Model& model, std::string change, Validity validity,
          const Edit& edit);
void emit_operand(const MutantSink& sink, const Model& model, OperandIndex index, std::string_view change,
                  Validity validity, const std::function<void(Operand&)>& edit);

// Keeps a constant's length right, so that it is not what the mutant is refused for.
void fit_value(Operand& operand);

// These two keep the model's lists of inputs and outputs in step.
void set_lifetime(Model& model, OperandIndex index, Lifetime lifetime);
OperandIndex add_operand(Model& model, OperandType type, Lifetime lifetime);

}  // namespace nnemu::test
