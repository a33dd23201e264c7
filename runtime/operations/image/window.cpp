#include "runtime/operations/image/window.h"

#include <algorithm>

namespace nnemu::ops {
namespace {

constexpr std::int32_t kSamePadding = 1;

// Sets the padding of `axis`, and returns the output size along it.
// `suffix` is 'w' or 'h', and completes the parameter names in error messages.
Result<std::uint32_t> slide_along(WindowAxis& axis, std::int64_t size, Padding padding, char suffix) {
  if (axis.stride <= 0) return op_failed("stride_{} is {}; it must be above 0", suffix, axis.stride);
  if (axis.dilation <= 0) return op_failed("dilation_{} is {}; it must be above 0", suffix, axis.dilation);
  if (axis.taps <= 0) return op_failed("window_{} is {}; it must be above 0", suffix, axis.taps);

  const std::int64_t extent = axis.extent();
  if (extent > std::int64_t{kMaxOperandBytes})
    return op_failed("dilation_{} is {}, which makes the window too large", suffix, axis.dilation);
  if (padding.same) {
    const std::int64_t outputs = (size + axis.stride - 1) / axis.stride;
    const std::int64_t total = std::max<std::int64_t>(0, (outputs - 1) * axis.stride + extent - size);
    padding.before = total / 2;
    padding.after = total - padding.before;
  }
  if (std::min(padding.before, padding.after) < 0 || std::max(padding.before, padding.after) >= extent) {
    return op_failed("padding is {} and {} around a window that spans {}; each must be from 0 to {}",
                     padding.before, padding.after, extent, extent - 1);
  }
  axis.padding = padding.before;
  const std::int64_t padded = size + padding.before + padding.after;
  const std::int64_t outputs = (padded - extent + axis.stride) / axis.stride;
  if (outputs < 0) return op_failed("a window that spans {} does not fit an input of {}", extent, padded);
  return to_dimension(outputs);
}

}  // namespace

Result<ImageShape> ImageShape::of(const OperandView& input, bool nchw) {
  NNEMU_TRY(require_rank(input, 4, "input"));
  const Dimensions& size = input.dimensions();
  return nchw ? ImageShape{size[0], size[2], size[3], size[1]}
              : ImageShape{size[0], size[1], size[2], size[3]};
}

Dimensions ImageShape::dimensions(bool nchw) const {
  return nchw ? Dimensions{batches, channels, height, width} : Dimensions{batches, height, width, channels};
}

Status ImageShape::require_pixels() const {
  if (height != 0 && width != 0 && channels != 0) return {};
  return op_failed("input has height {}, width {} and {} channels; only its batch may be empty", height,
                   width, channels);
}

const OperandView& ParameterReader::next() {
  NNEMU_ASSERT(!rest_.empty());
  const OperandView& parameter = rest_.front();
  rest_ = rest_.subspan(1);
  return parameter;
}

Paddings Paddings::read(ParameterReader& reader, bool is_explicit) {
  if (is_explicit) {
    return {.horizontal = {.before = reader.integer(), .after = reader.integer()},
            .vertical = {.before = reader.integer(), .after = reader.integer()}};
  }
  // Android treats any scheme other than SAME as VALID.
  const Padding padding{.same = reader.integer() == kSamePadding};
  return {padding, padding};
}

Status Window::slide(const Paddings& paddings) {
  NNEMU_TRY_VALUE(width, slide_along(horizontal, input.width, paddings.horizontal, 'w'));
  NNEMU_TRY_VALUE(height, slide_along(vertical, input.height, paddings.vertical, 'h'));
  output.batches = input.batches;
  output.height = height;
  output.width = width;
  return {};
}

std::vector<Slot> padding_and_stride_slots(bool is_explicit) {
  const std::vector<Slot> sides = {integer("padding_left"), integer("padding_right"), integer("padding_top"),
                                   integer("padding_bottom")};
  return join(
      {is_explicit ? sides : std::vector{integer("padding")}, {integer("stride_w"), integer("stride_h")}});
}

}  // namespace nnemu::ops
