#include "emulator/simulation/devices/values/device_model.h"
#include "emulator/simulation/devices/values/loop_analysis.h"
#include "tests/support/driver_bench.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using ::testing::HasSubstr;

const OperandType kAnyFloats{OperandCode::kTensorFloat32, {0}};

SharedModel doubling_loop() {
  Graph graph;
  const OperandIndex x = graph.input(kFourFloats);
  const OperandIndex n = graph.input({OperandCode::kTensorInt32, {1}});
  return *graph.finish(graph.add_many(OperationCode::kWhile,
                                      {countdown_condition(kFourFloats), doubling_body(kFourFloats), x, n},
                                      {{kFourFloats}}));
}

Arguments loop_arguments(double rounds) {
  Arguments arguments;
  arguments.input(f32({1, 4}, {1, 2, 3, 4}), true).input(i32({1}, {rounds}), true).output(kFourFloats);
  return arguments;
}

// Changes the input without updating its content hash, so that a result shows whether it was computed or
// cached.
void change_input_silently(Arguments& arguments) {
  std::fill_n(arguments.request().inputs[0].data, 16, std::byte{0});
}

TEST(Values, KnownHashesAreNotComputedAgainEvenByAnotherPreparation) {
  DriverBench bench("devices: [{name: npu}]");
  Arguments first = bias_arguments(10, true);
  bench.execute(*bench.prepare(bench.model("bias")), first);
  EXPECT_EQ(first.result_hash(), hash_of(f32({1, 4}, {11, 12, 13, 14}).bytes));

  const auto prepared = bench.prepare(bench.model("bias"));
  Arguments again = bias_arguments(10, true);
  change_input_silently(again);
  bench.execute(*prepared, again);
  EXPECT_EQ(again.result().numbers(), (Numbers{11, 12, 13, 14}));

  again.result().bytes[0] = std::byte{0x7f};
  bench.execute(*prepared, again);
  EXPECT_EQ(again.result().bytes[0], std::byte{0x7f}) << "an output with the right stamp was copied";
}

TEST(Values, OtherHashesAndMissingOnesAreComputed) {
  DriverBench bench("devices: [{name: npu}]");
  const auto prepared = bench.prepare(bench.model("bias"));
  for (int round = 0; round < 2 * static_cast<int>(OutputCache::kMaxEntries) + 20; ++round) {
    const double each = round % 300;
    Arguments arguments = bias_arguments(each, round % 7 != 0);
    bench.execute(*prepared, arguments);
    ASSERT_EQ(arguments.result().numbers(), (Numbers{each + 1, each + 2, each + 3, each + 4}));
  }
}

TEST(Values, TheOutputCacheIsBounded) {
  OutputCache output_cache;
  const auto entry_of = [](std::size_t bytes) {
    return std::make_shared<OutputCache::Entry>(OutputCache::Entry{{{std::vector<std::byte>(bytes)}}});
  };
  for (std::uint64_t key = 1; key <= OutputCache::kMaxEntries + 1; ++key)
    output_cache.add(OutputCache::Key{key}, entry_of(0));
  EXPECT_EQ(output_cache.find(OutputCache::Key{1}), nullptr);
  EXPECT_NE(output_cache.find(OutputCache::Key{OutputCache::kMaxEntries + 1}), nullptr);
  output_cache.add(OutputCache::Key{1}, entry_of(OutputCache::kMaxBytes + 1));
  EXPECT_EQ(output_cache.find(OutputCache::Key{OutputCache::kMaxEntries + 1}), nullptr);
}

TEST(Values, DeadModelsAreForgotten) {
  DriverBench bench("devices: [{name: npu}]");
  const DeviceContext device(bench.world_context, DeviceIndex{0});
  const LatencyModel latency(device.spec, bench.scenario.cpu);
  DeviceModels device_models(device, latency);
  const DeviceModel* kept = &device_models.find(bench.model("bias"));
  for (int round = 0; round < 100; ++round) {
    const SharedModel model = self_combination(OperationCode::kAdd, kFourFloats);
    EXPECT_TRUE(device_models.find(model).compute(bias_arguments().request()).ok());
    ASSERT_EQ(model.use_count(), 1);
  }
  EXPECT_LE(device_models.size(), 4);
  EXPECT_EQ(&device_models.find(bench.model("bias")), kept);
}

TEST(Values, TimingOnlyWritesNothing) {
  DriverBench bench("devices: [{name: npu, latency: {operations: {ADD: 2ms}}}]");
  Arguments arguments = bias_arguments();
  const Numbers before = arguments.result().numbers();
  arguments.request().timing_only = true;
  EXPECT_EQ(bench.execute(*bench.prepare(bench.model("bias")), arguments).status, DriverStatus::kNone);
  EXPECT_EQ(arguments.result().numbers(), before);
  EXPECT_EQ(bench.now_ms(), 2);
}

TEST(Values, FollowTheDevicesNumerics) {
  DriverBench bench("devices: [{name: npu, numerics: {float: float16}}]");
  Arguments arguments = bias_arguments(4096);
  bench.execute(*bench.prepare(bench.model("bias")), arguments);
  EXPECT_EQ(arguments.result().numbers(), (Numbers{4096, 4096, 4100, 4100}));
  EXPECT_TRUE(bench.log.steps.at(0).alters_values);
}

TEST(Values, AKernelsFailureIsTheReason) {
  DriverBench bench("devices: []");
  Graph graph;
  const OperandIndex x = graph.input(kFourFloats);
  const SharedModel gather = *graph.finish(
      {graph.add(OperationCode::kGather, {x, 1, graph.input({OperandCode::kTensorInt32, {1}})})});
  Arguments arguments;
  arguments.input(f32({1, 4}, {1, 2, 3, 4}))
      .input(i32({1}, {9}))
      .output({OperandCode::kTensorFloat32, {1, 1}});
  const auto answer = bench.execute(*bench.prepare(gather), arguments);
  EXPECT_EQ(answer.status, DriverStatus::kGeneralFailure);
  EXPECT_THAT(answer.reason, HasSubstr("GATHER"));
}

TEST(DynamicSteps, TimeAndTransferFollowTheShapes) {
  DriverBench bench("devices: [{name: npu, latency: {compute: 0.001 MFLOPS, transfer: 4 KB/s}}]");
  const auto prepared = bench.prepare(self_combination(OperationCode::kAdd, kAnyFloats));
  for (const std::uint32_t size : {2U, 5U, 2U}) {
    Arguments arguments;
    arguments.input(f32({size}, Numbers(size, 1)), true).output(kAnyFloats, 400);
    const double began = bench.now_ms();
    EXPECT_EQ(bench.execute(*prepared, arguments).value.shapes, (std::vector<OutputShape>{{{size}}}));
    EXPECT_EQ(bench.now_ms() - began, 3 * size);
  }
}

TEST(DynamicSteps, AShortOutputIsFlaggedFromLevel3EvenIfTheResultIsKnown) {
  for (const int level : {2, 3}) {
    DriverBench bench(fmt::format("devices: [{{name: npu, feature_level: {}}}]", level));
    const auto prepared = bench.prepare(self_combination(OperationCode::kAdd, kAnyFloats));
    Arguments roomy;
    EXPECT_EQ(bench.execute(*prepared, roomy.input(f32({2}, {1, 2}), true).output(kAnyFloats, 8)).status,
              DriverStatus::kNone);
    Arguments tight;
    const auto answer = bench.execute(*prepared, tight.input(f32({2}, {1, 2}), true).output(kAnyFloats, 4));
    EXPECT_EQ(answer.status, DriverStatus::kOutputInsufficientSize);
    EXPECT_EQ(answer.value.shapes,
              (level == 3 ? std::vector<OutputShape>{{{2}, false}} : std::vector<OutputShape>()));
  }
}

TEST(DynamicSteps, ABufferOfUnknownSizeGrowsAndShrinks) {
  DriverBench bench("devices: [{name: npu}]");
  const auto prepared = bench.prepare(self_combination(OperationCode::kAdd, kAnyFloats));
  const auto buffer = bench.allocate(kAnyFloats).value;
  for (const std::uint32_t size : {2U, 5U, 2U}) {
    Arguments arguments;
    arguments.input(f32({size}, Numbers(size, 3)), true).in_buffer(Direction::kOutput, *buffer, {0});
    EXPECT_EQ(bench.execute(*prepared, arguments).status, DriverStatus::kNone);
    EXPECT_EQ(bench.read(*buffer, kAnyFloats.with_dimensions({size})), Numbers(size, 6));
  }
}

TEST(DynamicSteps, ALoopsTimeGrowsWithItsIterations) {
  DriverBench bench("devices: [{name: npu, latency: {operations: {GREATER: 1ms, ADD: 10ms, SUB: 100ms}}}]");
  const auto prepared = bench.prepare(doubling_loop());
  for (int repeat = 1; repeat <= 2; ++repeat) {
    Arguments arguments = loop_arguments(3);
    bench.execute(*prepared, arguments);
    EXPECT_EQ(arguments.result().numbers(), (Numbers{8, 16, 24, 32}));
    EXPECT_EQ(bench.now_ms(), repeat * 334);
  }
  const LatencyModel latency(bench.scenario.devices[0], bench.scenario.cpu);
  EXPECT_EQ(latency.expected_times(*doubling_loop()).front(), 111e6);
}

TEST(DynamicSteps, ALoopOfFreeOperationsStillTimesOut) {
  DriverBench bench("devices: [{name: npu, latency: {operations: {GREATER: 0ms, ADD: 0ms, SUB: 0ms}}}]");
  Arguments arguments = loop_arguments(2e9);
  arguments.request().loop_timeout = 1ms;
  EXPECT_EQ(bench.execute(*bench.prepare(doubling_loop()), arguments).status,
            DriverStatus::kMissedDeadlineTransient);
  EXPECT_EQ(bench.now_ms(), 1.001);
}

TEST(DynamicSteps, OnlyTheVariablesThatALoopTestsDecideWhetherItEnds) {
  const SharedModel body = doubling_body(kFourFloats);
  EXPECT_THAT(deciding_outputs(*countdown_condition(kFourFloats), *body),
              testing::ElementsAre(body->outputs[1]));
}

TEST(DynamicSteps, ALoopThatTimedOutIsComputedAgainForOtherInputs) {
  DriverBench bench("devices: [{name: npu}]");
  const auto prepared = bench.prepare(doubling_loop());
  for (const double rounds : {2e9, 100.0, 2e9, 100.0}) {
    Arguments arguments = loop_arguments(rounds);
    arguments.request().loop_timeout = 1ms;
    EXPECT_EQ(bench.execute(*prepared, arguments).status == DriverStatus::kNone, rounds == 100);
  }
}

TEST(UncomputedSteps, ACustomOperatorIsTimedButCannotGiveValues) {
  DriverBench bench("cpu: {latency: {operations: {FOREIGN: 4ms}}}");
  Graph graph;
  const auto prepared = bench.prepare(
      *graph.finish(graph.add_many(OperationCode::kCustom, {graph.input(kFourFloats)}, {{kFourFloats}})));
  Arguments arguments = bias_arguments();
  arguments.request().timing_only = true;
  EXPECT_EQ(bench.execute(*prepared, arguments).status, DriverStatus::kNone);
  EXPECT_EQ(bench.now_ms(), 4);
  arguments.request().timing_only = false;
  EXPECT_EQ(bench.execute(*prepared, arguments).status, DriverStatus::kGeneralFailure);
}

TEST(UncomputedSteps, ADeclaredExtensionOperationIsTimedAndGivesZeros) {
  Scenario scenario = scenario_from("devices: [{name: npu}]");
  const Extension extension{"com.example.fft"};
  scenario.devices[0].extensions = {{extension, {{7, Distribution(Duration(3ms))}}}};
  DriverBench bench(scenario);
  ExtensionRegistry registry;
  registry.declare(extension);
  const auto using_code = [&](std::uint16_t number) {
    Graph graph(&registry);
    const auto code = static_cast<OperationCode>(*registry.code_for(extension.name, number));
    return *graph.finish(graph.add_many(code, {graph.input(kFourFloats)}, {{kFourFloats}}));
  };
  const auto supports = [&](const SharedModel& model) -> bool {
    return bench
        .await<std::vector<bool>>(
            [&](auto reply) { return bench.driver->supported_operations(model, reply); })
        .value[0];
  };
  EXPECT_TRUE(supports(using_code(7)));
  EXPECT_FALSE(supports(using_code(8)));

  Arguments arguments = bias_arguments();
  EXPECT_EQ(bench.execute(*bench.prepare(using_code(7)), arguments).status, DriverStatus::kNone);
  EXPECT_EQ(arguments.result().numbers(), Numbers(4, 0));
  EXPECT_EQ(bench.now_ms(), 3);
  EXPECT_TRUE(bench.log.steps.at(0).no_values);
}

TEST(Values, ManyUsersOfOneModelKeepTheirResults) {
  DriverBench bench("devices: [{name: npu}]");
  std::vector<std::shared_ptr<PreparedModel>> users;
  for (std::size_t user = 0; user < 2 * OutputCache::kMaxEntries; ++user) {
    Arguments arguments = bias_arguments(static_cast<double>(user + 10), true);
    bench.execute(*users.emplace_back(bench.prepare(bench.model("bias"))), arguments);
  }
  Arguments again = bias_arguments(10, true);
  change_input_silently(again);
  bench.execute(*users[0], again);
  EXPECT_EQ(again.result().numbers(), (Numbers{11, 12, 13, 14}));
}

}  // namespace
}  // namespace nnemu::test
