#include "tests/support/driver_bench.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;

constexpr const char* kSlowNpu =
    "devices: [{name: npu, latency: {prepare: 5ms, dispatch: 1ms, operations: {ADD: 2ms}}}]";

TEST(Driver, GivesTimingOnlyIfAskedAndNeverFromTheCpu) {
  for (const bool on_cpu : {false, true}) {
    DriverBench bench(on_cpu ? "devices: []" : kSlowNpu);
    const auto prepared = bench.prepare(bench.model("bias"));
    Arguments arguments = bias_arguments();
    EXPECT_FALSE(bench.execute(*prepared, arguments).value.timing.in_driver);
    arguments.request().measure_timing = true;
    const Timing timing = bench.execute(*prepared, arguments).value.timing;
    EXPECT_EQ(timing.on_hardware, on_cpu ? std::nullopt : std::optional<Duration>(2ms));
    EXPECT_EQ(timing.in_driver, on_cpu ? std::nullopt : std::optional<Duration>(3ms));
  }
}

TEST(Driver, APreparationGivesUpAtItsDeadline) {
  DriverBench bench(kSlowNpu);
  EXPECT_EQ(bench.try_prepare({.model = bench.model("add"), .deadline = Time(2ms)}).status,
            DriverStatus::kMissedDeadlinePersistent);
  EXPECT_EQ(bench.now_ms(), 2);
  EXPECT_EQ(bench.try_prepare({.model = bench.model("add"), .deadline = Time(7ms)}).status,
            DriverStatus::kNone);
}

TEST(Driver, ACrashDropsWorkAndLeavesObjectsDead) {
  DriverBench bench(kSlowNpu);
  const auto prepared = bench.prepare(bench.model("bias"));
  const auto buffer = bench.allocate(kFourFloats).value;
  Arguments arguments = bias_arguments();
  const Numbers before = arguments.result().numbers();
  prepared->execute(arguments.request(), [](auto) { FAIL() << "a dead driver replied"; });
  bench.loop.run_for(2ms);
  bench.hardware->kill();
  bench.loop.run();

  EXPECT_EQ(arguments.result().numbers(), before);
  EXPECT_EQ(in_ms(bench.log.steps.at(0).phases.held()), 1);
  EXPECT_EQ(bench.execute(*prepared, arguments).status, DriverStatus::kDeadObject);
  EXPECT_EQ(prepared->create_burst().status, DriverStatus::kDeadObject);
  EXPECT_EQ(bench.write(*buffer, f32({1, 4}, {1, 2, 3, 4})), DriverStatus::kDeadObject);
  EXPECT_EQ(bench.execute(*bench.prepare(bench.model("bias")), arguments).status, DriverStatus::kNone);
}

TEST(Fences, ALaunchAnswersAfterDispatchAndWaitsForEveryDependency) {
  DriverBench bench(kSlowNpu);
  const auto prepared = bench.prepare(bench.model("bias"));
  Arguments arguments = bias_arguments();
  arguments.request().measure_timing = true;
  for (const Duration delay : {4ms, 10ms}) {
    const SharedFence fence = arguments.request().wait_for.emplace_back(std::make_shared<Fence>());
    bench.loop.schedule(delay, [fence] { fence->signal(); });
  }
  const FencedLaunch launch = bench.launch(*prepared, arguments).value;
  EXPECT_EQ(bench.now_ms(), 5 + 1);
  EXPECT_TRUE(launch.fence->pending());

  bench.loop.run();
  EXPECT_EQ(bench.now_ms(), 5 + 10 + 2);
  EXPECT_EQ(launch.fence->state(), Fence::State::kSignalled);
  EXPECT_EQ(arguments.result().numbers(), (Numbers{11, 12, 13, 14}));
  EXPECT_EQ(launch.query().value.launched.in_driver, 12ms);
  EXPECT_EQ(launch.query().value.fenced.in_driver, 2ms);
}

TEST(Fences, AFailedDependencyFailsTheFence) {
  DriverBench bench(kSlowNpu);
  const auto prepared = bench.prepare(bench.model("bias"));
  Arguments arguments = bias_arguments();
  arguments.request().wait_for = {std::make_shared<Fence>(), std::make_shared<Fence>()};
  arguments.request().wait_for[0]->signal(Fence::State::kError);
  const FencedLaunch launch = bench.launch(*prepared, arguments).value;
  bench.loop.run();
  arguments.request().wait_for[1]->signal();
  bench.loop.run();
  EXPECT_EQ(launch.fence->state(), Fence::State::kError);
  EXPECT_EQ(launch.query().status, DriverStatus::kGeneralFailure);
  EXPECT_TRUE(bench.log.steps.empty());
}

TEST(Fences, TheTimeoutRunsFromTheLastDependency) {
  DriverBench bench(kSlowNpu);
  const auto prepared = bench.prepare(bench.model("bias"));
  for (const Duration timeout : {1ms, 2ms}) {
    Arguments arguments = bias_arguments();
    arguments.request().timeout_after_fences = timeout;
    const FencedLaunch launch = bench.launch(*prepared, arguments).value;
    bench.loop.run();
    EXPECT_EQ(launch.query().status,
              timeout == 1ms ? DriverStatus::kMissedDeadlinePersistent : DriverStatus::kNone);
  }
}

TEST(Buffers, CopiesTakeTransferTimeAndExecutionsDoNot) {
  DriverBench bench("devices: [{name: npu, latency: {transfer: 16 KB/s, operations: {ADD: 2ms}}}]");
  const auto prepared = bench.prepare(bench.model("bias"));
  const auto in = bench.allocate(kFourFloats).value;
  const auto out = bench.allocate(kFourFloats).value;
  Arguments arguments;
  arguments.in_buffer(Direction::kInput, *in, {1, 4}).in_buffer(Direction::kOutput, *out, {1, 4});
  for (const double each : {10, 20}) {
    const double began = bench.now_ms();
    EXPECT_EQ(bench.write(*in, f32({1, 4}, Numbers(4, each))), DriverStatus::kNone);
    EXPECT_EQ(bench.execute(*prepared, arguments).status, DriverStatus::kNone);
    EXPECT_EQ(bench.read(*out, kFourFloats), (Numbers{each + 1, each + 2, each + 3, each + 4}));
    EXPECT_EQ(bench.now_ms() - began, 1 + 2 + 1);
  }
}

TEST(Buffers, RejectWrongSizesAndUninitialisedReads) {
  DriverBench bench(kSlowNpu);
  const auto buffer = bench.allocate(kFourFloats).value;
  EXPECT_EQ(bench.write(*buffer, f32({1, 2}, {1, 2})), DriverStatus::kInvalidArgument);
  EXPECT_EQ(bench.read(*buffer, kFourFloats), Numbers());
  Arguments arguments;
  arguments.in_buffer(Direction::kInput, *buffer, {1, 4}).output(kFourFloats);
  EXPECT_EQ(bench.execute(*bench.prepare(bench.model("bias")), arguments).status,
            DriverStatus::kGeneralFailure);
}

}  // namespace
}  // namespace nnemu::test
