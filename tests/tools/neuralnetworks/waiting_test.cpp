#include <poll.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "emulator/base/file_descriptor.h"
#include "tests/tools/neuralnetworks/app.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr int kPatienceMs = 60'000;

int polled(const FileDescriptor& descriptor, int timeout_ms = kPatienceMs) {
  pollfd request{descriptor.number(), POLLIN, 0};
  poll(&request, 1, timeout_ms);
  return request.revents;
}

class Waiting : public App {
 protected:
  ANeuralNetworksEvent* import(const FileDescriptor& descriptor) {
    ANeuralNetworksEvent* event = nullptr;
    EXPECT_EQ(ANeuralNetworksEvent_createFromSyncFenceFd(descriptor.number(), &event), kOk);
    return own(event, ANeuralNetworksEvent_free);
  }

  static FileDescriptor exported(const ANeuralNetworksEvent* event) {
    int number = -1;
    EXPECT_EQ(ANeuralNetworksEvent_getSyncFenceFd(event, &number), kOk);
    return FileDescriptor(number);
  }

  // Outputs in memory let the launch return before the work is done.
  ANeuralNetworksEvent* launch_doubling(const SharedFour& output,
                                        const std::vector<ANeuralNetworksEvent*>& after = {}) {
    return launch(execution_between(shared_four(kInput).memory, output.memory, compile()), after);
  }

  void open_gate() const { eventfd_write(gate.number(), 1); }

  const FileDescriptor gate{eventfd(0, 0)};
};

class OnEitherClock : public Waiting, public testing::WithParamInterface<const char*> {
 protected:
  void start_with(const std::string& more = "") {
    start(std::string(kOneNpu) + "clock: " + GetParam() + "\n" + more);
  }
};
INSTANTIATE_TEST_SUITE_P(, OnEitherClock, testing::Values("virtual", "real"),
                         [](const auto& info) { return info.param; });

TEST_P(OnEitherClock, AFenceWakesPollWithNoFurtherCall) {
  start_with();
  const SharedFour output = shared_four();
  EXPECT_EQ(polled(exported(launch_doubling(output))), POLLIN);
  EXPECT_EQ(*output.values, kDoubled);
}

TEST_P(OnEitherClock, AnErrorFencePollsAsAnErrorAndSurvivesARoundTrip) {
  start_with("faults: [{device: npu, call: fence, fail: GENERAL_FAILURE}]");
  ANeuralNetworksEvent* event = launch_doubling(shared_four(), {import(gate)});
  const FileDescriptor early = exported(event);
  ANeuralNetworksEvent* imported_early = import(early);
  open_gate();
  EXPECT_EQ(polled(early), POLLERR);
  EXPECT_EQ(ANeuralNetworksEvent_wait(imported_early), kFailed);
  EXPECT_EQ(ANeuralNetworksEvent_wait(import(exported(event))), kFailed);
  EXPECT_EQ(ANeuralNetworksEvent_wait(event), kFailed);
}

TEST_P(OnEitherClock, ASilentFailurePollsAsASuccessAndGivesWrongValues) {
  start_with("faults: [{device: npu, call: fence, corrupt: silent_failure}]");
  const SharedFour output = shared_four();
  ANeuralNetworksExecution* execution =
      execution_between(shared_four(kInput).memory, output.memory, compile("npu"));
  ASSERT_EQ(ANeuralNetworksExecution_setMeasureTiming(execution, true), kOk);
  ANeuralNetworksEvent* event = launch(execution);
  EXPECT_EQ(polled(exported(event)), POLLIN);
  EXPECT_EQ(ANeuralNetworksEvent_wait(event), kOk);
  EXPECT_NE(*output.values, kDoubled);
  std::uint64_t duration = 0;
  EXPECT_EQ(ANeuralNetworksExecution_getDuration(execution, ANEURALNETWORKS_DURATION_IN_DRIVER, &duration),
            kBadState);
  finish();
  EXPECT_EQ(executions.at(0).outcome, Outcome::kWrong);
}

TEST_P(OnEitherClock, AFenceFailsIfTheProgramReusesTheLibrarysDescriptor) {
  start_with();
  // Numbers are given out lowest first, so the library's copy of the descriptor gets this one.
  const int number = FileDescriptor::duplicate(gate.number()).number();
  ANeuralNetworksEvent* event = import(gate);
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const FileDescriptor reader(ends[0]);
  const FileDescriptor writer(ends[1]);
  const FileDescriptor reused(dup2(reader.number(), number));
  EXPECT_EQ(ANeuralNetworksEvent_wait(event), kFailed);
  finish();
  EXPECT_EQ(polled(reused, 0), 0) << "the library closed the program's pipe";
}

TEST_P(OnEitherClock, TheProgramsDescriptorHoldsAChainBack) {
  start_with();
  const SharedFour middle = shared_four();
  const SharedFour last = shared_four();
  ANeuralNetworksEvent* first = launch_doubling(middle, {import(gate)});
  const FileDescriptor done =
      exported(launch(execution_between(middle.memory, last.memory, compile()), {import(exported(first))}));
  EXPECT_EQ(polled(done, 10), 0);
  EXPECT_EQ(*middle.values, Four{});
  open_gate();
  EXPECT_EQ(polled(done), POLLIN);
  EXPECT_EQ(*last.values, (Four{4, 8, 12, 16}));
}

TEST_P(OnEitherClock, WaitingForTheProgramIsNoHangAndLetsOtherThreadsWork) {
  start_with();
  ANeuralNetworksEvent* held = launch_doubling(shared_four(), {import(gate)});
  Four output{};
  ANeuralNetworksExecution* other = execution_into(output, compile());
  {
    const auto wait = [&] { EXPECT_EQ(ANeuralNetworksEvent_wait(held), kOk); };
    const std::jthread waiters[] = {std::jthread(wait), std::jthread(wait)};
    std::this_thread::sleep_for(5ms);
    EXPECT_EQ(ANeuralNetworksExecution_compute(other), kOk);
    open_gate();
  }
  EXPECT_THAT(finish().hang, testing::IsEmpty());
  EXPECT_EQ(executions.size(), 2);
}

TEST_P(OnEitherClock, ALaunchIntoAPlainBufferBlocksUntilThePipeIsWritten) {
  start_with();
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const FileDescriptor reader(ends[0]);
  const FileDescriptor writer(ends[1]);
  Four output{};
  ANeuralNetworksExecution* execution = execution_into(output, compile());
  const std::jthread later([&] {
    std::this_thread::sleep_for(5ms);
    EXPECT_EQ(write(writer.number(), "", 1), 1);
  });
  launch(execution, {import(reader)});
  EXPECT_EQ(output, kDoubled);
}

TEST_P(OnEitherClock, ManyThreadsShareOneCompilation) {
  start_with("faults: [{device: npu, call: execute, every: 7, fail: GENERAL_FAILURE}]");
  constexpr int kThreads = 8;
  constexpr int kRounds = 9;
  ANeuralNetworksCompilation* compilation = compile();
  const auto work = [compilation](int thread) {
    ANeuralNetworksBurst* burst = nullptr;
    ANeuralNetworksBurst_create(compilation, &burst);
    for (int round = 0; round < kRounds; ++round) {
      const Four input = {static_cast<float>(thread), static_cast<float>(round)};
      Four output{};
      ANeuralNetworksExecution* execution = nullptr;
      ANeuralNetworksEvent* event = nullptr;
      ANeuralNetworksExecution_create(compilation, &execution);
      ANeuralNetworksExecution_setInput(execution, 0, nullptr, &input, sizeof input);
      ANeuralNetworksExecution_setOutput(execution, 0, nullptr, &output, sizeof output);
      if (round % 4 == 0) ANeuralNetworksExecution_compute(execution);
      if (round % 4 == 1) ANeuralNetworksExecution_burstCompute(execution, burst);
      if (round % 4 == 2) ANeuralNetworksExecution_startCompute(execution, &event);
      if (round % 4 == 3)
        ANeuralNetworksExecution_startComputeWithDependencies(execution, nullptr, 0, 0, &event);
      ANeuralNetworksEvent_free(event);
      ANeuralNetworksExecution_free(execution);
      EXPECT_EQ(output, (Four{2 * input[0], 2 * input[1]}));
    }
    ANeuralNetworksBurst_free(burst);
  };
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) threads.emplace_back(work, thread);
  threads.clear();
  EXPECT_THAT(finish().stuck, testing::IsEmpty());
  EXPECT_EQ(executions.size(), kThreads * kRounds);
}

TEST_P(OnEitherClock, AForkedChildCarriesOnWhileTheParentWaits) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer does not follow a fork made while other threads run";
#endif
  start_with();
  const FileDescriptor done = exported(launch_doubling(shared_four(), {import(gate)}));
  Four output{};
  ANeuralNetworksExecution* execution = execution_into(output, compile());
  const pid_t child = fork();
  if (child == 0) _exit(ANeuralNetworksExecution_compute(execution) == kOk && output == kDoubled ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  open_gate();
  EXPECT_EQ(polled(done), POLLIN);
}

TEST_F(Waiting, OnlyFencesOfDriversHaveDescriptors) {
  start();
  Four output{};
  ANeuralNetworksEvent* event = nullptr;
  int number = 0;
  EXPECT_EQ(ANeuralNetworksEvent_createFromSyncFenceFd(gate.number(), nullptr), kNull);
  for (const int bad : {-1, 0, 1 << 20})
    EXPECT_EQ(ANeuralNetworksEvent_createFromSyncFenceFd(bad, &event), kBadData);
  ASSERT_EQ(ANeuralNetworksExecution_startCompute(execution_into(output, compile()), &event), kOk);
  EXPECT_EQ(ANeuralNetworksEvent_getSyncFenceFd(own(event, ANeuralNetworksEvent_free), nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksEvent_getSyncFenceFd(event, &number), kBadData);
  EXPECT_EQ(number, -1);
  EXPECT_EQ(ANeuralNetworksEvent_getSyncFenceFd(launch(execution_into(output, compile("nnapi-reference"))),
                                                &number),
            kBadData);
  finish();
}

TEST_F(Waiting, AFencedExecutionIsReportedWhenItsWorkEndsButInFlightUntilWaitedOn) {
  start();
  ANeuralNetworksExecution* execution =
      execution_between(shared_four().memory, shared_four().memory, compile());
  ANeuralNetworksEvent* event = launch(execution);
  EXPECT_EQ(ANeuralNetworksEvent_wait(launch_doubling(shared_four(), {event})), kOk);
  ASSERT_EQ(executions.size(), 2);
  EXPECT_EQ(executions[1].ended - executions[0].ended, 2ms);
  std::uint32_t rank = 0;
  EXPECT_EQ(ANeuralNetworksExecution_getOutputOperandRank(execution, 0, &rank), kBadState);
  EXPECT_EQ(ANeuralNetworksEvent_wait(event), kOk);
  EXPECT_EQ(ANeuralNetworksExecution_getOutputOperandRank(execution, 0, &rank), kOk);
}

TEST_F(Waiting, UnderTheRealClockWorkEndsWithNoCallAtAll) {
  start(std::string(kOneNpu) + "clock: real");
  const SharedFour output = shared_four();
  ANeuralNetworksEvent* first = launch_doubling(output);
  std::this_thread::sleep_for(3ms);
  ANeuralNetworksEvent* second = launch_doubling(output);
  EXPECT_EQ(polled(exported(second)), POLLIN);
  EXPECT_EQ(ANeuralNetworksEvent_wait(first), kOk);
  finish();
  EXPECT_EQ(executions.at(0).ended - executions[0].arrived, 2ms);
  EXPECT_GT(executions.at(1).arrived, executions[0].ended);
}

TEST_F(Waiting, ACallThatCanNeverEndSaysWhyAndFails) {
  start(std::string(kOneNpu) + "faults: [{device: npu, call: execute, hang: forever}]");
  import(gate);  // It has nothing to do with this execution.
  Four output{};
  testing::internal::CaptureStderr();
  EXPECT_EQ(ANeuralNetworksExecution_compute(execution_into(output, compile())), kFailed);
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              HasSubstr("execution 1 of compilation 1 waits on execute of npu"));
  EXPECT_THAT(finish().stuck, ElementsAre(testing::Field(&Unfinished::executions, 1)));
  EXPECT_THAT(finish().hang, testing::Contains(HasSubstr("waits on execute of npu")));
  EXPECT_THAT(finish().leaks, testing::IsEmpty());
}

TEST_F(Waiting, AHungEventFailsEveryWaitAndItsDescriptor) {
  start(std::string(kOneNpu) + "faults: [{device: npu, call: fence, hang: forever}]");
  ANeuralNetworksEvent* event = launch_doubling(shared_four());
  const FileDescriptor behind_the_gate = exported(launch_doubling(shared_four(), {import(gate)}));
  EXPECT_EQ(polled(exported(event)), POLLERR);
  EXPECT_EQ(ANeuralNetworksEvent_wait(event), kFailed);
  open_gate();
  EXPECT_EQ(polled(behind_the_gate), POLLERR);
  EXPECT_EQ(finish().stuck.size(), 2);
}

TEST_F(Waiting, AHungCompilationFailsAndIsDiagnosed) {
  start(std::string(kOneNpu) + "faults: [{device: npu, call: prepare, hang: forever}]");
  EXPECT_EQ(ANeuralNetworksCompilation_finish(unfinished_compilation()), kFailed);
  EXPECT_THAT(finish().hang, testing::Contains(HasSubstr("compilation 1 waits on prepare of npu")));
}

TEST_F(Waiting, AnExecutionThatWasAbandonedNeverTouchesItsBuffersAgain) {
  start(std::string(kOneNpu) +
        "faults: [{device: npu, call: execute, nth: 1, hang: forever}, {device: npu, call: prepare, nth: 2, "
        "crash: {restart: 1s}}]");
  Four output{};
  EXPECT_EQ(ANeuralNetworksExecution_compute(execution_into(output, compile())), kFailed);
  compile();
  EXPECT_EQ(ANeuralNetworksDevice_wait(device("npu")), kOk);
  EXPECT_EQ(finish().stuck.size(), 1);
  EXPECT_EQ(output, Four{});
}

}  // namespace
}  // namespace nnemu::test
