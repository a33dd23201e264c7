#include "emulator/base/parallel.h"

#include <gmock/gmock.h>

#include <latch>
#include <memory>
#include <stdexcept>

namespace nnemu {
namespace {

TEST(Parallel, MapsInOrderOnAnyNumberOfThreads) {
  for (const unsigned threads : {1, 2, 7}) {
    const auto squares =
        parallel_map(40'000, threads, [](std::size_t n) { return std::make_unique<std::size_t>(n * n); });
    ASSERT_EQ(squares.size(), 40'000);
    for (std::size_t n = 0; n < squares.size(); ++n) ASSERT_EQ(*squares[n], n * n);
  }
  EXPECT_TRUE(parallel_map(0, 4, [](std::size_t n) { return n; }).empty());
}

TEST(Parallel, CompletesInOrderEvenIfTheFirstJobEndsLast) {
  std::latch others(2);
  std::vector<std::uint64_t> concluded;
  run_in_order(3, 2, [&](std::uint64_t number) -> JobCompletion {
    number == 0 ? others.wait() : others.count_down();
    return [&, number] {
      concluded.push_back(number);
      return number < 1;
    };
  });
  EXPECT_THAT(concluded, testing::ElementsAre(0, 1));
}

TEST(Parallel, ThrowsWhatTheLowestFailingJobThrew) {
  std::latch later(1);
  const auto work = [&](std::size_t number) {
    if (number == 3) later.wait();
    if (number == 4) later.count_down();
    return number < 3 ? number : throw std::runtime_error(std::to_string(number));
  };
  EXPECT_THAT([&] { parallel_map(100, 2, work); },
              testing::ThrowsMessage<std::runtime_error>(testing::StrEq("3")));
}

}  // namespace
}  // namespace nnemu
