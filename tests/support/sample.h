#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "runtime/graph/graph.h"
#include "tests/support/values.h"

// A sample is a test case of one operation. Both the value tests and the model mutator use it:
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
// Returns a constant TENSOR_INT32 of rank 1.
Argument ints(const Numbers& values);

struct Sample {
  std::string name;  // It is unique within its family.
  OperationCode code = OperationCode::kAdd;
  std::vector<Argument> inputs;
  std::vector<cpu::Tensor> outputs;  // It gives the declared types and the expected values.
  std::optional<double> tolerance;   // It has the same meaning as in matches().

  Result<SharedModel> model() const;
  std::vector<cpu::Tensor> model_inputs() const;
};

using Samples = std::vector<Sample>;

// These convert a sample to another type. Float32 tensors become float16. Quant8_asymm tensors become signed,
// which lowers their numbers and zero points by 128.
Sample as_float16(Sample sample);
Sample as_signed(Sample sample);
// Adds each sample, followed by its float16 or signed variant if it has tensors of the matching type.
void add_with_twins(Samples& all, const Samples& samples);

// Runs one operation. Only the types of `outputs` are read; leave dimensions out to have them inferred.
Result<std::vector<cpu::Tensor>> run(OperationCode code, const std::vector<Argument>& inputs,
                                     const std::vector<OperandType>& outputs,
                                     const cpu::Numerics& numerics = {});

// Checks that the sample gives its expected outputs with each instruction set of this processor. It checks
// the model as written, and again with every constant as a run-time input and the output shapes unknown.
::testing::AssertionResult computes(const Sample& sample);
// Checks computes() for each sample of a family, and names those that fail.
void expect_all_compute(void (*add_samples)(Samples&));

// Checks that building or running the operation fails with a message that contains `words`.
::testing::AssertionResult fails(OperationCode code, const std::vector<Argument>& inputs,
                                 const std::vector<OperandType>& outputs, std::string_view words);

}  // namespace nnemu::test
