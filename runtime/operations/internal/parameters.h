#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/operations/activation.h"
#include "runtime/operations/image/window.h"
#include "runtime/operations/internal/arguments.h"
#include "runtime/operations/internal/elementwise.h"
#include "runtime/operations/internal/movement.h"
#include "runtime/operations/internal/recurrent.h"
#include "runtime/operations/internal/resampling.h"

// The parameters that both a shape rule and a kernel need. Each `decode` reads them from an operation's
// inputs and checks them. It is defined in the source file of the operation's family, whose header says what
// the parameters mean.
namespace nnemu::ops::internal {

// The name of the input that holds the scales of kQuantize and kDequantize.
inline constexpr std::string_view kScaleSlot = "quantization_scale";

// Says how the elements of kQuantize and kDequantize share scales. The input is viewed as [outer, length,
// inner], where `length` is the size of the axis along which the scale varies. It is 1 if there is only one
// scale.
struct ScaleLayout {
  std::size_t outer = 1;
  std::size_t length = 1;
  std::size_t inner = 1;
  // The number of neighbours along that axis that share a scale, or 0 if the scales are not in blocks.
  std::size_t block = 0;

  static Result<ScaleLayout> decode(const OperationView& operation);
};

struct SliceParameters {
  struct Axis {
    std::int64_t start = 0;
    std::uint32_t count = 0;
    std::int64_t step = 1;
  };
  std::vector<Axis> axes;  // One for each axis of the input.

  static Result<SliceParameters> decode(const OperationView& operation);
};

// Returns, for each axis of the result of kTranspose, the axis of the input that it comes from.
Result<AxisList> decode_transposition(const OperationView& operation);

struct PaddingParameters {
  struct Axis {
    std::int64_t before = 0;
    std::int64_t after = 0;
    std::int64_t dilation = 1;
  };
  std::vector<Axis> axes;  // One for each axis of the input.
  PadMode mode = PadMode::kConstant;

  static Result<PaddingParameters> decode(const OperationView& operation);
};

// Returns, for each axis of the input of kReduce, whether it is reduced.
Result<std::vector<bool>> decode_reduced_axes(const OperationView& operation);

// The parameters of kMatMul and kIntegerMatMul.
struct MatMulParameters {
  Dimensions batches;  // The leading dimensions of the result.
  std::uint32_t rows = 0;
  // The size of the axis that is summed over: the columns of `a` and the rows of `b`.
  std::uint32_t depth = 0;
  std::uint32_t columns = 0;
  bool transpose_a = false;
  bool transpose_b = false;

  static Result<MatMulParameters> decode(const OperationView& operation);
};

struct FourierParameters {
  std::size_t axis = 0;
  std::uint32_t length = 0;  // The length of the whole signal.
  bool inverse = false;
  bool one_sided = false;

  static Result<FourierParameters> decode(const OperationView& operation);
};

// One spatial axis of a convolution or a pool. The window of a transposed convolution slides over its output.
struct SpatialAxis {
  WindowAxis window;
  std::int64_t padding_after = 0;
  std::uint32_t input_size = 1;
  std::uint32_t output_size = 1;
};

// The parameters of the three convolutions and of kPool.
struct WindowParameters {
  std::vector<SpatialAxis> axes;
  std::uint32_t batches = 0;
  std::uint32_t input_channels = 0;
  std::uint32_t output_channels = 0;
  std::uint32_t groups = 1;
  Activation activation = Activation::kNone;
  bool transposed = false;

  static Result<WindowParameters> decode(const OperationView& operation);
  // Returns the number of positions in one window.
  std::size_t taps() const;
  Dimensions output_shape() const;
};

struct ResamplingParameters {
  struct Axis {
    std::size_t axis = 0;
    std::uint32_t input_size = 0;
    std::uint32_t output_size = 0;
    double exact_size = 0;  // The input size times the scale, before rounding.
    // These two bound the part of the input that ResizeCoordinates::kRegion samples, as fractions of the
    // axis.
    double region_start = 0;
    double region_end = 1;
  };
  std::vector<Axis> axes;
  Interpolation interpolation = Interpolation::kNearest;
  ResizeCoordinates coordinates = ResizeCoordinates::kHalfPixel;
  NearestRounding rounding = NearestRounding::kHalfDown;
  bool antialias = false;
  bool exclude_outside = false;
  float cubic_coefficient = 0;
  float outside_value = 0;

  static Result<ResamplingParameters> decode(const OperationView& operation);
};

struct UnaryParameters {
  UnaryFunction function = UnaryFunction::kAbs;
  float alpha = 0;
  float beta = 0;
};

struct RecurrentParameters {
  enum Input : std::size_t {
    kInput,
    kWeights,
    kRecurrentWeights,
    kBias,
    kLengths,
    kHidden,
    kCell,
    kPeepholes
  };

  RecurrentCell cell = RecurrentCell::kSimple;
  Direction direction = Direction::kForward;
  std::uint32_t steps = 0;
  std::uint32_t batches = 0;
  std::uint32_t features = 0;
  std::uint32_t units = 0;
  float clip = 0;
  std::vector<UnaryParameters> activations;  // Those of the first direction, then those of the second.

  static Result<RecurrentParameters> decode(const OperationView& operation);
  bool is_lstm() const { return cell == RecurrentCell::kLstm || cell == RecurrentCell::kLstmCoupled; }
  std::uint32_t directions() const { return direction == Direction::kBoth ? 2 : 1; }
  std::uint32_t gates() const { return cell == RecurrentCell::kSimple ? 1 : is_lstm() ? 4 : 3; }
};

}  // namespace nnemu::ops::internal
