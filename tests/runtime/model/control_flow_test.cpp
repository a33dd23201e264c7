#include "tests/runtime/model/building.h"

namespace nnemu::test {
namespace {

using Types = std::vector<OperandType>;

const OperandType kPair{kF32, {2}};
const OperandType kTriple{kF32, {3}};
const OperandType kAnyLength{kF32, {0}};
const OperandType kFlag{kB8, {1}};

Result<SharedModel> branching(const SharedModel& then, const SharedModel& otherwise,
                              const OperandType& condition = kFlag) {
  Graph graph;
  return graph.finish(
      {graph.add(OperationCode::kIf, {graph.input(condition), then, otherwise, graph.input(kPair)})});
}

Result<SharedModel> looping(const Types& values, const SharedModel& condition, const SharedModel& body,
                            std::size_t results = 1) {
  Graph graph;
  std::vector<Graph::Input> inputs = {condition, body};
  for (const OperandType& type : values) inputs.emplace_back(graph.input(type));
  return graph.finish(graph.add_many(OperationCode::kWhile, inputs, std::vector<Graph::Output>(results)));
}

const OperandType& result_of(const SharedModel& model) { return model->operands[model->outputs[0]].type; }

TEST(If, BranchesMustAgreeWithTheOperation) {
  const SharedModel good = model_from({kPair}, {kPair});
  EXPECT_TRUE(accepted(branching(good, model_from({kAnyLength}, {{kF32}}))));
  EXPECT_TRUE(rejected(branching(good, good, {kB8, {0}}), "must be bool [1]"));
  EXPECT_TRUE(rejected(branching(model_from({kTriple}, {kPair}), good), "the then model's input 0"));
  EXPECT_TRUE(rejected(branching(good, model_from({kPair}, {{kI32, {2}}})), "the else model's output 0"));
  EXPECT_TRUE(rejected(branching(good, model_from({kPair, kPair}, {kPair})), "number of values"));
  EXPECT_TRUE(rejected(branching(model_from({kPair}, {kPair, kPair}), good), "number of results"));
  EXPECT_TRUE(rejected(branching(model_from({kPair}, {{kQU, {2}, 1}}), model_from({kPair}, {{kQU, {2}, 2}})),
                       "scale 2"));
}

TEST(If, ResultHasWhatBothBranchesAgreeOn) {
  const SharedModel model =
      *branching(model_from({kPair}, {{kI32, {5, 2}}}), model_from({kPair}, {{kI32, {5, 3}}}));
  EXPECT_EQ(to_string(result_of(model)), "int32 [5, 0]");
}

TEST(If, ModelsMustBeAttachedFirst) {
  ModelBuilder builder = builder_with(2);
  ASSERT_TRUE(accepted(builder.add_operand(kFlag)));
  ASSERT_TRUE(accepted(builder.add_operand({OperandCode::kModel})));
  EXPECT_TRUE(rejected(builder.add_operation(OperationCode::kIf, operands({2, 3, 3, 0}), operands({1})),
                       "given its model"));
}

TEST(If, NeedsTheLevelOfAllThatItRefersTo) {
  const SharedModel plain = model_from({kPair}, {kPair});
  const SharedModel custom = model_from({kPair}, {kPair}, OperationCode::kCustom);
  EXPECT_EQ(first_operation(*branching(plain, plain)).level, FeatureLevel::k4);
  EXPECT_EQ(first_operation(*branching(plain, custom)).level, FeatureLevel::kBeyondDrivers);
}

// There are 2^64 paths to the innermost model, so this finishes only if each model is visited once.
TEST(If, NestsUpToTheLimit) {
  const auto wrapped = [](const SharedModel& inner) {
    Graph graph;
    return graph.finish({graph.add(OperationCode::kIf, {true, inner, inner, graph.input(kPair)})});
  };
  SharedModel model = model_from({kPair}, {kPair});
  for (std::size_t depth = 0; depth < kMaxModelNesting; ++depth) model = *wrapped(model);
  EXPECT_TRUE(rejected(wrapped(model), "nest more than 64 deep"));
}

TEST(While, ModelsMustAgreeWithTheOperation) {
  const Types values = {kPair, kTriple};
  const SharedModel condition = model_from(values, {kFlag});
  const SharedModel body = model_from(values, {kPair});
  EXPECT_TRUE(accepted(looping(values, condition, body)));
  EXPECT_TRUE(accepted(looping(values, condition, model_from(values, values))));
  EXPECT_TRUE(rejected(looping(values, model_from({kPair}, {kFlag}), body), "the condition model's inputs"));
  EXPECT_TRUE(rejected(looping(values, model_from(values, {kFlag, kFlag}), body), "it must have 1"));
  EXPECT_TRUE(rejected(looping(values, model_from(values, {kPair}), body), "must be bool [1]"));
  EXPECT_TRUE(
      rejected(looping(values, condition, model_from({kPair, kPair}, {kPair})), "the body's input 1"));
  EXPECT_TRUE(rejected(looping(values, condition, model_from(values, {kTriple})), "the body's output 0"));
  EXPECT_TRUE(rejected(looping(values, condition, body, 2), "the body has 1 outputs"));
  EXPECT_TRUE(rejected(looping(values, condition, model_from(values, {kPair, kTriple, kPair})),
                       "the body has 3 outputs"));
}

TEST(While, OverAnUnknownSizeIsNotOfferedToAnyDriver) {
  const SharedModel condition = model_from({kPair}, {kFlag});
  const SharedModel fixed = *looping({kPair}, condition, model_from({kPair}, {kPair}));
  EXPECT_EQ(first_operation(fixed).level, FeatureLevel::k4);
  EXPECT_EQ(result_of(fixed).dimensions, kPair.dimensions);

  const SharedModel growing = *looping({kPair}, condition, model_from({kAnyLength}, {kAnyLength}));
  EXPECT_EQ(first_operation(growing).level, FeatureLevel::kBeyondDrivers);
  EXPECT_EQ(result_of(growing).dimensions, kAnyLength.dimensions);
}

}  // namespace
}  // namespace nnemu::test
