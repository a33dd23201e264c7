#include <gmock/gmock.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>
#include <variant>

#include "emulator/report/recorder.h"
#include "emulator/scenario/load.h"
#include "mock_devices/mock_devices.h"
#include "runtime/core/format.h"
#include "tests/stream_client/stream_client.h"
#include "tests/support/shell.h"

// A stream under `nnemu run`, and a program that makes the same calls under `nnemu exec` and in the test kit,
// must get the same verdict.
namespace nnemu::mock {
namespace {

// Pairs a stream's keys with the arguments that make the program do the same.
struct Style {
  const char* stream_keys;
  const char* words;
};

constexpr Style kStyles[] = {{"mode: sync", "sync"},
                             {"mode: burst, devices: [npu]", "burst npu"},
                             {"mode: fenced", "fenced"},
                             {"memory: device", "device"}};

std::string scenario_text(const std::string& faults, const Style& style,
                          const std::string& tolerance = "2%") {
  return fmt::format(R"(
devices: [{{name: npu}}]
faults: [{}]
models:
  relu:
    inputs: {{x: {{type: float32, shape: [4]}}}}
    operations: [{{op: RELU, inputs: [x], outputs: [y]}}]
    outputs: [y]
workload: [{{inputs: [[1, 2, 3, 4]], tolerance: {}, {}}}]
)",
                     faults, tolerance, style.stream_keys);
}

Report run_stream(const std::string& scenario) { return record_run(load_scenario({scenario, "test.yaml"})); }

Outcome verdict_of(bool hung, bool got_result, bool wrong) {
  if (hung) return Outcome::kStuck;
  if (!got_result) return Outcome::kFailed;
  return wrong ? Outcome::kWrong : Outcome::kOk;
}

class Agreement : public test::Shell {
 protected:
  // Returns the verdict of `run`, after checking that the other two give the same.
  Outcome agreed_verdict(const std::string& scenario, const Style& style) {
    SCOPED_TRACE(scenario);
    const Report report = run_stream(scenario);
    const StreamReport& stream = report.streams.at(0);
    const Outcome verdict = verdict_of(stream.stuck > 0, stream.failed == 0, stream.wrong > 0);
    EXPECT_EQ(report.passed, verdict == Outcome::kOk);
    EXPECT_EQ(name_of(verdict_of_exec(scenario, style)), name_of(verdict));
    EXPECT_EQ(name_of(verdict_of_kit(scenario, style, verdict == Outcome::kStuck)), name_of(verdict));
    return verdict;
  }

 private:
  Outcome verdict_of_exec(const std::string& scenario, const Style& style) {
    folder.write("s.yaml", scenario);
    const int status =
        run(fmt::format("nnemu exec s.yaml --json report.json -- stream_client '{}'", style.words));
    const nlohmann::json json = report();
    const bool hung = !json["hang"].empty();
    const bool wrong =
        std::ranges::any_of(json["streams"], [](const auto& stream) { return stream["wrong"] > 0; });
    // An error code that the program received and survived does not fail `exec`.
    EXPECT_EQ(status, hung || wrong ? 1 : 0) << err;
    return verdict_of(hung, out == "1", wrong);
  }

  // The phone itself fails the test if there is a hang when none is expected, or none when one is.
  static Outcome verdict_of_kit(const std::string& scenario, const Style& style, bool hangs) {
    Phone phone(scenario);
    if (hangs) phone.expect_hang();
    const bool got_result = act_as_a_stream(style.words) == 1;
    return verdict_of(hangs, got_result,
                      got_result && !testing::Value(phone.last_execution(), matches_reference()));
  }
};

TEST_F(Agreement, EveryKindOfFaultGetsOneVerdict) {
  std::set<std::string> effects_fired;
  std::set<Outcome> verdicts;
  for (const Style& style : kStyles) {
    for (const auto& [call, call_name] : names_of(Call())) {
      for (const Effect& effect : all_effects()) {
        if (!can_happen(call, effect)) continue;
        // The first copy brings the input in, and the second takes the output out.
        for (std::uint64_t nth = 1; nth <= (call == Call::kCopy ? 2U : 1U); ++nth) {
          const FaultSpec fault{.device = "npu", .call = call, .trigger = {.nth = {nth}}, .effect = effect};
          const std::string scenario = scenario_text(to_yaml(fault), style);
          if (run_stream(scenario).faults.at(0).fired == 0) continue;
          const Outcome verdict = agreed_verdict(scenario, style);
          if (std::holds_alternative<Corrupt>(effect)) {
            EXPECT_EQ(name_of(verdict), "wrong") << scenario;
          }
          effects_fired.insert(to_string(effect));
          verdicts.insert(verdict);
        }
      }
    }
  }
  for (const Effect& effect : all_effects()) EXPECT_THAT(effects_fired, testing::Contains(to_string(effect)));
  EXPECT_EQ(verdicts.size(), names_of(Outcome()).size());
}

// Noise moves each value by 10% to 50% of the largest.
TEST_F(Agreement, TheStreamsToleranceAppliesToAllThree) {
  const Style& device_memory = kStyles[3];
  for (const char* fault :
       {"{corrupt: noise}", "{call: copy, nth: 1, corrupt: noise}", "{call: copy, nth: 2, corrupt: noise}"}) {
    EXPECT_EQ(agreed_verdict(scenario_text(fault, device_memory, "5%"), device_memory), Outcome::kWrong);
    EXPECT_EQ(agreed_verdict(scenario_text(fault, device_memory, "60%"), device_memory), Outcome::kOk);
  }
}

}  // namespace
}  // namespace nnemu::mock
