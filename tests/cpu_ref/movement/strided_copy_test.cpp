#include "cpu_ref/strided/strided_copy.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <random>

namespace nnemu::cpu {
namespace {

using Bytes = std::vector<std::uint8_t>;

std::size_t count_of(const Dimensions& shape) { return OperandType{.dimensions = shape}.elements(); }

// Returns the buffer offset of the element at a row-major position of a view.
std::ptrdiff_t locate(const StridedView& view, std::size_t position) {
  std::ptrdiff_t offset = view.offset();
  for (std::size_t axis = view.axes().size(); axis-- > 0; position /= view.size(axis))
    offset += static_cast<std::ptrdiff_t>(position % view.size(axis)) * view.axes()[axis].stride;
  return offset;
}

// Copies a view of a random tensor, and compares the result with an element-by-element copy.
::testing::AssertionResult copies_as_defined(const Dimensions& source_shape, const StridedView& from,
                                             std::size_t bytes) {
  Bytes source(count_of(source_shape) * bytes);
  std::ranges::generate(source, std::minstd_rand(1));
  Dimensions shape;
  for (const StridedView::Axis& axis : from.axes()) shape.push_back(axis.size);

  Bytes expected(count_of(shape) * bytes + 1, 0xa5);  // The extra byte detects an overrun.
  Bytes actual = expected;
  for (std::size_t position = 0; position < count_of(shape); ++position)
    std::memcpy(&expected[position * bytes], &source[locate(from, position) * bytes], bytes);
  StridedCopy(from, StridedView(shape), bytes)(source.data(), actual.data());
  if (actual == expected) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure()
         << to_string(source_shape) << " to " << to_string(shape) << " by " << bytes;
}

TEST(StridedCopy, TransposesSizesAroundEveryTile) {
  for (const std::size_t bytes : {1, 2, 4}) {
    for (const std::uint32_t rows : {2, 3, 4, 5, 8, 15, 17, 32, 70}) {
      for (const std::uint32_t columns : {2, 3, 4, 7, 9, 16, 33, 67}) {
        const Dimensions shape = {2, rows, columns};
        EXPECT_TRUE(copies_as_defined(shape, StridedView(shape).permuted({0, 2, 1}), bytes));
      }
    }
  }
}

TEST(StridedCopy, CopiesRunsOfEveryLength) {
  for (std::uint32_t run = 1; run < 140; ++run) {
    const Dimensions shape = {3, run + 1};
    EXPECT_TRUE(copies_as_defined(shape, StridedView(shape).sliced(1, 1, run), 1));
  }
}

TEST(StridedCopy, RepeatsOneElement) {
  for (const std::uint32_t count : {1, 7, 8, 100}) {
    for (const std::size_t bytes : {1, 2, 4})
      EXPECT_TRUE(copies_as_defined({1}, StridedView(Dimensions{count}).uniform(), bytes));
  }
}

TEST(StridedCopy, CopiesRandomViews) {
  std::mt19937 random(1);
  for (int iteration = 0; iteration < 400; ++iteration) {
    Dimensions shape(1 + random() % 4);
    for (std::uint32_t& size : shape) size = 1 + random() % (shape.size() < 4 ? 24 : 7);
    StridedView view(shape);
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (random() % 2 == 0) continue;
      const std::ptrdiff_t begin = random() % shape[axis];
      const std::ptrdiff_t step = std::array{1, 1, 2, -1, -3}[random() % 5];
      const std::ptrdiff_t room = step > 0 ? shape[axis] - 1 - begin : begin;
      view = view.sliced(axis, begin, room / std::abs(step) + 1, step);
    }
    std::vector<std::size_t> order(shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::shuffle(order, random);
    EXPECT_TRUE(copies_as_defined(shape, view.permuted(order), std::size_t{1} << iteration % 3))
        << "iteration " << iteration;
  }
}

}  // namespace
}  // namespace nnemu::cpu
