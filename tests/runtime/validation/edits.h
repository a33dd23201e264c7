#pragma once

#include "tests/runtime/validation/mutator.h"

// Helpers for writing model mutations.
namespace nnemu::test {

using enum Validity;
using Edit = std::function<void(Model&)>;

// The operation under test.
inline constexpr OperationIndex kFirst{0};

// Passes an edited copy of the model to the sink.
void emit(const MutantSink& sink, const Model& model, std::string change, Validity validity,
          const Edit& edit);
void emit_operand(const MutantSink& sink, const Model& model, OperandIndex index, std::string_view change,
                  Validity validity, const std::function<void(Operand&)>& edit);

// Resizes a constant's value to match its type, so that the mutant is not rejected for its length.
void fit_value(Operand& operand);

// These two also update the model's lists of inputs and outputs.
void set_lifetime(Model& model, OperandIndex index, Lifetime lifetime);
OperandIndex add_operand(Model& model, OperandType type, Lifetime lifetime);

}  // namespace nnemu::test
