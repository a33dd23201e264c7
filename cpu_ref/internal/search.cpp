#include "runtime/operations/internal/search.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "cpu_ref/detection/box.h"
#include "cpu_ref/internal/element_types.h"
#include "cpu_ref/internal/kernels.h"
#include "cpu_ref/simd/vector_types.h"

namespace nnemu::cpu::internal {
namespace {

// Turns elements of any type into unsigned keys that have the same order, so that one sort serves them all.
class SortKeys {
 public:
  explicit SortKeys(const OperandType& type)
      : wide_(is_float(type.code) || is_quantized(type.code) ? OperandCode::kTensorFloat64
              : type.code == OperandCode::kTensorUint64      ? type.code
                                                             : OperandCode::kTensorInt64),
        widen_(element_converter(type, {wide_})),
        count_(type.elements()) {}

  // Returns the keys of input 0. With `descending`, the largest element gets the smallest key. NaN counts as
  // larger than every number, and -0 equals +0.
  const std::uint64_t* compute(const KernelCall& call, bool descending) const {
    constexpr std::uint64_t kSignBit = std::uint64_t{1} << 63;
    auto* const bytes = call.scratch.take<std::byte>(count_ * sizeof(std::uint64_t));
    widen_(call.inputs[0].data, bytes, count_);
    for (std::byte* at = bytes; at != bytes + count_ * sizeof(std::uint64_t); at += sizeof(std::uint64_t)) {
      std::uint64_t key = 0;
      std::memcpy(&key, at, sizeof(key));
      if (wide_ == OperandCode::kTensorInt64) key ^= kSignBit;
      if (wide_ == OperandCode::kTensorFloat64) {
        const auto number = std::bit_cast<double>(key);
        key = std::isnan(number) ? ~std::uint64_t{0} : number < 0 ? ~key : key | kSignBit;
      }
      if (descending) key = ~key;
      std::memcpy(at, &key, sizeof(key));
    }
    return reinterpret_cast<const std::uint64_t*>(bytes);
  }

 private:
  OperandCode wide_;
  ElementConverter widen_;
  std::size_t count_;
};

// Writes, for each line, the index of its best element. `replaces` says whether an element is better than the
// best so far.
template <class T, class Replaces>
void find_extremes(const T* values, AxisShape shape, IndexWriter output, const Replaces& replaces) {
  for (std::size_t line = 0; line < shape.outer * shape.inner; ++line) {
    const T* first = values + shape.line_start(line);
    std::size_t best = 0;
    T best_value = *first;
    for (std::size_t i = 1; i < shape.length; ++i) {
      if (!replaces(first[i * shape.inner], best_value)) continue;
      best = i;
      best_value = first[i * shape.inner];
    }
    output.set(line, best);
  }
}

Result<Kernel> make_arg_extreme(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  NNEMU_TRY_VALUE(axis, arguments.axis(1, spec.inputs[0].rank()));
  return [shape = AxisShape::of(spec.inputs[0].dimensions(), axis), keys = SortKeys(*spec.inputs[0].type),
          largest = arguments.flag(2), prefer_last = arguments.flag(4),
          code = spec.outputs[0].code](const KernelCall& call) {
    const IndexWriter output(call.outputs[0], code);
    if (call.inputs[0].code() == OperandCode::kTensorFloat32 && largest && !prefer_last) {
      find_extremes(call.input<float>(0), shape, output,
                    [](float next, float best) { return !(next <= best) && !std::isnan(best); });
    } else {
      find_extremes(keys.compute(call, largest), shape, output,
                    [prefer_last](std::uint64_t next, std::uint64_t best) {
                      return next < best || (prefer_last && next == best);
                    });
    }
    return Status();
  };
}

using RankedKey = std::pair<std::uint64_t, std::size_t>;

// Writes the `count` smallest keys of a line and their positions to the start of `ranked`, in order. `ranked`
// has room for the whole line.
void rank_smallest(const std::uint64_t* keys, AxisShape shape, std::size_t count, RankedKey* ranked) {
  // Insertion has the fewest unpredictable branches, but its cost grows with the length of the list.
  constexpr std::size_t kMostInserted = 64;
  if (count > kMostInserted) {
    for (std::size_t i = 0; i < shape.length; ++i) ranked[i] = {keys[i * shape.inner], i};
    std::nth_element(ranked, ranked + count, ranked + shape.length);
    std::sort(ranked, ranked + count);
    return;
  }
  for (std::size_t i = 0; i < shape.length; ++i) {
    const std::uint64_t key = keys[i * shape.inner];
    if (i >= count && key >= ranked[count - 1].first) continue;
    std::size_t at = std::min(i, count - 1);
    for (; at > 0 && key < ranked[at - 1].first; --at) ranked[at] = ranked[at - 1];
    ranked[at] = {key, i};
  }
}

Result<Kernel> make_top_k(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  NNEMU_TRY_VALUE(axis, arguments.axis(2, spec.inputs[0].rank()));
  return [input = AxisShape::of(spec.inputs[0].dimensions(), axis),
          output = AxisShape::of(spec.outputs[0].dimensions, axis), keys = SortKeys(*spec.inputs[0].type),
          largest = arguments.flag(3), bytes = spec.outputs[0].element_bytes(),
          code = spec.outputs[1].code](const KernelCall& call) {
    const std::uint64_t* all_keys = keys.compute(call, largest);
    auto* const ranked = call.scratch.take<RankedKey>(input.length);
    for (std::size_t line = 0; line < input.outer * input.inner; ++line) {
      const std::size_t start = input.line_start(line);
      rank_smallest(all_keys + start, input, output.length, ranked);
      for (std::size_t i = 0, to = output.line_start(line); i < output.length; ++i, to += output.inner) {
        std::memcpy(call.outputs[0] + to * bytes,
                    call.inputs[0].data + (start + ranked[i].second * input.inner) * bytes, bytes);
        IndexWriter(call.outputs[1], code).set(to, ranked[i].second);
      }
    }
    return Status();
  };
}

Result<Kernel> make_non_zero(const KernelSpec& spec) {
  const OperandType& input = *spec.inputs[0].type;
  return [to_booleans = element_converter(input, {OperandCode::kTensorBool8}), shape = input.dimensions,
          count = input.elements(), code = spec.outputs[0].code](const KernelCall& call) {
    auto* const is_set = call.scratch.take<std::byte>(count);
    to_booleans(call.inputs[0].data, is_set, count);
    std::uint32_t found = 0;
    for (std::size_t i = 0; i < count; ++i) {
      if (is_set[i] == std::byte{0}) continue;
      for (std::size_t axis = shape.size(), rest = i; axis-- > 0; rest /= shape[axis])
        IndexWriter(call.outputs[0], code).set(found * shape.size() + axis, rest % shape[axis]);
      ++found;
    }
    call.output_dimensions[0][0] = found;
    return Status();
  };
}

// Returns the positions along the axis, grouped by equal slices. The groups are in ascending order of their
// slices.
std::vector<std::vector<std::size_t>> group_equal_slices(const std::uint64_t* keys, AxisShape shape) {
  const auto comes_before = [&](std::size_t a, std::size_t b) {
    for (std::size_t line = 0; line < shape.outer * shape.inner; ++line) {
      const std::uint64_t* first = keys + shape.line_start(line);
      if (first[a * shape.inner] != first[b * shape.inner])
        return first[a * shape.inner] < first[b * shape.inner];
    }
    return false;
  };
  std::vector<std::size_t> order(shape.length);
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), comes_before);
  std::vector<std::vector<std::size_t>> groups;
  for (const std::size_t position : order) {
    if (groups.empty() || comes_before(groups.back().front(), position)) groups.emplace_back();
    groups.back().push_back(position);
  }
  return groups;
}

// The outputs are the unique slices, the position of each one's first occurrence, the index of the unique
// slice for each input position, and the number of occurrences of each.
Result<Kernel> make_unique(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  NNEMU_TRY_VALUE(axis, arguments.axis(2, spec.outputs[0].rank()));
  return [axis, shape = AxisShape::of(spec.outputs[0].dimensions, axis),
          keys = SortKeys(*spec.inputs[0].type), sorted = arguments.flag(1),
          types = std::vector(spec.outputs.begin(), spec.outputs.end())](const KernelCall& call) {
    std::vector<std::vector<std::size_t>> groups = group_equal_slices(keys.compute(call, false), shape);
    if (!sorted) std::sort(groups.begin(), groups.end());
    const auto indices = [&](std::size_t output) {
      return IndexWriter(call.outputs[output], types[output].code);
    };
    const std::size_t run_bytes = shape.inner * types[0].element_bytes();
    for (std::size_t group = 0; group < groups.size(); ++group) {
      const std::size_t first = groups[group].front();
      for (std::size_t i = 0; i < shape.outer; ++i)
        std::copy_n(call.inputs[0].data + (i * shape.length + first) * run_bytes, run_bytes,
                    call.outputs[0] + (i * groups.size() + group) * run_bytes);
      indices(1).set(group, first);
      for (const std::size_t position : groups[group]) indices(2).set(position, group);
      indices(3).set(group, groups[group].size());
    }
    call.output_dimensions[0][axis] = call.output_dimensions[1][0] = call.output_dimensions[3][0] =
        static_cast<std::uint32_t>(groups.size());
    return Status();
  };
}

struct ScoredBox {
  Box box;
  float score;
  std::size_t index;
};

// The values are a centre and a size if `centered` is set. Otherwise they are any two opposite corners.
Box box_from(const float* values, bool centered) {
  const auto [a, b, c, d] = Box::at(values);
  if (centered) return {a - c / 2, b - d / 2, a + c / 2, b + d / 2};
  return {std::min(a, c), std::min(b, d), std::max(a, c), std::max(b, d)};
}

// The boxes that hard suppression has chosen. Most pairs of boxes are apart, so they are kept in blocks that
// vector instructions can pass over without a branch for each box.
class ChosenBoxes {
 public:
  void add(const Box& box) {
    if (count_ % kBlockSize == 0) blocks_.emplace_back();
    Block& block = blocks_.back();
    const std::size_t at = count_++ % kBlockSize;
    block.x1[at] = box.x1;
    block.y1[at] = box.y1;
    block.x2[at] = box.x2;
    block.y2[at] = box.y2;
  }

  bool suppress(const Box& box, float iou_threshold) const {
    for (std::size_t first = 0; first < count_; first += kBlockSize) {
      const Block& block = blocks_[first / kBlockSize];
      const auto overlaps =
          (block.x1 < box.x2) & (box.x1 < block.x2) & (block.y1 < box.y2) & (box.y1 < block.y2);
      const auto halves = std::bit_cast<std::array<std::uint64_t, 2>>(overlaps);
      if ((halves[0] | halves[1]) == 0 && iou_threshold >= 0) continue;
      for (std::size_t at = 0; at < std::min(kBlockSize, count_ - first); ++at) {
        if (overlaps[at] == 0 && iou_threshold >= 0) continue;
        const Box chosen{block.x1[at], block.y1[at], block.x2[at], block.y2[at]};
        if (intersection_over_union(chosen, box) > iou_threshold) return true;
      }
    }
    return false;
  }

 private:
  static constexpr std::size_t kBlockSize = 4;

  struct Block {
    simd::Vector<float, kBlockSize * sizeof(float)> x1, y1, x2, y2;
  };

  std::vector<Block> blocks_;
  std::size_t count_ = 0;
};

struct SuppressionRule {
  float iou_threshold;
  float score_threshold;
  // The parameter of Soft-NMS. If it is 0, no scores are lowered.
  float sigma;

  // Returns up to `limit` of the candidates, best first. It leaves `candidates` in no particular state.
  std::vector<ScoredBox> select(std::vector<ScoredBox>& candidates, std::int64_t limit) const {
    std::vector<ScoredBox> chosen;
    const auto wants_more = [&] { return std::ssize(chosen) < limit && !candidates.empty(); };
    if (sigma > 0) {
      while (wants_more()) chosen.push_back(take_best(candidates));
      return chosen;
    }
    // The scores never change, so a candidate is compared with the chosen boxes only when its turn comes.
    const auto is_worse = [](const ScoredBox& a, const ScoredBox& b) {
      return a.score < b.score || (a.score == b.score && a.index > b.index);
    };
    ChosenBoxes better;
    for (std::ranges::make_heap(candidates, is_worse); wants_more(); candidates.pop_back()) {
      std::ranges::pop_heap(candidates, is_worse);
      const ScoredBox next = candidates.back();
      if (better.suppress(next.box, iou_threshold)) continue;
      better.add(next.box);
      chosen.push_back(next);
    }
    return chosen;
  }

  // Removes and returns the best candidate. Those that overlap it are dropped, or have their scores lowered.
  ScoredBox take_best(std::vector<ScoredBox>& candidates) const {
    const ScoredBox best = *std::ranges::max_element(candidates, {}, &ScoredBox::score);
    std::size_t kept = 0;
    for (ScoredBox candidate : candidates) {
      const float overlap = intersection_over_union(best.box, candidate.box);
      if (overlap > 0) candidate.score *= std::exp(-overlap * overlap / (2 * sigma));
      if (candidate.index != best.index && !(overlap > iou_threshold) && candidate.score > score_threshold)
        candidates[kept++] = candidate;
    }
    candidates.resize(kept);
    return best;
  }
};

Result<Kernel> make_non_max_suppression(const KernelSpec& spec) {
  const op::Arguments arguments(spec);
  NNEMU_TRY_VALUE(limit, arguments.single(2));
  return [limit, shape = AxisShape::of(spec.inputs[1].dimensions(), 1), centered = arguments.flag(5),
          code = spec.outputs[0].code](const KernelCall& call) {
    const auto number = [&](std::size_t input, float otherwise) {
      const auto* value = optional_input<float>(call, input);
      return value ? *value : otherwise;
    };
    const SuppressionRule rule{number(3, 0), number(4, -std::numeric_limits<float>::infinity()),
                               number(6, 0)};
    const auto [batches, classes, boxes] = shape;
    const IndexWriter selected(call.outputs[0], code);
    std::size_t rows = 0;
    std::vector<ScoredBox> candidates;
    for (std::size_t list = 0; list < batches * classes; ++list) {
      candidates.clear();
      for (std::size_t box = 0; box < boxes; ++box) {
        const float score = call.input<float>(1)[list * boxes + box];
        if (score > rule.score_threshold)
          candidates.push_back(
              {box_from(call.input<float>(0) + (list / classes * boxes + box) * 4, centered), score, box});
      }
      for (const ScoredBox& best : rule.select(candidates, limit)) {
        selected.set(3 * rows, list / classes);
        selected.set(3 * rows + 1, list % classes);
        selected.set(3 * rows + 2, best.index);
        if (call.outputs.size() > 1) call.output<float>(1)[rows] = best.score;
        ++rows;
      }
    }
    for (Dimensions& dimensions : call.output_dimensions) dimensions[0] = static_cast<std::uint32_t>(rows);
    return Status();
  };
}

}  // namespace

void add_searches(KernelMakers& all) {
  all[op::kArgExtreme] = make_arg_extreme;
  all[op::kTopK] = make_top_k;
  all[op::kNonZero] = make_non_zero;
  all[op::kUnique] = make_unique;
  all[op::kNonMaxSuppression] = via_floats(make_non_max_suppression);
}

}  // namespace nnemu::cpu::internal
