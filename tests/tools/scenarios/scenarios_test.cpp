#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "emulator/scenario/profiles.h"
#include "runtime/core/format.h"
#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using nlohmann::json;
using ::testing::HasSubstr;

// What the JSON report of each field scenario must hold about the cause. Its symptom is in its own `expect`.
// An object matches one that has these fields, a list matches one that has such items in any order, and
// {"about": x} matches a number within 1% of x.
const std::map<std::string, std::string> kCauses = {
    {"01-fragmented-graph", R"({"streams": [{"name": "accelerated", "findings": [
       {"kind": "excluded_operations", "devices": ["dsp"], "kinds": [{"name": "ADD", "count": 10}]},
       {"kind": "cpu_is_faster", "steps": 21, "cpu_ns": {"about": 9.53e6}, "overhead_share": {"about": 0.64}}
     ]}]})"},
    {"02-conditional-support", R"({"streams": [{"name": "320px", "findings": [
       {"kind": "excluded_operations", "devices": ["npu"], "rule": "except", "pattern": 0,
        "kinds": [{"name": "CONV_2D", "count": 1}, {"name": "DEPTHWISE_CONV_2D", "count": 1}]}]}]})"},
    {"03-model-too-small", R"({"streams": [{"name": "accelerated", "findings": [
       {"kind": "cpu_is_faster", "steps": 1, "mostly_transfer": false, "overhead_share": {"about": 0.96}}
     ]}]})"},
    {"04-silently-on-the-cpu", R"({"streams": [{"name": "automatic", "plan": [{"device": "nnapi-reference"}],
       "findings": [
         {"kind": "excluded_operations", "devices": ["dsp"], "rule": "except", "whole_model": true},
         {"kind": "excluded_operations", "devices": ["gpu"], "rule": "claim", "whole_model": true}]}]})"},
    {"05-slow-start", R"({"streams": [{"name": "accelerated", "first_result_ns": {"about": 1.96e9},
       "compiling": {"first_ns": 0},
       "findings": [{"kind": "slow_start", "compile_ns": {"about": 1.96e9}, "executions": 305}]}]})"},
    {"06-cache-does-not-help", R"({"streams": [
       {"name": "slow-hit", "compiling": {"cache_hits": 2, "cache_misses": 1, "first_ns": {"about": 1.62e9},
                                          "later_mean_ns": {"about": 1.5e9}}},
       {"name": "unsupported", "plan": [{"device": "no-cache", "cache": "unsupported"}]},
       {"name": "healthy", "compiling": {"cache_hits": 2, "later_mean_ns": {"about": 1.5e8}}}]})"},
    {"07-heat", R"({
       "devices": [{"name": "fast", "findings": [
         {"kind": "incident", "incident": {"kind": "throttled", "first_time_ns": {"about": 245e9}}}]}],
       "streams": [{"name": "on-fast", "findings": [{"kind": "throttling", "cold_ns": {"about": 191e6},
         "sustained_ns": {"about": 402e6}, "overtaken_by": "on-steady"}]}]})"},
    {"08-slow-after-idling", R"({"streams": [{"name": "microphone", "findings": [
       {"kind": "idle_wake_up", "without_ns": {"about": 702e3}}]}]})"},
    {"09-contention", R"({"streams": [{"name": "v2-shared", "waited_for": [{"stream": "v1-shared"}],
       "findings": [{"kind": "weight_reload", "without_ns": {"about": 2.56e6}}]}]})"},
    {"10-accepted-then-fails", R"({"streams": [{"name": "automatic", "findings": [
       {"kind": "fallbacks", "scope": "compilation", "status": "OP_FAILED", "first_time_ns": 0},
       {"kind": "automatic_placement", "fell_back": true, "devices": [{"name": "gpu", "count": 31}],
        "compute_ns": {"about": 2.94e6}}]}]})"},
    {"11-named-device-cannot-run-it", R"({"streams": [{"name": "tpu-by-name", "findings": [
       {"kind": "excluded_operations", "rule": "operations", "kinds": [{"name": "HARD_SWISH"}]},
       {"kind": "excluded_operations", "rule": "except", "pattern": 2, "kinds": [{"name": "ADD"}]},
       {"kind": "automatic_placement", "fell_back": false,
        "devices": [{"name": "tpu", "count": 1}, {"name": "nnapi-reference", "count": 2}]}]}]})"},
    {"12-driver-dies", R"({
       "devices": [{"name": "npu", "findings": [
         {"kind": "incident", "incident": {"kind": "died", "first_time_ns": {"about": 2e9}}}]}],
       "streams": [
         {"name": "camera", "findings": [{"kind": "fallbacks", "count": 94}, {"kind": "compilation_lost"}]},
         {"name": "assistant", "findings": [{"kind": "failures", "driver_was_dead": true},
                                            {"kind": "recovered", "longest_ns": {"about": 865e6}}]}]})"},
    {"13-hang", R"({"findings": [{"kind": "hang"}],
       "devices": [{"name": "guarded", "findings": [
         {"kind": "incident", "incident": {"kind": "watchdog_reset", "count": 5}}]}],
       "streams": [{"name": "frozen", "ok": 49}, {"name": "bystander", "ok": 0}]})"},
    {"14-leak", R"({"devices": [{"name": "npu", "findings": [
       {"kind": "driver_leak", "memory_bytes": 67108864, "handles": 1024,
        "leak_rates": [{"call": "prepare", "memory_bytes": 65536, "handles": 1}]}]}]})"},
    {"15-garbage-output", R"({"streams": [{"findings": [
       {"kind": "wrong_values", "execution": 601, "tensor": "tensor 'flatten'", "device": "npu"}]}]})"},
    {"16-half-precision", R"({"streams": [{"name": "relaxed", "findings": [
       {"kind": "wrong_values", "execution": 1, "tensor": "tensor 'energy'", "device": "gpu"}]}]})"},
    {"17-quantized-drift", R"({"streams": [
       {"name": "slight", "findings": [{"kind": "wrong_values", "tensor": "tensor 'block_3/pointwise'"}]},
       {"name": "marked", "findings": [{"kind": "wrong_values", "tensor": "tensor 'block_1/depthwise'"}]}]})"},
    {"18-stale-cache", R"({
       "devices": [{"name": "npu", "findings": [{"kind": "incident", "incident": {"kind": "stale_cache"}}]}],
       "streams": [{"name": "after-update", "findings": [{"kind": "wrong_values", "execution": 1}]}]})"},
};

bool matches(const json& actual, const json& pattern) {
  if (pattern.contains("about")) {
    const auto expected = pattern["about"].get<double>();
    return actual.is_number() && std::abs(actual.get<double>() - expected) <= expected / 100;
  }
  if (pattern.is_primitive()) return actual == pattern;
  if (actual.type() != pattern.type()) return false;
  for (const auto& entry : pattern.items()) {
    const auto is_match = [&](const json& item) { return matches(item, entry.value()); };
    const bool found = pattern.is_array() ? std::any_of(actual.begin(), actual.end(), is_match)
                                          : actual.contains(entry.key()) && is_match(actual[entry.key()]);
    if (!found) return false;
  }
  return true;
}

class Scenarios : public Shell {
 protected:
  int play(const std::string& name, const std::string& options = "") {
    return run(fmt::format("nnemu run '{}/scenarios/{}.yaml' --json report.json {}", source_folder().string(),
                           name, options));
  }

  bool has_unfired_fault() const { return matches(report(), json::parse(R"({"faults": [{"fired": 0}]})")); }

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
    EXPECT_FALSE(has_unfired_fault());
    EXPECT_TRUE(matches(report(), json::parse(kCauses.at(name)))) << kCauses.at(name) << out;
  }
}

TEST_F(Scenarios, ACauseIsNotFoundOnceItIsFixed) {
  ASSERT_EQ(play("field/01-fragmented-graph", "--set 'devices.dsp.supports.except=[]'"), 1);
  EXPECT_FALSE(matches(report(), json::parse(kCauses.at("01-fragmented-graph"))));
}

TEST_F(Scenarios, EachFixEndsItsSymptom) {
  const std::pair<const char*, const char*> fixes[] = {
      {"01-fragmented-graph", "devices.dsp.supports.except=[]"},
      {"08-slow-after-idling", "workload.microphone.every=10ms"},
      {"09-contention", "devices.tpu.weight_memory.size=8MiB"},
      {"16-half-precision", "devices.gpu.numerics.keep_float32=[REDUCE_SUM,SQRT]"},
      {"18-stale-cache", "devices.npu.caching=checks_model"}};
  for (const auto& [name, fix] : fixes) {
    EXPECT_EQ(play(fmt::format("field/{}", name), fmt::format("--set '{}'", fix)), 1) << name << err;
    const nlohmann::json streams = report()["streams"];
    ASSERT_FALSE(streams.empty()) << name;
    for (const nlohmann::json& stream : streams) EXPECT_EQ(stream["ok"], stream["executions"]) << name;
  }
}

TEST_F(Scenarios, EachExampleRuns) {
  for (const std::string& name : names_in("")) {
    EXPECT_EQ(play(name), 0) << name << out << err;
    EXPECT_FALSE(has_unfired_fault()) << name;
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
    // The default CPU takes 10 ms, and so does the overhead of a call to a GPU under ncnn.
    const bool is_ncnn_gpu = profile.description.ends_with("gpu under ncnn-vulkan");
    EXPECT_LT(median_ms(0), is_ncnn_gpu ? 20 : 3);
  }
}

}  // namespace
}  // namespace nnemu::test
