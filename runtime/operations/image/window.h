#pragma once

#include <cstdint>
#include <vector>

#include "runtime/operations/definition.h"

// Image shapes, and the sliding windows of convolution and pooling.
namespace nnemu::ops {

struct ImageShape {
  std::uint32_t batches = 0;
  std::uint32_t height = 0;
  std::uint32_t width = 0;
  std::uint32_t channels = 0;

  // Returns OP_FAILED unless the input has rank 4.
  static Result<ImageShape> of(const OperandView& input, bool nchw);
  Dimensions dimensions(bool nchw) const;
  // Returns OP_FAILED if the height, the width or the number of channels is 0.
  Status require_pixels() const;
};

// Along one axis, output i reads the inputs i * stride - padding + j * dilation, for each j below `taps`.
struct WindowAxis {
  std::int64_t taps = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t padding = 0;

  std::int64_t extent() const { return (taps - 1) * dilation + 1; }
};

// The padding that an operation requests along one axis.
struct Padding {
  bool same = false;  // It selects SAME padding, which makes the output size ceil(input size / stride).
  std::int64_t before = 0;
  std::int64_t after = 0;
};

// Reads the parameters of an operation in order. Missing trailing parameters get their default values.
class ParameterReader {
 public:
  ParameterReader(const OperationView& operation, std::size_t first)
      : rest_(operation.inputs.subspan(first)) {}

  const OperandView& next();
  std::int32_t integer(std::int32_t otherwise = 0) { return rest_.empty() ? otherwise : next().integer(); }
  bool flag() { return !rest_.empty() && next().flag(); }

 private:
  std::span<const OperandView> rest_;
};

struct Paddings {
  Padding horizontal;
  Padding vertical;

  // Reads the left, right, top and bottom widths if `is_explicit` is true, and otherwise one padding scheme.
  static Paddings read(ParameterReader& reader, bool is_explicit);
};

struct Window {
  ImageShape input;
  ImageShape output;
  WindowAxis vertical;
  WindowAxis horizontal;
  bool nchw = false;

  // Validates the two axes, and computes their padding and the output's batches, height and width.
  Status slide(const Paddings& paddings);
};

// Returns the slots for explicit or implicit padding, and for the strides that always follow it.
std::vector<Slot> padding_and_stride_slots(bool is_explicit);

// Returns the slot of the layout flag, for operations in which it is optional.
constexpr Slot optional_nchw() { return boolean("nchw").trailing(3).defaults_to(0); }

}  // namespace nnemu::ops
