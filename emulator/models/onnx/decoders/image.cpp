// Convolution, pooling and resampling.

#include <algorithm>

#include "emulator/models/onnx/decoders/decoders.h"
#include "emulator/models/operators/convolution.h"
#include "emulator/models/operators/onnx/resampling.h"
#include "emulator/models/operators/onnx/windows.h"
#include "emulator/models/operators/pooling.h"

namespace nnemu::source::onnx {
namespace {

using ops::internal::AspectPolicy;
using ops::internal::GridPadding;
using ops::internal::Interpolation;
using ops::internal::NearestRounding;
using ops::internal::ResizeCoordinates;

const Window kChannelsFirstWindow{.layout = Layout::kChannelsFirst};

Integers pool_size(NodeReader& node) {
  Integers size = node.integers("kernel_shape");
  if (size.empty()) invalid("it has no `kernel_shape`");
  return size;
}

Operator decode_convolution(NodeReader& node) {
  node.ignore({"kernel_shape", "group"});  // The shapes of the inputs give both.
  return Convolution{.window = read_window(node), .filter_layout = FilterLayout::kOIS};
}

Operator decode_transposed_convolution(NodeReader& node) {
  node.ignore({"kernel_shape"});
  return TransposedConvolution{.window = read_window(node),
                               .filter_layout = FilterLayout::kIOS,
                               .groups = node.integer("group", 1),
                               .output_padding = node.integers("output_padding"),
                               .output_sizes = node.integers("output_shape")};
}

Operator decode_deformable_convolution(NodeReader& node) {
  node.ignore({"kernel_shape", "group"});
  return DeformableConvolution{read_window(node), node.integer("offset_group", 1)};
}

Operator decode_average_pool(NodeReader& node) {
  return Pool{.function = Pool::Function::kAverage,
              .window = read_window(node),
              .size = pool_size(node),
              .round_up = node.flag("ceil_mode"),
              .counts_padding = node.flag("count_include_pad")};
}

Operator decode_max_pool(NodeReader& node) {
  const bool column_major = node.flag("storage_order");
  if (!node.has_output(1)) {
    return Pool{.function = Pool::Function::kMax,
                .window = read_window(node),
                .size = pool_size(node),
                .round_up = node.flag("ceil_mode")};
  }
  node.set_type(ElementType::kInt64, 1);
  return MaxPoolWithIndices{read_window(node), pool_size(node), node.flag("ceil_mode"), column_major};
}

template <Pool::Function kFunction>
Operator global_pool(NodeReader& /*node*/) {
  return Pool{.function = kFunction, .window = kChannelsFirstWindow};
}

Operator decode_lp_pool(NodeReader& node) {
  return LpPool{read_window(node), pool_size(node), node.flag("ceil_mode"), node.integer("p", 2)};
}

// Reads `mode`. The fallback is listed first because choice() takes the first entry as the default.
Interpolation interpolation(NodeReader& node, std::string_view fallback, Interpolation fallback_value) {
  using enum Interpolation;
  return node.choice<Interpolation>("mode", {{fallback, fallback_value},
                                             {"nearest", kNearest},
                                             {"linear", kLinear},
                                             {"bilinear", kLinear},
                                             {"cubic", kCubic},
                                             {"bicubic", kCubic}});
}

// Decodes Upsample, and also Resize in opset 10.
Operator decode_upsample(NodeReader& node) {
  node.set_arguments({node.input(0), kOmitted, node.attribute_or_input("scales", 1)});
  return ResizeAxes{.interpolation = interpolation(node, "nearest", Interpolation::kNearest),
                    .coordinates = ResizeCoordinates::kAsymmetric,
                    .rounding = NearestRounding::kCeilIfShrinking};
}

Operator decode_resize(NodeReader& node) {
  if (node.opset() < 11) return decode_upsample(node);
  using enum ResizeCoordinates;

  node.set_arguments(
      {node.input(0), node.input(1), node.input(2), node.input(3), node.attribute_or_input("axes", 4)});
  return ResizeAxes{.interpolation = interpolation(node, "nearest", Interpolation::kNearest),
                    .coordinates = node.choice<ResizeCoordinates>(
                        "coordinate_transformation_mode", {{"half_pixel", kHalfPixel},
                                                           {"half_pixel_symmetric", kHalfPixelSymmetric},
                                                           {"pytorch_half_pixel", kHalfPixelOrZero},
                                                           {"tf_half_pixel_for_nn", kHalfPixelUnshifted},
                                                           {"asymmetric", kAsymmetric},
                                                           {"align_corners", kAlignCorners},
                                                           {"tf_crop_and_resize", kRegion}}),
                    .rounding = node.choice<NearestRounding>(
                        "nearest_mode", {{"round_prefer_floor", NearestRounding::kHalfDown},
                                         {"round_prefer_ceil", NearestRounding::kHalfUp},
                                         {"floor", NearestRounding::kFloor},
                                         {"ceil", NearestRounding::kCeil}}),
                    .aspect_policy = node.choice<AspectPolicy>("keep_aspect_ratio_policy",
                                                               {{"stretch", AspectPolicy::kStretch},
                                                                {"not_larger", AspectPolicy::kNotLarger},
                                                                {"not_smaller", AspectPolicy::kNotSmaller}}),
                    .antialias = node.flag("antialias"),
                    .exclude_outside = node.flag("exclude_outside"),
                    .cubic_coefficient = node.number("cubic_coeff_a", -0.75F),
                    .outside_value = node.number("extrapolation_value", 0)};
}

Operator decode_grid_sample(NodeReader& node) {
  using enum GridPadding;
  return GridSample{
      interpolation(node, "linear", Interpolation::kLinear),
      node.choice<GridPadding>("padding_mode",
                               {{"zeros", kZeros}, {"border", kBorder}, {"reflection", kReflection}}),
      node.flag("align_corners")};
}

Operator decode_roi_align(NodeReader& node) {
  // The attribute appeared in opset 16. Before that there was no half-pixel shift, although it is now the
  // default.
  const bool half_pixel = node.choice<bool>("coordinate_transformation_mode",
                                            {{"half_pixel", true}, {"output_half_pixel", false}});
  return RoiAlign{.height = node.integer("output_height", 1),
                  .width = node.integer("output_width", 1),
                  .scale = node.number("spatial_scale", 1),
                  .samples = node.integer("sampling_ratio", 0),
                  .half_pixel = half_pixel && node.opset() >= 16,
                  .takes_maximum = node.choice<bool>("mode", {{"avg", false}, {"max", true}})};
}

}  // namespace

Window read_window(NodeReader& node) {
  Window window = kChannelsFirstWindow;
  window.padding = node.choice<Padding>("auto_pad", {{"NOTSET", Padding::kExplicit},
                                                     {"VALID", Padding::kValid},
                                                     {"SAME_UPPER", Padding::kSame},
                                                     {"SAME_LOWER", Padding::kSameLower}});
  window.strides = node.integers("strides");
  window.dilations = node.integers("dilations");
  const Integers pads = node.integers("pads");
  if (pads.size() % 2 != 0) invalid("its `pads` must have two entries for each axis");
  if (window.padding != Padding::kExplicit) return window;
  const auto middle = pads.begin() + std::ssize(pads) / 2;
  window.pads_before.assign(pads.begin(), middle);
  window.pads_after.assign(middle, pads.end());
  return window;
}

Attributes window_attributes(Expansion& expansion) {
  return expansion.forwarded({"auto_pad", "strides", "dilations", "pads", "kernel_shape", "group",
                              "ceil_mode", "count_include_pad"});
}

Decoders image_decoders() {
  return {
      {"Conv", decode_convolution},
      {"ConvTranspose", decode_transposed_convolution},
      {"DeformConv", decode_deformable_convolution},
      {"AveragePool", decode_average_pool},
      {"MaxPool", decode_max_pool},
      {"LpPool", decode_lp_pool},
      {"GlobalAveragePool", global_pool<Pool::Function::kAverage>},
      {"GlobalMaxPool", global_pool<Pool::Function::kMax>},
      {"GlobalLpPool",
       [](NodeReader& node) -> Operator {
         return LpPool{.window = kChannelsFirstWindow, .power = node.integer("p", 2)};
       }},
      {"MaxUnpool",
       [](NodeReader& node) -> Operator { return UnpoolByIndices{read_window(node), pool_size(node)}; }},
      {"Col2Im", [](NodeReader& node) -> Operator { return ColumnsToImage{read_window(node)}; }},
      {"Resize", decode_resize},
      {"Upsample", decode_upsample},
      {"GridSample", decode_grid_sample},
      {"com.microsoft:GridSample", decode_grid_sample},
      {"AffineGrid", [](NodeReader& node) -> Operator { return AffineGrid{node.flag("align_corners")}; }},
      {"RoiAlign", decode_roi_align},
  };
}

}  // namespace nnemu::source::onnx
