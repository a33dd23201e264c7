#include <algorithm>
#include <string>
#include <vector>

#include "tests/support/kit_job.h"

namespace nnemu::mock {
namespace {

class Crashes : public NnapiTest {
 protected:
  void use_npu_with(const std::string& faults) {
    use_scenario("{devices: [{name: npu, latency: {operations: {RELU: 2ms}}}], faults: [" + faults + "]}");
  }

  static int compute_on_npu() {
    const Owned<ANeuralNetworksCompilation> compilation = compile(rectifier(), {"npu"});
    return Job(compilation).compute();
  }

  // The runtime chooses the CPU while the driver is down.
  bool npu_is_running() {
    const Owned<ANeuralNetworksCompilation> compilation = compile(rectifier());
    return testing::Value(last_compilation(), ran_on("npu"));
  }
};

TEST_F(Crashes, TheLastKillDecidesWhetherTheDriverRestarts) {
  kill("npu", 100ms);
  kill("npu");
  advance(1s);
  EXPECT_FALSE(npu_is_running());

  kill("npu", 100ms);
  advance(99ms);
  EXPECT_FALSE(npu_is_running());
  advance(1ms);
  EXPECT_TRUE(npu_is_running());
}

TEST_F(Crashes, AKillCancelsTheRestartOfAScenariosCrash) {
  use_npu_with("{nth: 1, crash: {restart: 100ms}}");
  EXPECT_EQ(compute_on_npu(), ANEURALNETWORKS_DEAD_OBJECT);
  kill("npu");
  advance(1s);
  EXPECT_FALSE(npu_is_running());
}

TEST_F(Crashes, AScenariosCrashCancelsAMocksDelayedCrash) {
  use_npu_with("{nth: 2, crash: {restart: 1ms}}");
  EXPECT_CALL(device("npu").model, fence).WillOnce(testing::DoAll(delay(10ms), crash()));
  {
    const Owned<ANeuralNetworksCompilation> compilation = compile(rectifier(), {"npu"});
    Job fenced(compilation);
    ASSERT_EQ(fenced.launch(), kOk);
    advance(3ms);
    EXPECT_EQ(Job(compilation).compute(), ANEURALNETWORKS_DEAD_OBJECT);
    EXPECT_NE(fenced.wait(), kOk);
  }
  // The delay ends after the prepared model has been freed, and belongs to a process that has died.
  advance(1s);
  EXPECT_TRUE(npu_is_running());
}

TEST_F(NnapiTest, AllEffectsIncludeFencedWorkThatFailsSilently) {
  int wrong_successes = 0;
  const std::vector<FaultSpec> fired = for_each_single_fault(
      [&] {
        const Owned<ANeuralNetworksCompilation> compilation = compile(rectifier(), {"npu"});
        Job job(compilation);
        wrong_successes += job.launch() == kOk && job.wait() == kOk && job.output() != kRectified;
      },
      {.effects = {Corrupt::kSilentFailure}});
  EXPECT_EQ(fired.size(), 1);
  EXPECT_EQ(wrong_successes, 1);
  EXPECT_TRUE(std::ranges::any_of(all_effects(), [](const Effect& effect) {
    return to_string(effect) == to_string(Effect(Corrupt::kSilentFailure));
  }));
}

}  // namespace
}  // namespace nnemu::mock
