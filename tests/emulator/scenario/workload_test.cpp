#include "emulator/models/npy.h"
#include "runtime/core/format.h"
#include "tests/emulator/scenario/loading.h"
#include "tests/support/files.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using Numbers = std::vector<double>;

Numbers first_output(const std::string& text) {
  const StreamSpec stream = load(text).workload.at(0);
  return cpu::evaluate(stream.model->model, *stream.inputs)->at(0).numbers();
}

TEST(InlineModel, TensorsMayHaveAnyName) {
  EXPECT_EQ(first_output(R"(
models:
  m:
    inputs: {y: {type: float32, shape: [2]}, n: {type: float32, shape: [2]}}
    constants: {on: {type: float32, shape: [2], values: 10}, "1": {type: float32, shape: [2], values: [1, 2]}}
    operations:
      - {op: add, inputs: [y, n, 0], outputs: [no]}
      - {op: MUL, inputs: [no, on, 0], outputs: [выход]}
      - {op: SUB, inputs: [выход, "1", "0"], outputs: [off]}
    outputs: [off]
workload: [{inputs: {n: [3, 4], y: [1, 2]}}]
)"),
            (Numbers{39, 58}));
}

TEST(InlineModel, ANameThatLooksLikeANumberNeedsQuotes) {
  const auto named = [](const std::string& name) {
    return "models: {m: {inputs: {" + name +
           ": {type: float32, shape: [1]}}, operations: [{op: ADD, inputs: [" + name +
           ", 0, 0], outputs: y}], outputs: y}}\nworkload: [{inputs: [[5]]}]";
  };
  expect_refused({{named("0"), 1, "could mean a constant"}});
  EXPECT_EQ(first_output(named("'0'")), Numbers{5});
  EXPECT_EQ(first_output(to_yaml(ScenarioSource{named("'0'")}, ".")), Numbers{5});
}

TEST(InlineModel, OperationsComeInAnyOrderAndKeepTheirNumbers) {
  const std::string text = R"(
models:
  m:
    inputs: {y: {type: float32, shape: [2]}}
    operations:
      - {op: SUB, inputs: [Y, minus, 0], outputs: [z]}
      - {op: NEG, inputs: [y], outputs: [minus]}
      - {op: MUL, inputs: [y, y, 0], outputs: [Y]}
    outputs: [z]
workload: [{inputs: [2, 3]}]
)";
  EXPECT_EQ(first_output(text), (Numbers{6, 12}));
  const SharedModel model = load(text).workload.at(0).model->model;
  std::vector<std::string> sorted;
  for (const Operation& operation : model->operations) sorted.push_back(describe(operation));
  EXPECT_THAT(sorted, testing::ElementsAre("operation 2 (MUL)", "operation 1 (NEG)", "operation 0 (SUB)"));
}

TEST(InlineModel, ACycleIsRefusedWhereItCloses) {
  expect_refused({{R"(models:
  m:
    inputs: {x: {type: float32, shape: [2]}}
    operations:
      - {op: ADD, inputs: [x, b, 0], outputs: [a]}
      - {op: NEG, inputs: [a], outputs: [b]}
    outputs: [b])",
                   6, "'a' ends up depending on itself"}});
}

TEST(Expectation, APlainTimeIsAnUpperLimitAndAPlainCountIsExact) {
  const StreamSpec stream = load_stream("expect: {p99: 30ms, max: == 30ms, failed: 3}");
  EXPECT_EQ(stream.expect.at(0).bound.comparison, Comparison::kLessOrEqual);
  EXPECT_EQ(stream.expect.at(1).bound.comparison, Comparison::kEqual);
  EXPECT_EQ(stream.expect.at(2).bound.comparison, Comparison::kEqual);
}

TEST(InlineModel, QuantisedResultsTakeTheirDeclaredScale) {
  EXPECT_EQ(first_output(R"(
models:
  m:
    inputs: {x: {type: quant8_asymm, shape: [2], scale: 0.5, zero_point: 10}}
    tensors: {y: {type: quant8_asymm, scale: 2, zero_point: 100}}
    operations: [{op: ADD, inputs: [x, x, 0], outputs: [y]}]
    outputs: [y]
workload: [{inputs: [14, 2]}]
)"),
            (Numbers{102, 96}));
}

TEST(InlineModel, NullOmitsAnInputAndNestingDeterminesAShape) {
  EXPECT_EQ(first_output(R"(
models:
  m:
    inputs: {x: {type: float32, shape: [-1, 0]}}
    operations: [{op: TRANSPOSE, inputs: [x, null], outputs: [y]}]
    outputs: [y]
workload: [{inputs: [[[1, 2, 3], [4, 5, 6]]]}]
)"),
            (Numbers{1, 4, 2, 5, 3, 6}));
}

const std::string kLoop = R"(
models:
  main:
    inputs: {x: &one {type: float32, shape: [1]}}
    operations: [{op: WHILE, inputs: [small, double, x], outputs: [y]}]
    outputs: [y]
  small: {inputs: {x: *one}, operations: [{op: LESS, inputs: [x, [100]], outputs: [y]}], outputs: [y]}
  double: {inputs: {x: *one}, operations: [{op: ADD, inputs: [x, x, 0], outputs: [y]}], outputs: [y]}
workload: [{model: main, inputs: [3], relaxed: true}]
)";

TEST(InlineModel, ControlFlowNamesOtherModels) { EXPECT_EQ(first_output(kLoop), Numbers{192}); }

TEST(InlineModel, RelaxingAStreamReachesInnerModelsButNotOtherStreams) {
  const Scenario scenario = load(kLoop);
  const Model& model = *scenario.workload[0].model->model;
  EXPECT_TRUE(model.relaxed);
  EXPECT_TRUE(model.operands[model.operations.front().inputs[1]].model->relaxed);
  EXPECT_FALSE(scenario.models.at("main")->model->relaxed);
}

TEST(InlineModel, AnExtensionOperationCanOnlyBeTimed) {
  const std::string text = R"(
devices: [{name: d, extensions: [{name: com.example.fft, operations: {3: 1ms}}]}]
models:
  m:
    inputs: {x: &t {type: float32, shape: [4]}}
    tensors: {y: *t}
    operations: [{extension: com.example.fft, op: 3, inputs: [x], outputs: [y]}]
    outputs: [y]
workload: [{model: m}]
)";
  expect_refused({{text, 9, "operation 3 of the extension com.example.fft"}, {text, 9, "values: never"}});
  EXPECT_TRUE(
      is_extension(load(text, {{"values", "never"}}).workload[0].model->model->operations.front().code));
}

std::string nested_ifs(int depth, const char* other_branch) {
  std::string text =
      "x-in: &in {c: {type: bool, shape: [1]}}\nmodels:\n  m0: {inputs: *in, operations: [{op: LOGICAL_NOT, "
      "inputs: [c], outputs: y}], outputs: y}\n";
  for (int level = 1; level <= depth; ++level) {
    text += fmt::format(
        "  m{0}: {{inputs: *in, operations: [{{op: IF, inputs: [c, m{1}, {2}, c], outputs: y}}], outputs: "
        "y}}\n",
        level, level - 1, other_branch ? other_branch : fmt::format("m{}", level - 1));
  }
  return text;
}

TEST(InlineModel, ErrorsPointAtTheOperation) {
  const auto model = [](const std::string& input, const std::string& operation,
                        const std::string& rest = "") {
    return "models:\n  m:\n    inputs: {x: {" + input + "}}\n    operations:\n      - " + operation +
           "\n    outputs: [y]\n" + rest;
  };
  const std::string floats = "type: float32, shape: [4]";
  const std::string relu = "{op: RELU, inputs: [x], outputs: [y]}";
  expect_refused({
      {model(floats, "{op: ADD, inputs: [x, x], outputs: [y]}"), 5, "ADD"},
      {model(floats, "{op: RELU, inputs: [z], outputs: [y]}"), 5, "no tensor called 'z'"},
      {model(floats, "{op: RELU, inputs: [x], outputs: [x]}"), 5, "already a tensor"},
      {model(floats, "{op: IF, inputs: [true, m, m, x], outputs: [y]}"), 5, "containing itself"},
      {model(floats, relu, "    tensors: {z: {type: float32}}"), 7, "no operation writes 'z'"},
      {model(floats, relu, "    constants: {w: {type: float32, shape: [3], values: [1, 2]}}"), 7,
       "Write 3 numbers"},
      {model(floats, relu, "    constants: {w: {type: float32, shape: [9999, 99999], values: 0}}"), 7,
       "larger than"},
      {model("type: uint8", relu), 3, "quant8_asymm"},
      {model("type: float32, shape: [0]", relu, "workload: [{model: m}]"), 7, "random values cannot be made"},
      {model("type: quant8_asymm, shape: [1], scale: 1", relu, "workload: [{inputs: [[0.5]]}]"), 7,
       "stored integers"},
      {model("type: float16, shape: [1]", relu, "workload: [{inputs: [[1e6]]}]"), 7,
       "does not fit in float16"},
      {model(floats, relu, "workload: [{inputs: [[[1, 2], [3]]]}]"), 7, "differ in length"},
      {model(floats, relu, "workload: [{inputs: [a.npy, b.npy]}]"), 7, "the model takes 1"},
      {"models: {m: missing.tflite}", 1, "does not exist"},
      {"models: {m: 'builtin:mobilenet_v3'}", 1, "Did you mean 'mobilenet_v"},
      {nested_ifs(40, "m0"), 36, "nested more than 32"},
      {nested_ifs(30, nullptr), 22, "counting each use"},
  });
}

TEST(ModelCacheTest, VariantsShareModelsAndInputs) {
  const ScratchFolder folder;
  folder.write(
      "x.npy",
      encode_npy(cpu::Tensor::from_numbers({OperandCode::kTensorFloat32, {1, 4}}, Numbers{1, 2, 3, 4}), {}));
  const auto cache = make_model_cache();
  const ScenarioSource inputs{kOneModel + "workload: [{inputs: x.npy}]", "s.yaml", folder.path()};
  EXPECT_EQ(load_scenario(inputs, cache.get()).workload[0].inputs,
            load_scenario(inputs, cache.get()).workload[0].inputs);
  EXPECT_EQ(load_scenario(inputs).workload[0].inputs->at(0).numbers(), (Numbers{1, 2, 3, 4}));

  ScenarioSource source = ScenarioSource::from_model("builtin:mobilenet_v1", {"edge-npu"});
  source.overrides = {{"models.model.width", "0.25"}, {"devices.edge-npu.slots", "2"}};
  const auto first = load_scenario(source, cache.get()).workload[0].model;
  EXPECT_EQ(load_scenario(source, cache.get()).workload[0].model, first);
  source.overrides.push_back({"models.model.size", "32"});
  EXPECT_NE(load_scenario(source, cache.get()).workload[0].model, first);
}

// Each scenario names a missing file, which would be reported first if anything were loaded before the total
// was checked.
TEST(ModelLibrary, RefusesTooManyBytesBeforeMakingAny) {
  std::string builtins = "models:\n  lost: lost.tflite\n";
  std::string constants = builtins;
  std::string inputs =
      "models: {m: {inputs: {x: {type: float32, shape: [250000000]}}, operations: [{op: NEG, inputs: [x], "
      "outputs: y}], outputs: y}}\nworkload:\n";
  for (int number = 1; number <= 12; ++number) {
    const std::string name = "m" + std::to_string(number);
    builtins += "  " + name + ": {builtin: mobilenet_v1, width: 4, size: " + std::to_string(number) + "}\n";
    constants += "  " + name + ": {constants: {w: {type: float32, shape: [250000000], values: 1}}}\n";
    inputs += "- {name: " + name + ", inputs: [lost.npy]}\n";
  }
  expect_refused({{builtins, 12, "together larger than 2.00 GiB"},
                  {constants, 5, "together larger than 2.00 GiB"},
                  {inputs, 11, "together larger than 8.00 GiB"}});
}

TEST(WorkloadSection, ReadsAStream) {
  const StreamSpec stream = load_stream(
      R"(count: 200, every: 1ms, mode: burst, devices: d, priority: HIGH, preference: low_power, deadline: 2ms,
      timeout: 3ms, loop_timeout: 1s, cache: true, restart_every: 5, memory: device, tolerance: 5%, max_in_flight: 7,
      on_error: {retry: 2, backoff: 1ms, devices: [cpu]}, expect: {mean: ["> 1ms", "< 2ms"], late: "<= 5%"})");
  EXPECT_EQ(stream.name, "m");
  EXPECT_EQ(stream.mode, Mode::kBurst);
  EXPECT_EQ(stream.devices, std::vector<std::string>{"d"});
  EXPECT_EQ(stream.priority, Priority::kHigh);
  EXPECT_EQ(stream.timeout, 3ms);
  EXPECT_EQ(stream.cache, "m");
  EXPECT_EQ(stream.tolerance.relative, 0.05);
  EXPECT_EQ(stream.on_error.retry, 2);
  EXPECT_EQ(stream.on_error.devices, std::vector<std::string>{"nnapi-reference"});
  ASSERT_EQ(stream.expect.size(), 3);
  EXPECT_EQ(stream.expect[1].bound.limit, 2e6);
  EXPECT_EQ(stream.expect[2].bound.limit, 10);
  EXPECT_EQ(load_stream("on_error: {devices: []}").on_error.devices, std::vector<std::string>());
}

TEST(WorkloadSection, LaterStagesInheritTheCountInAnyOrder) {
  const Scenario scenario = load(kOneModel +
                                 "workload: [{name: c, mode: fenced, after: b}, {name: b, mode: fenced, "
                                 "after: a}, {name: a, count: 9}]");
  EXPECT_EQ(scenario.workload[0].after, 1);
  EXPECT_EQ(scenario.workload[0].count, 9);
}

TEST(WorkloadSection, RejectsConflictingKeys) {
  const std::string start = kOneModel + "workload:\n- {name: a, mode: fenced}\n- ";
  expect_refused({
      {start + "{name: a}", 4, "already a stream"},
      {start + "{model: mm}", 4, "Did you mean 'm'?"},
      {start + "{devices: [npu]}", 4, "no device called 'npu'"},
      {start + "{devices: [cpu, nnapi-reference]}", 4, "listed twice"},
      {start + "{timeout: 1ms}", 4, "exactly one"},
      {start + "{after: a}", 4, "mode: fenced"},
      {start + "{after: a, mode: fenced, every: 1ms}", 4, "Remove 'every'"},
      {start + "{after: a, mode: fenced, count: 2}", 4, "has only 1"},
      {start + "{name: b, after: c, mode: fenced}\n- {name: c, after: b, mode: fenced}", 4,
       "waiting for itself"},
      {start + "{count: 1e12, every: 1h}", 4, "100 years"},
      {start + "{expect: {p99: '< 30'}}", 4, "no unit"},
      {start + "{expect: {fallback: 0}}", 4, "Did you mean 'fallbacks'?"},
  });
}

}  // namespace
}  // namespace nnemu::test
