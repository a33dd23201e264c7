#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

#include "cpu_ref/detection/suppression.h"
#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

using enum OperationCode;

const OperandType kFloats;
const OperandType kIntegers{OperandCode::kTensorInt32};

std::vector<std::uint32_t> boxes_of(cpu::Candidates candidates) {
  std::vector<std::uint32_t> boxes;
  for (const cpu::Candidate& candidate : candidates) boxes.push_back(candidate.box);
  return boxes;
}

// Returns the NMS inputs for two boxes that have an IoU of 1/2 and scores of 0.75 and 0.5.
std::vector<Argument> two_boxes(double score_threshold, std::int32_t kernel, double keep_threshold) {
  return {f32({2, 2}, {0, 0.75, 0, 0.5}),
          f32({2, 8}, {0, 0, 0, 0, 0, 0, 2, 2, 0, 0, 0, 0, 0, 0, 2, 1}),
          i32({2}, {0, 0}),
          score_threshold,
          -1,
          kernel,
          0.25,
          0.5,
          keep_threshold};
}

Numbers suppressed_scores(const std::vector<Argument>& inputs) {
  return run(kBoxWithNmsLimit, inputs, {kFloats, kFloats, kIntegers, kIntegers})->at(0).numbers();
}

std::vector<Argument> region(const Numbers& box, double image = 0, double stride = 1,
                             std::int32_t samples = 1) {
  return {f32({1, 2, 2, 1}, {1, 2, 3, 4}),
          f32({1, 4}, box),
          i32({1}, {image}),
          1,
          1,
          stride,
          stride,
          samples,
          samples,
          false};
}

TEST(Detection, ComputesItsSamples) { expect_all_compute(add_detection_samples); }

TEST(Suppression, LowersScoresByAGaussian) {
  const Numbers scores = suppressed_scores(two_boxes(0, 2, 0.1));
  ASSERT_EQ(scores.size(), 2);
  EXPECT_NEAR(scores[1], 0.5 * std::exp(-0.5), 1e-6);
}

TEST(Suppression, DropsNothingWithoutAThresholdToKeep) {
  EXPECT_EQ(suppressed_scores(two_boxes(0, 0, 0)), (Numbers{0.75, 0}));
}

TEST(Suppression, MayLeaveNoBoxes) { EXPECT_EQ(suppressed_scores(two_boxes(0.75, 0, 0.1)), Numbers()); }

TEST(Suppression, BreaksTiesByIndexAndPutsNanLast) {
  std::vector<cpu::Candidate> candidates = {{std::nanf(""), 0, 0}, {1, 0, 3}, {1, 0, 1}, {2, 0, 2}};
  EXPECT_EQ(boxes_of(cpu::keep_best(candidates, 9)), (std::vector<std::uint32_t>{2, 1, 3, 0}));
}

TEST(Suppression, GreedyNmsAgreesWithSoftNmsWithHardDecay) {
  std::mt19937 random(1);
  for (const std::size_t limit : {0, 1, 7, 500}) {
    std::vector<float> corners;
    std::vector<cpu::Candidate> candidates;
    for (std::uint32_t box = 0; box < 200; ++box) {
      const auto upto = [&](unsigned end) { return static_cast<float>(1 + random() % end); };
      const float x = upto(20);
      const float y = upto(20);
      corners.insert(corners.end(), {x, y, x + upto(8), y + upto(8)});
      candidates.push_back({upto(30), 0, box});
    }
    std::vector<cpu::Candidate> copy = candidates;
    EXPECT_EQ(boxes_of(cpu::suppress_overlaps(candidates, corners.data(), 0.25F, limit)),
              boxes_of(cpu::suppress_by_decay(
                  copy, corners.data(), {.limit = limit, .iou_threshold = 0.25F, .keep_threshold = 0.5F})));
  }
}

TEST(Detection, RejectsBoxesThatLeaveTheImage) {
  EXPECT_TRUE(fails(kRoiAlign, region({0, 0, 3, 1}), {kFloats}, "within 2 x 2"));
  EXPECT_TRUE(fails(kRoiAlign, region({1, 0, 0, 1}), {kFloats}, "in order"));
  EXPECT_TRUE(fails(kRoiAlign, region({0, std::nan(""), 1, 1}), {kFloats}, "nan"));
  EXPECT_TRUE(fails(kRoiAlign, region({0, 0, 1, 1}, 1), {kFloats}, "batch_indices[0] is 1"));
  EXPECT_TRUE(
      fails(kAxisAlignedBboxTransform,
            {f32({1, 4}, {0, 0, 1, 1}), f32({1, 4}, {0, 0, 0, 0}), i32({1}, {-1}), f32({1, 2}, {5, 5})},
            {kFloats}, "batch_indices[0] is -1"));
}

TEST(Detection, RejectsBadParameters) {
  EXPECT_TRUE(fails(kRoiAlign, region({0, 0, 1, 1}, 0, 0), {kFloats}, "stride_height is 0"));
  EXPECT_TRUE(fails(kRoiAlign, region({0, 0, 1, 1}, 0, 1, 1 << 30), {kFloats}, "from 0 to 256"));
  EXPECT_TRUE(
      fails(kBoxWithNmsLimit, two_boxes(0, 3, 0), {kFloats, kFloats, kIntegers, kIntegers}, "kernel is 3"));
  EXPECT_TRUE(fails(kHeatmapMaxKeypoint, {f32({1, 1, 1, 1}, {1}), f32({1, 4}, {0, 0, 1, 1}), false},
                    {kFloats, kFloats}, "at least 2 x 2"));
}

}  // namespace
}  // namespace nnemu::test
