// Runs the examples of docs/testing.md, and uses each name that its text and tables document.

#include <array>
#include <thread>
#include <tuple>

#include "runner.h"

// This example has the manual's include and using-directive, so the rest of the file has no others.
#include "testing_1.inc"

namespace {

using testing::_;

const SharedModel kModel = chain(float32({4}), {Op::kRelu, Op::kTanh});

void expect_right_answer(Runner& runner) {
  std::array<float, 4> output{};
  EXPECT_EQ(runner.run(std::array<float, 4>{1, -2, 3, -4}, output), ANEURALNETWORKS_NO_ERROR);
  EXPECT_THAT(output, is_near_reference(kModel, {{1, -2, 3, -4}}));
}

TEST_F(NnapiTest, HoldsAnAnswer) {
  const auto handle = to_nnapi(kModel);
  Runner runner(handle.get());
  std::array<float, 4> input{};
  std::array<float, 4> output{};
#include "testing_2.inc"
  worker.join();
  EXPECT_THAT(last_execution(), took_at_least(2s));
}

#include "testing_3.inc"

TEST_F(NnapiTest, MakesAModel) {
#include "testing_4.inc"
  const Owned<ANeuralNetworksCompilation> compilation = compile(model, {"npu"});
  EXPECT_THAT(last_compilation(), ran_on("npu"));
}

// This function only has to compile and link.
[[gnu::used]] void use_documented_names(Phone& phone) {
  phone.use_scenario("devices: [{name: npu}]");
  phone.use_scenario(nnemu::Scenario());
  phone.use_devices({{.name = "gpu"}});
  phone.kill("gpu", 1ms);
  phone.advance(phone.now());
  phone.run_until_idle();
  phone.expect_hang();
  std::ignore = to_nnapi(phone.model("net"));
  phone.for_each_single_fault([] {}, {.effects = all_effects()});
  phone.for_each_single_fault([] {}, {.on_cpu = true});

  Latch latch;
  MockDevice& cpu = phone.device(kCpu);
  EXPECT_CALL(cpu, connect).WillOnce(tamper<DeviceProperties>([](Answer<DeviceProperties>& answer) {
    answer.value.name = "";
  }));
  EXPECT_CALL(cpu, wait).WillOnce(fail_at_launch(DriverStatus::kResourceExhaustedTransient));
  EXPECT_CALL(cpu, supported_operations).WillOnce(fail_on_return());
  EXPECT_CALL(cpu, prepare).WillOnce(transport_failure());
  EXPECT_CALL(cpu, prepare_from_cache).WillOnce(dead_object());
  EXPECT_CALL(cpu, allocate).WillOnce(null_result());
  EXPECT_CALL(cpu.model, execute(testing::Field(&nnemu::ExecuteRequest::measure_timing, true), _))
      .WillOnce(malformed(Malformed::kBadTiming));
  EXPECT_CALL(cpu.model, execute_fenced).WillOnce(testing::DoAll(delay(5ms), crash()));
  EXPECT_CALL(cpu.model, fence).WillOnce(hang());
  EXPECT_CALL(cpu.model, query_fence).WillOnce(work());
  EXPECT_CALL(cpu.model, create_burst).WillOnce(inject(nnemu::Fail()));
  EXPECT_CALL(cpu.model, create_reusable).WillOnce(crash(1ms));
  EXPECT_CALL(cpu.burst, execute).WillOnce(corrupt(Corrupt::kZeros));
  EXPECT_CALL(cpu.buffer, copy_to).WillOnce(hold(latch));
  EXPECT_CALL(cpu.buffer, copy_from).WillOnce(work());
  latch.release_one();

  EXPECT_THAT(
      phone.compilations(),
      testing::Each(testing::AnyOf(succeeded(), failed_with(ANEURALNETWORKS_OP_FAILED), is_unfinished(),
                                   has_steps({"npu", kCpu}), has_step_count(testing::Le(3)), fell_back())));
  EXPECT_THAT(phone.executions(),
              testing::Each(testing::AnyOf(took(1ms), took_at_most(1ms), matches_reference(),
                                           matches_reference(0.001))));
  EXPECT_THAT(phone.calls(), testing::Contains(is_call("npu", Call::kPrepare, DriverStatus::kNone)));
}

}  // namespace
