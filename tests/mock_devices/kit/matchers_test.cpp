#include "tests/mock_devices/kit/failures.h"
#include "tests/support/kit_job.h"

namespace nnemu::mock {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Matchers : public NnapiTest {
 protected:
  Matchers() : NnapiTest("devices: [{name: npu, supports: {operations: [RELU]}}]") {}

  static void expect_explained(const Record& record, const RecordMatcher& matcher, const std::string& words) {
    EXPECT_THAT(failures_of([&] { EXPECT_THAT(record, matcher); }), HasSubstr(words));
  }

  SharedModel split = chain(float32({4}), {Op::kRelu, Op::kNeg, Op::kRelu});
  Owned<ANeuralNetworksCompilation> compilation = compile(split);
  Job job{compilation};
};

TEST_F(Matchers, SeeThePlan) {
  const Record plan = last_compilation();
  EXPECT_THAT(plan, AllOf(succeeded(), has_steps({"npu", kCpu, "npu"}), has_step_count(3), Not(fell_back())));
  expect_explained(plan, ran_on("npu"), "its 3 step(s) are on npu, nnapi-reference, npu");
  expect_explained(plan, has_steps({"npu"}), "Expected: has steps on npu");
  expect_explained(plan, has_step_count(testing::Le(2)), "has a number of steps that is <= 2");
  expect_explained(plan, fell_back(), "it did not fall back");
  expect_explained(plan, failed_with(ANEURALNETWORKS_OP_FAILED), "it succeeded");
  expect_explained(plan, is_unfinished(), "it succeeded");
  expect_explained(plan, matches_reference(), "no values that can be compared");
}

TEST_F(Matchers, ExplainAFallback) {
  EXPECT_CALL(device("npu").model, execute).WillOnce(work()).WillOnce(dead_object());
  job.compute();
  EXPECT_THAT(last_execution(), AllOf(fell_back(), has_steps({"npu", kCpu, kCpu}), matches_reference()));
  expect_explained(last_execution(), Not(fell_back()),
                   "it fell back because execute on npu failed with DEAD_OBJECT");
  expect_explained(last_execution(), ran_on("npu"), "prepare on nnapi-reference succeeded");
  expect_explained(last_execution(), took(1ms), "took 1.00 ms");
  expect_explained(last_execution(), took_at_least(1ms), "it took ");
  expect_explained(last_execution(), took_at_most(0ms), "it took ");
}

TEST_F(Matchers, GiveTheReasonForAFailure) {
  EXPECT_CALL(device("npu"), prepare).WillOnce(null_result());
  compile(rectifier(), {"npu"});
  EXPECT_THAT(last_compilation(), failed_with(ANEURALNETWORKS_OP_FAILED));
  expect_explained(last_compilation(), succeeded(), "success but returned no result");
  expect_explained(last_compilation(), ran_on("npu"), "it has no steps");
  expect_explained(last_compilation(), failed_with(ANEURALNETWORKS_BAD_DATA), "failed with BAD_DATA");
  EXPECT_THAT(calls().back(), Not(is_call("npu", Call::kPrepare)));
}

TEST_F(Matchers, SayHowFarOffTheValuesAre) {
  compilation = compile(rectifier());
  EXPECT_CALL(device("npu").model, execute).WillOnce(corrupt(Corrupt::kZeros));
  Job(compilation).compute();
  expect_explained(last_execution(), matches_reference(), "off by 100%");
  expect_explained(last_execution(), matches_reference(0.5), "within 50%");
}

TEST_F(Matchers, CompareTheCallersOwnValues) {
  const NearReference near = is_near_reference(rectifier(), {{1, -2, 3, -4}});
  EXPECT_THAT((Four{1, 0, 3.01F, 0}), near);
  EXPECT_THAT(failures_of([&] { EXPECT_THAT((Four{1, 0, 5, 0}), near); }),
              HasSubstr("element 2 is 5 where the reference has 3"));
  EXPECT_THAT(std::vector<float>(3), Not(near));
  EXPECT_THROW(is_near_reference(rectifier(), {{1, 2}}), std::invalid_argument);
}

TEST_F(Matchers, DoNotAcceptANumberOutsideTheRangeOfTheType) {
  const NearReference near = is_near_reference(chain(quant8_asymm({1}, 1, 0), {Op::kRelu}), {{255}});
  EXPECT_THAT(std::vector{254}, near);
  EXPECT_THAT(std::vector{1000}, Not(near));
}

TEST_F(Matchers, NeverPassForWhatDidNotHappen) {
  EXPECT_THROW(testing::Value(last_execution(), Not(fell_back())), std::logic_error);
}

}  // namespace
}  // namespace nnemu::mock
