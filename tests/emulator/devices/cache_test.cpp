#include "emulator/models/nnapi/codec.h"
#include "tests/support/driver_bench.h"
#include "tests/support/files.h"
#include "tests/support/samples/families.h"
#include "tests/support/small_models.h"

namespace nnemu::test {
namespace {

// Runs two applications with the same cache token, one after the other.
EventLog run_cached(const std::string& keys, const std::string& second_model) {
  return run_logged(
      "devices: [{name: npu, latency: {prepare: 100ms, prepare_from_cache: 8ms}, " + keys +
      "}]\nworkload: [{name: old, model: add, cache: token}, {name: new, start: 1s, cache: token, model: " +
      second_model + "}]");
}

TEST(Cache, AHitIsCheaperFromLevel3) {
  EXPECT_EQ(run_cached("feature_level: 3", "add").compile_ms, (Ms{100, 8}));
  EXPECT_EQ(run_cached("feature_level: 3", "add").incident_kinds(), Words());
  EXPECT_EQ(run_cached("feature_level: 2", "add").compile_ms, (Ms{100, 100}));
  EXPECT_EQ(run_cached("caching: off", "add").compile_ms, (Ms{100, 100}));
}

TEST(Cache, ADriverThatTrustsTheTokenRunsTheOldModel) {
  const EventLog log = run_cached("caching: trusts_token", "mul");
  EXPECT_EQ(log.results(), (Words{"ok", "wrong"}));
  EXPECT_EQ(log.incident_kinds(), Words{"stale_cache"});
  EXPECT_TRUE(log.steps.at(1).alters_values);
}

TEST(Cache, AnOldModelWithOtherArgumentsFailsCleanly) {
  EXPECT_EQ(run_cached("caching: trusts_token", "bias").results(), (Words{"ok", "fallback"}));
}

TEST(Cache, ADriverThatChecksTheModelRecompiles) {
  const EventLog log = run_cached("caching: checks_model", "mul");
  EXPECT_EQ(log.results(), (Words{"ok", "ok"}));
  EXPECT_EQ(log.compile_ms, (Ms{100, 100}));
}

TEST(Cache, EveryTruncationAndEveryChangedByteIsDetected) {
  const ScratchFolder folder;
  DriverBench bench("devices: [{name: npu}]");
  const PrepareRequest request{.model = bench.model("bias"), .cache = {.model = {folder.write("model", "")}}};
  ASSERT_TRUE(bench.try_prepare(request).value);
  ASSERT_TRUE(bench.try_prepare(request, true).value);
  const std::string good = read_text(request.cache.model[0]);

  DriverBench updated("devices: [{name: npu, version: '2'}]");
  EXPECT_THAT(updated.try_prepare(request, true).reason, ::testing::HasSubstr("another version"));

  for (std::size_t at = 0; at < good.size(); ++at) {
    std::string changed = good;
    changed[at] ^= 0x40;
    for (const std::string& damaged : {good.substr(0, at), changed}) {
      folder.write("model", damaged);
      ASSERT_EQ(bench.try_prepare(request, true).status, DriverStatus::kGeneralFailure) << at;
    }
  }
  EXPECT_EQ(bench.log.incident_kinds(), Words(2 * good.size(), "damaged_cache"));
}

// The model has a branch, per-channel weights and the relaxed flag.
SharedModel varied_model() {
  Graph graph;
  const OperandIndex flag = graph.input({OperandCode::kTensorBool8, {1}});
  const OperandIndex x = graph.input(kFourFloats);
  const OperandIndex branch = graph.add(OperationCode::kIf,
                                        {flag, self_combination(OperationCode::kAdd, kFourFloats),
                                         self_combination(OperationCode::kMul, kFourFloats), x},
                                        {kFourFloats});
  const cpu::Tensor weights = per_channel({2}, {0, {0.5F, 2}}, {3, 4});
  const OperandIndex real =
      graph.add(OperationCode::kDequantize, {graph.constant(weights.type, weights.bytes)},
                {OperandType{OperandCode::kTensorFloat32, {2}}});
  graph.relax_float32();
  return *graph.finish({branch, real});
}

Result<SharedModel> decoded(std::vector<std::byte> bytes) {
  ExtensionRegistry extensions;
  return decode_model(std::make_shared<const std::vector<std::byte>>(std::move(bytes)), extensions);
}

TEST(ModelCodec, ADecodedModelComputesTheSame) {
  const SharedModel copy = *decoded(encode_model(*varied_model()));
  EXPECT_TRUE(copy->relaxed);
  const std::vector inputs{b8({1}, {0}), f32({1, 4}, {1, 2, 3, 4})};
  const std::vector<cpu::Tensor> outputs = *cpu::evaluate(copy, inputs);
  EXPECT_EQ(outputs[0].numbers(), (Numbers{1, 4, 9, 16}));
  EXPECT_EQ(outputs[1].numbers(), (Numbers{1.5, 8}));
}

TEST(ModelCodec, KeepsTheResultsOfEveryOperation) {
  for (const Sample& sample : all_samples()) {
    const Result<SharedModel> copy = decoded(encode_model(**sample.model()));
    ASSERT_TRUE(copy.ok()) << sample.name << ": " << copy.status().message();
    const std::vector<cpu::Tensor> outputs = *cpu::evaluate(*copy, sample.model_inputs());
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      EXPECT_TRUE(matches(outputs[index], sample.outputs[index], sample.tolerance)) << sample.name;
    }
  }
}

// The checksum catches accidental damage. This test covers a damaged file that has a valid checksum.
TEST(ModelCodec, AnyBytesGiveAValidModelOrAFailure) {
  const std::vector<std::byte> good = encode_model(*varied_model());
  Random random(1, "test", "codec");
  int refused = 0;
  constexpr int kRounds = 5000;
  for (int round = 0; round < kRounds; ++round) {
    std::vector<std::byte> bytes = good;
    for (int change = 0; change <= round % 3; ++change) {
      bytes[random() % bytes.size()] = static_cast<std::byte>(round % 2 == 0 ? random() % 8 : random());
    }
    if (round % 10 == 0) bytes.resize(random() % bytes.size());
    const Result<SharedModel> model = decoded(bytes);
    refused += model.ok() ? 0 : 1;
    ASSERT_TRUE(!model.ok() || decoded(encode_model(**model)).ok()) << round;
  }
  EXPECT_GT(refused, kRounds / 2);
  EXPECT_LT(refused, kRounds);
}

}  // namespace
}  // namespace nnemu::test
