#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "runtime/graph/graph.h"
#include "tests/support/values.h"

// A case of one operation, written once and used by value tests and by the model mutator:
//
//   {"add_relu", kAdd, {f32({2}, {1, -3}), constant(f32({1}, {2})), 1}, {f32({2}, {3, 0})}}
namespace nnemu::test {

// One input of the operation. A tensor becomes an input of the model, and a plain value a constant.
struct Argument {
  Argument(cpu::Tensor value) : tensor(std::move(value)) {}
  Argument(std::int32_t value) : plain(value) {}
  Argument(double value) : plain(value) {}
  Argument(bool value) : plain(value) {}
  Argument(Graph::Omitted value) : plain(value) {}
  Argument(SharedModel value) : plain(std::move(value)) {}

  std::optional<cpu::Tensor> tensor;
  bool is_constant = false;
  Graph::Input plain;
};

inline constexpr Graph::Omitted kOmitted;
Argument constant(cpu::Tensor value);
// A constant TENSOR_INT32 of rank 1.
Argument ints(const Numbers& values);

struct Sample {
  std::string name;  // Unique in its family.
  OperationCode code = OperationCode::kAdd;
  std::vector<Argument> inputs;
  std::vector<cpu::Tensor> outputs;  // Their types are declared in the model, and their values expected.
  std::optional<double> tolerance;   // As for matches().

  Result<SharedModel> model() const;
  std::vector<cpu::Tensor> model_inputs() const;
};

using Samples = std::vector<Sample>;

// The sample for another type. Float32 tensors become float16; quant8_asymm ones become signed, which moves
// their numbers and zero points down by 128.
Sample as_float16(Sample sample);
Sample as_signed(Sample sample);
// Adds each sample, and then its float16 or signed twin if it has tensors to change.
void add_with_twins(Samples& all, const Samples& samples);

// Runs one operation. Only the types of `outputs` are read; leave dimensions out to have them inferred.
Result<std::vector<cpu::Tensor>> run(OperationCode code, const std::vector<Argument>& inputs,
                                     const std::vector<OperandType>& outputs,
                                     const cpu::Numerics& numerics = {});

// With each instruction set that this processor has, the sample gives its outputs as written, and also with
// every constant turned into a run-time input and the output shapes left unknown.
::testing::AssertionResult computes(const Sample& sample);
// Fails the current test for each of the family's samples that does not compute, naming it.
void expect_all_compute(void (*add_samples)(Samples&));

// Building or running the operation fails, with a message that holds `words`.
::testing::AssertionResult fails(OperationCode code, const std::vector<Argument>& inputs,
                                 const std::vector<OperandType>& outputs, std::string_view words);

}  // namespace nnemu::test
