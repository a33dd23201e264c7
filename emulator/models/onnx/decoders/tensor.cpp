// Operators that read shapes, and that move or look up elements.

#include <limits>
#include <optional>

#include "emulator/models/onnx/decoders/decoders.h"
#include "emulator/models/operators/indexing.h"
#include "emulator/models/operators/layout.h"
#include "emulator/models/operators/onnx/indexing.h"
#include "emulator/models/operators/onnx/movement.h"
#include "emulator/models/operators/shape.h"
#include "emulator/models/operators/slicing.h"

namespace nnemu::source::onnx {
namespace {

using ops::internal::PadMode;
using ops::internal::ScatterMode;

std::optional<std::int32_t> optional_axis(NodeReader& node) {
  return node.has("axis") ? std::optional(node.integer("axis")) : std::nullopt;
}

template <class Kind>
Operator with_int64_result(NodeReader& node) {
  node.set_type(ElementType::kInt64);
  return Kind{};
}

template <class Kind>
Operator with_axes(NodeReader& node) {
  node.set_arguments({node.input(0), node.attribute_or_input("axes", 1)});
  return Kind{};
}

Operator decode_shape(NodeReader& node) {
  node.set_type(ElementType::kInt64);
  return Shape{node.integer("start", 0), node.integer("end", std::numeric_limits<std::int32_t>::max())};
}

Operator decode_constant_of_shape(NodeReader& node) {
  Tensor value = node.has("value") ? node.stored("value") : stored_floats({}, {0});
  if (element_count(value.shape) != 1) invalid("its `value` must have one element");
  value.declared_shape = value.shape = {};
  node.set_type(value.type);
  node.set_arguments({node.input(0), node.constant(value)});
  return Fill{};
}

Operator decode_range(NodeReader& node) {
  node.ignore({"stash_type"});
  return Range{};
}

Operator decode_eye_like(NodeReader& node) {
  node.set_type(node.element_type("dtype", node.input_type(0)));
  return EyeLike{node.integer("k", 0)};
}

Operator decode_reshape(NodeReader& node) {
  node.set_arguments({node.input(0), node.attribute_or_input("shape", 1)});
  return Reshape{.zero_copies_size = !node.flag("allowzero")};
}

Operator decode_transpose(NodeReader& node) {
  node.set_arguments({node.input(0), node.attribute_or_input("perm", 1)});
  return Transpose{};
}

Operator decode_split(NodeReader& node) {
  node.ignore({"num_outputs"});  // It equals the number of the node's outputs.
  node.set_arguments(
      {node.input(0), node.scalar(node.integer("axis", 0)), node.attribute_or_input("split", 1)});
  return Split{};
}

Operator decode_split_to_sequence(NodeReader& node) {
  node.set_type(ElementType::kOther);
  return DeferredSplit{node.integer("axis", 0), node.flag("keepdims", /*fallback=*/true)};
}

// nnemu has no sequence values. It supports only an element of a SplitToSequence result, which it takes
// directly from the tensor that was split.
Operator decode_sequence_at(NodeReader& node) {
  const Node* writer = node.writer_of(0);
  const auto* split = writer == nullptr ? nullptr : writer->op.as<DeferredSplit>();
  if (split == nullptr || writer->inputs.empty() || writer->inputs[0] == kOmitted)
    unsupported("nnemu cannot compute on sequences");
  node.set_arguments(
      {writer->inputs[0], writer->inputs.size() > 1 ? writer->inputs[1] : kOmitted, node.input(1)});
  node.set_type(node.tensor(writer->inputs[0]).type);
  return PartOfSplit{*split};
}

Operator decode_slice(NodeReader& node) {
  node.set_arguments({node.input(0), node.attribute_or_input("starts", 1), node.attribute_or_input("ends", 2),
                      node.attribute_or_input("axes", 3), node.input(4)});
  return SliceAxes{};
}

Operator decode_pad(NodeReader& node) {
  node.set_arguments({node.input(0), node.attribute_or_input("pads", 1), node.attribute_or_input("value", 2),
                      node.input(3)});
  return PadAxes{node.choice<PadMode>("mode", {{"constant", PadMode::kConstant},
                                               {"reflect", PadMode::kReflect},
                                               {"edge", PadMode::kEdge},
                                               {"wrap", PadMode::kWrap}})};
}

Operator decode_center_crop_pad(NodeReader& node) {
  node.set_arguments({node.input(0), node.input(1), node.attribute_or_input("axes", 2)});
  return CenterCropPad{};
}

Operator decode_depth_to_space(NodeReader& node) {
  return PixelShuffle{.block_size = node.integer("blocksize"),
                      .blocks_are_innermost = node.choice<bool>("mode", {{"DCR", false}, {"CRD", true}})};
}

Operator decode_reverse_sequence(NodeReader& node) {
  return ReverseSequence{.sequence_axis = node.integer("time_axis", 0),
                         .batch_axis = node.integer("batch_axis", 1)};
}

ScatterMode scatter_mode(NodeReader& node) {
  return node.choice<ScatterMode>("reduction", {{"none", ScatterMode::kReplace},
                                                {"add", ScatterMode::kAdd},
                                                {"mul", ScatterMode::kMultiply},
                                                {"min", ScatterMode::kMinimum},
                                                {"max", ScatterMode::kMaximum}});
}

Operator decode_scatter_elements(NodeReader& node) {
  return Scatter{node.integer("axis", 0), scatter_mode(node)};
}

Operator decode_tensor_scatter(NodeReader& node) {
  return UpdateCache{node.integer("axis", -2),
                     node.choice<bool>("mode", {{"linear", false}, {"circular", true}})};
}

Operator decode_one_hot(NodeReader& node) {
  node.set_type(node.input_type(2));
  return OneHotFromPair{node.integer("axis", -1)};
}

Operator decode_unique(NodeReader& node) {
  for (const std::size_t at : {1, 2, 3}) node.set_type(ElementType::kInt64, at);
  return UniqueSlices{optional_axis(node), node.flag("sorted", /*fallback=*/true)};
}

Operator decode_non_max_suppression(NodeReader& node) {
  node.set_type(ElementType::kInt64);
  return SelectBoxes{node.flag("center_point_box")};
}

}  // namespace

Decoders tensor_decoders() {
  return {
      {"Shape", decode_shape},
      {"Size", with_int64_result<Size>},
      {"ConstantOfShape", decode_constant_of_shape},
      {"Range", decode_range},
      {"EyeLike", decode_eye_like},
      {"Identity", without_attributes<Identity>},
      {"Reshape", decode_reshape},
      {"Flatten", [](NodeReader& node) -> Operator { return Flatten{node.integer("axis", 1)}; }},
      {"Squeeze", with_axes<Squeeze>},
      {"Unsqueeze", with_axes<ExpandDimensions>},
      {"Transpose", decode_transpose},
      {"Concat", [](NodeReader& node) -> Operator { return Concatenate{node.integer("axis")}; }},
      {"Split", decode_split},
      {"SplitToSequence", decode_split_to_sequence},
      {"SequenceAt", decode_sequence_at},
      {"Slice", decode_slice},
      {"Pad", decode_pad},
      {"CenterCropPad", decode_center_crop_pad},
      {"Tile", without_attributes<Tile>},
      {"Expand", without_attributes<Broadcast>},
      {"Trilu", [](NodeReader& node) -> Operator { return Triangle{node.flag("upper", /*fallback=*/true)}; }},
      {"DepthToSpace", decode_depth_to_space},
      {"SpaceToDepth",
       [](NodeReader& node) -> Operator { return PixelShuffle{node.integer("blocksize"), false}; }},
      {"ReverseSequence", decode_reverse_sequence},
      {"Gather",
       [](NodeReader& node) -> Operator {
         return Gather{.axis = node.integer("axis", 0), .allows_negative = true};
       }},
      {"GatherElements",
       [](NodeReader& node) -> Operator { return GatherElements{node.integer("axis", 0)}; }},
      {"GatherND",
       [](NodeReader& node) -> Operator { return BatchedGatherNd{node.integer("batch_dims", 0)}; }},
      {"Scatter", decode_scatter_elements},
      {"ScatterElements", decode_scatter_elements},
      {"ScatterND", [](NodeReader& node) -> Operator { return Scatter{.mode = scatter_mode(node)}; }},
      {"TensorScatter", decode_tensor_scatter},
      {"OneHot", decode_one_hot},
      {"NonZero", with_int64_result<NonZero>},
      {"Compress", [](NodeReader& node) -> Operator { return Compress{optional_axis(node)}; }},
      {"Unique", decode_unique},
      {"NonMaxSuppression", decode_non_max_suppression},
  };
}

}  // namespace nnemu::source::onnx
