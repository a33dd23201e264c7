#include <cstdio>
#include <cstdlib>
#include <set>

#include "tests/mock_devices/kit/failures.h"
#include "tests/support/kit_job.h"

namespace nnemu::mock {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string failures_on_a_phone(const std::function<void(Phone&)>& test) {
  return failures_of([&] {
    Phone phone;
    test(phone);
  });
}

TEST(Phone, TakesDevicesFromYamlOrFromCode) {
  Phone phone(R"(
      devices:
        - {name: gpu, type: gpu}
  )");
  EXPECT_NE(find_device("gpu"), nullptr);
  phone.advance(5ms);
  EXPECT_EQ(phone.now(), 5ms);
  phone.use_devices({{.name = "dsp"}});
  EXPECT_EQ(find_device("gpu"), nullptr);
  EXPECT_NE(find_device("dsp"), nullptr);
  EXPECT_EQ(phone.now(), 0ms);
  EXPECT_THROW(phone.device("gpu"), std::invalid_argument);
  EXPECT_THROW(phone.use_scenario("device: []"), InputError);
  EXPECT_THROW(Phone(), std::logic_error);
}

TEST(Phone, CombinesScenarioFaultsAndActions) {
  Phone phone("{devices: [{name: npu}], faults: [{call: execute, nth: 1, crash: {restart: 1ms}}]}");
  EXPECT_CALL(phone.device("npu").model, execute).WillOnce(crash(1ms)).WillOnce(work());
  for (const int code :
       {ANEURALNETWORKS_DEAD_OBJECT, ANEURALNETWORKS_DEAD_OBJECT, ANEURALNETWORKS_NO_ERROR}) {
    EXPECT_EQ(ANeuralNetworksDevice_wait(find_device("npu")), kOk);
    EXPECT_EQ(Job(compile(rectifier(), {"npu"})).compute(), code);
  }
}

TEST(Phone, FailsForAScenarioFaultThatNeverFired) {
  EXPECT_THAT(
      failures_on_a_phone([](Phone& phone) {
        phone.use_scenario(
            "{devices: [{name: npu}], faults: [{call: execute, nth: 2, fail: GENERAL_FAILURE}]}");
        Job(compile(rectifier())).compute();
      }),
      HasSubstr("The fault {device: npu, call: execute, nth: 2, fail: GENERAL_FAILURE} never fired."));
}

TEST(Phone, FailsForAnActionThatNeverFired) {
  EXPECT_THAT(failures_on_a_phone([](Phone& phone) {
                EXPECT_CALL(phone.device("npu").burst, execute).WillRepeatedly(hang());
                ON_CALL(phone.device("npu"), allocate).WillByDefault(dead_object());
                EXPECT_CALL(phone.device("npu").buffer, copy_to);
              }),
              AllOf(HasSubstr("'hang: forever' never fired"),
                    HasSubstr("'DEAD_OBJECT at launch' never fired"), HasSubstr("never called")));
}

TEST(Phone, FailsForALeak) {
  static ANeuralNetworksCompilation* leaked = nullptr;
  EXPECT_THAT(failures_on_a_phone([](Phone&) { leaked = compile(rectifier()).release(); }),
              HasSubstr("The test leaked 1 compilation"));
  ANeuralNetworksCompilation_free(leaked);
}

TEST(Phone, FailsForAHangUnlessOneIsExpected) {
  EXPECT_THAT(failures_on_a_phone([](Phone& phone) {
                EXPECT_CALL(phone.device("npu").model, execute).WillOnce(hang());
                Job(compile(rectifier())).compute();
              }),
              AllOf(HasSubstr("would have blocked for ever"), HasSubstr("npu")));
  EXPECT_THAT(failures_on_a_phone([](Phone& phone) { phone.expect_hang(); }), HasSubstr("no call hung"));
}

using EverySingleFault = NnapiTest;

TEST_F(EverySingleFault, IsAppliedToEveryCallThatTheBodyMade) {
  std::vector<int> fallbacks;
  const auto compute_twice = [&] {
    const auto compilation = compile(rectifier());
    Job(compilation).compute();
    Job(compilation).compute();
    fallbacks.push_back(static_cast<int>(last_execution().fallbacks.size()));
  };
  std::vector<std::string> fired;
  for (const FaultSpec& fault : for_each_single_fault(compute_twice, {.effects = {Fail()}}))
    fired.push_back(fmt::format("{} {}", name_of(fault.call), fault.trigger.nth.at(0)));
  EXPECT_EQ(fired, (std::vector<std::string>{"connect 1", "supported_operations 1", "prepare 1", "execute 1",
                                             "execute 2"}));
  EXPECT_EQ(fallbacks, (std::vector{0, 1, 1, 1, 0, 1}));
}

TEST_F(EverySingleFault, LeavesNoExecutionWrongOrUnfinished) {
  const auto compute_in_every_mode = [&] {
    const auto compilation = compile(chain(float32({4}), {Op::kRelu, Op::kAbs}));
    if (!compilation) return;
    Job job(compilation);
    ANeuralNetworksExecution_setReusable(job.execution.get(), true);
    job.compute();
    job.compute_in_burst();
    if (job.start() == kOk) job.wait();
    if (job.launch() == kOk) job.wait();
    Owned<ANeuralNetworksMemory> memory;
    if (job.allocate(memory) == kOk) ANeuralNetworksMemory_copy(job.memory.get(), memory.get());
    for (const Record& execution : executions()) {
      EXPECT_THAT(execution,
                  AllOf(Not(is_unfinished()), testing::AnyOf(Not(succeeded()), matches_reference())));
    }
  };
  use_scenario("devices: [{name: npu, supports: {operations: [RELU]}}]");
  EXPECT_GT(for_each_single_fault(compute_in_every_mode).size(), 100);
}

TEST(AllEffects, HoldASampleOfEachKind) {
  std::set<std::size_t> kinds;
  for (const Effect& effect : all_effects()) kinds.insert(effect.index());
  EXPECT_EQ(kinds.size(), std::variant_size_v<Effect>);
}

TEST_F(EverySingleFault, FailsForABodyThatCallsNoDriver) {
  EXPECT_THAT(failures_of([&] { for_each_single_fault([] {}); }), HasSubstr("made no driver call"));
}

TEST_F(EverySingleFault, SaysThatEarlierObjectsAndActionsDoNotReachTheBody) {
  static ANeuralNetworksModel* earlier = nullptr;
  earlier = to_nnapi(rectifier()).release();
  ON_CALL(device("npu").model, execute).WillByDefault(delay(1ms));
  EXPECT_THAT(
      failures_of([&] { for_each_single_fault([] { compile(rectifier()); }, {.effects = {Fail()}}); }),
      AllOf(HasSubstr("make objects inside its body"), HasSubstr("Set it inside the body")));
  ANeuralNetworksModel_free(earlier);
}

// These two are run by the tests that follow them.
TEST_F(EverySingleFault, DISABLED_LeaksAfterOneFault) {
  for_each_single_fault([] {
    std::puts("the body ran");
    auto compilation = create_compilation(rectifier());
    if (ANeuralNetworksCompilation_finish(compilation.get()) == ANEURALNETWORKS_BAD_DATA)
      std::ignore = compilation.release();
  });
}

TEST_F(EverySingleFault, DISABLED_AbortsAfterOneFault) {
  for_each_single_fault([] {
    std::puts("the body ran");
    std::fflush(stdout);
    if (!compile(rectifier())) std::abort();
  });
}

std::string output_of(const std::string& command) {
  const std::string whole = "export GTEST_ALSO_RUN_DISABLED_TESTS=1; ulimit -c 0; exec 2>&1; " + command;
  FILE* pipe = popen(whole.c_str(), "r");
  std::string output;
  for (int letter = std::fgetc(pipe); letter != EOF; letter = std::fgetc(pipe))
    output += static_cast<char>(letter);
  pclose(pipe);
  return output;
}

void expect_to_replay(const std::string& test, const std::string& symptom) {
  const std::string output = output_of(fmt::format("/proc/{}/exe --gtest_filter='*{}'", getpid(), test));
  const std::size_t begin = output.find("NNEMU_REPLAY=");
  ASSERT_NE(begin, std::string::npos) << output;
  const std::string line = output.substr(begin, output.find('\n', begin) - begin);
  EXPECT_THAT(line, HasSubstr("{device: npu, call: prepare, nth: 1, fail: INVALID_ARGUMENT}"));

  const std::string replayed = output_of(line);
  EXPECT_THAT(replayed, AllOf(HasSubstr(symptom), HasSubstr("the body ran")));
  EXPECT_EQ(replayed.find("the body ran"), replayed.rfind("the body ran")) << replayed;
}

TEST(ReplayLine, ReplaysAFailureAlone) { expect_to_replay("LeaksAfterOneFault", "leaked 1 compilation"); }
TEST(ReplayLine, ReplaysACrashAlone) { expect_to_replay("AbortsAfterOneFault", "The test crashed"); }

}  // namespace
}  // namespace nnemu::mock
