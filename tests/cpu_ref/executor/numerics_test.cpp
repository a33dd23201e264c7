#include <limits>

#include "tests/cpu_ref/executor/fixtures.h"

namespace nnemu::test {
namespace {

constexpr auto kHalf = cpu::Precision::kFloat16;

// Computes sqrt(x * x), whose intermediate result can overflow although its input and output are small.
double magnitude_of(double value, const cpu::Numerics& numerics, bool relaxed = false) {
  Graph graph;
  const auto x = graph.input(floats({1}));
  const auto root = graph.add(kSqrt, {graph.add(kMul, {x, x, 0})});
  if (relaxed) graph.relax_float32();
  return cpu::evaluate(*graph.finish({root}), std::vector{f32({1}, {value})}, numerics)->front().numbers()[0];
}

TEST(Numerics, Float16StorageOverflowsAndUnderflows) {
  EXPECT_EQ(magnitude_of(300, {}), 300);
  EXPECT_EQ(magnitude_of(300, {.storage = kHalf}), std::numeric_limits<double>::infinity());
  EXPECT_EQ(magnitude_of(1e-4, {.storage = kHalf}), 0);
  EXPECT_EQ(magnitude_of(300, {.accumulation = kHalf}), 300);
}

TEST(Numerics, Float16StorageRoundsInputsAndConstants) {
  const auto outputs = run(kSub, {f32({2}, {2049, 2048}), constant(f32({2}, {2048, 2049})), 0}, {floats({})},
                           {.storage = kHalf});
  EXPECT_TRUE(matches(outputs->front(), f32({2}, {0, 0})));
}

TEST(Numerics, Float16CanBeLimitedToRelaxedModelsAndSomeOperations) {
  EXPECT_EQ(magnitude_of(300, {.storage = kHalf, .only_if_relaxed = true}), 300);
  EXPECT_GT(magnitude_of(300, {.storage = kHalf, .only_if_relaxed = true}, true), 1e30);
  EXPECT_EQ(magnitude_of(300, {.storage = kHalf, .keep_float32 = {kMul, kSqrt}}), 300);
}

TEST(Numerics, RoundingReachesQuantizedKernels) {
  const auto product = [](cpu::Rounding rounding) {
    return run(kMul, {qs8({3}, 1, 0, {1, 2, 3}), qs8({1}, 1, 0, {1}), 0},
               {{OperandCode::kTensorQuant8AsymmSigned, {}, 4}}, {.rounding = rounding})
        ->front()
        .numbers();
  };
  EXPECT_THAT(product(cpu::Rounding::kDouble), ElementsAre(1, 1, 1));
  EXPECT_THAT(product(cpu::Rounding::kSingle), ElementsAre(0, 1, 1));
  EXPECT_THAT(product(cpu::Rounding::kHalfEven), ElementsAre(0, 0, 1));
  EXPECT_THAT(product(cpu::Rounding::kTruncate), ElementsAre(0, 0, 0));
}

}  // namespace
}  // namespace nnemu::test
