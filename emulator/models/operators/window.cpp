#include "emulator/models/operators/window.h"

#include <algorithm>
#include <numeric>

#include "emulator/models/lowering/layout.h"
#include "emulator/models/lowering/lowering.h"

namespace nnemu::source {

bool Window::is_dilated() const {
  return std::ranges::any_of(dilations, [](std::int32_t dilation) { return dilation != 1; });
}

ImageShape ImageShape::of(const Dimensions& shape, Layout layout) {
  if (shape.size() < 3)
    invalid("a tensor of shape {} needs a batch, channels and a spatial axis", to_string(shape));
  if (layout == Layout::kChannelsFirst) return {shape[0], axes_of(shape, 2, shape.size()), shape[1]};
  return {shape[0], axes_of(shape, 1, shape.size() - 1), shape.back()};
}

Dimensions ImageShape::in(Layout layout) const {
  return layout == Layout::kChannelsFirst ? joined({batch, channels}, spatial)
                                          : joined(joined({batch}, spatial), {channels});
}

std::vector<WindowAxis> slide(const Window& window, const Dimensions& input, const Dimensions& size,
                              bool round_up) {
  if (size.size() != input.size())
    invalid("a window of {} does not suit spatial sizes {}", to_string(size), to_string(input));
  std::vector<WindowAxis> axes;
  for (std::size_t at = 0; at < input.size(); ++at) {
    const std::int64_t stride = window.stride(at);
    if (stride <= 0 || window.dilation(at) <= 0 || size[at] == 0) {
      invalid("a window has size {}, stride {} and dilation {}", size[at], stride, window.dilation(at));
    }
    const std::int64_t reach = to_size((std::int64_t{size[at]} - 1) * window.dilation(at) + 1);
    std::int64_t before = 0;
    std::int64_t after = 0;
    if (window.padding == Padding::kExplicit) {
      before = at < window.pads_before.size() ? to_size(window.pads_before[at]) : 0;
      after = at < window.pads_after.size() ? to_size(window.pads_after[at]) : 0;
    } else if (window.padding != Padding::kValid) {
      const std::int64_t positions = (input[at] + stride - 1) / stride;
      const std::int64_t total = std::max<std::int64_t>((positions - 1) * stride + reach - input[at], 0);
      before = window.padding == Padding::kSame ? total / 2 : total - total / 2;
      after = total - before;
    }
    const std::int64_t travel = input[at] + before + after - reach;
    std::int64_t output = travel < 0 ? 0 : travel / stride + 1;
    // The extra window must start inside the input, and not in the padding after it.
    if (round_up && travel % stride != 0 && travel > -stride && output * stride < input[at] + before)
      ++output;
    axes.push_back({static_cast<std::int32_t>(size[at]), window.stride(at), window.dilation(at),
                    static_cast<std::int32_t>(before), static_cast<std::int32_t>(after), to_size(output)});
  }
  return axes;
}

Dimensions output_sizes(const std::vector<WindowAxis>& axes) {
  Dimensions sizes(axes.size());
  std::ranges::transform(axes, sizes.begin(), &WindowAxis::output);
  return sizes;
}

Integers each_axis(const std::vector<WindowAxis>& axes, std::int32_t WindowAxis::* field) {
  Integers values(axes.size());
  std::ranges::transform(axes, values.begin(), field);
  return values;
}

Integers pads_of(const std::vector<WindowAxis>& axes) {
  Integers pads = each_axis(axes, &WindowAxis::before);
  for (const WindowAxis& axis : axes) pads.push_back(axis.after);
  return pads;
}

Value as_image(const Value& x) { return x.rank() == 3 ? x.as(with_axis(x.shape(), 1, 1)) : x; }

std::vector<WindowAxis> as_image(std::vector<WindowAxis> axes) {
  if (axes.size() == 1) axes.insert(axes.begin(), {.output = 1});
  return axes;
}

std::vector<std::int32_t> nnapi_window(const Window& window, const std::vector<WindowAxis>& axes) {
  constexpr std::int32_t kSameScheme = 1;
  constexpr std::int32_t kValidScheme = 2;
  const WindowAxis& height = axes[0];
  const WindowAxis& width = axes[1];
  if (window.padding == Padding::kSame) return {kSameScheme, width.stride, height.stride};
  if (window.padding == Padding::kValid) return {kValidScheme, width.stride, height.stride};
  return {width.before, width.after, height.before, height.after, width.stride, height.stride};
}

Value to_channels_last(Emitter& emitter, const Value& x, Layout layout) {
  if (layout == Layout::kChannelsLast) return x;
  Integers permutation(x.rank());
  std::iota(permutation.begin(), permutation.end(), 0);
  std::rotate(permutation.begin() + 1, permutation.begin() + 2, permutation.end());
  return change_layout(emitter, x, permutation);
}

Value from_channels_last(Emitter& emitter, const Value& x, Layout layout) {
  if (layout == Layout::kChannelsLast) return x;
  Integers permutation(x.rank());
  std::iota(permutation.begin(), permutation.end(), 0);
  std::rotate(permutation.begin() + 1, permutation.end() - 1, permutation.end());
  return change_layout(emitter, x, permutation);
}

}  // namespace nnemu::source
