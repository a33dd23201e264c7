#pragma once

#include <cstdint>
#include <span>

#include "cpu_ref/detection/box.h"
#include "runtime/operations/detection/detection.h"

// Non-maximum suppression (NMS), which keeps the best of a set of overlapping boxes. Each function works in
// place and returns a prefix of its list. Ties go to the lowest label and then the lowest box. NaN ranks
// last.
namespace nnemu::cpu {

struct Candidate {
  float score;
  std::uint32_t label;
  std::uint32_t box;  // It is an index into the list of boxes.
};

using Candidates = std::span<Candidate>;

bool ranks_higher(const Candidate& a, const Candidate& b);

// Returns the `limit` best candidates, best first.
Candidates keep_best(Candidates candidates, std::size_t limit);

// Runs greedy NMS. It selects candidates from the best down, and skips any whose IoU with a selected one is
// at least `iou_threshold`. `corners` holds four numbers for each box.
Candidates suppress_overlaps(Candidates candidates, const float* corners, float iou_threshold,
                             std::size_t limit);

// Runs Soft-NMS (Bodla et al., 2017). It repeatedly selects the best candidate, and lowers the other scores
// according to their overlap with it.
Candidates suppress_by_decay(Candidates candidates, const float* corners,
                             const ops::BoxSuppressionParameters& parameters);

}  // namespace nnemu::cpu
