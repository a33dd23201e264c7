#include "runtime/model/ordering.h"
#include "tests/runtime/model/building.h"

namespace nnemu::test {
namespace {

using Wiring = std::vector<std::pair<std::vector<OperandIndex>, std::vector<OperandIndex>>>;

// Builds a model whose input is operand 0 and whose output is the last operand.
Result<SharedModel> wired(std::uint32_t operand_count, const Wiring& wiring) {
  ModelBuilder builder = builder_with(operand_count);
  for (const auto& [inputs, outputs] : wiring) NNEMU_TRY(builder.add_operation(kOem, inputs, outputs));
  NNEMU_TRY(builder.identify_inputs_and_outputs(operands({0}), operands({operand_count - 1})));
  return builder.finish();
}

std::vector<std::uint32_t> numbers_of(const SharedModel& model) {
  std::vector<std::uint32_t> numbers;
  for (const Operation& operation : model->operations) numbers.push_back(operation.number);
  return numbers;
}

TEST(ModelBuilder, RejectsABadOperationAndStaysUsable) {
  ModelBuilder builder = builder_with(2);
  for (const int code : {-1, 9999, 10001, 65536}) {
    EXPECT_TRUE(
        rejected(builder.add_operation(static_cast<OperationCode>(code), operands({0}), operands({1})),
                 "is not an operation code"));
  }
  EXPECT_TRUE(rejected(builder.add_operation(kOem, {}, operands({1})), "no inputs"));
  EXPECT_TRUE(rejected(builder.add_operation(kOem, operands({0}), {}), "no outputs"));
  EXPECT_TRUE(rejected(builder.add_operation(kOem, operands({2}), operands({1})), "input 0 is operand 2"));
  EXPECT_TRUE(rejected(builder.add_operation(kOem, operands({0}), operands({2})), "output 0 is operand 2"));
  EXPECT_THAT(numbers_of(*finish_simply(builder)), ElementsAre(0));
}

TEST(ModelBuilder, CannotBeChangedOnceFinishedOrInvalid) {
  ModelBuilder finished = builder_with(2);
  ASSERT_TRUE(accepted(finish_simply(finished)));
  ModelBuilder invalid = builder_with(2);
  ASSERT_TRUE(rejected(invalid.finish(), "at least one operation"));
  EXPECT_EQ(invalid.model(), nullptr);

  const OperandIndex nowhere{9};
  for (ModelBuilder* builder : {&finished, &invalid}) {
    for (const Status& status :
         {builder->add_operand({kF32}).status(), builder->set_value(nowhere, nullptr, 0),
          builder->set_channel_scales(nowhere, {}), builder->set_extension_data(nowhere, {}),
          builder->set_value_from_memory(nowhere, nullptr, 4),
          builder->set_value_from_model(nowhere, finished.model()), builder->add_operation(kOem, {}, {}),
          builder->identify_inputs_and_outputs({}, {}), builder->relax_float32(true),
          builder->finish().status()}) {
      EXPECT_EQ(status.code(), ResultCode::kBadState);
    }
  }
}

TEST(ModelBuilder, InputsAndOutputsAreDistinctTemporaries) {
  const auto identify = [](const std::vector<OperandIndex>& inputs,
                           const std::vector<OperandIndex>& outputs) {
    return builder_with(2).identify_inputs_and_outputs(inputs, outputs);
  };
  EXPECT_TRUE(rejected(identify({}, operands({1})), "at least one input"));
  EXPECT_TRUE(rejected(identify(operands({0}), operands({2})), "no operand 2"));
  EXPECT_TRUE(rejected(identify(operands({0, 0}), operands({1})), "already a model input"));
  EXPECT_TRUE(rejected(identify(operands({0}), operands({0})), "cannot be a model output"));
}

TEST(ModelBuilder, ListsMustStillHoldAtFinish) {
  ModelBuilder overwritten = builder_with(2);
  ASSERT_TRUE(accepted(overwritten.add_operation(kOem, operands({0}), operands({1}))));
  ASSERT_TRUE(accepted(overwritten.identify_inputs_and_outputs(operands({0}), operands({1}))));
  ASSERT_TRUE(accepted(overwritten.set_value(OperandIndex{0}, nullptr, 0)));
  EXPECT_TRUE(rejected(overwritten.finish(), "named as a model input, but is now omitted"));

  ModelBuilder twice = builder_with(4);
  ASSERT_TRUE(accepted(twice.add_operation(kOem, operands({2}), operands({3}))));
  ASSERT_TRUE(accepted(twice.identify_inputs_and_outputs(operands({2}), operands({3}))));
  EXPECT_TRUE(rejected(finish_simply(twice), "missing from the last list"));
}

TEST(ModelBuilder, NeedsNoListsIfAllElseHolds) {
  ModelBuilder builder = builder_with(2);
  ASSERT_TRUE(accepted(builder.set_value(OperandIndex{0}, nullptr, 0)));
  ASSERT_TRUE(accepted(builder.add_operation(kOem, operands({0}), operands({1}))));
  EXPECT_TRUE(accepted(builder.finish()));
}

TEST(ModelBuilder, EachComputedOperandHasOneWriter) {
  EXPECT_TRUE(rejected(wired(3, {{operands({0}), operands({2})}}),
                       "operand 1 is a temporary, but no operation writes it"));
  EXPECT_TRUE(rejected(wired(2, {{operands({0}), operands({1, 1})}}), "written twice"));
  EXPECT_TRUE(
      rejected(wired(2, {{operands({0}), operands({1, 0})}}), "writes operand 0, which is a model input"));
  EXPECT_TRUE(rejected(wired(3, {{operands({2}), operands({1})}, {operands({1}), operands({2})}}), "cycle"));
}

TEST(ModelBuilder, DropsUnusedOperandsButNotInputs) {
  Graph graph;
  graph.constant({kF32, {1}}, std::vector{1.0F}, "unused constant");
  graph.input({kF32, {1}}, "unused input");
  const OperandIndex x = graph.input({kF32, {1}}, "x");
  const SharedModel model = *graph.finish({graph.add(kOem, {x}, {.name = "y"})});

  std::vector<std::string> names;
  for (const Operand& operand : model->operands) names.push_back(operand.name);
  EXPECT_THAT(names, ElementsAre("unused input", "x", "y"));
  EXPECT_EQ(model->inputs, operands({0, 1}));
  EXPECT_EQ(model->outputs, operands({2}));
  EXPECT_EQ(first_operation(model).inputs, operands({1}));
}

TEST(Ordering, RunsTheLastReadyOperationFirst) {
  const Wiring join = {
      {operands({0}), operands({1})}, {operands({0}), operands({2})}, {operands({1, 2}), operands({3})}};
  EXPECT_THAT(numbers_of(*wired(4, join)), ElementsAre(1, 0, 2));

  const Wiring branches = {{operands({2, 4}), operands({5})},
                           {operands({0}), operands({1})},
                           {operands({1, 1}), operands({2})},
                           {operands({1}), operands({3})},
                           {operands({3}), operands({4})}};
  EXPECT_THAT(numbers_of(*wired(6, branches)), ElementsAre(1, 3, 4, 2, 0));
}

TEST(Ordering, ListsAReaderOnceForEachSlot) {
  const Readers readers(**wired(3, {{operands({0, 0}), operands({1})}, {operands({1, 0}), operands({2})}}));
  const auto of_input = readers.of(OperandIndex{0});
  EXPECT_THAT(std::vector(of_input.begin(), of_input.end()),
              ElementsAre(OperationIndex{0}, OperationIndex{0}, OperationIndex{1}));
  EXPECT_TRUE(readers.of(OperandIndex{2}).empty());
}

TEST(Ordering, SortsALongChainGivenBackwards) {
  constexpr std::uint32_t kLength = 100'000;
  Wiring chain;
  for (std::uint32_t link = kLength; link > 0; --link)
    chain.emplace_back(operands({link - 1}), operands({link}));
  const std::vector<std::uint32_t> numbers = numbers_of(*wired(kLength + 1, chain));
  EXPECT_EQ(numbers.size(), kLength);
  EXPECT_TRUE(std::is_sorted(numbers.rbegin(), numbers.rend()));
}

}  // namespace
}  // namespace nnemu::test
