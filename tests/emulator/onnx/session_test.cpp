// Runs ONNX models under `framework: onnxruntime`.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <vector>

#include "emulator/analysis/compare/compare.h"
#include "emulator/analysis/explain/explain.h"
#include "emulator/analysis/explore/results/exploration.h"
#include "emulator/analysis/explore/search.h"
#include "emulator/report/recorder.h"
#include "emulator/scenario/load.h"
#include "tests/emulator/onnx/onnx_model.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

// Node 1 is removed, and node 2 is merged into node 0. Nodes 3 and 4 are Softmax and Tanh.
constexpr const char* kConvolutionChain =
    "13 | x:float[1,2,4,4] W:float[3,2,1,1] G:float[3] V:float[3]+ | c=Conv(x,W) i=Identity(c) "
    "n=BatchNormalization(i,G,G,G,V) s=Softmax(n) y=Tanh(s)";
// Nodes 1 to 5 are a group around a Conv, and nodes 6 to 8 one around a Sigmoid.
constexpr const char* kQuantizedChain =
    "13 | x:float[1,2,4,4] W:uint8[3,2,1,1] S:float[]=0.05 Z:uint8[]=120 | q=QuantizeLinear(x,S,Z) "
    "d=DequantizeLinear(q,S,Z) w=DequantizeLinear(W,S,Z) c=Conv(d,w) r=Relu(c) p=QuantizeLinear(r,S,Z) "
    "e=DequantizeLinear(p,S,Z) s=Sigmoid(e) y=QuantizeLinear(s,S,Z)";

// A scenario around one model, whose file lasts as long as this object.
class OnnxApp {
 public:
  explicit OnnxApp(std::string_view model) : model_(model) {}

  OnnxModel& model() { return model_; }
  // `stream` has further keys of the stream, and `rest` further keys of the scenario.
  ScenarioSource source(std::string_view devices, std::string_view stream = "",
                        std::string_view rest = "") const {
    return {fmt::format("devices: [{}]\nmodels: {{net: '{}'}}\nworkload: [{{name: app, {}}}]\n{}", devices,
                        model_.write().string(), stream, rest),
            "test.yaml"};
  }
  StreamReport run(std::string_view devices, std::string_view stream = "", std::string_view rest = "") const {
    return record_run(load_scenario(source(devices, stream, rest))).streams.at(0);
  }

 private:
  OnnxModel model_;
};

std::string direct_npu(std::string_view keys) {
  return fmt::format("{{name: npu, access: direct, {}}}", keys);
}

std::string layout_of(const StreamReport& stream) {
  std::vector<std::string> parts;
  parts.reserve(stream.partitions.size());
  for (const PartitionReport& partition : stream.partitions)
    parts.push_back(fmt::format("{} {}", partition.delegate, fmt::join(partition.nodes, " ")));
  return fmt::format("{}", fmt::join(parts, " | "));
}

std::string layout_with(std::string_view model, std::string_view supports) {
  return layout_of(OnnxApp(model).run(direct_npu(fmt::format("supports: {}", supports))));
}

TEST(OnnxOptimizations, LeaveTheOperatorsThatOnnxRuntimeDoes) {
  for (const RecordedCase& recorded : recorded_cases("optimizations.txt")) {
    const source::SharedGraph graph = OnnxModel(recorded.model).read();
    std::vector<std::string> names;
    for (const source::Node& node : graph->main().nodes) {
      if (node.runs()) names.push_back(node.operator_name);
    }
    std::ranges::sort(names);
    EXPECT_EQ(fmt::format("{}", fmt::join(names, " ")), recorded.lines.at(0)) << recorded.model;
  }
}

TEST(OnnxOptimizations, DoNotMistakeDifferentNodesForTwins) {
  EXPECT_THAT(
      OnnxModel(
          "13 | x:float[2,2]=1,2,3,4 I:int64[2]=1,0 | a=Gather<axis=0>(x,I) b=Gather<axis=1>(x,I) y=Sub(a,b)")
          .run(),
      ElementsAre(is_onnx_array("float32[2,2]=1,3,-3,-1")));
  EXPECT_THAT(
      OnnxModel("13 | x:float[1]=1 A:float[]=0 B:float[]=-0 | a=Div(x,A) b=Div(x,B) y=Concat<axis=0>(a,b)")
          .run(),
      ElementsAre(is_onnx_array("float32[2]=inf,-inf")));
}

TEST(OnnxSession, GivesTheRightValuesHoweverAModelIsSplit) {
  for (const char* file : {"optimizations.txt", "operators.txt"}) {
    for (const RecordedCase& recorded : recorded_cases(file)) {
      const OnnxApp app(recorded.model);
      const StreamReport on_cpu = app.run("");
      // The inputs are random, so some cases get an index or a size that is out of range.
      if (on_cpu.verified == 0) continue;
      const StreamReport split =
          app.run(direct_npu("supports: {operations: [Conv, Tanh, Sub, Gemm]}") + ", {name: dsp}");
      EXPECT_EQ(split.ok, 1) << recorded.model;
    }
  }
}

TEST(OnnxSession, IsTheDefaultAndNumbersNodesAsTheFileDoes) {
  const StreamReport stream =
      OnnxApp(kConvolutionChain)
          .run(direct_npu("supports: {except: [Softmax, BatchNormalization, Identity]}"));
  EXPECT_EQ(stream.framework, Framework::kOnnxRuntime);
  EXPECT_EQ(layout_of(stream), "npu 0 2 | cpu 3 | npu 4");
  EXPECT_EQ(stream.verified, 1);
  EXPECT_EQ(OnnxApp(kConvolutionChain).run("{name: dsp}", "devices: [dsp, cpu]").framework,
            Framework::kNnapi);
  EXPECT_THROW(OnnxApp(kConvolutionChain).run("", "framework: tflite"), InputError);
}

TEST(OnnxSession, AsksProvidersInOrder) {
  const OnnxApp app(kConvolutionChain);
  const std::string devices = direct_npu("supports: {operations: [Conv]}") +
                              ", {name: gpu, access: direct, supports: {except: [Tanh]}}";
  EXPECT_EQ(layout_of(app.run(devices)), "npu 0 2 | gpu 3 | cpu 4");
  EXPECT_EQ(layout_of(app.run(devices, "delegates: [gpu, npu]")), "gpu 0 2 3 | cpu 4");
}

TEST(OnnxSession, LetsAnUnsupportedNodePassThatDoesNotReadTheOpenPartition) {
  EXPECT_EQ(layout_with("13 | x:float[2] | a=Relu(x) b=Exp(x) y=Sub(a,b)", "{except: [Exp]}"),
            "cpu 1 | npu 0 2");
}

TEST(OnnxSession, PutsFoldedNodesInNoPartition) {
  EXPECT_EQ(layout_with("13 | x:float[2,3] | r=Relu(x) s=Shape(r) o=ConstantOfShape(s) y=Sub(o,r)",
                        "{operations: [Relu, Sub]}"),
            "npu 0 3");
  const StreamReport nothing_left = OnnxApp("13 | x:float[2,3] | y=Shape(x)").run(direct_npu(""));
  EXPECT_THAT(nothing_left.partitions, IsEmpty());
  EXPECT_EQ(nothing_left.ok, 1);
}

TEST(OnnxSession, KeepsQdqGroupsWholeAndTimesEachAsOneOperator) {
  const OnnxApp app(kQuantizedChain);
  const StreamReport stream = app.run(
      direct_npu("supports: {operations: [Conv]}, latency: {operations: {Conv: 1ms, Relu: 50ms}}"), "",
      "cpu: {framework_latency: {operations: {QuantizeLinear: 2ms, DequantizeLinear: 50ms, Sigmoid: 4ms}}}");
  EXPECT_EQ(layout_of(stream), "cpu 0 | npu 1 2 3 4 5 | cpu 6 7 8");
  EXPECT_EQ(stream.latency.max, 7ms);
  EXPECT_EQ(layout_with(kQuantizedChain, "{except: [{type: float32}, {operation: Conv, feeds: Sigmoid}]}"),
            "cpu 0 1 2 3 4 5 | npu 6 7 8");
}

TEST(OnnxSession, ExpandsAFunctionOnlyIfNoProviderTakesItWhole) {
  constexpr const char* kModel = "14 | x:float[2] | y=HardSwish(x)";
  EXPECT_EQ(layout_with(kModel, "{operations: [HardSigmoid, Mul]}"), "npu 0");
  EXPECT_EQ(layout_with(kModel, "{operations: [Mul]}"), "cpu 0");
  EXPECT_EQ(layout_of(OnnxApp(kModel).run(direct_npu("supports: {except: [HardSwish]}") +
                                          ", {name: gpu, access: direct}")),
            "gpu 0");
}

TEST(OnnxSession, SurvivesOnlyAFailedSupportQuery) {
  const auto with_fault = [](std::string_view call, std::string_view stream = "count: 2") {
    return OnnxApp(kConvolutionChain)
        .run(direct_npu(""), stream, fmt::format("faults: [{{call: {}, fail: GENERAL_FAILURE}}]", call));
  };
  const StreamReport unanswered = with_fault("supported_operations");
  EXPECT_EQ(layout_of(unanswered), "cpu 0 2 3 4");
  EXPECT_EQ(unanswered.fallbacks, 2);
  EXPECT_EQ(with_fault("connect").delegate_failure.value().cause, "device");
  EXPECT_EQ(with_fault("prepare").delegate_failure.value().cause, "compilation");
  EXPECT_EQ(with_fault("execute").failed, 2);
  EXPECT_EQ(with_fault("execute", "count: 2, on_error: {retry: 1, delegates: []}").ok, 2);
}

TEST(OnnxSession, RunsAnOldModelFromAStaleCache) {
  const OnnxModel other("13 | x:float[4] | y=Softplus(x)");
  const OnnxModel model("13 | x:float[4] | y=Erf(x)");
  const Report report = record_run(load_scenario(
      {fmt::format("devices: [{{name: npu, access: direct, caching: trusts_token}}]\nmodels: {{old: '{}', "
                   "new: '{}'}}\n"
                   "workload: [{{model: old, cache: same}}, {{model: new, cache: same, start: 1s}}]",
                   other.write().string(), model.write().string()),
       "test.yaml"}));
  EXPECT_EQ(report.streams.at(0).ok, 1);
  EXPECT_EQ(report.streams.at(1).wrong, 1);
}

TEST(OperatorSpellings, OneNameCoversItsEquivalentInTheOtherFormat) {
  constexpr const char* kModel =
      "13 | x:float[1,2,4,4] W:float[2,2,1,1] D:float[2,1,1,1] | a=Conv(x,W) b=Conv<group=2>(a,D) c=Sum(a,b) "
      "y=ReduceSum(c)";
  EXPECT_EQ(layout_with(kModel, "{except: [CONV_2D]}"), "cpu 0 | npu 1 2 3");
  EXPECT_EQ(layout_with(kModel, "{operations: [DEPTHWISE_CONV_2D]}"), "cpu 0 | npu 1 | cpu 2 3");
  EXPECT_EQ(layout_with(kModel, "{except: [Sum]}"), "npu 0 1 | cpu 2 | npu 3");
  EXPECT_EQ(layout_with(kModel, "{except: [SUM]}"), "npu 0 1 2 | cpu 3");
  EXPECT_EQ(layout_with(kConvolutionChain, "{rules: tflite-gpu}"), "npu 0 2 3 4");
  EXPECT_EQ(OnnxApp(kModel)
                .run(direct_npu(""), "", "faults: [{call: execute, matching: ADD_N, fail: GENERAL_FAILURE}]")
                .failed,
            1);

  const Report built_in = record_run(
      load_scenario({"devices: [{name: npu, access: direct, supports: {except: [Conv]}}]\nvalues: never\n"
                     "models: {net: {builtin: mobilenet_v1, width: 0.25, size: 32}}\nworkload: [{}]",
                     "test.yaml"}));
  EXPECT_EQ(built_in.streams.at(0).cpu_nodes.size(), 28);
}

TEST(OperatorSpellings, SayWhatStaysInFloat32) {
  // The product is too large for float16, and the quotient is not.
  const OnnxApp app("13 | x:float[4] A:float[]=1e9 B:float[]=3e8 | m=Mul(x,A) d=Div(m,B) y=Sigmoid(d)");
  const auto keeping = [&](std::string_view names) {
    return app.run(direct_npu(fmt::format("numerics: {{float: float16, keep_float32: [{}]}}", names)));
  };
  EXPECT_EQ(keeping("Add, Sigmoid").wrong, 1);
  EXPECT_EQ(keeping("Mul, Div").ok, 1);
  EXPECT_EQ(keeping("MUL, DIV").ok, 1);
  EXPECT_THROW(keeping("Sigmod"), InputError);
}

TEST(OperatorSpellings, ApplyToListedTimes) {
  const StreamReport stream =
      OnnxApp(kConvolutionChain)
          .run(direct_npu("latency: {operations: {CONV_2D: 1ms, Softmax: 2ms, TANH: 4ms}}"));
  EXPECT_EQ(stream.latency.max, 7ms);
}

TEST(NnapiProvider, GivesTheReasonOfItsTable) {
  const auto reason = [](OnnxApp&& app, std::string_view stream = "") {
    const StreamReport report = app.run("{name: dsp, feature_level: 2}", stream, "values: never");
    return report.cpu_nodes.empty() ? "none" : report.cpu_nodes.back().reasons.at(0).reason;
  };
  EXPECT_EQ(reason(OnnxApp("13 | x:float[2] | y=Exp(x)")), "none");
  EXPECT_EQ(reason(OnnxApp("13 | x:float[2] | y=Exp(x)"), "delegates: [{device: nnapi, cpu_disabled: true}]"),
            "feature_level");
  EXPECT_EQ(reason(OnnxApp("13 | x:float[2] | y=Erf(x)")), "operator");
  EXPECT_EQ(reason(OnnxApp("13 | x:int64[2] | y=Add(x,x)")), "type");
  for (const char* model : {"13 | x:float[1,2,4] W:float[3,2,1] | y=Conv(x,W)",
                            "13 | x:float[1,2,4,4] w:float[3,2,1,1] | y=Conv(x,w)",
                            "13 | x:float[1,1,1,1,2] | y=Relu(x)", "13 | x:float[2,3] | y=Flatten(x)",
                            "13 | x:float[1,4,2,2] | y=DepthToSpace<blocksize=2,mode=\"CRD\">(x)",
                            ("13 | b:float[1,3,4] s:float[1,1,3] M:int64[]=2 | n=NonMaxSuppression(b,s,M) "
                             "c=Cast<to=1>(n) r=ReduceMax(c) y=Add(r,s)")}) {
    EXPECT_EQ(reason(OnnxApp(model)), "rule") << model;
  }
  OnnxApp external("13 | x:float[2,3] W:float[3,2] | y=MatMul(x,W)");
  external.model().make_external(0, "missing.bin");
  EXPECT_EQ(reason(std::move(external)), "rule");
}

TEST(NnapiProvider, RunsEachOfItsOperatorsOnADriver) {
  for (const char* model : {
           kQuantizedChain,
           "13 | x:float[1,3,2,2] G:float[3] V:float[3]+ L:float[]=-1 H:float[]=1 | "
           "n=BatchNormalization(x,G,G,G,V) t=Tanh(n) y=Clip(t,L,H)",
           "11 | x:float[1,4,2,2] P:int64[8]=0,0,1,0,0,0,0,2 | d=DepthToSpace<blocksize=2>(x) p=Pad(d,P) "
           "s=Softmax(p) y=ReduceMean<axes=[2]>(s)",
           "13 | x:float[1,2,2,3] S:float[4]=1,1,2,2 | a=Resize(x,,S) y=Resize<mode=\"linear\">(a,,S)",
           "13 | x:float[2,3,4] I:int64[]=-1 J:int64[2]=1,0 | g=Gather<axis=1>(x,I) y=Gather(g,J)",
           "13 | x:uint8[2,3] S:float[]=0.1 Z:uint8[]=7 | d=DequantizeLinear(x,S,Z) y=Exp(d)",
       }) {
    const StreamReport stream =
        OnnxApp(model).run("{name: dsp}", "delegates: [{device: nnapi, accelerator: dsp}]");
    EXPECT_EQ(stream.ok, 1) << model;
    EXPECT_THAT(stream.cpu_nodes, IsEmpty()) << model;
  }
}

TEST(NnapiProvider, AWrongResultNamesTheNodeThatBecameSeveralOperations) {
  const StreamReport stream =
      OnnxApp(
          "13 | x:float[1,3,8,8] G:float[3] V:float[3]+ | t=Tanh(x) n=BatchNormalization(t,G,G,G,V) y=Neg(n)")
          .run("{name: dsp}", "tolerance: 0");
  EXPECT_THAT(stream.mismatches.at(0).detail, testing::HasSubstr("splits operator 1 (BatchNormalization"));
}

TEST(NnapiProvider, NeverPlacesOrTimesLayoutChangesAndFusedNodes) {
  const StreamReport stream = OnnxApp(kConvolutionChain)
                                  .run(
                                      "{name: dsp, supports: {operations: [CONV_2D, SOFTMAX, TANH]}, "
                                      "latency: {operations: {CONV_2D: 1ms, SOFTMAX: 2ms, TANH: 4ms, "
                                      "TRANSPOSE: 50ms, MUL: 50ms, ADD: 50ms}}}");
  EXPECT_EQ(stream.ok, 1);
  EXPECT_EQ(stream.plan.size(), 1);
  EXPECT_EQ(stream.latency.max, 7ms);
}

TEST(NnapiProvider, KeepsWhatTheDriversRefuseAndFailsIfNnapiMayNotUseItsCpu) {
  const OnnxApp app(kConvolutionChain);
  constexpr const char* kDriver = "{name: dsp, supports: {except: [SOFTMAX]}}";
  const StreamReport stream = app.run(kDriver);
  EXPECT_EQ(layout_of(stream), "nnapi 0 2 3 4");
  EXPECT_EQ(stream.plan.size(), 3);
  const PlacementReport placement = explain(app.source(kDriver)).streams.at(0).placement;
  EXPECT_EQ(placement.exclusions.at(0).rule, Exclusion::Rule::kDriver);
  EXPECT_EQ(placement.operations.at(placement.exclusions.at(0).operations.at(0)).number, 3);

  const DelegateFailure failure =
      app.run(kDriver, "delegates: [{device: nnapi, cpu_disabled: true}]").delegate_failure.value();
  EXPECT_EQ(failure.cause, "unsupported_operation");
  EXPECT_EQ(failure.node, 3);
}

const std::string kSlowToCall = direct_npu(
    "supports: {except: [Softmax]}, latency: {dispatch: 5ms, operations: {Conv: 1ms, Softmax: 1ms, Tanh: "
    "1ms}}");
constexpr const char* kSlowCpu =
    "cpu: {framework_latency: {operations: {Conv: 20ms, Softmax: 2ms, Tanh: 2ms}}}";

TEST(OnnxCommands, ExplainNamesTheNodeAndMeasuresWhatSupportWouldGain) {
  const OnnxApp app(kConvolutionChain);
  const StreamExplanation stream = explain(app.source(kSlowToCall, "", kSlowCpu)).streams.at(0);
  EXPECT_EQ(stream.current.latency.mean, 14ms);
  EXPECT_EQ(stream.cpu_alone.latency.mean, 24ms);
  const Exclusion& exclusion = stream.placement.exclusions.at(0);
  EXPECT_EQ(stream.placement.operations.at(exclusion.operations.at(0)).kind, "Softmax");
  const auto support = std::ranges::find(stream.suggestions, Suggestion::Kind::kSupport, &Suggestion::kind);
  ASSERT_NE(support, stream.suggestions.end());
  EXPECT_EQ(support->trial.latency.mean, 8ms);
}

TEST(OnnxCommands, CompareVariesTheProviders) {
  const OnnxApp app(kConvolutionChain);
  Grid grid{.variants = {{.source = app.source(kSlowToCall, "", kSlowCpu)}}};
  grid.vary("workload.app.delegates=[],[npu],[{device: npu, max_partitions: 1}]");
  std::vector<double> means;
  for (const auto& row : compare(grid).rows) means.push_back(row.scores[Criterion::kMean].value.value());
  EXPECT_THAT(means, ElementsAre(24e6, 14e6, 10e6));
}

TEST(OnnxCommands, ExploreFindsThatASessionHasNoFallbackOfItsOwn) {
  const OnnxApp app(kConvolutionChain);
  const explore::Settings settings{.runs = 30,
                                   .generation = explore::FaultGeneration{{explore::kind_of(Fail())}}};
  const explore::Exploration found = explore::search(app.source(kSlowToCall, "count: 5"), settings);
  ASSERT_THAT(found.findings, testing::Not(IsEmpty()));
  EXPECT_GT(record_run(load_scenario({found.findings[0].scenario, "shrunk.yaml"})).streams.at(0).failed, 0);
  EXPECT_THAT(
      explore::search(app.source(kSlowToCall, "count: 5, on_error: {retry: 1, delegates: []}"), settings)
          .findings,
      IsEmpty());
}

}  // namespace
}  // namespace nnemu::test
