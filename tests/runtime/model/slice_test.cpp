#include "runtime/model/slice.h"

#include "tests/runtime/model/building.h"

namespace nnemu::test {
namespace {

constexpr OperationCode kUnfit = OperationCode::kCustom;

std::vector<std::string> names_in(const Model& model, const std::vector<OperandIndex>& list) {
  std::vector<std::string> names;
  names.reserve(list.size());
  for (const OperandIndex index : list) names.push_back(model.operands[index].name);
  return names;
}

TEST(Slice, IsTheModelItselfIfAllOfItFits) {
  const SharedModel model = model_from({{kQS, {1}, 1}}, {{kF32, {1}}});
  const ModelSlice slice = slice_to_level(model, FeatureLevel::k4);
  EXPECT_EQ(slice.model, model);
  EXPECT_THAT(slice.origins, ElementsAre(OperationIndex{0}));
  EXPECT_EQ(slice_to_level(model, FeatureLevel::k3).model, nullptr);
}

TEST(Slice, EdgesToRemovedOperationsBecomeInputsAndOutputs) {
  Graph graph;
  const OperandIndex x = graph.input({kF32, {1}}, "x");
  const OperandIndex only_out = graph.add(kOem, {x}, {.name = "read by the unfit alone"});
  const OperandIndex both = graph.add(kOem, {x, 1}, {.name = "read on both sides"});
  const auto back = graph.add_many(kUnfit, {only_out, both},
                                   {{OperandType{kF32, {1}}, "like x"}, {OperandType{kF32, {2}}, "longer"}});
  const SharedModel model = *graph.finish({graph.add(kOem, {back[0], back[1], both}, {.name = "y"})});

  const ModelSlice slice = slice_to_level(model, FeatureLevel::k8);
  EXPECT_THAT(slice.origins, ElementsAre(OperationIndex{0}, OperationIndex{1}, OperationIndex{3}));
  EXPECT_THAT(names_in(*slice.model, slice.model->inputs), ElementsAre("x", "longer"));
  EXPECT_THAT(names_in(*slice.model, slice.model->outputs), ElementsAre("read by the unfit alone", "y"));
  EXPECT_THAT(names_in(*slice.model, slice.model->operations.back().inputs),
              ElementsAre("x", "longer", "read on both sides"));
}

TEST(Slice, RelaxedModelIsOfferedToLevel1AsAPlainOne) {
  Graph graph;
  graph.relax_float32();
  const SharedModel model = *graph.finish({graph.add(OperationCode::kRelu, {graph.input({kF32, {1}})})});
  EXPECT_EQ(slice_to_level(model, FeatureLevel::k2).model, model);
  EXPECT_FALSE(slice_to_level(model, FeatureLevel::k1).model->relaxed);
}

TEST(Slice, IsNotOfferedWithoutAnOutput) {
  Graph graph;
  const OperandIndex x = graph.input({kF32, {1}});
  graph.add(kOem, {x});
  EXPECT_EQ(slice_to_level(*graph.finish({graph.add(kUnfit, {x})}), FeatureLevel::k8).model, nullptr);
}

TEST(Slice, IsNotOfferedIfItHoldsControlFlow) {
  const SharedModel branch = model_from({{kF32, {1}}}, {{kF32, {1}}});
  Graph graph;
  const OperandIndex chosen = graph.add(OperationCode::kIf, {true, branch, branch, graph.input({kF32, {1}})});
  EXPECT_EQ(slice_to_level(*graph.finish({graph.add(kUnfit, {chosen})}), FeatureLevel::k8).model, nullptr);
}

TEST(Slice, ConstantInAHardwareBufferHidesEverythingFromOldDrivers) {
  ModelBuilder builder = builder_with(3);
  ASSERT_TRUE(accepted(builder.set_value_from_memory(OperandIndex{2}, nullptr, 256, true)));
  const SharedModel model = *finish_simply(builder, operands({0, 2}));
  EXPECT_EQ(slice_to_level(model, FeatureLevel::k2).model, nullptr);
  EXPECT_EQ(slice_to_level(model, FeatureLevel::k3).model, model);
}

}  // namespace
}  // namespace nnemu::test
