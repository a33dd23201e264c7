#include "emulator/simulation/devices/values/result_cache.h"

#include <gmock/gmock.h>

#include "tests/support/logged_run.h"

namespace nnemu::test {
namespace {

std::vector<double> errors_in(const std::string& text, ResultCache* result_cache) {
  EventLog log;
  run_scenario(scenario_from(text), {.readers = {&log}, .result_cache = result_cache});
  std::vector<double> errors;
  for (const ExecutionEnded& ended : log.executions) errors.push_back(ended.error);
  return errors;
}

// The streams have the same name, and therefore the same inputs.
TEST(ResultCache, ChangeNoValueWhateverOtherWorldsLeftThere) {
  ResultCache known;
  for (int round = 0; round < 2; ++round) {
    for (const char* device : {"slots: 1", "numerics: {float: float16}", "supports: {operations: [ADD]}",
                               "numerics: {float: float16, keep_float32: [ADD]}"}) {
      for (const char* faults : {"", "{corrupt: noise, nth: 1}",
                                 "{fail: GENERAL_FAILURE, nth: 1}, {call: copy, corrupt: noise, nth: 2}"}) {
        for (const char* model : {"add", "mul", "pair"}) {
          const std::string text = fmt::format(
              "devices: [{{name: npu, {}}}]\nfaults: [{}]\n"
              "workload: [{{name: app, model: {}, count: 3, memory: device}}]",
              device, faults, model);
          EXPECT_EQ(errors_in(text, &known), errors_in(text, nullptr)) << text;
        }
      }
    }
  }
}

TEST(ResultCache, TheOldestAreEvicted) {
  ResultCache known;
  const auto key = [](std::uint64_t number) { return std::array{ContentHash{number}}; };
  const auto outputs = std::make_shared<const std::vector<cpu::Tensor>>();
  for (std::uint64_t number = 0; number <= ResultCache::kMaxEntries; ++number)
    known.add(key(number), outputs);
  EXPECT_EQ(known.find(key(0)), nullptr);
  EXPECT_EQ(known.find(key(1)), outputs);
}

}  // namespace
}  // namespace nnemu::test
