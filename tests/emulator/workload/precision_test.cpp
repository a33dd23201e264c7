#include <gmock/gmock.h>

#include <string>

#include "emulator/report/recorder.h"
#include "emulator/scenario/load.h"

namespace nnemu::test {
namespace {

// The layer has 1,000 inputs, 10,000 weights, 10 biases and 10 outputs.
Report run_layer(const std::string& precision, const std::string& device, const std::string& stream = "") {
  const std::string text = "devices: [{name: npu, " + device + "}]\nworkload: [{model: net, count: 2, " +
                           stream + R"(}]
models:
  net:
    inputs: {x: {type: float32, shape: [1, 1000]}}
    constants:
      w: {type: float32, shape: [10, 1000], values: 0.5}
      b: {type: float32, shape: [10], values: 1}
    operations:
      - {op: FULLY_CONNECTED, inputs: [x, w, b, 0], outputs: [y]}
    outputs: [y]
    precision: )" + precision;
  return record_run(load_scenario({text, "test.yaml"}));
}

double microseconds(const Report& report) {
  return static_cast<double>(report.streams.at(0).latency.p50.count()) / 1e3;
}

TEST(Precision, TransfersAndWeightsHaveTheConvertedSizes) {
  const auto bytes = [](const std::string& precision, const std::string& rate) {
    return microseconds(
        run_layer(precision, "access: direct, latency: {compute: 1000 POPS, " + rate + ": 1 MB/s}"));
  };
  EXPECT_NEAR(bytes("float32", "transfer"), 4040, 0.01);
  EXPECT_NEAR(bytes("float16", "transfer"), 2020, 0.01);
  EXPECT_NEAR(bytes("int8", "transfer"), 1010, 0.01);
  EXPECT_NEAR(bytes("w8a16", "transfer"), 2020, 0.01);
  EXPECT_NEAR(bytes("float16", "weights"), 20'020, 0.01);
  EXPECT_NEAR(bytes("w8a16", "weights"), 10'040, 0.01);
  EXPECT_NEAR(bytes("int4", "weights"), 5040, 0.01);
}

TEST(Precision, EachFormHasItsOwnSpeed) {
  const std::string device =
      "access: direct, latency: {compute: {default: 1 GOPS, float16: 2 GOPS, "
      "quant8_asymm_signed: 10 GOPS, w8a16: 5 GOPS, int4: 20 GOPS}}";
  for (const auto& [precision, time] :
       {std::pair("float32", 20), {"float16", 10}, {"w8a16", 4}, {"int8", 2}, {"int4", 1}})
    EXPECT_EQ(microseconds(run_layer(precision, device)), time) << precision;
}

TEST(Precision, SupportRulesSeeTheConvertedTypes) {
  const std::string rules =
      "supports: {except: [{type: float32}]}, latency: {operations: {FULLY_CONNECTED: 7ms}}";
  for (const auto& [access, stream] :
       {std::pair("direct", ""),
        {"nnapi", "framework: tflite, delegates: [{device: nnapi, accelerator: npu}]"},
        {"nnapi", ""}}) {
    const std::string device = "access: " + std::string(access) + ", " + rules;
    EXPECT_LT(microseconds(run_layer("float32", device, stream)), 1000) << access << stream;
    EXPECT_EQ(microseconds(run_layer("int8", device, stream)), 7000) << access << stream;
  }
}

TEST(Precision, OnlyTheFloatFormsAreChecked) {
  for (const char* access : {"access: direct", "access: nnapi"}) {
    const Report half = run_layer("float16", access);
    EXPECT_TRUE(half.values_verified) << access;
    const Report quantized = run_layer("int8", access);
    EXPECT_EQ(quantized.streams[0].ok, 2U) << access;
    EXPECT_EQ(quantized.streams[0].verified, 0U) << access;
    EXPECT_FALSE(quantized.values_verified) << access;
  }
}

TEST(Precision, AQuantizedModelCannotBeConverted) {
  const auto load = [](const std::string& precision) {
    load_scenario(
        {"workload: [{}]\nmodels:\n  m: {builtin: mobilenet_v1, size: 32, width: 0.25, type: quant8_asymm, "
         "precision: " +
             precision + "}",
         "test.yaml"});
  };
  EXPECT_NO_THROW(load("int8"));
  EXPECT_THAT([&] { load("float16"); },
              testing::ThrowsMessage<InputError>(testing::HasSubstr("test.yaml:3:")));
}

}  // namespace
}  // namespace nnemu::test
