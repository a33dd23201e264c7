// These tests check how a program's threads share devices in virtual time.

#include <poll.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <barrier>
#include <chrono>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <tuple>
#include <vector>

#include "emulator/base/file_descriptor.h"
#include "emulator/host/program_threads.h"
#include "runtime/core/format.h"
#include "tests/tools/neuralnetworks/app.h"

namespace nnemu::test {
namespace {

using namespace std::chrono_literals;
using testing::Each;

enum class CallStyle { kSync, kAsync, kBurst, kFenced, kPolled };

void run_threads(int count, const std::function<void(int)>& work) {
  std::barrier start(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int thread = 0; thread < count; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      work(thread);
    });
  }
}

class Threads : public App {
 protected:
  // An execution takes 5 ms.
  void start_with(int slots, const std::string& more = "") {
    start(fmt::format("devices: [{{name: npu, slots: {}, latency: {{operations: {{ADD: 5ms}}}}}}]\n{}", slots,
                      more));
    compilation = compile("npu");
  }

  // Returns a function that computes once. It has objects of its own, so that one thread can use it.
  std::function<int()> make_caller(CallStyle style = CallStyle::kSync) {
    ANeuralNetworksExecution* execution =
        execution_between(shared_four(kInput).memory, shared_four().memory, compilation);
    EXPECT_EQ(ANeuralNetworksExecution_setReusable(execution, true), kOk);
    return [style, execution, burst = burst_for(compilation)] {
      if (style == CallStyle::kSync) return ANeuralNetworksExecution_compute(execution);
      if (style == CallStyle::kBurst) return ANeuralNetworksExecution_burstCompute(execution, burst);
      ANeuralNetworksEvent* event = nullptr;
      if (style == CallStyle::kAsync) {
        ANeuralNetworksExecution_startCompute(execution, &event);
      } else {
        ANeuralNetworksExecution_startComputeWithDependencies(execution, nullptr, 0, 0, &event);
      }
      if (style == CallStyle::kPolled) {
        pollfd request{.events = POLLIN};
        EXPECT_EQ(ANeuralNetworksEvent_getSyncFenceFd(event, &request.fd), kOk);
        const FileDescriptor fence(request.fd);
        EXPECT_EQ(poll(&request, 1, -1), 1);
      }
      const int code = ANeuralNetworksEvent_wait(event);
      ANeuralNetworksEvent_free(event);
      return code;
    };
  }

  std::vector<std::function<int()>> make_callers(int count, CallStyle style = CallStyle::kSync) {
    std::vector<std::function<int()>> callers(count);
    std::ranges::generate(callers, [&] { return make_caller(style); });
    return callers;
  }

  std::vector<Duration> sorted_latencies() {
    finish();
    std::vector<Duration> latencies;
    latencies.reserve(executions.size());
    for (const ExecutionEnded& execution : executions)
      latencies.push_back(execution.ended - execution.arrived);
    std::ranges::sort(latencies);
    return latencies;
  }

  Duration median_latency() {
    const std::vector<Duration> latencies = sorted_latencies();
    return latencies.at(latencies.size() / 2);
  }

  ANeuralNetworksCompilation* compilation = nullptr;
};

struct Crowd {
  int threads;
  int slots;
};

class Queueing : public Threads, public testing::WithParamInterface<std::tuple<Crowd, CallStyle>> {};
INSTANTIATE_TEST_SUITE_P(
    , Queueing,
    testing::Combine(testing::Values(Crowd{2, 1}, Crowd{8, 1}, Crowd{4, 4}, Crowd{30, 3}),
                     testing::Values(CallStyle::kSync, CallStyle::kAsync, CallStyle::kBurst,
                                     CallStyle::kFenced, CallStyle::kPolled)));

TEST_P(Queueing, EachThreadWaitsForAllTheOthers) {
  const Crowd crowd = std::get<Crowd>(GetParam());
  start_with(crowd.slots);
  const auto callers = make_callers(crowd.threads, std::get<CallStyle>(GetParam()));
  run_threads(crowd.threads, [&](int thread) {
    for (int round = 0; round < 10; ++round) EXPECT_EQ(callers[thread](), kOk);
  });
  EXPECT_EQ(median_latency(), 5ms * crowd.threads / crowd.slots);
}

TEST_F(Threads, QueueOnTheirVeryFirstCall) {
  start_with(1);
  const auto callers = make_callers(4);
  run_threads(4, [&](int thread) { callers[thread](); });
  EXPECT_THAT(sorted_latencies(), testing::ElementsAre(5ms, 10ms, 15ms, 20ms));
}

TEST_F(Threads, QueueThoughTheyPauseBetweenCalls) {
  start_with(1);
  const auto callers = make_callers(4);
  run_threads(4, [&](int thread) {
    for (int round = 0; round < 10; ++round) {
      callers[thread]();
      std::this_thread::sleep_for(500us);
    }
  });
  EXPECT_GE(median_latency(), 15ms);
}

TEST_F(Threads, DoNotOverlapIfOneFollowsAnother) {
  start_with(1);
  const auto call = make_caller();
  for (int thread = 0; thread < 8; ++thread) std::jthread(call).join();
  std::mutex mutex;
  run_threads(4, [&](int) {
    for (int round = 0; round < 10; ++round) {
      const std::lock_guard lock(mutex);
      call();
    }
  });
  EXPECT_THAT(sorted_latencies(), testing::AllOf(testing::SizeIs(48), Each(5ms)));
}

TEST_F(Threads, MaySpinWhileTheyWaitForEachOther) {
  start_with(1);
  const auto call = make_caller();
  std::atomic<int> turn = 0;
  run_threads(2, [&](int thread) {
    for (int mine = thread; mine < 10; mine += 2) {
      while (turn != mine) std::this_thread::yield();
      call();
      ++turn;
    }
  });
  EXPECT_THAT(sorted_latencies(), testing::AllOf(testing::SizeIs(10), Each(5ms)));
}

TEST_F(Threads, AHangIsFoundWhileOthersKeepTheDeviceBusy) {
  start_with(3, "faults: [{device: npu, call: fence, hang: forever}]");
  const auto hangs = make_caller(CallStyle::kFenced);
  const auto callers = make_callers(3);
  std::atomic<bool> has_returned = false;
  run_threads(4, [&](int thread) {
    if (thread == 3) {
      EXPECT_EQ(hangs(), kFailed);
      has_returned = true;
    }
    while (!has_returned) EXPECT_EQ(callers[thread](), kOk);
  });
  EXPECT_THAT(finish().stuck, testing::ElementsAre(testing::Field(&Unfinished::executions, 1)));
}

// A plug-in's workers are in another pool than the library's, so they are known by their name.
TEST(ProgramThreadActivity, CountsEveryBusyThreadButTheKernelsWorkers) {
  const auto activity_beside = [](const char* name) {
    std::jthread busy([](const std::stop_token& stop) {
      while (!stop.stop_requested()) std::this_thread::yield();
    });
    pthread_setname_np(busy.native_handle(), name);
    const std::mutex calls;
    ProgramThreads threads(calls);
    threads.begin_wait();
    return threads.activity();
  };
  EXPECT_EQ(activity_beside("camera"), ProgramThreads::Activity::kRunning);
  EXPECT_EQ(activity_beside("nnemu-kernels"), ProgramThreads::Activity::kNone);
}

}  // namespace
}  // namespace nnemu::test
