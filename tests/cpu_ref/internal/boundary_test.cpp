#include <gtest/gtest.h>

#include <algorithm>
#include <memory>
#include <random>
#include <set>
#include "cpu_ref/callback.h"
#include "cpu_ref/kernel.h"
#include "runtime/model/slice.h"
#include "runtime/operations/definition.h"
#include "runtime/operations/internal/elementwise.h"
#include "runtime/operations/internal/movement.h"
#include "runtime/operations/internal/shapes.h"
#include "runtime/operations/matching.h"
#include "runtime/validation/model_builder.h"
#include "tests/cpu_ref/internal/runner.h"

namespace nnemu::test {
namespace {

using enum OperandCode;

TEST(InternalOperations, HaveKernelsButNoNameThatAScenarioCouldUse) {
  std::set<OperationCode> codes;
  for (const ops::Definition& definition : ops::internal_definitions()) {
    EXPECT_TRUE(is_internal(definition.code) && codes.insert(definition.code).second) << definition.name;
    EXPECT_NE(cpu::find_kernel_maker(definition.code), nullptr) << definition.name;
    EXPECT_NE(find_by_name<OperationCode>(definition.name), definition.code);
  }
  EXPECT_FALSE(find_tensor_code("int64"));
  EXPECT_TRUE(std::ranges::none_of(names_of(OperandCode{}),
                                   [](const auto& type) { return is_internal(type.value); }));
}

TEST(InternalOperations, AreRefusedByTheBuilderOfTheCApi) {
  ModelBuilder builder;
  EXPECT_EQ(builder.add_operand({kTensorInt64, {1}}).status().code(), ResultCode::kBadData);
  const OperandIndex input = *builder.add_operand({kTensorFloat32, {1}});
  const OperandIndex output = *builder.add_operand({kTensorFloat32, {1}});
  EXPECT_EQ(builder.add_operation(op::kTranspose, {input}, {output}).code(), ResultCode::kBadData);
  builder.allow_internal_codes();
  EXPECT_TRUE(builder.add_operation(op::kTranspose, {input}, {output}).ok());
}

TEST(InternalOperations, AreNeverOfferedToADriver) {
  Graph graph;
  const OperandIndex relu = graph.add(OperationCode::kRelu, {graph.input({kTensorFloat32, {2}})});
  const SharedModel model =
      *graph.finish({graph.add(op::kUnary, {relu, op::parameter(op::UnaryFunction::kGelu)})});
  const ModelSlice slice = slice_to_level(model, kRuntimeFeatureLevel);
  ASSERT_EQ(slice.model->operations.size(), 1);
  EXPECT_EQ(slice.model->operations.front().code, OperationCode::kRelu);
}

TEST(InternalOperations, FollowSizesThatChangeBetweenRuns) {
  Graph graph;
  const OperandIndex data = graph.input({kTensorInt64, {4}});
  const OperandIndex head = graph.add(op::kSlice, {data, 0, graph.input({kTensorInt64, {1}})});
  const OperandIndex size = graph.add(op::kShape, {head});
  cpu::Executor executor(*graph.finish({graph.add(op::kConcatenate, {0, size, head})}));
  for (const std::int64_t count : {3, 0, 1}) {
    std::int64_t values[] = {7, 8, 9, 10, count};
    std::int64_t results[5] = {};
    const auto bind = [](std::int64_t* first, std::size_t elements) {
      return cpu::Binding{reinterpret_cast<std::byte*>(first), elements * sizeof(*first)};
    };
    ASSERT_TRUE(
        executor.run(std::vector{bind(values, 4), bind(values + 4, 1)}, std::vector{bind(results, 5)}).ok());
    EXPECT_EQ(executor.output_shapes()[0].dimensions, Dimensions{static_cast<std::uint32_t>(count + 1)});
    EXPECT_EQ(results[0], count);
    EXPECT_TRUE(std::equal(values, values + count, results + 1));
  }
}

TEST(InternalOperations, ACallbackDecidesTheShapeOfItsResult) {
  struct Zeros final : Callback {
    Result<std::vector<Tensor>> run(std::span<const OperandView> inputs,
                                    const cpu::Numerics& /*numerics*/) const override {
      return std::vector{list(Numbers(inputs[0].at<std::int64_t>(0)))};
    }
  };
  Graph graph;
  const OperandIndex count = graph.input({kTensorInt64, {1}});
  const SharedModel model = *graph.finish(graph.add_many(
      OperationCode::kCallback, {count}, {{OperandType{kTensorInt64}}}, "", std::make_shared<Zeros>()));
  EXPECT_TRUE(matches(cpu::evaluate(model, std::vector{list({3})})->front(), list({0, 0, 0})));
  EXPECT_TRUE(matches(cpu::evaluate(model, std::vector{list({0})})->front(), list({})));
}

// Small random operands that fit a signature. They mostly share one size, so that some pass the shape rule.
class RandomOperands {
 public:
  explicit RandomOperands(std::uint32_t seed) : random_(seed) {}

  OperandCode code_for(const ops::Slot& slot) {
    if (ops::slot_takes(slot, main_, main_)) return main_;
    const OperandCode other = pick({kTensorFloat32, kTensorInt64, kTensorUint8});
    return ops::slot_takes(slot, main_, other) ? other : ops::usual_type(slot, main_);
  }

  Given input_for(const ops::Slot& slot) {
    const OperandCode code = code_for(slot);
    if (slot.may_be_omitted && pick({false, true, true})) return kAbsent;
    if (code == kBool) return pick({false, true});
    if (code == kInt32) return pick({0, 0, 0, 0, 1, 1, 1, 2, 3, -1});
    if (code == kFloat32) return pick({0.0, 0.5, 2.0, kNan});
    Dimensions shape(slot.is_parameter ? 1 : pick({rank_, rank_, rank_, rank_, 1U}));
    for (std::uint32_t& size : shape)
      size = slot.is_parameter ? pick({1U, 1U, 2U, rank_, 2 * rank_})
                               : pick({size_, size_, size_, size_, size_, size_, size_, 0U, 1U});
    const double extreme =
        code == kTensorInt32 ? 9 : kInf;  // The largest int32 is a valid size, of gigabytes.
    return generate(type_of(code, shape), [&](const Position& /*at*/) {
      return pick({0.0, 0.0, 1.0, 1.0, 1.0, 2.0, -1.0, pick({3.0, extreme, -extreme, kNan})});
    });
  }

  static OperandType type_of(OperandCode code, const Dimensions& shape) {
    return {code, shape, is_quantized(code) ? 1.0F : 0.0F};
  }

 private:
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[random_() % choices.size()];
  }

  std::mt19937 random_;
  OperandCode main_ = pick({kTensorFloat32, kTensorFloat32, kTensorFloat16, kTensorFloat64, kTensorInt32,
                            kTensorInt64, kTensorBool8, kTensorQuant8Asymm});
  std::uint32_t rank_ = pick({1U, 2U, 3U, 3U, 4U});
  std::uint32_t size_ = pick({1U, 1U, 2U, 4U});
};

TEST(InternalOperations, RandomOperandsGiveAResultOrAFailureButNoCrash) {
  std::size_t successes = 0;
  for (const ops::Definition& definition : ops::internal_definitions()) {
    for (std::uint32_t seed = 0; seed < 200; ++seed) {
      RandomOperands random(seed);
      std::vector<Given> inputs;
      std::vector<OperandType> outputs;
      for (const ops::Slot& slot : definition.signatures[0].inputs) inputs.push_back(random.input_for(slot));
      for (const ops::Slot& slot : definition.signatures[0].outputs) {
        if (slot.trailing_level == 0) outputs.push_back(RandomOperands::type_of(random.code_for(slot), {}));
      }
      const Status status = run(definition.code, inputs, outputs, seed % 2 == 0).status();
      EXPECT_NE(status.code(), ResultCode::kOutOfMemory) << definition.name << " " << seed;
      successes += status.ok() ? 1 : 0;
    }
  }
  EXPECT_GT(successes, 1000);
}

}  // namespace
}  // namespace nnemu::test
