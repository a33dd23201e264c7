#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "emulator/scenario/profiles.h"
#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

// What the summary of each field scenario must say. Its symptom is in its own `expect`.
const std::map<std::string, std::vector<std::string>> kCauses = {
    {"01-fragmented-graph",
     {"21 steps", "dsp did not get 10 ADD", "the CPU alone would be faster, at about 9.53 ms",
      "64% is overhead"}},
    {"02-conditional-support", {"supports.except[0]: tensor 'block_2/expand' takes 2.34 MiB (> 1.25 MiB)"}},
    {"03-model-too-small", {"96% is overhead: the model is too small"}},
    {"04-silently-on-the-cpu",
     {"automatic nnapi-reference (31 operations)", "its input is float32",
      "its reported time for float32 is 1.1"}},
    {"05-slow-start", {"first result after 1.96 s", "compiling on first use", "executions to repay 1.96 s"}},
    {"06-cache-does-not-help",
     {"held 2 of 3 steps, which saved 120 ms (7.4%)", "no-cache does not support caching", "saved 1.47 s"}},
    {"07-heat", {"throttled at 245 s", "191 ms when cold to 402 ms", "starts faster than on-steady"}},
    {"08-slow-after-idling", {"microphone waking up 90%", "falls asleep between executions; back to back"}},
    {"09-contention", {"waiting behind v1-shared 53%, reloading weights 37%", "weights do not stay"}},
    {"10-accepted-then-fails",
     {"(DEPTHWISE_CONV_2D 'block_2/depthwise'): stride_w is 2",
      "fell back to the CPU at 0 ns: prepare on gpu", "31 operations on gpu, at about 2.94 ms"}},
    {"11-named-device-cannot-run-it",
     {"HARD_SWISH: not in supports.operations", "'words' has an unknown shape",
      "automatic selection would put 1 operation on tpu and 2 operations on nnapi-reference"}},
    {"12-driver-dies",
     {"(QUANTIZE): it feeds operation 1 (CONCATENATION)", "its driver died at 2.00 s",
      "camera 94 executions fell back", "a dead driver supports nothing",
      "the next good result took 865 ms"}},
    {"13-hang",
     {"stalling hung 90%", "its watchdog reset it 5 times",
      "execution 50 of frozen has hung in its only slot", "waiting for a slot: execution 1 of bystander"}},
    {"14-leak", {"leaked 64.0 MiB and 1,024 handles, losing 64.0 KiB and 1 handle with each prepare"}},
    {"15-garbage-output", {"execution 601 gave wrong values, starting at tensor 'flatten'", "on npu"}},
    {"16-half-precision",
     {"float16 overflows above 65504", "Keep REDUCE_SUM, SQRT in float32",
      "'energy' is 2.1 times too large"}},
    {"17-quantized-drift",
     {"rounding is truncate", "The drift began at operation 0", "quantisation steps, layer by layer"}},
    {"18-stale-cache", {"the cache token matched, but the model did not"}},
};

class Scenarios : public Shell {
 protected:
  // Leaves the summary in `out` as one line, with one space between words.
  int play(const std::string& name, const std::string& options = "") {
    const int status = run(fmt::format("nnemu run '{}/scenarios/{}.yaml' --json report.json {}",
                                       source_folder().string(), name, options));
    std::istringstream words(std::exchange(out, ""));
    for (std::string word; words >> word;) out += word + " ";
    return status;
  }

  static std::vector<std::string> names_in(const std::string& subfolder) {
    std::vector<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(source_folder() / "scenarios" / subfolder)) {
      if (entry.path().extension() == ".yaml") names.push_back(entry.path().stem());
    }
    std::ranges::sort(names);
    return names;
  }

  double median_ms(int stream) const {
    return report()["streams"][stream]["latency_ns"]["p50"].get<double>() / 1e6;
  }
};

TEST_F(Scenarios, EachFieldFailureShowsItsSymptomAndNamesItsCause) {
  const std::vector<std::string> names = names_in("field");
  ASSERT_EQ(names.size(), kCauses.size());
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    EXPECT_EQ(play("field/" + name), 0) << out << err;
    EXPECT_THAT(out, Not(HasSubstr("never fired")));
    for (const std::string& words : kCauses.at(name)) EXPECT_THAT(out, HasSubstr(words));
  }
}

TEST_F(Scenarios, EachCureEndsItsSymptom) {
  const std::pair<const char*, const char*> cures[] = {
      {"01-fragmented-graph", "devices.dsp.supports.except=[]"},
      {"08-slow-after-idling", "workload.microphone.every=10ms"},
      {"09-contention", "devices.tpu.weight_memory.size=8MiB"},
      {"16-half-precision", "devices.gpu.numerics.keep_float32=[REDUCE_SUM,SQRT]"},
      {"18-stale-cache", "devices.npu.caching=checks_model"}};
  for (const auto& [name, cure] : cures) {
    EXPECT_EQ(play(fmt::format("field/{}", name), fmt::format("--set '{}'", cure)), 1) << name << err;
    const nlohmann::json streams = report()["streams"];
    ASSERT_FALSE(streams.empty()) << name;
    for (const nlohmann::json& stream : streams) EXPECT_EQ(stream["ok"], stream["executions"]) << name;
  }
}

TEST_F(Scenarios, EachExampleRuns) {
  for (const std::string& name : names_in("")) {
    EXPECT_EQ(play(name), 0) << name << out << err;
    EXPECT_THAT(out, Not(HasSubstr("never fired"))) << name;
  }
}

TEST_F(Scenarios, TheEdgeTpuShowsThePublishedSlowdownOfTwoModelsInTurn) {
  ASSERT_EQ(play("field/09-contention"), 0);
  EXPECT_NEAR(median_ms(0) + median_ms(1), 4.78, 0.01);
  EXPECT_NEAR(median_ms(3), 26.17 - 0.25, 0.05);  // They arrive together, so their dispatches overlap.
}

TEST_F(Scenarios, EachProfileSpeedsUpAMobileNetAndKeepsItRight) {
  for (const Profile& profile : builtin_profiles()) {
    SCOPED_TRACE(profile.name);
    EXPECT_THAT(profile.source, testing::AnyOf(HasSubstr("itted"), HasSubstr("guess")));
    // `nnemu list` shows the first line alone.
    EXPECT_THAT(profile.source.substr(0, profile.source.find('\n')), testing::EndsWith("."));
    ASSERT_EQ(run(fmt::format("nnemu run builtin:mobilenet_v1 --device {} --json report.json --set "
                              "'models.model={{builtin: mobilenet_v1, width: 0.5, size: 128, type: {}}}'",
                              profile.name, profile.type == DeviceType::kGpu ? "float32" : "quant8_asymm")),
              0)
        << out << err;
    EXPECT_LT(median_ms(0), 3);  // The default CPU takes 10 ms.
  }
}

}  // namespace
}  // namespace nnemu::test
