#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "cpu_ref/sampling/philox.h"
#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

using enum OperationCode;

const OperandType kIntegers{OperandCode::kTensorInt32};

Numbers draw(const Numbers& key, std::int32_t samples) {
  const cpu::Tensor logits = f32({1, 3}, {std::log(1.0), std::log(3.0), std::log(6.0)});
  return run(kRandomMultinomial, {logits, samples, i32({2}, key)}, {kIntegers})->at(0).numbers();
}

TEST(Sampling, ComputesItsSamples) { expect_all_compute(add_sampling_samples); }

// These known-answer vectors are published with the authors' Random123 library.
TEST(Philox, GivesThePublishedBlocks) {
  EXPECT_EQ(cpu::Philox(0, 0).block(0), (cpu::Philox::Block{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  EXPECT_EQ(cpu::Philox(0x299f31d0a4093822, 0x0370734413198a2e).block(0x85a308d3243f6a88),
            (cpu::Philox::Block{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST(Multinomial, DrawsInProportion) {
  const Numbers classes = draw({1, -2}, 10000);
  EXPECT_NEAR(std::ranges::count(classes, 0), 1000, 150);
  EXPECT_NEAR(std::ranges::count(classes, 1), 3000, 150);
  EXPECT_NEAR(std::ranges::count(classes, 2), 6000, 150);
}

TEST(Multinomial, RepeatsForEveryKeyEvenZero) {
  EXPECT_EQ(draw({0, 0}, 50), draw({0, 0}, 50));
  EXPECT_NE(draw({0, 0}, 50), draw({0, 1}, 50));
  EXPECT_NE(draw({0, 0}, 50), draw({1, 0}, 50));
}

TEST(Sampling, RejectsInvalidOperandsAtRunTime) {
  const cpu::Tensor one = f32({1, 1}, {1});
  const cpu::Tensor key = i32({2}, {1, 2});
  EXPECT_TRUE(
      fails(kRandomMultinomial, {f32({1, 1}, {std::nan("")}), 1, key}, {kIntegers}, "no finite value"));
  EXPECT_TRUE(fails(kRandomMultinomial, {one, -1, key}, {kIntegers}, "samples is -1"));
  EXPECT_TRUE(fails(kRandomMultinomial, {one, 1, i32({1}, {1})}, {kIntegers}, "key has shape [1]"));
  EXPECT_TRUE(fails(kLshProjection, {one, one, kOmitted, 2}, {kIntegers}, "weights must be given"));
  EXPECT_TRUE(fails(kLshProjection, {one, key, f32({1}, {1}), 2}, {kIntegers}, "weights has shape [1]"));
  EXPECT_TRUE(fails(kLshProjection, {one, one, kOmitted, 4}, {kIntegers}, "kind is 4"));
  EXPECT_TRUE(fails(kLshProjection, {f32({1, 33}, Numbers(33)), one, kOmitted, 1}, {kIntegers}, "33 bits"));
}

}  // namespace
}  // namespace nnemu::test
