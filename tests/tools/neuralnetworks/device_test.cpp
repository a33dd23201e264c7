#include <nnemu_hook.h>

#include "emulator/host/session.h"
#include "tests/tools/neuralnetworks/app.h"

namespace nnemu::test {
namespace {

using Devices = App;

TEST_F(Devices, TheRuntimeStatesItsLimits) {
  EXPECT_EQ(ANeuralNetworks_getRuntimeFeatureLevel(), ANEURALNETWORKS_FEATURE_LEVEL_8);
  EXPECT_EQ(ANeuralNetworks_getDefaultLoopTimeout(), 2'000'000'000);
  EXPECT_EQ(ANeuralNetworks_getMaximumLoopTimeout(), 15'000'000'000);
}

TEST_F(Devices, AreListedInOrderWithTheCpuLast) {
  start("devices: [{name: gpu, type: gpu, feature_level: 5, version: '7.1'}, {name: npu, feature_level: 6}]");
  std::uint32_t count = 0;
  ASSERT_EQ(ANeuralNetworks_getDeviceCount(&count), kOk);
  std::vector<std::tuple<std::string, std::int32_t, std::int64_t>> seen(count);
  ANeuralNetworksDevice* listed = nullptr;
  const char* text = nullptr;
  for (std::uint32_t index = 0; index < count; ++index) {
    auto& [name, type, level] = seen[index];
    ASSERT_EQ(ANeuralNetworks_getDevice(index, &listed), kOk);
    ASSERT_EQ(ANeuralNetworksDevice_getName(listed, &text), kOk);
    name = text;
    EXPECT_EQ(ANeuralNetworksDevice_getType(listed, &type), kOk);
    EXPECT_EQ(ANeuralNetworksDevice_getFeatureLevel(listed, &level), kOk);
  }
  EXPECT_EQ(seen, (decltype(seen){{"gpu", ANEURALNETWORKS_DEVICE_GPU, 31},
                                  {"npu", ANEURALNETWORKS_DEVICE_ACCELERATOR, 1000006},
                                  {"nnapi-reference", ANEURALNETWORKS_DEVICE_CPU, 1000008}}));
  EXPECT_EQ(ANeuralNetworksDevice_getVersion(device("gpu"), &text), kOk);
  EXPECT_STREQ(text, "7.1");
  EXPECT_EQ(ANeuralNetworks_getDevice(count, &listed), kBadData);
}

TEST_F(Devices, RejectNullAndUnknownPointers) {
  start();
  const char* text = nullptr;
  bool supported = false;
  EXPECT_EQ(ANeuralNetworks_getDeviceCount(nullptr), kNull);
  EXPECT_EQ(ANeuralNetworks_getDevice(0, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksDevice_getName(nullptr, &text), kNull);
  EXPECT_EQ(ANeuralNetworksDevice_getVersion(device("npu"), nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksDevice_getType(device("npu"), nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksDevice_getFeatureLevel(device("npu"), nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksDevice_getExtensionSupport(device("npu"), nullptr, &supported), kNull);
  EXPECT_EQ(ANeuralNetworksDevice_wait(nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksDevice_getName(reinterpret_cast<ANeuralNetworksDevice*>(&text), &text), kBadData);
}

TEST_F(Devices, WaitBlocksUntilADeadDriverIsBack) {
  start(std::string(kOneNpu) + "faults: [{device: npu, call: execute, nth: 1, crash: {restart: 3s}}]");
  Four output{};
  EXPECT_EQ(ANeuralNetworksExecution_compute(execution_into(output, compile("npu"))),
            ANEURALNETWORKS_DEAD_OBJECT);
  EXPECT_EQ(ANeuralNetworksDevice_wait(device("npu")), kOk);
  EXPECT_EQ(ANeuralNetworksExecution_compute(execution_into(output, compile("npu"))), kOk);
  EXPECT_GE(finish().time, Time(std::chrono::seconds(3)));
}

TEST_F(Devices, TheHookRejectsAnotherBuild) {
  start();
  EXPECT_FALSE(nnemu_use_session("nnemu 0.0.0", nullptr));
  compile();
  EXPECT_THAT(calls, testing::Contains("npu prepare"));
}

TEST_F(Devices, ObjectsThatOutliveTheirSessionAreRejectedAndCanBeFreed) {
  start();
  static ANeuralNetworksCompilation* outliving;  // It is never destroyed, which a leak checker must not mind.
  ASSERT_EQ(ANeuralNetworksCompilation_create(doubling_model(), &outliving), kOk);
  finish();
  nnemu_use_session(session_build(), nullptr);
  session.reset();
  EXPECT_EQ(ANeuralNetworksCompilation_finish(outliving), kBadState);
  ANeuralNetworksCompilation_free(outliving);
}

}  // namespace
}  // namespace nnemu::test
