#include "runtime/core/time.h"

#include <gtest/gtest.h>

namespace nnemu {
namespace {

using namespace std::chrono_literals;

TEST(Duration, PrintsThreeDigitsInTheNearestUnit) {
  EXPECT_EQ(to_string(999ns), "999 ns");
  EXPECT_EQ(to_string(250us), "250 us");
  EXPECT_EQ(to_string(4600us), "4.60 ms");
  EXPECT_EQ(to_string(999'700ns), "1.00 ms");
  EXPECT_EQ(to_string(3600s), "3600 s");
  EXPECT_EQ(to_string(36h), "36.0 h");
  EXPECT_EQ(to_string(Duration::max()), "292.3 years");
}

TEST(Time, AdditionSaturates) {
  EXPECT_EQ(saturating_add(Time(1s), 2s), Time(3s));
  EXPECT_EQ(saturating_add(Time(1s), Duration::max()), Time::max());
}

}  // namespace
}  // namespace nnemu
