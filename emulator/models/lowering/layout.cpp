#include "emulator/models/lowering/layout.h"

#include <algorithm>
#include <numeric>

#include "emulator/models/lowering/movement.h"

namespace nnemu::source {

Value change_layout(Emitter& emitter, const Value& x, const Integers& permutation) {
  Emitter::Transposition whole{x, permutation};
  if (const Emitter::Transposition* earlier = emitter.layout_change_behind(x)) {
    whole.source = earlier->source;
    for (std::int32_t& axis : whole.permutation) axis = earlier->permutation[axis];
  }
  if (std::ranges::is_sorted(whole.permutation)) return whole.source;
  Value result = transpose(emitter, whole.source, whole.permutation);
  emitter.note_layout_change(result, std::move(whole));
  return result;
}

Value in_source_layout(Emitter& emitter, const Values& inputs, const LayoutFunction& apply) {
  const std::size_t rank = std::ranges::max(inputs, {}, &Value::rank).rank();
  const auto changed = std::ranges::find_if(inputs, [&](const Value& input) {
    return input.rank() == rank && emitter.layout_change_behind(input) != nullptr;
  });
  // `back` starts as the identity, and becomes the inverse of the layout change if there is one.
  Integers back(rank);
  std::iota(back.begin(), back.end(), 0);
  if (changed == inputs.end()) return apply(inputs, back);

  const Integers permutation = emitter.layout_change_behind(*changed)->permutation;
  for (std::size_t axis = 0; axis < rank; ++axis) back[permutation[axis]] = static_cast<std::int32_t>(axis);
  Values sources;
  for (const Value& input : inputs) {
    const bool is_one_number = input.elements() == 1 && input.rank() < rank;
    sources.push_back(is_one_number ? input
                                    : change_layout(emitter, input.as(with_rank(input.shape(), rank)), back));
  }
  return change_layout(emitter, apply(sources, permutation), permutation);
}

}  // namespace nnemu::source
