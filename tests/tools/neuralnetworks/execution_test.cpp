#include <algorithm>

#include "tests/tools/neuralnetworks/app.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using Executions = App;

TEST_F(Executions, EveryModeGivesValuesAndIsReportedOnce) {
  start(std::string(kOneNpu) + "values: never");
  ANeuralNetworksCompilation* compilation = compile();
  Four output{};
  ANeuralNetworksExecution* execution = execution_into(output, compilation);
  EXPECT_EQ(ANeuralNetworksExecution_setReusable(execution, true), kOk);
  const std::function<int()> modes[] = {
      [&] { return ANeuralNetworksExecution_compute(execution); },
      [&] { return ANeuralNetworksExecution_burstCompute(execution, burst_for(compilation)); },
      [&] { return ANeuralNetworksEvent_wait(launch(execution)); },
      [&] {
        ANeuralNetworksEvent* event = nullptr;
        EXPECT_EQ(ANeuralNetworksExecution_startCompute(execution, &event), kOk);
        return ANeuralNetworksEvent_wait(own(event, ANeuralNetworksEvent_free));
      }};
  for (const auto& compute : modes) {
    EXPECT_EQ(compute(), kOk);
    EXPECT_EQ(std::exchange(output, {}), kDoubled);
    EXPECT_EQ(executions.back().origin.execution, &compute - modes + 1);
    EXPECT_EQ(executions.back().ended - executions.back().arrived, 2ms);
  }
  EXPECT_THAT(finish().leaks, testing::IsEmpty());
  EXPECT_EQ(executions.size(), 4);
}

TEST_F(Executions, RejectNull) {
  start();
  ANeuralNetworksExecution* execution = bare_execution(compile("npu"));
  auto* event = reinterpret_cast<ANeuralNetworksEvent*>(execution);
  const ANeuralNetworksEvent* missing = nullptr;
  EXPECT_EQ(ANeuralNetworksExecution_create(compile(), nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksBurst_create(compile(), nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_setInput(execution, 0, nullptr, nullptr, 16), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_setOutput(execution, 0, nullptr, nullptr, 16), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_setInputFromMemory(execution, 0, nullptr, nullptr, 0, 16), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_setOutputFromMemory(execution, 0, nullptr, nullptr, 0, 16), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_addExtensionAttribute(execution, nullptr, 0, nullptr, 0), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_compute(nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_burstCompute(execution, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_startCompute(execution, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_startCompute(nullptr, &event), kNull);
  EXPECT_EQ(event, nullptr);
  EXPECT_EQ(ANeuralNetworksExecution_startComputeWithDependencies(execution, nullptr, 1, 0, &event), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_startComputeWithDependencies(execution, &missing, 1, 0, &event), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_getOutputOperandRank(execution, 0, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_getOutputOperandDimensions(execution, 0, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksExecution_getDuration(execution, 0, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksEvent_wait(nullptr), kNull);
  ANeuralNetworksExecution_free(nullptr);
  ANeuralNetworksBurst_free(nullptr);
  ANeuralNetworksEvent_free(nullptr);
  EXPECT_THAT(executions, testing::IsEmpty());
}

TEST_F(Executions, CheckTheirArguments) {
  start();
  ANeuralNetworksExecution* execution = bare_execution(compile());
  const ANeuralNetworksOperandType broken = {ANEURALNETWORKS_TENSOR_FLOAT32, 1, nullptr, 0, 0};
  EXPECT_EQ(ANeuralNetworksExecution_setInput(execution, -1, nullptr, &kInput, 16), kBadData);
  EXPECT_EQ(ANeuralNetworksExecution_setInput(execution, 0, &broken, &kInput, 16), kBadData);
  EXPECT_EQ(ANeuralNetworksExecution_setInput(execution, 0, nullptr, &kInput, 12), kBadData);
  EXPECT_EQ(ANeuralNetworksExecution_setInputFromMemory(execution, 0, nullptr, shared_four().memory, 4, 16),
            kBadData);
  EXPECT_EQ(ANeuralNetworksExecution_setInput(execution, 0, &kFourFloats, &kInput, 16), kOk);
  EXPECT_EQ(ANeuralNetworksExecution_setInput(execution, 0, nullptr, &kInput, 16), kBadState);
  EXPECT_EQ(ANeuralNetworksExecution_enableInputAndOutputPadding(execution, true), kBadState);
  EXPECT_EQ(ANeuralNetworksExecution_setMeasureTiming(execution, false), kBadData);
  EXPECT_EQ(ANeuralNetworksExecution_setTimeout(execution, 0), kBadData);
  EXPECT_EQ(ANeuralNetworksExecution_setLoopTimeout(execution, UINT64_MAX), kOk);
  EXPECT_EQ(ANeuralNetworksExecution_compute(execution), kBadData);
  EXPECT_EQ(ANeuralNetworksExecution_compute(execution), kBadState);
  ASSERT_EQ(executions.size(), 1);
  EXPECT_EQ(executions[0].outcome, Outcome::kFailed);
}

TEST_F(Executions, CannotChangeOrStartAgainOnceStarted) {
  start();
  Four output{};
  ANeuralNetworksCompilation* compilation = compile("npu");
  ANeuralNetworksExecution* execution = execution_into(output, compilation);
  ANeuralNetworksEvent* event = nullptr;
  ASSERT_EQ(ANeuralNetworksExecution_startCompute(execution, &event), kOk);
  own(event, ANeuralNetworksEvent_free);
  std::uint32_t rank = 0;
  EXPECT_EQ(ANeuralNetworksExecution_getOutputOperandRank(execution, 0, &rank), kBadState);
  for (const char* state : {"in flight", "completed"}) {
    SCOPED_TRACE(state);
    ANeuralNetworksEvent* second = nullptr;
    EXPECT_EQ(ANeuralNetworksExecution_setOutput(execution, 0, nullptr, &output, 16), kBadState);
    EXPECT_EQ(ANeuralNetworksExecution_setMeasureTiming(execution, true), kBadState);
    EXPECT_EQ(ANeuralNetworksExecution_setTimeout(execution, 1), kBadState);
    EXPECT_EQ(ANeuralNetworksExecution_setLoopTimeout(execution, 1), kBadState);
    EXPECT_EQ(ANeuralNetworksExecution_setReusable(execution, true), kBadState);
    EXPECT_EQ(ANeuralNetworksExecution_addExtensionAttribute(execution, "a.b", 0, nullptr, 0), kBadState);
    EXPECT_EQ(ANeuralNetworksExecution_compute(execution), kBadState);
    EXPECT_EQ(ANeuralNetworksExecution_burstCompute(execution, burst_for(compilation)), kBadState);
    EXPECT_EQ(ANeuralNetworksExecution_startCompute(execution, &second), kBadState);
    EXPECT_EQ(ANeuralNetworksExecution_startComputeWithDependencies(execution, nullptr, 0, 0, &second),
              kBadState);
    EXPECT_EQ(ANeuralNetworksEvent_wait(event), kOk);
  }
  EXPECT_EQ(executions.size(), 1);
}

TEST_F(Executions, ABurstServesOnlyItsOwnCompilationAndDispatchesFaster) {
  start("devices: [{name: npu, latency: {dispatch: 1ms, burst_dispatch: 100us, operations: {ADD: 2ms}}}]");
  Four output{};
  ANeuralNetworksCompilation* compilation = compile();
  ANeuralNetworksExecution* execution = execution_into(output, compilation);
  EXPECT_EQ(ANeuralNetworksExecution_burstCompute(execution, burst_for(compile())), kBadData);
  EXPECT_EQ(ANeuralNetworksExecution_burstCompute(execution, burst_for(compilation)), kOk);
  EXPECT_EQ(executions.at(0).ended - executions[0].arrived, 2100us);
}

TEST_F(Executions, TakePaddedBuffersOnlyWhenAsked) {
  start();
  std::array<float, 16> padded{};
  EXPECT_EQ(ANeuralNetworksExecution_setOutput(bare_execution(compile()), 0, nullptr, &padded, sizeof padded),
            kBadData);
  ANeuralNetworksExecution* execution = bare_execution(compile());
  EXPECT_EQ(ANeuralNetworksExecution_enableInputAndOutputPadding(execution, true), kOk);
  EXPECT_EQ(ANeuralNetworksExecution_setInput(execution, 0, nullptr, &kInput, 16), kOk);
  EXPECT_EQ(ANeuralNetworksExecution_setOutput(execution, 0, nullptr, &padded, sizeof padded), kOk);
  EXPECT_EQ(ANeuralNetworksExecution_compute(execution), kOk);
  EXPECT_THAT(std::span(padded).first(4), testing::ElementsAreArray(kDoubled));
}

TEST_F(Executions, TellTheShapeOfAnOutputThatDidNotFit) {
  start();
  const ANeuralNetworksOperandType unknown = {ANEURALNETWORKS_TENSOR_FLOAT32, 0, nullptr, 0, 0};
  ANeuralNetworksExecution* execution = bare_execution(compile({}, doubling_model(unknown)));
  float too_small = 0;
  EXPECT_EQ(ANeuralNetworksExecution_setInput(execution, 0, nullptr, &kInput, 16), kOk);
  EXPECT_EQ(ANeuralNetworksExecution_setOutput(execution, 0, nullptr, &too_small, sizeof too_small), kOk);
  EXPECT_EQ(ANeuralNetworksExecution_compute(execution), ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE);
  std::uint32_t rank = 0;
  std::uint32_t length = 0;
  EXPECT_EQ(ANeuralNetworksExecution_getOutputOperandRank(execution, 0, &rank),
            ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE);
  EXPECT_EQ(ANeuralNetworksExecution_getOutputOperandDimensions(execution, 0, &length),
            ANEURALNETWORKS_OUTPUT_INSUFFICIENT_SIZE);
  EXPECT_EQ(rank, 1);
  EXPECT_EQ(length, 4);
  EXPECT_EQ(ANeuralNetworksExecution_getOutputOperandRank(execution, -1, &rank), kBadData);
}

TEST_F(Executions, MeasureVirtualTime) {
  start();
  Four output{};
  for (const auto& [name, expected] :
       {std::pair<const char*, std::uint64_t>{"npu", 2'000'000}, {"nnapi-reference", UINT64_MAX}}) {
    ANeuralNetworksExecution* execution = execution_into(output, compile(name));
    std::uint64_t duration = 0;
    EXPECT_EQ(ANeuralNetworksExecution_setMeasureTiming(execution, true), kOk);
    EXPECT_EQ(ANeuralNetworksExecution_setTimeout(execution, UINT64_MAX), kOk);
    EXPECT_EQ(ANeuralNetworksExecution_getDuration(execution, 4, &duration), kBadData);
    EXPECT_EQ(
        ANeuralNetworksExecution_getDuration(execution, ANEURALNETWORKS_DURATION_ON_HARDWARE, &duration),
        kBadState);
    EXPECT_EQ(duration, UINT64_MAX);
    EXPECT_EQ(ANeuralNetworksExecution_compute(execution), kOk);
    EXPECT_EQ(
        ANeuralNetworksExecution_getDuration(execution, ANEURALNETWORKS_DURATION_ON_HARDWARE, &duration),
        kOk);
    EXPECT_EQ(duration, expected);
  }
}

TEST_F(Executions, AnEventHidesADriversCrashButTheReportKeepsIt) {
  start(std::string(kOneNpu) + "faults: [{device: npu, call: execute, crash: {}}]");
  Four output{};
  ANeuralNetworksEvent* event = nullptr;
  ASSERT_EQ(ANeuralNetworksExecution_startCompute(execution_into(output, compile("npu")), &event), kOk);
  EXPECT_EQ(ANeuralNetworksEvent_wait(own(event, ANeuralNetworksEvent_free)), kFailed);
  EXPECT_EQ(executions.at(0).status.code(), nnemu::ResultCode::kDeadObject);
}

TEST_F(Executions, FallBackSilentlyButAreReported) {
  start(std::string(kOneNpu) + "faults: [{device: npu, call: execute, fail: GENERAL_FAILURE}]");
  Four output{};
  EXPECT_EQ(ANeuralNetworksExecution_compute(execution_into(output, compile())), kOk);
  EXPECT_EQ(output, kDoubled);
  EXPECT_TRUE(executions.at(0).fell_back);
}

TEST_F(Executions, CorruptValuesAreReportedAsWrong) {
  start(std::string(kOneNpu) + "faults: [{device: npu, call: execute, corrupt: zeros}]");
  Four output = kInput;
  EXPECT_EQ(ANeuralNetworksExecution_compute(execution_into(output, compile())), kOk);
  EXPECT_EQ(output, Four{});
  EXPECT_EQ(executions.at(0).outcome, Outcome::kWrong);
}

TEST_F(Executions, HandlesMayBeFreedInAnyOrderWhileOneIsInFlight) {
  start();
  std::array order = {0, 1, 2, 3};
  do {
    ANeuralNetworksCompilation* compilation = nullptr;
    ANeuralNetworksExecution* execution = nullptr;
    ANeuralNetworksBurst* burst = nullptr;
    ANeuralNetworksEvent* event = nullptr;
    Four output{};
    ASSERT_EQ(ANeuralNetworksCompilation_create(doubling_model(), &compilation), kOk);
    ANeuralNetworksCompilation_finish(compilation);
    ANeuralNetworksBurst_create(compilation, &burst);
    ANeuralNetworksExecution_create(compilation, &execution);
    ANeuralNetworksExecution_setInput(execution, 0, nullptr, &kInput, 16);
    ANeuralNetworksExecution_setOutput(execution, 0, nullptr, &output, 16);
    ASSERT_EQ(ANeuralNetworksExecution_startCompute(execution, &event), kOk);
    const std::function<void()> frees[] = {[&] { ANeuralNetworksCompilation_free(compilation); },
                                           [&] { ANeuralNetworksExecution_free(execution); },
                                           [&] { ANeuralNetworksBurst_free(burst); },
                                           [&] { ANeuralNetworksEvent_free(event); }};
    for (const int next : order) frees[next]();
    EXPECT_EQ(output, kDoubled);
  } while (std::ranges::next_permutation(order).found);
  EXPECT_THAT(finish().leaks, testing::IsEmpty());
  EXPECT_EQ(finish().devices.at(0).live_objects, 0);
}

TEST_F(Executions, LeaksAreCountedByKindAndCompilation) {
  start();
  ANeuralNetworksModel* model = nullptr;
  ANeuralNetworksExecution* leaked[3] = {};
  ANeuralNetworksModel_create(&model);
  ANeuralNetworksCompilation* first = compile();
  ANeuralNetworksExecution_create(first, &leaked[0]);
  ANeuralNetworksExecution_create(first, &leaked[1]);
  ANeuralNetworksExecution_create(compile(), &leaked[2]);
  using testing::ElementsAre;
  using testing::FieldsAre;
  EXPECT_THAT(finish().leaks, ElementsAre(FieldsAre(ObjectKind::kModel, 1, testing::IsEmpty(), 1),
                                          FieldsAre(ObjectKind::kExecution, 3,
                                                    ElementsAre(FieldsAre(1, 2), FieldsAre(2, 1)), 1)));
  EXPECT_EQ(describe(finish().leaks.at(1)), "3 executions (2 of compilation 1, 1 of compilation 2)");
  ANeuralNetworksModel_free(model);
  for (ANeuralNetworksExecution* execution : leaked) ANeuralNetworksExecution_free(execution);
}

}  // namespace
}  // namespace nnemu::test
