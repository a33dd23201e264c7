#pragma once

#include <cstdint>
#include <span>

#include "cpu_ref/detection/box.h"
#include "runtime/operations/detection/detection.h"

// Non-maximum suppression: of boxes that overlap, keep the best. Each function works in place, and returns
// the front of the list that it was given. Equal scores go by lowest label, then lowest box; NaN is last.
namespace nnemu::cpu {

struct Candidate {
  float score;
  std::uint32_t label;
  std::uint32_t box;  // Its index among the boxes.
};

using Candidates = std::span<Candidate>;

bool ranks_higher(const Candidate& a, const Candidate& b);

// The best, in order.
Candidates keep_best(Candidates candidates, std::size_t limit);

// Takes candidates from the best down, passing over any that overlap one already taken by `iou_threshold` or
// more. `corners` holds four numbers for each box.
Candidates suppress_overlaps(Candidates candidates, const float* corners, float iou_threshold,
                             std::size_t limit);

// Takes the best candidate again and again. Each time, the other scores fall by their overlap with it.
Candidates suppress_by_decay(Candidates candidates, const float* corners,
                             const ops::BoxSuppressionParameters& parameters);

}  // namespace nnemu::cpu
