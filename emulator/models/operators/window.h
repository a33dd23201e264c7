#pragma once

#include <cstdint>
#include <vector>

#include "emulator/models/graph/shapes.h"

// The sliding window that convolutions and pooling share.
namespace nnemu::source {

class Emitter;
struct Value;

// The batch is always the first axis, and there are one to three spatial axes.
enum class Layout : std::uint8_t { kChannelsLast, kChannelsFirst };

enum class Padding : std::uint8_t {
  kValid,  // There is no padding.
  // The output has ceil(input / stride) positions. If the total padding is odd, the extra one is at the end.
  kSame,
  kSameLower,  // Like kSame, but the extra one is at the start.
  kExplicit,
};

// Each list has one entry for each spatial axis, such as height and then width. An empty list means the
// default.
struct Window {
  Padding padding = Padding::kValid;
  Integers strides;
  Integers dilations;
  Integers pads_before;  // Only for kExplicit.
  Integers pads_after;
  Layout layout = Layout::kChannelsLast;

  std::int32_t stride(std::size_t axis) const { return axis < strides.size() ? strides[axis] : 1; }
  std::int32_t dilation(std::size_t axis) const { return axis < dilations.size() ? dilations[axis] : 1; }
  bool is_dilated() const;
};

// A tensor's shape, split according to a layout.
struct ImageShape {
  std::uint32_t batch = 1;
  Dimensions spatial;
  std::uint32_t channels = 1;

  static ImageShape of(const Dimensions& shape, Layout layout);
  Dimensions in(Layout layout) const;
};

// Says how a window moves along one spatial axis, with its padding worked out.
struct WindowAxis {
  std::int32_t size = 1;
  std::int32_t stride = 1;
  std::int32_t dilation = 1;
  // These are the widths of the padding at the start and at the end of the axis.
  std::int32_t before = 0;
  std::int32_t after = 0;
  std::uint32_t output = 0;  // The number of positions.
};

// Works out the padding and the output size of each spatial axis. `input` and `size` are the spatial sizes of
// the input and the window. If `round_up` is true, a last window that runs past the padded input is kept,
// unless it starts after the input.
std::vector<WindowAxis> slide(const Window& window, const Dimensions& input, const Dimensions& size,
                              bool round_up = false);
Dimensions output_sizes(const std::vector<WindowAxis>& axes);

// Returns the pads of an internal operation: those before each axis, and then those after each.
Integers pads_of(const std::vector<WindowAxis>& axes);
// Returns one field of every axis.
Integers each_axis(const std::vector<WindowAxis>& axes, std::int32_t WindowAxis::* field);

// NNAPI's operations take two spatial axes. This gives a channels-last sequence a height of 1.
Value as_image(const Value& x);
std::vector<WindowAxis> as_image(std::vector<WindowAxis> axes);
// Returns the arguments that give NNAPI the padding and strides of two axes, in its implicit form if that
// fits.
std::vector<std::int32_t> nnapi_window(const Window& window, const std::vector<WindowAxis>& axes);

// These convert between a layout and channels last, which the kernels use.
Value to_channels_last(Emitter& emitter, const Value& x, Layout layout);
Value from_channels_last(Emitter& emitter, const Value& x, Layout layout);

}  // namespace nnemu::source
