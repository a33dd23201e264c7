#include "cpu_ref/threads.h"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <functional>
#include <thread>

#include "tests/cpu_ref/executor/fixtures.h"

namespace nnemu::test {
namespace {

constexpr cpu::Cycles kMuchWork = 1'000'000'000;

class Threads : public ::testing::Test {
 protected:
  void SetUp() override { cpu::set_thread_limit(3); }
  void TearDown() override { cpu::set_thread_limit(0); }
};

// Runs two parts that wait for each other, so they can finish only on two threads. Returns the second's
// thread.
pid_t meet_a_worker(const std::function<void()>& on_worker = [] {}) {
  std::atomic<pid_t> worker = 0;
  cpu::run_parts(2, [&](cpu::Part part) {
    if (part.index == 1) {
      on_worker();
      worker = gettid();
    }
    while (worker == 0) std::this_thread::yield();
  });
  return worker;
}

// Every layer is large enough to be split, and between them they split lines, columns, planes and elements.
SharedModel large_network(const OperandType& input) {
  Graph graph;
  auto x = add_convolution(graph, graph.input(input), 32, 3);
  const auto type = [&] { return graph.operand(x).type; };
  x = graph.add(kAdd, {add_convolution(graph, add_depthwise(graph, x, 1), 32, 1), x, 0}, {type()});
  x = graph.add(kMul, {x, graph.add(kMean, {x, std::vector{1, 2}, 1}), 0}, {type()});
  x = graph.add(kResizeBilinear, {graph.add(kHardSwish, {x}, {type()}), 90, 101});
  const auto wide = graph.add(kTranspose, {graph.add(kConcatenation, {x, x, 3}), std::vector{0, 2, 1, 3}});
  x = add_convolution(graph, graph.add(kResizeBilinear, {wide, 5, 3}), 300, 3);
  const auto few_tiles = add_convolution(graph, graph.add(kResizeBilinear, {wide, 7, 6}), 100, 3);
  return *graph.finish({wide, graph.add(kHardSwish, {few_tiles}, {graph.operand(few_tiles).type}),
                        graph.add(kHardSwish, {x}, {type()})});
}

TEST_F(Threads, GiveTheSameResultsAsOneThread) {
  // A single float image is computed in bands.
  const Dimensions image = {2, 67, 61, 24};
  for (const OperandType& type : {floats(image), floats({1, 97, 61, 24}),
                                  OperandType{OperandCode::kTensorQuant8Asymm, image, 0.05F, 120}}) {
    const SharedModel model = large_network(type);
    const std::vector inputs{random_tensor(type, 1)};
    cpu::set_thread_limit(1);
    const std::vector<cpu::Tensor> expected = *cpu::evaluate(model, inputs);
    for (const unsigned threads : {2, 3, 7}) {
      cpu::set_thread_limit(threads);
      const std::vector<cpu::Tensor> outputs = *cpu::evaluate(model, inputs);
      for (std::size_t i = 0; i < outputs.size(); ++i)
        EXPECT_TRUE(outputs[i].bytes == expected[i].bytes) << threads;
    }
  }
}

TEST_F(Threads, AreUsedOnlyForALargeModelOnAThreadThatAllowsThem) {
  constexpr cpu::Cycles kOperation = 10 * cpu::kSmallestPart;
  EXPECT_EQ(cpu::parts_for(kMuchWork), 1);
  cpu::Cycles work = 0;
  for (int run = 0; run < 100; ++run) {
    const cpu::ModelRun small(work);
    EXPECT_EQ(cpu::parts_for(kOperation), 1);
  }
  {
    const cpu::ModelRun large(work);
    EXPECT_EQ(cpu::parts_for(kMuchWork), 3);
  }
  const cpu::ModelRun again(work);
  EXPECT_EQ(cpu::parts_for(kOperation), 3);
  EXPECT_EQ(cpu::parts_for(cpu::kSmallestPart), 1);
  const cpu::SingleThreaded busy;
  EXPECT_EQ(cpu::parts_for(kMuchWork), 1);
}

TEST_F(Threads, RoundAsTheirCallerDoes) {
  meet_a_worker();
  int mode = FE_TONEAREST;
  std::fesetround(FE_UPWARD);
  meet_a_worker([&] { mode = std::fegetround(); });
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(mode, FE_UPWARD);
}

TEST_F(Threads, CanBeToldFromThoseOfTheProgram) {
  bool is_worker = false;
  meet_a_worker([&] { is_worker = cpu::is_worker_thread(gettid()); });
  EXPECT_TRUE(is_worker);
  EXPECT_FALSE(cpu::is_worker_thread(gettid()));
}

TEST_F(Threads, ServeSeveralCallersAtOnce) {
  std::atomic<std::size_t> total = 0;
  const auto call = [&] {
    for (int i = 0; i < 200; ++i) cpu::run_parts(3, [&](cpu::Part part) { total += part.index + 1; });
  };
  std::thread other(call);
  call();
  other.join();
  EXPECT_EQ(total, 2 * 200 * 6);
}

// ThreadSanitizer does not support starting a thread in the child of a process that has several.
#ifndef __SANITIZE_THREAD__
TEST_F(Threads, StartAgainInTheChildOfAFork) {
  meet_a_worker();
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(meet_a_worker() != gettid() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}
#endif

}  // namespace
}  // namespace nnemu::test
