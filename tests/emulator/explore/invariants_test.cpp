#include "emulator/analysis/explore/trial/invariants.h"

#include <gmock/gmock.h>

#include "emulator/analysis/explore/results/summary.h"
#include "runtime/core/assert.h"
#include "tests/emulator/explore/searching.h"

namespace nnemu::explore {
namespace {

using namespace std::chrono_literals;
using namespace testing;

// Sends the checker sequences of events that a correct runtime never produces.
class Breaches : public Test {
 protected:
  static constexpr FaultIndex kHangInPrepare{0};
  static constexpr FaultIndex kWatchedHang{1};
  static constexpr FaultIndex kCorruption{2};

  static Origin execution(std::uint64_t number) { return {ClientIndex{}, number}; }
  void end(std::uint64_t number, Outcome outcome = Outcome::kOk) {
    checks.execution_ended({execution(number), outcome});
  }
  void end_all() {
    for (const int number : {3, 1, 2}) end(number);
  }
  void end_run_with_stuck(std::uint64_t count) {
    checks.run_ended({.stuck = {{ClientIndex{}, count}}, .hang = {"it waits"}});
  }
  void expect_breach(const std::string& words) {
    EXPECT_THAT(checks.violations(), ElementsAre(Field(&Symptom::detail, HasSubstr(words))));
  }

  static Scenario make_scenario() {
    ScenarioSource source = phone_with(R"(
faults: [{call: prepare, hang: forever}, {hang: forever}, {corrupt: nan}]
workload: [{name: camera, model: add, count: 3}]
)");
    source.overrides = {{"devices.npu.watchdog", "{after: 1s, reset: 1s}"}};
    return load_scenario(source);
  }

  const Scenario scenario = make_scenario();
  Invariants checks{scenario};
};

TEST_F(Breaches, NoneIfAllEndInAnyOrder) {
  end_all();
  checks.run_ended({});
  EXPECT_THAT(checks.violations(), IsEmpty());
}

TEST_F(Breaches, AnExecutionEndsTwice) {
  end_all();
  end(3);
  expect_breach("execution 3 of camera ended twice");
}

TEST_F(Breaches, AnExecutionIsLost) {
  end(1);
  end(3);
  checks.run_ended({});
  expect_breach("2 ended and 0 are stuck");
}

TEST_F(Breaches, OnlyAHangThatNoWatchdogEndsExplainsStuckWork) {
  Invariants explained(scenario);
  explained.fault_fired({kHangInPrepare});
  explained.run_ended({.stuck = {{ClientIndex{}, 3}}, .hang = {"it waits"}});
  EXPECT_THAT(explained.violations(), IsEmpty());

  checks.fault_fired({kWatchedHang});
  end_run_with_stuck(3);
  expect_breach("it waits");
}

TEST_F(Breaches, TimeRunsBackwards) {
  checks.call_ended({.began = Time(1ms), .ended = Time(5ms)});
  checks.fell_back({.time = Time(3ms)});
  expect_breach("a fallback came 2.00 ms too early");
}

TEST_F(Breaches, ADeviceStillHoldsObjects) {
  end_all();
  checks.run_ended({.devices = {{.live_objects = 2}}});
  expect_breach("npu holds 2");
}

TEST_F(Breaches, AnInexactTranslationExplainsWrongValues) {
  checks.compilation_ended({.client = ClientIndex{}, .translation_may_differ = true});
  for (const int number : {1, 2, 3}) end(number, Outcome::kWrong);
  EXPECT_THAT(checks.violations(), IsEmpty());
}

TEST_F(Breaches, WrongValuesNeedACauseInTheSameExecution) {
  checks.fault_fired({.fault = kCorruption, .origin = execution(1)});
  checks.step_ran({.origin = execution(2), .alters_values = true});
  for (const int number : {1, 2, 3}) end(number, Outcome::kWrong);
  expect_breach("execution 3 of camera");
}

TEST(InternalErrors, AreListedSeparatelyFromTheUsersFailures) {
  struct Saboteur : EventReader {
    void subscribe(EventSource& events) override { events.subscribe<&Saboteur::execution_ended>(*this); }
    void execution_ended(const ExecutionEnded& event) { NNEMU_ASSERT(event.origin.execution < 2); }
  } saboteur;
  const Trial trial = run_workload(load_scenario(phone_with("workload: [{model: add, count: 3}]")), saboteur);
  ASSERT_THAT(trial.symptoms, ElementsAre(Field(&Symptom::kind, Symptom::Kind::kInternalError)));

  Exploration exploration{
      .findings = {{.group = "theirs", .symptom = {.name = "p99 too high"}}, {.symptom = trial.symptoms[0]}}};
  arrange_findings(exploration);
  EXPECT_THAT(
      summarize(exploration, {}, {}),
      ContainsRegex("Bugs in nnemu itself.*1. internal error.*execution < 2.*Failed expectations.* 2\\. "));
}

}  // namespace
}  // namespace nnemu::explore
