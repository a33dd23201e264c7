#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <limits>
#include <string>
#include <vector>

#include "emulator/base/temporary_folder.h"
#include "emulator/models/npy.h"
#include "emulator/report/recorder.h"
#include "emulator/simulation/devices/values/result_cache.h"
#include "emulator/simulation/values/difference.h"
#include "tests/support/rig.h"

namespace nnemu::test {
namespace {

using ::testing::HasSubstr;

// `threshold` says whether each float, after adding 128, is above 128.5. Float16 has steps of 1/8 there, so
// it changes the answer only for inputs just above the threshold.
const std::string kValueModels = R"(
models:
  relu:
    inputs: {x: &four {type: float32, shape: [1, 4]}}
    operations: [{op: RELU, inputs: [x], outputs: [y]}]
    outputs: [y]
  abs:
    inputs: {x: *four}
    operations: [{op: ABS, inputs: [x], outputs: [y]}]
    outputs: [y]
  root:
    inputs: {x: *four}
    operations: [{op: SQRT, inputs: [x], outputs: [y]}]
    outputs: [y]
  sum:
    inputs: {a: *four, b: *four}
    operations: [{op: ADD, inputs: [a, b, 0], outputs: [y]}]
    outputs: [y]
  label:
    inputs: {x: *four}
    operations: [{op: RELU, inputs: [x], outputs: [r]}, {op: ARGMAX, inputs: [r, 1], outputs: [y]}]
    outputs: [y]
  threshold:
    inputs: {x: *four}
    operations: [{op: ADD, inputs: [x, [128], 0], outputs: [s]}, {op: GREATER, inputs: [s, [128.5]], outputs: [y]}]
    outputs: [y]
  bright:
    inputs: {x: {type: float32, shape: [1, 32, 32, 1]}}
    operations: [{op: MEAN, inputs: [x, [1, 2], 0], outputs: [m]}, {op: GREATER, inputs: [m, [0.4]], outputs: [y]}]
    outputs: [y]
  pick:
    inputs: {i: {type: int32, shape: [1]}}
    constants: {table: {type: float32, shape: [2], values: [1, 2]}}
    operations: [{op: GATHER, inputs: [table, 0, i], outputs: [y]}]
    outputs: [y]
)";
const std::string kExactDevice = "devices: [{name: npu}]\n";
const std::string kHalfDevice = "devices: [{name: npu, numerics: {float: float16}}]\n";
const std::vector<std::string> kStreamKinds = {"mode: sync", "mode: burst", "mode: fenced", "memory: device",
                                               "mode: async, every: 1ns"};

Report report_of(const std::string& yaml, const std::filesystem::path& folder = {}) {
  return record_run(load_scenario({yaml + kValueModels, "test.yaml", folder}));
}

StreamReport stream_of(const std::string& yaml, const std::filesystem::path& folder = {}) {
  return report_of(yaml, folder).streams.back();
}

TEST(ManyInputs, OneLuckyInputDoesNotDecide) {
  for (const std::string& kind : kStreamKinds) {
    for (const int count : {1, 3, 5000}) {
      const auto with_seed = [&](int seed) {
        return stream_of(
            kHalfDevice +
            fmt::format("seed: {}\nworkload: [{{model: threshold, count: {}, {}}}]", seed, count, kind));
      };
      const StreamReport first = with_seed(0);
      EXPECT_GT(first.wrong, 0U) << kind << ", " << count;
      EXPECT_LT(first.wrong, count / 2U + 2) << kind << ", " << count;
      EXPECT_EQ(first.inputs_tried, 64U) << kind << ", " << count;
      for (const int seed : {1, 2}) EXPECT_EQ(with_seed(seed).wrong, first.wrong) << kind << ", " << count;
    }
  }
}

TEST(ManyInputs, AreAllRightOnADeviceThatIsAccurateEnough) {
  for (const std::string& kind : kStreamKinds) {
    for (const char* model : {"sum", "root"}) {
      const StreamReport stream =
          stream_of(kHalfDevice + fmt::format("workload: [{{model: {}, count: 2000, {}}}]", model, kind));
      EXPECT_EQ(stream.ok, 2000U) << kind << ", " << model;
      EXPECT_EQ(stream.verified, 2000U) << kind << ", " << model;
      EXPECT_EQ(stream.inputs_tried, 64U) << kind << ", " << model;
    }
  }
}

TEST(ManyInputs, AreNotTriedWhereNothingCanChangeValues) {
  for (const char* numerics : {"{}", "{rounding: single}"}) {
    const std::string device = fmt::format("devices: [{{name: npu, numerics: {}}}]\n", numerics);
    EXPECT_EQ(stream_of(device + "workload: [{model: relu, count: 100}]").inputs_tried, 1U) << numerics;
  }
}

TEST(ManyInputs, ChangeNoTimeAndNoCall) {
  const std::string rest =
      ", latency: {transfer: 1MB/s}}]\nworkload: [{model: sum, count: 200, memory: device}]";
  const Report one = report_of("devices: [{name: npu" + rest);
  const Report many = report_of("devices: [{name: npu, numerics: {float: float16}" + rest);
  EXPECT_EQ(many.virtual_time, one.virtual_time);
  EXPECT_EQ(many.call_count, one.call_count);
  EXPECT_EQ(many.devices[0].totals.peak_memory_bytes, one.devices[0].totals.peak_memory_bytes);
}

TEST(ManyInputs, ReachADeviceInsideALoop) {
  const Report report = record_run(scenario_of(kHalfDevice + R"(
models:
  main:
    inputs: {x: &one {type: float32, shape: [1]}}
    operations:
      - {op: WHILE, inputs: [is_small, grow, x], outputs: [y]}
      - {op: SUB, inputs: [y, [200], 0], outputs: [z]}
    outputs: [z]
  is_small:
    inputs: {x: *one}
    operations: [{op: LESS, inputs: [x, [100]], outputs: [y]}]
    outputs: [y]
  grow:
    inputs: {x: *one}
    operations: [{op: ADD, inputs: [x, [200], 0], outputs: [y]}]
    outputs: [y]
workload: [{model: main}])"));
  EXPECT_EQ(report.streams[0].wrong, 1U);
  EXPECT_GT(report.streams[0].inputs_tried, 32U);
}

// White noise always gives `bright` the same answer.
TEST(ManyInputs, ShowEveryStaleOutputOfASaturatedClassifier) {
  for (const char* kind : {"mode: sync", "mode: burst", "mode: fenced", "memory: device"}) {
    const StreamReport stream = stream_of(
        kExactDevice +
        fmt::format("faults: [{{corrupt: stale}}]\nworkload: [{{model: bright, count: 1500, {}}}]", kind));
    EXPECT_EQ(stream.wrong, 1500U) << kind;
  }
}

TEST(ManyInputs, ShowAStaleCopyOutOfDeviceMemory) {
  EXPECT_EQ(stream_of(kExactDevice + R"(
faults: [{call: copy, nth: 4, corrupt: stale}]
workload: [{model: relu, count: 5, memory: device}])")
                .wrong,
            1U);
}

TEST(ManyInputs, DoNotRepairACorruptedInputInDeviceMemory) {
  EXPECT_EQ(stream_of(kExactDevice + R"(
faults: [{call: copy, nth: 1, corrupt: zeros}]
workload: [{model: relu, count: 5, memory: device}])")
                .wrong,
            5U);
}

// The two models agree on all positive inputs.
TEST(ManyInputs, ShowAStaleCacheWithOneExecution) {
  const StreamReport stream = stream_of(kExactDevice + R"(
workload: [{model: abs, cache: token}, {model: relu, cache: token, start: 1s}])");
  EXPECT_EQ(stream.wrong, 1U);
  ASSERT_EQ(stream.mismatches.size(), 1U);
  EXPECT_THAT(stream.mismatches[0].detail, HasSubstr("cache"));
}

TEST(ManyInputs, GiveTheSameReportWithSharedResults) {
  ResultCache known;
  for (const char* numerics : {"{float: float16}", "{float: float16, keep_float32: [ADD, GREATER]}", "{}"}) {
    const Scenario scenario = scenario_of(
        fmt::format("devices: [{{name: npu, numerics: {}}}]\nworkload: [{{model: threshold}}]", numerics) +
        kValueModels);
    const StreamReport alone = record_run(scenario).streams[0];
    for (int round = 0; round < 2; ++round) {
      const StreamReport shared = record_run(scenario, &known).streams[0];
      EXPECT_EQ(shared.wrong, alone.wrong) << numerics;
      EXPECT_EQ(shared.inputs_tried, alone.inputs_tried) << numerics;
    }
  }
}

TEST(Labels, AWrongLabelIsWrongHoweverClose) {
  EXPECT_FALSE(compare(i32({1}, {998}), i32({1}, {999}), {}).right);
  EXPECT_FALSE(compare(i32({1}, {998}), i32({1}, {999}), {.absolute = 5}).right);
  EXPECT_EQ(stream_of(kHalfDevice + "workload: [{model: label, inputs: [[0, 0, 1.0001, 1.0002]]}]").wrong,
            1U);
}

TEST(Labels, TheToleranceIsTheFractionThatMayDifferRoundedDown) {
  const auto accepts = [](std::uint32_t size, std::size_t differing, double share) {
    Numbers changed(size, 0);
    std::fill_n(changed.begin(), differing, 1);
    const bool integers = compare(i32({size}, changed), i32({size}, Numbers(size, 0)), {share}).right;
    EXPECT_EQ(compare(b8({size}, changed), b8({size}, Numbers(size, 0)), {share}).right, integers);
    return integers;
  };
  EXPECT_FALSE(accepts(49, 1, 0.02));
  EXPECT_TRUE(accepts(50, 1, 0.02));
  EXPECT_FALSE(accepts(99, 2, 0.02));
  EXPECT_TRUE(accepts(100, 29, 0.29));
  EXPECT_FALSE(accepts(100, 30, 0.29));
}

TEST(Reference, ThatHoldsANanVerifiesNothing) {
  for (const char* inputs : {"[-1, -2, -3, -4]", "[1, 2, 3, -4]"}) {
    for (const char* faults : {"", "{corrupt: nan}"}) {
      const Report report =
          report_of(kExactDevice +
                    fmt::format("faults: [{}]\nworkload: [{{model: root, inputs: [{}]}}]", faults, inputs));
      EXPECT_FALSE(report.values_verified) << inputs << faults;
      EXPECT_EQ(report.streams[0].no_reference, 1U) << inputs << faults;
      EXPECT_EQ(report.streams[0].inputs_tried, 0U) << inputs << faults;
    }
  }
}

TEST(Reference, ThatHoldsANanVerifiesNothingInAProgramEither) {
  for (const std::string& device : {kExactDevice, kHalfDevice}) {
    for (const double last : {4, -4}) {
      Rig rig(device + kValueModels);
      const Job job(rig.compile(rig.world.scenario().models.at("root")->model),
                    {f32({1, 4}, {1, 2, 3, last})});
      job.execution->set_number(1);
      rig.world.report_execution(*job.execution, {ClientIndex{0}, 1}, rig.finish(job.execution->compute()),
                                 Time());
      EXPECT_EQ(rig.log.executions.back().verified, last > 0) << device;
      EXPECT_EQ(rig.log.executions.back().no_reference, last < 0) << device;
    }
  }
}

TEST(Reference, StillJudgesTheNumbersBesideANan) {
  EXPECT_EQ(
      stream_of(kExactDevice + "faults: [{corrupt: nan}]\nworkload: [{model: root, inputs: [[1, 2, 3, -4]]}]")
          .wrong,
      1U);
}

TEST(Reference, MayHoldSomeInfinitiesButNotOnlyThose) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto serves = [](const cpu::Tensor& tensor) {
    return can_serve_as_reference(tensor.type.code, tensor.bytes);
  };
  for (const auto make : {f32, f16}) {
    EXPECT_TRUE(serves(make({2}, {-kInfinity, -1})));
    EXPECT_FALSE(serves(make({2}, {-kInfinity, kInfinity})));
    EXPECT_FALSE(serves(make({2}, {std::numeric_limits<double>::quiet_NaN(), 1})));
    for (const std::size_t at : {0, 200, 299}) {
      Numbers numbers(300, kInfinity);
      numbers[at] = -0.0;
      EXPECT_TRUE(serves(make({300}, numbers))) << at;
      numbers[299 - at] = -std::numeric_limits<double>::quiet_NaN();
      EXPECT_FALSE(serves(make({300}, numbers))) << at;
    }
  }
}

// The index is out of range, until the fault replaces it with 0.
TEST(Reference, ThatCannotBeComputedVerifiesNothing) {
  const Report report = report_of(kExactDevice + R"(
faults: [{call: copy, nth: 1, corrupt: zeros}]
workload: [{model: pick, inputs: [[7]], memory: device}])");
  EXPECT_FALSE(report.values_verified);
  EXPECT_EQ(report.streams[0].no_reference, 1U);
}

class SampleFolder : public ::testing::Test {
 protected:
  void write(const std::string& name, const std::string& contents) const {
    const std::filesystem::path file = std::filesystem::path(folder_.path()) / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << contents;
  }
  void save(const std::string& name, const Numbers& numbers) const {
    write(name, encode_npy(f32({1, static_cast<std::uint32_t>(numbers.size())}, numbers), {}));
  }
  StreamReport run(const std::string& stream) const {
    return stream_of(kHalfDevice + "workload: [{" + stream + "}]", folder_.path());
  }
  std::string refusal(const std::string& stream) const {
    try {
      run(stream);
    } catch (const InputError& error) {
      return error.what();
    }
    return "accepted";
  }

 private:
  TemporaryFolder folder_{"nnemu-samples"};
};

TEST_F(SampleFolder, EachSampleIsSentAndStrayFilesAreIgnored) {
  save("data/a.npy", {1, 2, 3, 4});
  save("data/B.NPY", {0, 0, 1.0001, 1.0002});
  save("data/c.npy", {4, 3, 2, 1});
  for (const char* stray : {"data/README.txt", "data/._a.npy", "data/old/d.npy"}) write(stray, "stray");
  const StreamReport stream = run("model: label, inputs: data");
  EXPECT_EQ(stream.executions, 3U);
  EXPECT_EQ(stream.wrong, 1U);
  EXPECT_EQ(stream.inputs_tried, 3U);
  ASSERT_EQ(stream.mismatches.size(), 1U);
  EXPECT_EQ(stream.mismatches[0].execution, 2U);
  EXPECT_THAT(stream.mismatches[0].detail, HasSubstr("B.NPY"));

  EXPECT_EQ(run("model: label, inputs: data/, count: 30, memory: device").wrong, 10U);
  EXPECT_EQ(run("model: label, inputs: {x: data}, count: 1").wrong, 1U);
}

TEST_F(SampleFolder, SeveralInputsTakeASubfolderForEachSampleOrAFolderForEachInput) {
  // Only 40,000 + 40,000 overflows float16.
  for (const char* name :
       {"by_sample/1/a.npy", "by_sample/2/input_0.npy", "by_sample/2/B.npy", "a/1.npy", "a/2.npy", "b/2.NPY"})
    save(name, {40'000, 0, 0, 0});
  for (const char* name : {"by_sample/1/b.npy", "b/1.npy"}) save(name, {1, 2, 3, 4});
  for (const std::string inputs : {"by_sample", "[a, b]", "{b: b, a: a}", "{a: [40000, 0, 0, 0], b: b}"}) {
    const StreamReport stream = run("model: sum, inputs: " + inputs);
    EXPECT_EQ(stream.ok, 1U) << inputs;
    EXPECT_EQ(stream.wrong, 1U) << inputs;
  }
}

TEST_F(SampleFolder, AMistakeIsRefusedWithTheNameOfItsFile) {
  write("pictures/cat.jpg", "not an array");
  for (const char* name : {"a/1.npy", "a/2.npy", "b/1.npy", "b/3.npy", "by_sample/first/a.npy"})
    save(name, {1, 2, 3, 4});
  save("short/odd.npy", {1, 2});
  EXPECT_THAT(refusal("model: relu, inputs: pictures"), HasSubstr("'pictures'"));
  EXPECT_THAT(refusal("model: relu, inputs: short"), HasSubstr("odd.npy"));
  EXPECT_THAT(refusal("model: sum, inputs: [a, b]"), HasSubstr("'2.npy'"));
  EXPECT_THAT(refusal("model: sum, inputs: by_sample"), HasSubstr("'b.npy'"));
  EXPECT_THAT(refusal("model: sum, inputs: a"), HasSubstr("'a'"));
}

}  // namespace
}  // namespace nnemu::test
