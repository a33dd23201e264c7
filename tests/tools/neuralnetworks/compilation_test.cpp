#include "tests/support/files.h"
#include "tests/tools/neuralnetworks/app.h"

namespace nnemu::test {
namespace {

using Compilations = App;

constexpr std::uint8_t kToken[ANEURALNETWORKS_BYTE_SIZE_OF_CACHE_TOKEN] = {1, 2, 3};

TEST_F(Compilations, NeedAFinishedModelAndAValidDeviceList) {
  start();
  ANeuralNetworksCompilation* made = compile();
  const ANeuralNetworksDevice* devices[] = {device("npu"), device("npu"), nullptr};
  EXPECT_EQ(ANeuralNetworksCompilation_create(nullptr, &made), kNull);
  EXPECT_EQ(ANeuralNetworksCompilation_create(doubling_model(), nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksCompilation_createForDevices(doubling_model(), nullptr, 1, &made), kNull);
  EXPECT_EQ(ANeuralNetworksCompilation_createForDevices(doubling_model(), devices + 2, 1, &made), kNull);
  EXPECT_EQ(ANeuralNetworksCompilation_createForDevices(unfinished_model(), devices, 0, &made), kBadData);
  EXPECT_EQ(ANeuralNetworksCompilation_createForDevices(unfinished_model(), devices, 2, &made), kBadData);
  EXPECT_EQ(ANeuralNetworksCompilation_createForDevices(unfinished_model(), devices, 1, &made), kBadState);
  EXPECT_EQ(ANeuralNetworksCompilation_create(unfinished_model(), &made), kBadState);
  EXPECT_EQ(made, nullptr);
  ANeuralNetworksCompilation_free(nullptr);
}

TEST_F(Compilations, CheckTheirSettings) {
  start();
  ANeuralNetworksCompilation* compilation = unfinished_compilation();
  EXPECT_EQ(ANeuralNetworksCompilation_setPreference(nullptr, 0), kNull);
  EXPECT_EQ(ANeuralNetworksCompilation_setPreference(compilation, 3), kBadData);
  EXPECT_EQ(ANeuralNetworksCompilation_setPreference(compilation, ANEURALNETWORKS_PREFER_LOW_POWER), kOk);
  EXPECT_EQ(ANeuralNetworksCompilation_setPriority(compilation, 101), kBadData);
  EXPECT_EQ(ANeuralNetworksCompilation_setPriority(compilation, ANEURALNETWORKS_PRIORITY_HIGH), kOk);
  EXPECT_EQ(ANeuralNetworksCompilation_setCaching(compilation, nullptr, kToken), kNull);
  EXPECT_EQ(ANeuralNetworksCompilation_setCaching(compilation, "cache", nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksCompilation_setTimeout(compilation, 0), kBadData);
  EXPECT_EQ(ANeuralNetworksCompilation_addExtensionAttribute(compilation, "a.b", 0, nullptr, 1), kNull);
  EXPECT_EQ(ANeuralNetworksCompilation_addExtensionAttribute(compilation, "a.b", 0, nullptr, 0), kBadData);
}

TEST_F(Compilations, CannotChangeOnceFinished) {
  start();
  ANeuralNetworksCompilation* compilation = compile("npu");
  EXPECT_EQ(ANeuralNetworksCompilation_setPreference(compilation, 0), kBadState);
  EXPECT_EQ(ANeuralNetworksCompilation_setPriority(compilation, ANEURALNETWORKS_PRIORITY_LOW), kBadState);
  EXPECT_EQ(ANeuralNetworksCompilation_setCaching(compilation, "cache", kToken), kBadState);
  EXPECT_EQ(ANeuralNetworksCompilation_setTimeout(compilation, 1), kBadState);
  EXPECT_EQ(ANeuralNetworksCompilation_addExtensionAttribute(compilation, "a.b", 0, nullptr, 0), kBadState);
  EXPECT_EQ(ANeuralNetworksCompilation_finish(compilation), kBadState);
}

TEST_F(Compilations, CannotBeUsedIfUnfinishedOrFailed) {
  start(std::string(kOneNpu) + "faults: [{device: npu, call: prepare, fail: GENERAL_FAILURE}]");
  ANeuralNetworksCompilation* failed = unfinished_compilation("npu");
  EXPECT_EQ(ANeuralNetworksCompilation_finish(failed), kFailed);
  EXPECT_EQ(ANeuralNetworksCompilation_finish(failed), kBadState);
  for (ANeuralNetworksCompilation* compilation : {failed, unfinished_compilation()}) {
    ANeuralNetworksExecution* execution = nullptr;
    ANeuralNetworksBurst* burst = nullptr;
    std::uint32_t alignment = 0;
    EXPECT_EQ(ANeuralNetworksExecution_create(compilation, &execution), kBadState);
    EXPECT_EQ(ANeuralNetworksBurst_create(compilation, &burst), kBadState);
    EXPECT_EQ(ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(compilation, 0, &alignment),
              kBadState);
  }
}

TEST_F(Compilations, StateTheirPreferredAlignmentAndPadding) {
  start("devices: [{name: npu, feature_level: 4}]");
  const ANeuralNetworksCompilation* compilation = compile();
  for (const auto& [ask, expected] :
       {std::pair{&ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput, 64},
        {&ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput, 64},
        {&ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput, 1},
        {&ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput, 1}}) {
    std::uint32_t bytes = 0;
    EXPECT_EQ(ask(compilation, 0, &bytes), kOk);
    EXPECT_EQ(bytes, expected);
    EXPECT_EQ(ask(compilation, 1, &bytes), kBadData);
    EXPECT_EQ(ask(compilation, 0, nullptr), kNull);
  }
}

TEST_F(Compilations, ATimeoutEndsASlowOneUnlessItIsTheMaximum) {
  start("devices: [{name: npu, latency: {prepare: 1s}}]");
  compile();
  ANeuralNetworksCompilation* hurried = unfinished_compilation("npu");
  ANeuralNetworksCompilation* patient = unfinished_compilation("npu");
  EXPECT_EQ(ANeuralNetworksCompilation_setTimeout(hurried, 1000), kOk);
  EXPECT_EQ(ANeuralNetworksCompilation_setTimeout(patient, UINT64_MAX), kOk);
  EXPECT_THAT(
      ANeuralNetworksCompilation_finish(hurried),
      testing::AnyOf(ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT, ANEURALNETWORKS_MISSED_DEADLINE_PERSISTENT));
  EXPECT_EQ(ANeuralNetworksCompilation_finish(patient), kOk);
}

TEST_F(Compilations, TheSecondWithOneTokenComesFromTheCache) {
  start();
  const ScratchFolder cache;
  for (const char* expected : {"npu prepare", "npu prepare_from_cache"}) {
    ANeuralNetworksCompilation* compilation = unfinished_compilation();
    EXPECT_EQ(ANeuralNetworksCompilation_setCaching(compilation, cache.path().c_str(), kToken), kOk);
    EXPECT_EQ(ANeuralNetworksCompilation_finish(compilation), kOk);
    EXPECT_EQ(calls.back(), expected);
    Four output{};
    EXPECT_EQ(ANeuralNetworksExecution_compute(execution_into(output, compilation)), kOk);
    EXPECT_EQ(output, kDoubled);
  }
}

}  // namespace
}  // namespace nnemu::test
