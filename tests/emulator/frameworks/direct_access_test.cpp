#include "emulator/simulation/direct_access.h"

#include "emulator/base/temporary_folder.h"
#include "emulator/models/nnapi/graph_of.h"
#include "emulator/simulation/devices/timing/latency_model.h"
#include "emulator/simulation/faults/injector.h"
#include "runtime/core/format.h"
#include "runtime/graph/graph.h"
#include "tests/emulator/frameworks/test_graph.h"
#include "tests/support/rig.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

constexpr DeviceIndex kFirstDevice{0};

NodeList every_node(const source::Graph& graph) {
  NodeList nodes;
  for (const NodeIndex node : graph.main().nodes.indices()) nodes.push_back(node);
  return nodes;
}

// Runs a whole graph as one partition, as a framework would.
class DirectRun : public Rig {
 public:
  DirectRun(const std::string& yaml, source::SharedGraph graph) : Rig(yaml), graph_(std::move(graph)) {}

  Result<DirectDelegate> delegate() {
    return finish(create_direct_delegate(world.runtime(), world.scenario(), kFirstDevice, graph_, client_));
  }
  std::vector<std::string> partitions() {
    return partitions_of(finish(place_with_tflite(graph_, {Delegate{*delegate()}}, world.runtime())));
  }

  Status compile_for(DeviceIndex device, PartitionOptions options = {},
                     const std::optional<CacheSettings>& cache = {}) {
    options_ = options;
    const SharedModel model = lower_partition(graph_, every_node(*graph_), options).model;
    NNEMU_TRY_VALUE(created, create_direct_compilation(world.runtime(), device, model, client_));
    compilation = created;
    if (cache) NNEMU_TRY(compilation->set_caching(*cache));
    return finish(compilation->finish());
  }

  // Returns the first output, and logs the verdict on it.
  Numbers execute(std::vector<cpu::Tensor> inputs) {
    const Job job(compilation, std::move(inputs));
    const Origin origin{client_, ++executions_};
    job.execution->set_number(origin.execution);
    job.execution->set_timing_only(!options_.computes_values);
    const Time began = world.loop().now();
    const Status status = finish(job.execution->compute());
    world.report_execution(*job.execution, origin, status, began);
    return status.ok() ? job.output().numbers() : Numbers();
  }

  std::shared_ptr<Compilation> compilation;

 private:
  source::SharedGraph graph_;
  ClientIndex client_ = world.add_client("app");
  PartitionOptions options_;
  std::uint64_t executions_ = 0;
};

// Each of the three nodes reads and writes four floats.
source::SharedGraph relu_gelu_double() {
  TestGraph graph;
  const TensorIndex y = graph.add("GELU", source::Gelu{}, {graph.relu(graph.input({1, 4}))});
  graph.sum(y, y);
  return graph.finish();
}

source::SharedGraph compiled_for_edge_tpu() {
  TestGraph graph;
  graph.add("edgetpu-custom-op", {}, {graph.input({1, 4})}, declared(kFloat32, {1, 4}));
  graph.last_node().is_custom = true;
  return graph.finish();
}

cpu::Tensor four_inputs() { return f32({1, 4}, {-1, 10, 20, 30}); }

std::string direct_gpu(const std::string& keys = "", const std::string& rest = "") {
  return fmt::format("devices: [{{name: gpu, access: direct, {}}}]\n{}", keys, rest);
}

double latency_on(DeviceIndex device, const std::string& yaml, const source::SharedGraph& graph,
                  PartitionOptions options = {}) {
  DirectRun run(yaml, graph);
  EXPECT_TRUE(run.compile_for(device, options).ok());
  run.execute({four_inputs()});
  return run.log.latencies_ms().at(0);
}

TEST(DirectAccess, NnapiListsOnlyDevicesWithADriver) {
  Rig rig("devices: [{name: a, access: direct}, {name: b, access: [direct, nnapi]}, {name: c}]");
  std::vector<std::string> names;
  for (const Connection* device : rig.world.runtime().devices()) names.push_back(device->name());
  EXPECT_THAT(names, ElementsAre("b", "c", "nnapi-reference"));
  EXPECT_THAT(rig.log.answers(Call::kConnect), testing::IsEmpty());
}

TEST(DirectAccess, SupportsNamesTheFilesOperators) {
  const auto partitions = [](const std::string& supports) {
    return DirectRun(direct_gpu("supports: {" + supports + "}"), relu_gelu_double()).partitions();
  };
  EXPECT_THAT(partitions(""), ElementsAre("0: 0 1 2"));
  EXPECT_THAT(partitions("except: [Gelu]"), ElementsAre("0: 0", "cpu: 1", "0: 2"));
  EXPECT_THAT(partitions("operations: [GELU, ADD]"), ElementsAre("cpu: 0", "0: 1 2"));
  EXPECT_THAT(partitions("except: [{number: 2}]"), ElementsAre("0: 0 1", "cpu: 2"));
  // The GPU delegate keeps only one partition.
  EXPECT_THAT(partitions("rules: tflite-gpu, except: [GELU]"), ElementsAre("0: 0", "cpu: 1 2"));
}

TEST(DirectAccess, AlsoAddsACustomOperator) {
  EXPECT_THAT(DirectRun(direct_gpu(), compiled_for_edge_tpu()).partitions(), ElementsAre("cpu: 0"));
  EXPECT_THAT(
      DirectRun(direct_gpu("supports: {also: edgetpu-custom-op}"), compiled_for_edge_tpu()).partitions(),
      ElementsAre("0: 0"));
}

// Stands in front of a virtual device, as a mock does, and reverses its answer about the first two nodes.
class ContraryDelegate final : public Device {
 public:
  using Prepared = Reply<Answer<std::shared_ptr<PreparedModel>>>;

  explicit ContraryDelegate(std::shared_ptr<Device> device) : device_(std::move(device)) {}

  DriverStatus supported_operations(const SharedModel& model,
                                    Reply<Answer<std::vector<bool>>> reply) override {
    return device_->supported_operations(model, [reply = std::move(reply)](Answer<std::vector<bool>> answer) {
      answer.value.at(0).flip();
      answer.value.at(1).flip();
      reply(std::move(answer));
    });
  }
  Answer<DeviceProperties> connect(std::function<void()> on_death) override {
    return device_->connect(std::move(on_death));
  }
  void when_running(std::function<void()> callback) override { callback(); }
  DriverStatus wait(Reply<Answer<Nothing>> /*reply*/) override { return kUnused; }
  DriverStatus prepare(const PrepareRequest& /*request*/, Prepared /*reply*/) override { return kUnused; }
  DriverStatus prepare_from_cache(const PrepareRequest& /*request*/, Prepared /*reply*/) override {
    return kUnused;
  }
  DriverStatus allocate(const AllocateRequest& /*request*/,
                        Reply<Answer<std::shared_ptr<DeviceBuffer>>> /*reply*/) override {
    return kUnused;
  }

 private:
  static constexpr DriverStatus kUnused = DriverStatus::kGeneralFailure;

  std::shared_ptr<Device> device_;
};

TEST(DirectAccess, TheDevicesOwnAnswerOverridesItsRules) {
  const auto driver_for = [](DeviceIndex /*index*/, const std::shared_ptr<Injector>& injector) {
    return std::make_shared<ContraryDelegate>(injector->hardware());
  };
  World world(scenario_of(direct_gpu("supports: {except: [GELU]}")), {.driver_for = driver_for});
  const source::SharedGraph graph = relu_gelu_double();
  auto created =
      create_direct_delegate(world.runtime(), world.scenario(), kFirstDevice, graph, ClientIndex::kNobody);
  created.start();
  world.loop().run();
  auto placed = place_with_tflite(graph, {Delegate{*created.result()}}, world.runtime());
  placed.start();
  EXPECT_THAT(partitions_of(placed.result()), ElementsAre("cpu: 0", "0: 1 2"));
}

TEST(DirectAccess, ComputesValuesEvenAtALowFeatureLevel) {
  DirectRun run(direct_gpu("feature_level: 1"), relu_gelu_double());
  EXPECT_THAT(run.partitions(), ElementsAre("0: 0 1 2"));
  ASSERT_TRUE(run.compile_for(kFirstDevice).ok());
  EXPECT_THAT(run.execute({four_inputs()}), ElementsAre(0, 20, 40, 60));
  EXPECT_THAT(run.log.results(), ElementsAre("ok"));
}

TEST(DirectAccess, FaultsReachEveryCall) {
  const auto with_fault = [](const std::string& keys) {
    return direct_gpu("", "faults: [{fail: GENERAL_FAILURE, " + keys + "}]");
  };
  DirectRun connect(with_fault("call: connect, nth: 1"), relu_gelu_double());
  EXPECT_FALSE(connect.delegate().ok());
  EXPECT_TRUE(connect.delegate().ok());
  EXPECT_FALSE(DirectRun(with_fault("call: supported_operations"), relu_gelu_double()).delegate().ok());
  EXPECT_FALSE(DirectRun(with_fault("call: prepare"), relu_gelu_double()).compile_for(kFirstDevice).ok());

  for (const auto& [name, result] : {std::pair{"GELU", "OP_FAILED"}, std::pair{"TANH", "ok"}}) {
    DirectRun run(with_fault(fmt::format("matching: {}", name)), relu_gelu_double());
    ASSERT_TRUE(run.compile_for(kFirstDevice).ok());
    run.execute({four_inputs()});
    EXPECT_THAT(run.log.results(), ElementsAre(result));
  }
}

TEST(DirectAccess, CachesEachPartitionUnderItsOwnToken) {
  const TemporaryFolder folder("nnemu-test");
  const CacheSettings model_cache{folder.path().string()};
  DirectRun run(direct_gpu("latency: {prepare: 50ms, prepare_from_cache: 2ms}"), relu_gelu_double());
  for (const NodeList& nodes : {NodeList{NodeIndex{0}}, NodeList{NodeIndex{0}}, NodeList{NodeIndex{1}}})
    ASSERT_TRUE(run.compile_for(kFirstDevice, {}, cache_for_partition(model_cache, nodes)).ok());
  EXPECT_THAT(run.log.compile_ms, ElementsAre(50, 2, 50));
}

TEST(DirectAccess, NumericsApplyAndTheMismatchNamesTheNode) {
  DirectRun run(direct_gpu("numerics: {float: float16}"), relu_gelu_double());
  ASSERT_TRUE(run.compile_for(kFirstDevice).ok());
  run.execute({f32({1, 4}, {1, 2, 3, 40000})});
  EXPECT_THAT(run.log.results(), ElementsAre("wrong"));
  EXPECT_EQ(run.log.mismatches.at(0).operation, "operator 2 (ADD)");
}

TEST(DirectAccess, AFaultCanCorruptOneNode) {
  TestGraph graph;
  const TensorIndex x = graph.input({1, 4});
  graph.sum(graph.add("GELU", source::Gelu{}, {graph.relu(x)}), x);
  DirectRun run(direct_gpu("", "faults: [{corrupt: zeros, target: GELU, nth: 1}]"), graph.finish());
  ASSERT_TRUE(run.compile_for(kFirstDevice).ok());
  EXPECT_THAT(run.execute({four_inputs()}), ElementsAre(-1, 10, 20, 30));
  EXPECT_THAT(run.execute({four_inputs()}), ElementsAre(-1, 20, 40, 60));
  EXPECT_THAT(run.log.results(), ElementsAre("wrong", "ok"));
  EXPECT_EQ(run.log.mismatches.at(0).operation, "operator 1 (GELU)");
}

TEST(DirectAccess, AFaultCanCorruptOneNnapiOperationToo) {
  Graph graph;
  const OperandIndex x = graph.input(four_inputs().type);
  const OperandIndex y = graph.add(OperationCode::kRelu, {x});
  Rig rig("{devices: [{name: npu}], faults: [{corrupt: zeros, target: RELU}]}");
  const Job job(rig.compile(*graph.finish({graph.add(OperationCode::kAdd, {x, y, 0})})), {four_inputs()});
  ASSERT_TRUE(rig.finish(job.execution->compute()).ok());
  EXPECT_EQ(job.output().numbers(), four_inputs().numbers());
}

TEST(NodeTiming, IsTheSameWithAndWithoutValues) {
  // Each node takes 1 ms, 4 ms to compute, and 32 ms to move its bytes. ADD reads another 16 bytes.
  const std::string yaml = direct_gpu("latency: {per_operation: 1ms, compute: 1000 FLOPS, memory: 1000 B/s}");
  EXPECT_DOUBLE_EQ(latency_on(kFirstDevice, yaml, relu_gelu_double()), 127);
  EXPECT_DOUBLE_EQ(latency_on(kFirstDevice, yaml, relu_gelu_double(), {.computes_values = false}), 127);
}

TEST(NodeTiming, CountsNodesAndNotTheirOperationsOrUnpackedWeights) {
  TestGraph graph;
  const TensorIndex y = graph.sum(graph.input({1, 4}), graph.float16_weights({4}));
  graph.add("SQUARED_DIFFERENCE", source::Binary{source::Binary::Function::kSquaredDifference}, {y, y});
  DirectRun run(direct_gpu("latency: {per_operation: 1ms, prepare_per_operation: 10ms}"), graph.finish());
  ASSERT_TRUE(run.compile_for(kFirstDevice).ok());
  run.execute({four_inputs()});
  EXPECT_THAT(run.log.compile_ms, ElementsAre(20));
  EXPECT_NEAR(run.log.latencies_ms().at(0), 2, 1e-3);
}

TEST(NodeTiming, ListsTimesByTheFilesNames) {
  const std::string yaml = direct_gpu("latency: {operations: {RELU: 1ms, gelu: 20ms, ADD: 300ms}}");
  EXPECT_DOUBLE_EQ(latency_on(kFirstDevice, yaml, relu_gelu_double()), 321);
}

TEST(NodeTiming, TheFrameworksKernelsHaveTheirOwnSpeedOnTheSameCpu) {
  const std::string yaml =
      "cpu: {latency: {dispatch: 5ms, compute: 1000 FLOPS}, framework_latency: {compute: 4000 FLOPS}}";
  DirectRun run(yaml, relu_gelu_double());
  ASSERT_TRUE(run.compile_for(run.world.scenario().cpu_index()).ok());
  run.execute({four_inputs()});

  Graph nnapi;
  run.compilation =
      run.compile(*nnapi.finish({nnapi.add(OperationCode::kRelu, {nnapi.input(four_inputs().type)})}));
  run.execute({four_inputs()});
  EXPECT_THAT(run.log.latencies_ms(), ElementsAre(5 + 3, 5 + 4));
  EXPECT_EQ(run.log.steps.at(0).device, run.log.steps.at(1).device);
}

TEST(NodeTiming, ALoopTakesAsLongAsItsIterations) {
  const OperandType pair{OperandCode::kTensorFloat32, {2}};
  Graph graph;
  const OperandIndex x = graph.input(pair);
  const OperandIndex n = graph.input({OperandCode::kTensorInt32, {1}});
  const SharedModel loop = *graph.finish(graph.add_many(
      OperationCode::kWhile, {countdown_condition(pair), doubling_body(pair), x, n}, {{pair}}));
  const auto latencies = [&](const std::string& times) {
    DirectRun run(direct_gpu("latency: {operations: {" + times + "}}"),
                  source::graph_of(as_loaded_model(loop)));
    EXPECT_TRUE(run.compile_for(kFirstDevice).ok());
    for (const double count : {2, 5})
      run.execute({f32({2}, {1, 1}), tensor_of({OperandCode::kTensorInt32, {1}}, {count})});
    return run.log.latencies_ms();
  };
  EXPECT_THAT(latencies("ADD: 10ms"),
              ElementsAre(testing::DoubleNear(20, 0.1), testing::DoubleNear(50, 0.1)));
  EXPECT_THAT(latencies("ADD: 10ms, WHILE: 7ms"), ElementsAre(7, 7));
}

TEST(NodeTiming, ACustomOperatorHasOnlyTheTimeThatTheScenarioGives) {
  for (const bool computes_values : {true, false}) {
    const auto step_with = [&](const std::string& latency) {
      DirectRun run(direct_gpu("latency: {" + latency + "}"), compiled_for_edge_tpu());
      EXPECT_TRUE(run.compile_for(kFirstDevice, {computes_values}).ok());
      run.execute({four_inputs()});
      const Scenario& scenario = run.world.scenario();
      const LatencyModel model(scenario.devices[0], scenario.cpu, Route::kFramework);
      return std::pair(in_ms(run.log.steps.at(0).phases.compute),
                       std::string(model.node(*compiled_for_edge_tpu(), NodeIndex{0}, false).unknown_cost));
    };
    EXPECT_THAT(step_with("per_operation: 1ms"), testing::Pair(0, "edgetpu-custom-op"));
    EXPECT_THAT(step_with("operations: {edgetpu-custom-op: 3ms}"), testing::Pair(3, ""));
    EXPECT_THAT(step_with("operations: {FOREIGN: 4ms}"), testing::Pair(4, ""));
  }
}

TEST(NodeTiming, ACustomOperatorHasNoInventedTimeUnderNnapi) {
  const SharedModel model = source::lower_graph(compiled_for_edge_tpu(), source::Target::kNnapi).model;
  const auto step_with = [&](const std::string& yaml) {
    Rig rig(yaml);
    const Job job(rig.compile(model), {four_inputs()});
    job.execution->set_timing_only(true);
    EXPECT_TRUE(rig.finish(job.execution->compute()).ok());
    const DeviceSpec& cpu = rig.world.scenario().cpu;
    const OperationTime time = LatencyModel(cpu, cpu).operation(*model, model->operations.front(), {});
    return std::pair(in_ms(rig.log.steps.at(0).phases.compute), std::string(time.unknown_cost));
  };
  EXPECT_THAT(step_with("name: plain"), testing::Pair(0, "edgetpu-custom-op"));
  EXPECT_THAT(step_with("cpu: {latency: {operations: {edgetpu-custom-op: 3ms}}}"), testing::Pair(3, ""));
}

}  // namespace
}  // namespace nnemu::test
