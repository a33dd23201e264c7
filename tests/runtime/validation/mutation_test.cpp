#include <gtest/gtest.h>

#include <cstdlib>
#include <iostream>

#include "cpu_ref/executor.h"
#include "tests/runtime/validation/mutator.h"
#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

// Stops a loop after 100 iterations, because a mutated loop may never end.
class IterationLimit : public cpu::RunObserver {
  Status operation_ran(const Model&, OperationIndex, const OperationView&,
                       std::span<std::byte* const>) override {
    return {};
  }
  Status loop_continues() override {
    return ++iterations_ < 100 ? Status() : op_failed("too many iterations");
  }

  int iterations_ = 0;
};

constexpr std::size_t kBytesForUnknownShape = 4096;
constexpr std::size_t kGuardBytes = 64;
constexpr std::byte kGuard{0xa5};

// Runs the model on the sample's values, truncated or padded to fit. The run may fail, but it must give a
// reason and must not write past its outputs.
::testing::AssertionResult runs_safely(const SharedModel& model, const std::vector<cpu::Tensor>& values) {
  std::vector<std::vector<std::byte>> buffers;
  std::vector<cpu::Binding> inputs;
  std::vector<cpu::Binding> outputs;
  for (const OperandIndex index : model->inputs) {
    auto& bytes = buffers.emplace_back();
    if (inputs.size() < values.size()) bytes = values[inputs.size()].bytes;
    bytes.resize(model->operands[index].type.bytes());
    bytes.shrink_to_fit();  // This lets a sanitizer detect any read past the end.
    inputs.push_back({bytes.data(), bytes.size()});
  }
  for (const OperandIndex index : model->outputs) {
    const OperandType& type = model->operands[index].type;
    const std::size_t length = type.has_known_size() ? type.bytes() : kBytesForUnknownShape;
    outputs.push_back({buffers.emplace_back(length + kGuardBytes, kGuard).data(), length});
  }

  IterationLimit limit;
  const Status status = cpu::Executor(model).run(inputs, outputs, &limit);
  if (!status.ok() && status.message().empty())
    return ::testing::AssertionFailure() << "it fails with no reason";
  for (const cpu::Binding& output : outputs) {
    if (std::count(output.data + output.length, output.data + output.length + kGuardBytes, kGuard) !=
        kGuardBytes) {
      return ::testing::AssertionFailure() << "it writes past the end of an output";
    }
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult is_handled(const Mutant& mutant, const std::vector<cpu::Tensor>& values) {
  const Result<SharedModel> built = rebuild(mutant.model);
  if (built.ok()) {
    if (mutant.validity == Validity::kInvalid) return ::testing::AssertionFailure() << "it is accepted";
    try {
      return runs_safely(*built, values);
    } catch (const std::exception& error) {
      return ::testing::AssertionFailure() << "it throws: " << error.what();
    }
  }
  if (mutant.validity != Validity::kValid && built.status().code() == ResultCode::kBadData) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << name_of(built.status().code()) << ": " << built.status().message();
}

class Mutation : public ::testing::TestWithParam<MutationFamily> {};

// With NNEMU_TRACE_MUTANTS set, the last line printed names the mutant that crashed.
TEST_P(Mutation, IsRejectedOrRunsSafely) {
  const bool trace = std::getenv("NNEMU_TRACE_MUTANTS") != nullptr;
  std::size_t mutants = 0;
  for (const Sample& sample : all_samples()) {
    const Model plain = **sample.model();
    const Model model = GetParam().needs_links ? with_reader(plain) : plain;
    const std::vector<cpu::Tensor> values = sample.model_inputs();
    ASSERT_TRUE(is_handled({"none", model, Validity::kValid}, values)) << sample.name;
    GetParam().mutate(model, [&](const Mutant& mutant) {
      ++mutants;
      if (trace) std::cerr << name_of(sample.code) << ' ' << sample.name << ", " << mutant.change << '\n';
      EXPECT_TRUE(is_handled(mutant, values))
          << name_of(sample.code) << ' ' << sample.name << ", " << mutant.change;
    });
  }
  EXPECT_GT(mutants, 0);
}

std::string family_name(const ::testing::TestParamInfo<MutationFamily>& test) {
  return std::string(test.param.name);
}

INSTANTIATE_TEST_SUITE_P(Operands, Mutation, ::testing::ValuesIn(operand_mutations()), family_name);
INSTANTIATE_TEST_SUITE_P(Graph, Mutation, ::testing::ValuesIn(graph_mutations()), family_name);
INSTANTIATE_TEST_SUITE_P(Run, Mutation, ::testing::ValuesIn(run_mutations()), family_name);

}  // namespace
}  // namespace nnemu::test
