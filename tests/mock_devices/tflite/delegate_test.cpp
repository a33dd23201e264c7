// These tests run libnnemu_tflite.so under the fixture, with a fake TFLite.

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "mock_devices/mock_devices.h"
#include "tests/support/files.h"
#include "tests/tflite_host/fake_interpreter.h"

namespace nnemu::mock {
namespace {

using test::Builtin;
using test::FakeInterpreter;
using testing::AllOf;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::Not;

test::LoadedDelegate load_plugin(const std::map<std::string, std::string>& options = {}) {
  return test::load_delegate((test::build_folder() / "lib/libnnemu_tflite.so").string(), options);
}

class TfliteDelegate : public NnapiTest {
 protected:
  TfliteDelegate()
      : NnapiTest(R"(
cpu: {latency: {dispatch: 0ms, operations: {NEG: 3ms}}}
devices:
  - {name: npu, access: direct, supports: {except: [NEG], also: ["custom:vendor-op"]}, latency: {dispatch: 2ms}}
  - {name: gpu, access: direct}
  - {name: dsp}
)") {}

  // Returns the plan that the delegates give to a chain, which computes RELU overall.
  std::string delegate_chain(const std::vector<std::map<std::string, std::string>>& delegates = {{}}) {
    interpreter.add_chain({Builtin::kRelu, Builtin::kNeg, Builtin::kNeg, Builtin::kRelu, Builtin::kRelu});
    for (const auto& options : delegates) {
      if (!interpreter.apply(loaded.emplace_back(load_plugin(options)).get())) return "failed";
    }
    return interpreter.plan_summary();
  }
  std::vector<float> invoke() { return interpreter.invoke({1, -2, 3, -4}); }

  std::vector<test::LoadedDelegate> loaded;
  FakeInterpreter interpreter;
};

TEST_F(TfliteDelegate, AnExecutionIsTheWholeInference) {
  EXPECT_EQ(delegate_chain(), "DccD");
  EXPECT_THAT(last_compilation(), has_steps({"npu", kCpu, "npu"}));
  EXPECT_THAT(invoke(), ElementsAre(1, 0, 3, 0));
  EXPECT_THAT(executions(), ElementsAre(AllOf(has_steps({"npu", kCpu, "npu"}), took_at_least(10ms),
                                              took_at_most(11ms), matches_reference())));
}

TEST_F(TfliteDelegate, TimesTheCpusNodesBeforeAndAfterItsPartitions) {
  interpreter.add_chain({Builtin::kNeg, Builtin::kRelu, Builtin::kNeg});
  ASSERT_TRUE(interpreter.apply(loaded.emplace_back(load_plugin()).get()));
  invoke();
  EXPECT_THAT(executions(), ElementsAre(AllOf(has_steps({kCpu, "npu", kCpu}), took_at_least(8ms))));
}

TEST_F(TfliteDelegate, KeepsTheLargestPartitions) {
  EXPECT_EQ(delegate_chain({{{"max_partitions", "1"}}}), "cccD");
}

TEST_F(TfliteDelegate, DropsSmallPartitions) { EXPECT_EQ(delegate_chain({{{"min_nodes", "3"}}}), "ccccc"); }

TEST_F(TfliteDelegate, ASecondDelegateTakesWhatTheFirstLeft) {
  EXPECT_EQ(delegate_chain({{{"device", "npu"}}, {{"device", "gpu"}}}), "DDD");
  EXPECT_THAT(invoke(), ElementsAre(1, 0, 3, 0));
  EXPECT_THAT(executions(), ElementsAre(has_steps({"npu", "gpu", "npu"})));
}

TEST_F(TfliteDelegate, ADelegateThatTakesNothingSharesItsStreamWithTheNext) {
  EXPECT_EQ(delegate_chain({{{"device", "npu"}, {"min_nodes", "3"}}, {{"device", "gpu"}}}), "D");
  EXPECT_THAT(invoke(), ElementsAre(1, 0, 3, 0));
  EXPECT_EQ(last_execution().name, "execution 1 of compilation 1");
}

TEST_F(TfliteDelegate, AnotherModelAtTheSameAddressHasItsOwnStream) {
  std::optional<FakeInterpreter> reused(std::in_place);
  reused->add_chain({Builtin::kNeg});
  ASSERT_TRUE(reused->apply(loaded.emplace_back(load_plugin({{"device", "npu"}})).get()));
  reused.emplace().add_chain({Builtin::kRelu});
  ASSERT_TRUE(reused->apply(loaded.emplace_back(load_plugin({{"device", "gpu"}})).get()));
  EXPECT_THAT(reused->invoke({1, -2, 3, -4}), ElementsAre(1, 0, 3, 0));
  EXPECT_EQ(last_execution().name, "execution 1 of compilation 2");
}

TEST_F(TfliteDelegate, RejectsBadOptions) {
  const std::map<std::string, std::string> bad[] = {
      {{"device", "tpu"}},  {{"device", "dsp"}},   {{"max_partitions", "-1"}}, {{"max_partition", "1"}},
      {{"cache_dir", "."}}, {{"priority", "top"}}, {{"allow_fp16", "2"}}};
  for (const auto& options : bad) EXPECT_EQ(load_plugin(options), nullptr) << options.begin()->first;
}

TEST_F(TfliteDelegate, FailsToLoadIfTheDeviceCannotBeConnected) {
  EXPECT_CALL(device("npu"), connect).WillOnce(fail_at_launch()).WillRepeatedly(work());
  EXPECT_EQ(load_plugin(), nullptr);
}

TEST_F(TfliteDelegate, AFailedCompilationLeavesThePlanAlone) {
  EXPECT_CALL(device("npu"), prepare).WillOnce(work()).WillOnce(fail_on_return());
  EXPECT_EQ(delegate_chain(), "failed");
  EXPECT_EQ(interpreter.plan_summary(), "ccccc");
  EXPECT_THAT(interpreter.last_error, Not(IsEmpty()));
  EXPECT_THAT(last_compilation(), Not(succeeded()));
}

TEST_F(TfliteDelegate, AFailureWrongValuesAndAHangEachAffectOneInference) {
  EXPECT_CALL(device("npu").model, execute)
      .WillOnce(fail_on_return())
      .WillOnce(corrupt(Corrupt::kZeros))
      .WillOnce(work())
      .WillOnce(hang());
  expect_hang();
  delegate_chain();
  EXPECT_THAT(invoke(), IsEmpty());
  EXPECT_THAT(invoke(), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(invoke(), IsEmpty());
  EXPECT_THAT(executions(), ElementsAre(failed_with(ANEURALNETWORKS_OP_FAILED),
                                        AllOf(succeeded(), Not(matches_reference())), is_unfinished()));
}

TEST_F(TfliteDelegate, CompilesAgainForAnotherInputShape) {
  delegate_chain();
  EXPECT_THAT(interpreter.invoke({-1, 2}), ElementsAre(0, 2));
}

TEST_F(TfliteDelegate, DoesNotLoadTheOldShapesFromTheCache) {
  const test::ScratchFolder cache;
  delegate_chain({{{"cache_dir", cache.path().string()}, {"model_token", "chain"}}});
  EXPECT_THAT(interpreter.invoke({-1, 2}), ElementsAre(0, 2));
}

TEST_F(TfliteDelegate, ReadsConstantsAndOptions) {
  constexpr int kRelu6 = 3;
  const int input = interpreter.add_tensor({4});
  const int offsets = interpreter.add_tensor({4}, {1, 1, 5, 1});
  interpreter.add_node(Builtin::kAdd, {input, offsets}, interpreter.add_tensor({4}), {kRelu6});
  ASSERT_TRUE(interpreter.apply(loaded.emplace_back(load_plugin()).get()));
  EXPECT_THAT(invoke(), ElementsAre(2, 0, 6, 0));
}

TEST_F(TfliteDelegate, KeepsRecurrentStateInTheProgramsVariable) {
  const std::vector<int> inputs = {interpreter.add_tensor({1, 1}), interpreter.add_tensor({1, 1}, {1}),
                                   interpreter.add_tensor({1, 1}, {2}), interpreter.add_tensor({1}, {0}),
                                   interpreter.add_variable({1, 1})};
  interpreter.add_node(Builtin::kRnn, inputs, interpreter.add_tensor({1, 1}), {0, 0});
  ASSERT_TRUE(interpreter.apply(loaded.emplace_back(load_plugin()).get()));
  EXPECT_THAT(interpreter.invoke({1}), ElementsAre(1));
  EXPECT_THAT(interpreter.invoke({1}), ElementsAre(3));
  interpreter.values(inputs.back())[0] = 0;
  EXPECT_THAT(interpreter.invoke({1}), ElementsAre(1));
}

TEST_F(TfliteDelegate, RejectsAModelWithADynamicTensor) {
  const int input = interpreter.add_tensor({4});
  interpreter.add_node(Builtin::kUnique, {input}, interpreter.add_tensor({4}));
  EXPECT_FALSE(interpreter.apply(loaded.emplace_back(load_plugin()).get()));
  EXPECT_THAT(interpreter.last_error, testing::HasSubstr("dynamic_tensor"));
}

TEST_F(TfliteDelegate, LeavesControlFlowOnTheCpu) {
  interpreter.add_chain({Builtin::kRelu, Builtin::kWhile, Builtin::kRelu});
  ASSERT_TRUE(interpreter.apply(loaded.emplace_back(load_plugin()).get()));
  EXPECT_EQ(interpreter.plan_summary(), "DcD");
}

TEST_F(TfliteDelegate, TakesACustomOperatorThatOnlyTheDeviceHas) {
  const int input = interpreter.add_tensor({4});
  interpreter.add_node(Builtin::kCustom, {input}, interpreter.add_tensor({4}), {}, "vendor-op");
  ASSERT_TRUE(interpreter.apply(loaded.emplace_back(load_plugin()).get()));
  EXPECT_THAT(invoke(), ElementsAre(0, 0, 0, 0));
  EXPECT_THAT(last_execution(), AllOf(ran_on("npu"), Not(matches_reference())));
}

}  // namespace
}  // namespace nnemu::mock
