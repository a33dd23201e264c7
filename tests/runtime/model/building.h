#pragma once

#include <gmock/gmock.h>

#include <initializer_list>

#include "runtime/graph/graph.h"
#include "runtime/operations/signature.h"
#include "runtime/validation/model_builder.h"

// Helpers for building models in the tests of this folder.
namespace nnemu::test {

using ops::kB8, ops::kF16, ops::kF32, ops::kI32, ops::kPerChannel, ops::kQS, ops::kQU;
using ::testing::ElementsAre;

// An OEM operation has no signature, so tests use it wherever the kind of operation does not matter.
inline constexpr OperationCode kOem = OperationCode::kOemOperation;

inline std::vector<OperandIndex> operands(std::initializer_list<std::uint32_t> numbers) {
  std::vector<OperandIndex> indices;
  for (const std::uint32_t number : numbers) indices.push_back(OperandIndex{number});
  return indices;
}

inline ::testing::AssertionResult rejected(const auto& outcome, std::string_view words,
                                           ResultCode code = ResultCode::kBadData) {
  const Status status = status_of(outcome);
  if (status.code() == code && status.message().find(words) != std::string_view::npos) {
    return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << name_of(status.code()) << ": " << status.message();
}

inline ::testing::AssertionResult accepted(const auto& outcome) {
  return rejected(outcome, "", ResultCode::kNoError);
}

// Returns a builder with `count` float tensors of 64 elements.
inline ModelBuilder builder_with(std::size_t count, const ExtensionRegistry* extensions = nullptr) {
  ModelBuilder builder(extensions);
  for (std::size_t made = 0; made < count; ++made) EXPECT_TRUE(accepted(builder.add_operand({kF32, {64}})));
  return builder;
}

// Adds an operation that writes operand 1, makes operands 0 and 1 the model's input and output, and finishes.
inline Result<SharedModel> finish_simply(ModelBuilder& builder,
                                         std::vector<OperandIndex> reads = operands({0})) {
  NNEMU_TRY(builder.add_operation(kOem, std::move(reads), operands({1})));
  NNEMU_TRY(builder.identify_inputs_and_outputs(operands({0}), operands({1})));
  return builder.finish();
}

// Returns a model with those inputs and outputs, and one operation between them.
inline SharedModel model_from(const std::vector<OperandType>& inputs, const std::vector<OperandType>& outputs,
                              OperationCode code = kOem) {
  Graph graph;
  std::vector<Graph::Input> reads;
  std::vector<Graph::Output> writes;
  reads.reserve(inputs.size());
  writes.reserve(outputs.size());
  for (const OperandType& type : inputs) reads.emplace_back(graph.input(type));
  for (const OperandType& type : outputs) writes.push_back({type});
  return *graph.finish(graph.add_many(code, reads, writes));
}

inline const Operation& first_operation(const SharedModel& model) { return model->operations.front(); }

}  // namespace nnemu::test
