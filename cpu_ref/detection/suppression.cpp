#include "cpu_ref/detection/suppression.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>

namespace nnemu::cpu {
namespace {

Box box_of(const Candidate& candidate, const float* corners) {
  return Box::at(corners + 4 * std::size_t{candidate.box});
}

float decay_factor(float iou, const ops::BoxSuppressionParameters& parameters) {
  using Decay = ops::BoxSuppressionParameters::Decay;
  if (parameters.decay == Decay::kGaussian) return std::exp(-iou * iou / parameters.sigma);
  if (iou < parameters.iou_threshold) return 1;
  return parameters.decay == Decay::kLinear ? 1 - iou : 0;
}

}  // namespace

bool ranks_higher(const Candidate& a, const Candidate& b) {
  const auto sort_key = [](const Candidate& candidate) {
    const float sort_score =
        std::isnan(candidate.score) ? std::numeric_limits<float>::infinity() : -candidate.score;
    return std::tuple(sort_score, candidate.label, candidate.box);
  };
  return sort_key(a) < sort_key(b);
}

Candidates keep_best(Candidates candidates, std::size_t limit) {
  const Candidates best = candidates.first(std::min(limit, candidates.size()));
  std::partial_sort(candidates.begin(), candidates.begin() + std::ssize(best), candidates.end(),
                    [](const Candidate& a, const Candidate& b) { return ranks_higher(a, b); });
  return best;
}

// The limit is usually reached early, so the list is a heap that is sorted only as far as it is read. The
// heap is at the back of the list, and the selected candidates fill the front.
Candidates suppress_overlaps(Candidates candidates, const float* corners, float iou_threshold,
                             std::size_t limit) {
  const auto ranks_lower = [](const Candidate& a, const Candidate& b) { return ranks_higher(b, a); };
  auto heap_end = candidates.rend();
  std::make_heap(candidates.rbegin(), heap_end, ranks_lower);
  std::size_t taken = 0;
  while (heap_end != candidates.rbegin() && taken < limit) {
    std::pop_heap(candidates.rbegin(), heap_end, ranks_lower);
    const Candidate next = *--heap_end;
    const auto overlaps = [&, box = box_of(next, corners)](const Candidate& better) {
      return intersection_over_union(box, box_of(better, corners)) >= iou_threshold;
    };
    if (std::ranges::none_of(candidates.first(taken), overlaps)) candidates[taken++] = next;
  }
  return candidates.first(taken);
}

Candidates suppress_by_decay(Candidates candidates, const float* corners,
                             const ops::BoxSuppressionParameters& parameters) {
  std::size_t taken = 0;
  for (; taken < std::min(candidates.size(), parameters.limit); ++taken) {
    std::swap(candidates[taken], *std::ranges::min_element(candidates.subspan(taken), ranks_higher));
    const Box best = box_of(candidates[taken], corners);
    std::size_t left = taken + 1;
    for (Candidate candidate : candidates.subspan(left)) {
      candidate.score *= decay_factor(intersection_over_union(box_of(candidate, corners), best), parameters);
      if (!(candidate.score < parameters.keep_threshold)) candidates[left++] = candidate;
    }
    candidates = candidates.first(left);
  }
  return candidates.first(taken);
}

}  // namespace nnemu::cpu
