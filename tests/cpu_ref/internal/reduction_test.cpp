#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include "runtime/operations/internal/reduction.h"
#include "runtime/operations/internal/search.h"
#include "tests/cpu_ref/internal/runner.h"

namespace nnemu::test {
namespace {

using enum OperandCode;

double reduce_plainly(op::Reduction reduction, const Numbers& terms) {
  using enum op::Reduction;
  if (reduction == kMinimum) return std::ranges::min(terms);
  if (reduction == kMaximum) return std::ranges::max(terms);
  double total = reduction == kProduct ? 1 : 0;
  for (const double x : terms) {
    const bool squares = reduction == kSquareSum || reduction == kEuclideanNorm;
    const double term = squares                     ? x * x
                        : reduction == kAbsoluteSum ? std::abs(x)
                        : reduction == kLogSumExp   ? std::exp(x)
                                                    : x;
    total = reduction == kProduct ? total * term : total + term;
  }
  if (reduction == kLogSum || reduction == kLogSumExp) return std::log(total);
  if (reduction == kEuclideanNorm) return std::sqrt(total);
  return reduction == kMean ? total / static_cast<double>(terms.size()) : total;
}

TEST(InternalReduce, EveryReductionFollowsItsFormulaOnAnyAxes) {
  const Tensor input =
      generate({kTensorFloat32, {2, 3, 1, 2, 9}},
               [x = Reader(random_floats({2, 3, 1, 2, 9}))](const Position& at) { return 1 + x(at) / 2; });
  const Reader x(input);
  for (const Numbers& axes :
       {Numbers{0}, Numbers{4}, Numbers{1, 3}, Numbers{0, 2, 4}, Numbers{4, 3, 0, 0}, Numbers{}}) {
    Dimensions shape = input.type.dimensions;
    for (const double axis : axes) shape[static_cast<std::size_t>(axis)] = 1;
    std::map<Position, Numbers> groups;
    for_each_position(input.type.dimensions, [&](const Position& at) {
      Position group = at;
      for (const double axis : axes) group[static_cast<std::size_t>(axis)] = 0;
      groups[group].push_back(x(at));
    });
    for (int reduction = 0; reduction <= op::parameter(op::Reduction::kLast); ++reduction) {
      const Tensor expected = generate({kTensorFloat32, shape}, [&](const Position& at) {
        return reduce_plainly(static_cast<op::Reduction>(reduction), groups[at]);
      });
      EXPECT_TRUE(gives(op::kReduce, {input, reduction, list(axes), true}, {expected})) << reduction;
    }
  }
}

TEST(InternalReduce, HandlesIntegersBooleansAndEmptyInputs) {
  using enum op::Reduction;
  EXPECT_TRUE(gives(op::kReduce, {i32({2, 2}, {1, 2, -3, -4}), kMean, list({-1})}, {i32({2}, {1, -3})}));
  EXPECT_TRUE(gives(op::kReduce, {list({0x1p40, 1}), kSum}, {list({0x1p40 + 1})}));
  EXPECT_TRUE(gives(op::kReduce, {list({2, -3}), kAbsoluteSum, list({}), false, true}, {list({5})}));
  EXPECT_TRUE(gives(op::kReduce, {b8({2, 2}, {1, 0, 1, 1}), kMinimum, list({1})}, {b8({2}, {0, 1})}));
  EXPECT_TRUE(gives(op::kReduce, {f32({2}, {1000, 1000}), kLogSumExp}, {f32({1}, {1000 + std::log(2.0)})}));
  EXPECT_TRUE(gives(op::kReduce, {f32({2, 0}, {}), kMaximum, list({1})}, {f32({2}, {-kInf, -kInf})}));
  EXPECT_TRUE(gives(op::kReduce, {i32({0}, {}), kMaximum}, {i32({1}, {-0x1p31})}));
  EXPECT_TRUE(gives(op::kReduce, {b8({0}, {}), kMaximum}, {b8({1}, {0})}));
  EXPECT_TRUE(gives(op::kReduce, {f32({0}, {}), kProduct}, {f32({1}, {1})}));
  EXPECT_TRUE(fails(op::kReduce, {f32({1}, {1}), kSum, list({1})}));
}

TEST(InternalReduce, RoundsPartialSumsOnAFloat16Device) {
  const auto sum = run(op::kReduce, {f32({3}, {2048, 1, 1}), op::Reduction::kSum}, {{kTensorFloat32}}, false,
                       {.accumulation = cpu::Precision::kFloat16});
  EXPECT_EQ(sum->front().numbers(), Numbers{2048});
}

TEST(InternalCumulative, RunsInEitherDirection) {
  const Tensor input = i32({3, 2}, {1, 2, 3, 4, 5, 6});
  EXPECT_TRUE(
      gives(op::kCumulative, {input, op::Reduction::kSum, list({0})}, {i32({3, 2}, {1, 2, 4, 6, 9, 12})}));
  EXPECT_TRUE(gives(op::kCumulative, {input, op::Reduction::kProduct, list({0}), true, true},
                    {i32({3, 2}, {15, 24, 5, 6, 1, 1})}));
}

TEST(InternalSoftmax, WorksAlongAnyAxis) {
  const Tensor input = random_floats({2, 1, 5, 2, 3});
  const auto share = [x = Reader(input)](const Position& at) {
    double sum = 0;
    for (std::int64_t i = 0; i < 5; ++i) sum += std::exp(2 * x({at[0], at[1], i, at[3], at[4]}));
    return std::exp(2 * x(at)) / sum;
  };
  EXPECT_TRUE(gives(op::kSoftmax, {input, 2, 2.0}, {generate(input.type, share)}));
  EXPECT_TRUE(gives(op::kSoftmax, {input, -3, 2.0, true},
                    {generate(input.type, [&](const Position& at) { return std::log(share(at)); })}));
}

TEST(InternalNormalize, GivesLayerAndRmsNormalization) {
  const Tensor input = random_floats({3, 5, 7});
  const Tensor scale = random_floats({5, 7}, 2);
  const Tensor bias = random_floats({3, 1, 1}, 3);
  const Reader x(input);
  const auto average = [&](std::int64_t row, double center, int power) {
    double sum = 0;
    for_each_position({5, 7},
                      [&](const Position& at) { sum += std::pow(x({row, at[0], at[1]}) - center, power); });
    return sum / 35;
  };
  for (const bool subtract_mean : {true, false}) {
    const auto mean = [&](const Position& at) { return subtract_mean ? average(at[0], 0, 1) : 0; };
    const auto factor = [&](const Position& at) {
      return 1 / std::sqrt(average(at[0], mean(at), 2) + 0.125);
    };
    const Tensor expected =
        generate(input.type, [&, s = Reader(scale), b = Reader(bias)](const Position& at) {
          return (x(at) - mean(at)) * factor(at) * s(at) + b(at);
        });
    EXPECT_TRUE(gives(op::kNormalize, {input, scale, bias, 1, 0.125, subtract_mean},
                      {expected, generate(bias.type, mean), generate(bias.type, factor)}));
  }
  EXPECT_TRUE(gives(op::kNormalize, {f32({2}, {1, 5}), kAbsent, kAbsent, 0, 0.0, true}, {f32({2}, {-1, 1})}));
}

TEST(InternalSearch, FindsAndRanksElementsOfAnyType) {
  for (const OperandCode code : {kTensorFloat32, kTensorFloat16, kTensorInt8, kTensorInt64}) {
    const Tensor input = tensor_of({code, {4, 2}}, {-2, 0, 3, -5, 3, -5, -7, 0});
    EXPECT_TRUE(gives(op::kArgExtreme, {input, 0, true}, {list({1, 0})}));
    EXPECT_TRUE(gives(op::kArgExtreme, {input, 0, false, true, true}, {i32({1, 2}, {3, 2})}));
    EXPECT_TRUE(gives(op::kTopK, {input, list({3}), 0, true},
                      {tensor_of({code, {3, 2}}, {3, 0, 3, 0, -2, -5}), i64({3, 2}, {1, 0, 2, 3, 0, 1})}));
    EXPECT_TRUE(gives(op::kTopK, {input, list({1}), -1, false},
                      {tensor_of({code, {4, 1}}, {-2, -5, -5, -7}), i32({4, 1}, {0, 1, 1, 0})}));
    EXPECT_TRUE(gives(op::kNonZero, {tensor_of({code, {2, 2}}, {0, -1, 2, 0})}, {i64({2, 2}, {0, 1, 1, 0})}));
    EXPECT_TRUE(gives(op::kUnique, {input, false},
                      {tensor_of({code, {5}}, {-2, 0, 3, -5, -7}), list({0, 1, 2, 3, 6}),
                       list({0, 1, 2, 3, 2, 3, 4, 1}), list({1, 2, 2, 2, 1})}));
    EXPECT_TRUE(gives(op::kUnique, {input, true, 0},
                      {tensor_of({code, {3, 2}}, {-7, 0, -2, 0, 3, -5}), list({3, 0, 1}), list({1, 2, 2, 0}),
                       list({1, 1, 2})}));
    EXPECT_TRUE(fails(op::kTopK, {input, list({5}), 0, true}, {input.type, {kTensorInt64}}));
  }
  EXPECT_TRUE(gives(op::kTopK, {f32({3}, {kInf, kNan, 0}), list({2}), 0, true},
                    {f32({2}, {kNan, kInf}), list({1, 0})}));
  EXPECT_TRUE(gives(op::kNonZero, {b8({2}, {0, 0})}, {i64({0, 1}, {})}));
}

TEST(InternalSearch, TopKKeepsTiesInOrderForShortAndLongResults) {
  Numbers numbers;
  for (int i = 0; i < 100; ++i) numbers.push_back(i * 37 % 23);
  Numbers order(numbers.size());
  std::iota(order.begin(), order.end(), 0);
  const auto number_at = [&](double position) { return numbers[static_cast<std::size_t>(position)]; };
  std::ranges::stable_sort(order, {}, number_at);
  for (const std::uint32_t count : {1, 7, 64, 65, 100}) {
    const Numbers positions(order.begin(), order.begin() + count);
    Numbers values(count);
    std::ranges::transform(positions, values.begin(), number_at);
    EXPECT_TRUE(gives(op::kTopK, {f32({100}, numbers), list({static_cast<double>(count)}), 0, false},
                      {f32({count}, values), list(positions)}))
        << count;
  }
}

TEST(InternalNonMaxSuppression, ADroppedBoxDropsNoOtherAndTiesGoToTheFirst) {
  // Each box overlaps only its neighbours.
  const Tensor boxes = f32({1, 4, 4}, {0, 0, 1, 2, 0, 1, 1, 3, 0, 2, 1, 4, 0, 3, 1, 5});
  EXPECT_TRUE(gives(op::kNonMaxSuppression,
                    {boxes, f32({1, 1, 4}, {1, 1, 1, 1}), list({9}), f32({1}, {0.25})},
                    {i64({2, 3}, {0, 0, 0, 0, 0, 2})}));
}

TEST(InternalNonMaxSuppression, DropsOrLowersOverlappingBoxes) {
  // The first two boxes have an intersection over union of 0.5. The second has its corners the other way
  // round.
  const Tensor boxes = f32({1, 3, 4}, {0, 0, 2, 2, 2, 1, 0, 0, 5, 5, 6, 6});
  const Tensor scores = f32({1, 2, 3}, {0.9, 0.8, 0.1, 0.3, 0.6, 0.7});
  const auto number = [](double value) { return f32({1}, {value}); };
  EXPECT_TRUE(gives(op::kNonMaxSuppression, {boxes, scores, list({9}), number(0.4), number(0.2)},
                    {i64({3, 3}, {0, 0, 0, 0, 1, 2, 0, 1, 1})}));
  EXPECT_TRUE(gives(
      op::kNonMaxSuppression, {boxes, scores, list({2}), number(0.5), kAbsent, false, number(0.125)},
      {i32({4, 3}, {0, 0, 0, 0, 0, 1, 0, 1, 2, 0, 1, 1}), f32({4}, {0.9, 0.8 * std::exp(-1.0), 0.7, 0.6})}));
  EXPECT_TRUE(gives(op::kNonMaxSuppression,
                    {f32({1, 2, 4}, {1, 1, 2, 2, 2.9, 1, 2, 2}), f32({1, 1, 2}, {1, 2}), list({9}),
                     number(0.01), kAbsent, true},
                    {i64({1, 3}, {0, 0, 1})}));
}

}  // namespace
}  // namespace nnemu::test
