// Runs the fuzz targets on valid inputs, on a few seeded mutations of them, and on the files in cases/. The
// valid inputs go through files, so that NNEMU_KEEP_SCRATCH=1 leaves a seed corpus.

#include <gtest/gtest.h>

#include <algorithm>

#include "emulator/base/random.h"
#include "emulator/models/nnapi/codec.h"
#include "emulator/models/npy.h"
#include "tests/fuzz/targets/script.h"
#include "tests/fuzz/targets/targets.h"
#include "tests/support/files.h"
#include "tests/support/samples/families.h"

namespace nnemu::fuzz {
namespace {

class Seeds : public testing::Test {
 protected:
  void expect_accepted(std::string_view target_name, std::string seed, int mutants) {
    const Target& target = *std::ranges::find(kTargets, target_name, &Target::name);
    const auto file = folder_.write(fmt::format("{}.{}", ++count_, target.name), seed);
    EXPECT_TRUE(target.accepts(seed)) << file;
    for (int left = mutants; left > 0; --left) {
      std::string mutant = seed;
      mutant[random_() % mutant.size()] ^= static_cast<char>(1 << random_() % 3);
      target.accepts(mutant);
    }
  }

 private:
  test::ScratchFolder folder_;
  int count_ = 0;
  Random random_{1, "mutations", ""};
};

TEST_F(Seeds, EverySampleSurvivesTheCache) {
  for (const test::Sample& sample : test::all_samples()) {
    SCOPED_TRACE(sample.name);
    const std::vector<std::byte> payload = encode_model(**sample.model());
    expect_accepted("cache", {reinterpret_cast<const char*>(payload.data()), payload.size()}, 2);
  }
}

TEST_F(Seeds, EverySampleComputesThroughTheCApi) {
  for (const test::Sample& sample : test::all_samples()) {
    SCOPED_TRACE(sample.name);
    expect_accepted("c_model", write_script(**sample.model(), sample.model_inputs()), 2);
  }
}

TEST_F(Seeds, ArraysAreReadBack) {
  for (const cpu::Tensor& tensor :
       {test::f32({2, 2}, {1, 2, 3, 4}), test::f16({1}, {5}), test::b8({2}, {1, 0})})
    expect_accepted("npy", encode_npy(tensor, {}), 20);
}

TEST_F(Seeds, ShippedMeasurementsAreRead) {
  for (const auto& file :
       std::filesystem::directory_iterator(test::source_folder() / "scenarios/measurements")) {
    if (file.is_regular_file()) expect_accepted("csv", test::read_text(file), 20);
  }
}

TEST_F(Seeds, AScenarioRuns) {
  expect_accepted("scenario", R"(
devices: [{name: npu, slots: 2, latency: {dispatch: {exponential: {mean: 1ms}}}}]
faults: [{device: npu, call: execute, nth: 2, crash: {restart: 5ms}}]
models:
  twice:
    inputs: {x: {type: float32, shape: [1, 4]}}
    operations: [{op: ADD, inputs: [x, x, 0], outputs: [y]}]
    outputs: [y]
workload: [{count: 4, every: 1ms, mode: async, expect: {p99: "< 30ms"}}]
)",
                  100);
}

TEST_F(Seeds, AModelFileIsImported) {
  expect_accepted("tflite", test::read_text(test::source_folder() / "tests/fuzz/cases/small.tflite"), 100);
  expect_accepted("onnx", test::read_text(test::source_folder() / "tests/fuzz/cases/small.onnx"), 100);
}

// The extension of each file names its target.
TEST(Cases, DoNoHarm) {
  for (const auto& file : std::filesystem::directory_iterator(test::source_folder() / "tests/fuzz/cases")) {
    const auto* target =
        std::ranges::find(kTargets, file.path().extension().string().substr(1), &Target::name);
    ASSERT_NE(target, std::end(kTargets)) << file;
    EXPECT_NO_THROW(target->accepts(test::read_text(file))) << file;
  }
}

}  // namespace
}  // namespace nnemu::fuzz
