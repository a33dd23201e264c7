// Operators that reshape, join, repeat or pad.

#include <algorithm>

#include "emulator/models/tflite/lowerings/fused.h"
#include "emulator/models/tflite/lowerings/lowering.h"

namespace nnemu::tflite {
namespace {

Integers requested_shape(const Node& node) {
  if (node.input_count() > 1 && node.stored().inputs()->Get(1) != -1) {
    const Value shape = node.input(1);
    if (shape.rank() == 1 && shape.code() == kI32) return shape.integers();
  }
  const std::span<const std::int32_t> option = span_of(node.options<fb::ReshapeOptions>().new_shape());
  if (option.size() > kMaxRank) malformed("its shape has {} dimensions", option.size());
  const bool means_scalar = option.size() == 1 && option[0] == 0;
  return means_scalar ? Integers{} : Integers(option.begin(), option.end());
}

void lower_reshape(const Node& node, Emitter& /*graph*/) {
  const Value x = node.input(0);
  Integers sizes = requested_shape(node);
  if (const auto open = std::ranges::find(sizes, -1); open != sizes.end()) {
    *open = 1;
    const std::size_t rest = x.type.with_dimensions(to_shape(sizes)).elements();
    *open = static_cast<std::int32_t>(x.elements() / std::max<std::size_t>(rest, 1));
  }
  node.set_copied(x.as(to_shape(sizes)));
}

void lower_squeeze(const Node& node, Emitter& /*graph*/) {
  const Value x = node.input(0);
  const std::span<const std::int32_t> listed = span_of(node.options<fb::SqueezeOptions>().axes());
  if (listed.size() > kMaxRank) malformed("it lists {} axes", listed.size());
  std::vector<bool> is_listed(x.rank());
  for (const std::int32_t axis : listed) is_listed[axis_in(x.rank(), axis)] = true;
  Dimensions shape;
  for (std::size_t axis = 0; axis < x.rank(); ++axis) {
    if (listed.empty() ? x.dimension(axis) != 1 : !is_listed[axis]) shape.push_back(x.dimension(axis));
  }
  node.set_copied(x.as(shape));
}

void lower_expand_dims(const Node& node, Emitter& /*graph*/) {
  const Value x = node.input(0);
  Dimensions shape = x.shape();
  shape.insert(shape.begin() + node.axis(1, x.rank() + 1), 1);
  node.set_copied(x.as(shape));
}

void lower_transpose(const Node& node, Emitter& graph) {
  const Value x = node.input(0);
  Integers permutation = node.integers(1);
  for (std::int32_t& axis : permutation) axis = static_cast<std::int32_t>(axis_in(x.rank(), axis));
  node.set_copied(transpose(graph, x, permutation));
}

void lower_concatenation(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::ConcatenationOptions>();
  Values parts = node.inputs();
  for (Value& part : parts) {
    if (part.rank() == 0) part = part.as({1});
  }
  const Value joined =
      concatenate(graph, parts, axis_in(parts[0].rank(), options.axis()), node.output_type());
  node.set(activate(graph, joined, options.activation()));
}

void lower_pack(const Node& node, Emitter& graph) {
  const Values parts = node.inputs();
  node.set_copied(stack(graph, parts, axis_in(parts[0].rank() + 1, node.options<fb::PackOptions>().axis())));
}

void lower_tile(const Node& node, Emitter& graph) {
  node.set_copied(tile(graph, node.input(0), to_shape(node.integers(1))));
}

void lower_broadcast_to(const Node& node, Emitter& graph) {
  node.set_copied(broadcast_to(graph, node.input(0), to_shape(node.integers(1))));
}

void lower_fill(const Node& node, Emitter& graph) {
  node.set_copied(broadcast_to(graph, node.input(1).as({}), to_shape(node.integers(0))));
}

void lower_pad(const Node& node, Emitter& graph) {
  node.set_copied(pad(graph, node.input(0), node.integers(1), node.optional_input(2)));
}

void lower_mirror_pad(const Node& node, Emitter& graph) {
  node.set_copied(
      mirror_pad(graph, node.input(0), node.integers(1), node.options<fb::MirrorPadOptions>().mode()));
}

void lower_reverse(const Node& node, Emitter& graph) {
  Value x = node.input(0);
  for (const std::int32_t axis : node.integers(1)) {
    const AxisView view = view_around(x, axis_in(x.rank(), axis));
    const auto flip = [&](const Values& in) {
      return graph.emit(OperationCode::kReverse, {in[0], Integers{view.axis}});
    };
    x = move_any_type(graph, {view.value}, flip).as(x.shape());
  }
  node.set_copied(x);
}

}  // namespace

Lowerings layout_lowerings() {
  using enum fb::Code;
  return {{RESHAPE, lower_reshape},
          {SQUEEZE, lower_squeeze},
          {EXPAND_DIMS, lower_expand_dims},
          {TRANSPOSE, lower_transpose},
          {CONCATENATION, lower_concatenation},
          {PACK, lower_pack},
          {TILE, lower_tile},
          {BROADCAST_TO, lower_broadcast_to},
          {FILL, lower_fill},
          {PAD, lower_pad},
          {PADV2, lower_pad},
          {MIRROR_PAD, lower_mirror_pad},
          {REVERSE_V2, lower_reverse}};
}

}  // namespace nnemu::tflite
