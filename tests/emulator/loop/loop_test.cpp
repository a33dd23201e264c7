#include "emulator/simulation/loop/loop.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "emulator/base/file_descriptor.h"
#include "emulator/base/input_error.h"
#include "emulator/base/random.h"
#include "runtime/async/fence.h"

namespace nnemu {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

std::vector<int> order_of_ties(std::optional<std::uint64_t> shuffle_seed) {
  Loop loop(Clock::kVirtual, shuffle_seed);
  std::vector<int> order;
  for (int i = 0; i < 20; ++i) loop.schedule(1ms, [&order, i] { order.push_back(i); });
  loop.run();
  return order;
}

TEST(Loop, RunsActionsByTimeThenInTheOrderScheduled) {
  Loop loop;
  Random random(1, "delays", "");
  std::vector<std::pair<Time, int>> ran;
  for (int i = 0; i < 1000; ++i) {
    const Duration delay(random() % 50);
    loop.schedule(delay, [&, delay, i] {
      EXPECT_EQ(loop.now(), Time(delay));
      ran.emplace_back(loop.now(), i);
    });
  }
  EXPECT_TRUE(ran.empty());
  loop.run();
  EXPECT_EQ(ran.size(), 1000);
  EXPECT_TRUE(std::ranges::is_sorted(ran));
}

TEST(Loop, ShufflesTiesBySeed) {
  const std::vector<int> in_order = order_of_ties({});
  EXPECT_NE(order_of_ties(1), in_order);
  EXPECT_THAT(order_of_ties(1), testing::UnorderedElementsAreArray(in_order));
  EXPECT_EQ(order_of_ties(1), order_of_ties(1));
  EXPECT_NE(order_of_ties(1), order_of_ties(2));
}

TEST(Loop, RunUntilStopsRightAfterTheActionThatMakesItTrue) {
  Loop loop;
  int count = 0;
  for (int i = 0; i < 3; ++i) loop.schedule(1s, [&] { ++count; });
  EXPECT_TRUE(loop.run_until([&] { return count == 2; }));
  EXPECT_EQ(count, 2);
  EXPECT_FALSE(loop.run_until([&] { return count == 4; }));
  EXPECT_EQ(count, 3);
}

TEST(Loop, RunForIncludesItsEndAndMovesTheClockThere) {
  Loop loop;
  std::vector<int> ran;
  loop.schedule(2ms, [&] { loop.schedule(0ms, [&] { ran.push_back(2); }); });
  loop.schedule(5ms, [&] { ran.push_back(5); });
  loop.run_for(2ms);
  EXPECT_THAT(ran, ElementsAre(2));
  loop.run_for(1ms);
  EXPECT_THAT(ran, ElementsAre(2));
  EXPECT_EQ(loop.now(), Time(3ms));
}

TEST(Loop, ContinuesAfterAnActionThrows) {
  Loop loop;
  bool ran = false;
  loop.schedule(1ms, [] { throw std::range_error("thrown"); });
  loop.schedule(2ms, [&] { ran = true; });
  EXPECT_THROW(loop.run(), std::range_error);
  loop.run();
  EXPECT_TRUE(ran);
}

TEST(Loop, ClearDropsActionsAndWhatTheirDestructorsSchedule) {
  Loop loop;
  loop.schedule(0s, [held = std::shared_ptr<void>(
                         nullptr, [&](void*) { loop.schedule(0s, [] { FAIL(); }); })] { FAIL(); });
  loop.clear();
  EXPECT_TRUE(loop.idle());
}

TEST(Loop, RefusesToPassTheEndOfTime) {
  Loop loop;
  loop.run_for(1ns);
  EXPECT_THROW(loop.schedule(Duration::max(), [] {}), InputError);
}

TEST(Loop, RefusesToSpinWithoutTimePassing) {
  struct Again {
    Loop* loop;
    void operator()() const { loop->schedule({}, *this); }
  };
  Loop loop(Clock::kVirtual, {}, 1000);
  Again{&loop}();
  EXPECT_THROW(loop.run(), InputError);
}

TEST(Loop, UnderTheRealClockActionsWaitForTheirTimeAndSeeItExactly) {
  Loop loop(Clock::kReal);
  loop.schedule(1h, [] { FAIL(); });
  Time seen;
  loop.schedule(3ms, [&] { seen = loop.now(); });
  EXPECT_TRUE(loop.run_until([&] { return seen != Time(); }));
  EXPECT_EQ(seen, Time(3ms));
  EXPECT_FALSE(loop.run_ready([] { return false; }));
  loop.catch_up();
  EXPECT_GT(loop.now(), Time(3ms));
}

TEST(Loop, CatchingUpLeavesVirtualTimeAlone) {
  Loop loop;
  loop.catch_up();
  EXPECT_EQ(loop.now(), Time());
}

TEST(Loop, WaitsForADescriptorAndLeavesItAsItWas) {
  Loop loop;
  const FileDescriptor signal(eventfd(0, 0));
  const SharedFence fence = loop.watch(signal.number());
  EXPECT_FALSE(loop.run_ready([&] { return !fence->pending(); }));
  const std::jthread signaller([&] {
    std::this_thread::sleep_for(5ms);
    eventfd_write(signal.number(), 7);
  });
  EXPECT_TRUE(loop.run_until([&] { return !fence->pending(); }));
  EXPECT_EQ(fence->state(), Fence::State::kSignalled);
  EXPECT_EQ(fcntl(signal.number(), F_GETFL) & O_NONBLOCK, 0);
  eventfd_t value = 0;
  eventfd_read(signal.number(), &value);
  EXPECT_EQ(value, 7);
}

TEST(Loop, APipeWhoseWriterIsGoneFailsItsFence) {
  Loop loop;
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  const FileDescriptor reader(ends[0]);
  const SharedFence fence = loop.watch(reader.number());
  close(ends[1]);
  loop.run();
  EXPECT_EQ(fence->state(), Fence::State::kError);
}

TEST(Loop, StopsWatchingADescriptorWhoseFenceNobodyHolds) {
  Loop loop;
  const FileDescriptor never(eventfd(0, 0));
  SharedFence fence = loop.watch(never.number());
  EXPECT_FALSE(loop.idle());
  fence.reset();
  EXPECT_TRUE(loop.idle());
  EXPECT_EQ(loop.watch(-1), nullptr);
}

}  // namespace
}  // namespace nnemu
