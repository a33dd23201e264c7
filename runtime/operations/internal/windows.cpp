#include "runtime/operations/internal/windows.h"

#include <algorithm>
#include "runtime/operations/input_checks.h"
#include "runtime/operations/internal/defining.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::ops::internal {
namespace {

// The positions of the inputs of the convolutions. kPool shares those up to kAutoPad. The constants below
// give the positions that only kPool or kIntegerConvolution has.
enum WindowInput : std::size_t {
  kStrides = 3,
  kDilations,
  kPads,
  kAutoPad,
  kGroups,
  kActivation,
  kOutputPadding,
  kOutputSize
};
constexpr std::size_t kPoolSize = 2;
constexpr std::size_t kPoolRoundsUp = 7;
constexpr std::size_t kFilterZeroPoint = 8;

// Sums of a few products of a dimension and a number up to this size fit in 64 bits.
constexpr std::int64_t kLargestWindowParameter = std::int64_t{1} << 28;

// Reads a list of `count` numbers, none of which may be below `lowest`. If the list is absent, each entry is
// `lowest`, or 0 if `lowest` is negative.
Result<IntegerList> window_list(const Arguments& arguments, std::size_t index, std::size_t count,
                                std::int64_t lowest) {
  NNEMU_TRY_VALUE(values, arguments.list_of(index, count, std::max<std::int64_t>(lowest, 0)));
  for (const std::int64_t value : values)
    NNEMU_TRY(arguments.require_within(index, value, lowest, kLargestWindowParameter));
  return values;
}

void share_padding(SpatialAxis& axis, AutoPad mode, std::int64_t total) {
  const std::int64_t half = total / 2;
  axis.window.padding = mode == AutoPad::kSameUpper ? half : total - half;
  axis.padding_after = total - axis.window.padding;
}

// Returns the output size of a convolution or a pool along one axis. Unless `mode` is kExplicit, it also sets
// the padding.
Result<std::uint32_t> slide_window(SpatialAxis& axis, AutoPad mode, bool round_up) {
  const WindowAxis& window = axis.window;
  const std::int64_t size = axis.input_size;
  if (mode != AutoPad::kExplicit) {
    const std::int64_t outputs = (size + window.stride - 1) / window.stride;
    share_padding(axis, mode,
                  std::max<std::int64_t>((outputs - 1) * window.stride + window.extent() - size, 0));
    return to_dimension(outputs);
  }
  const std::int64_t padded = window.padding + size + axis.padding_after;
  const std::int64_t travel = padded - window.extent() + (round_up ? window.stride - 1 : 0);
  if (travel < 0)
    return op_failed("a window of size {} does not fit in a padded input of size {}", window.extent(),
                     padded);
  const std::int64_t last = travel / window.stride;
  // Rounding up must not add a window that starts after the end of the input.
  return to_dimension(round_up && last * window.stride >= window.padding + size ? last : last + 1);
}

// Returns the output size of a transposed convolution. `extra` is its `output_padding`. `stated` is its
// `output_size`, or 0 if it gives none.
Result<std::uint32_t> spread_window(SpatialAxis& axis, AutoPad mode, std::int64_t extra,
                                    std::int64_t stated) {
  const std::int64_t size = axis.input_size;
  const std::int64_t full = (size - 1) * axis.window.stride + axis.window.extent() + extra;
  if (mode == AutoPad::kExplicit)
    return to_dimension(stated > 0 ? stated : full - axis.window.padding - axis.padding_after);
  const std::int64_t outputs = stated > 0 ? stated : size * axis.window.stride;
  share_padding(axis, mode, std::max<std::int64_t>(full - outputs, 0));
  return to_dimension(outputs);
}

// Returns the size of the window, and sets the groups, the output channels and the activation.
Result<IntegerList> decode_filter(const OperationView& operation, WindowParameters& parameters) {
  const Arguments arguments(operation);
  NNEMU_TRY(require_input_rank(operation, 1, operation.inputs[0].rank()));
  const Dimensions& filter = operation.inputs[1].dimensions();
  if (operation.inputs[1].elements() == 0) return op_failed("the filter is empty");
  const std::int64_t groups = arguments.integer(kGroups, 1);
  if (groups < 1 || filter[0] % groups != 0 || filter.back() * groups != parameters.input_channels) {
    return op_failed("a filter of shape {} in {} groups does not suit an input with {} channels",
                     to_string(filter), groups, parameters.input_channels);
  }
  parameters.groups = static_cast<std::uint32_t>(groups);
  parameters.output_channels = filter[0];
  if (operation.code != kIntegerConvolution && arguments.has(kActivation)) {
    NNEMU_TRY_VALUE(activation, decode_activation(operation.inputs[kActivation]));
    parameters.activation = activation;
  }
  return IntegerList(filter.begin() + 1, filter.end() - 1);
}

Status infer_convolution(const OperationView& operation, std::span<OperandType> outputs) {
  const Arguments arguments(operation);
  NNEMU_TRY_VALUE(convolution, WindowParameters::decode(operation));
  outputs[0].dimensions = convolution.output_shape();
  if (operation.code != kIntegerConvolution) {
    NNEMU_TRY(require_kinds(operation, kReals));
    return arguments.require_elements(2, convolution.output_channels);
  }
  if (arguments.has(kFilterZeroPoint) && operation.inputs[kFilterZeroPoint].elements() != 1)
    NNEMU_TRY(arguments.require_elements(kFilterZeroPoint, convolution.output_channels));
  // Input 2 of kIntegerConvolution is the input's zero point, and not a bias.
  return arguments.require_elements(2, 1);
}

double convolution_work(const OperationView& operation) {
  const OperandType& image =
      operation.code == kTransposedConvolution ? *operation.inputs[0].type : operation.outputs[0];
  const std::size_t pixels = elements_between(image.dimensions, 0, image.rank() - 1);
  return 2.0 * static_cast<double>(pixels) * static_cast<double>(operation.inputs[1].elements());
}

Status infer_pool(const OperationView& operation, std::span<OperandType> outputs) {
  NNEMU_TRY_VALUE(pooling, Arguments(operation).choice<Pooling>(1));
  // The kernel computes in float32, which holds every integer of up to 16 bits.
  const bool takes_integers = pooling == Pooling::kMaximum && operation.inputs[0].type->element_bytes() <= 2;
  NNEMU_TRY(require_kinds(operation, takes_integers ? kReals | kIntegers : kReals));
  NNEMU_TRY(require_result_like_first(operation));
  if (pooling != Pooling::kMaximum && outputs.size() > 1) return op_failed("only a maximum has indices");
  NNEMU_TRY_VALUE(pool, WindowParameters::decode(operation));
  for (OperandType& output : outputs) output.dimensions = pool.output_shape();
  return {};
}

double pool_work(const OperationView& operation) {
  return static_cast<double>(WindowParameters::decode(operation)->taps()) *
         static_cast<double>(operation.outputs[0].elements());
}

}  // namespace

Result<WindowParameters> WindowParameters::decode(const OperationView& operation) {
  const Arguments arguments(operation);
  NNEMU_TRY(arguments.require_rank_at_least(0, 3));
  const Dimensions& input = operation.inputs[0].dimensions();
  const std::size_t count = input.size() - 2;
  const bool is_pool = operation.code == kPool;
  WindowParameters parameters{.batches = input[0],
                              .input_channels = input.back(),
                              .output_channels = input.back(),
                              .transposed = operation.code == kTransposedConvolution};
  NNEMU_TRY_VALUE(
      taps, is_pool ? window_list(arguments, kPoolSize, count, 1) : decode_filter(operation, parameters));
  NNEMU_TRY_VALUE(strides, window_list(arguments, kStrides, count, 1));
  NNEMU_TRY_VALUE(dilations, window_list(arguments, kDilations, count, 1));
  NNEMU_TRY_VALUE(
      pads, window_list(arguments, kPads, 2 * count, parameters.transposed ? -kLargestWindowParameter : 0));
  NNEMU_TRY_VALUE(mode, arguments.choice<AutoPad>(kAutoPad));
  NNEMU_TRY_VALUE(extra, window_list(arguments, kOutputPadding, count, 0));
  NNEMU_TRY_VALUE(stated, window_list(arguments, kOutputSize, count, 0));

  std::int64_t all_taps = 1;
  for (std::size_t at = 0; at < count; ++at) {
    if (input[at + 1] == 0)
      return op_failed("the input has shape {}; its spatial axes must not be empty", to_string(input));
    all_taps *= taps[at];
    if (all_taps > kLargestWindowParameter)
      return op_failed("the window has more than {} elements", kLargestWindowParameter);
    SpatialAxis axis{{taps[at], strides[at], dilations[at], pads[at]}, pads[count + at], input[at + 1]};
    NNEMU_TRY_VALUE(size, parameters.transposed
                              ? spread_window(axis, mode, extra[at], stated[at])
                              : slide_window(axis, mode, is_pool && arguments.flag(kPoolRoundsUp)));
    axis.output_size = size;
    parameters.axes.push_back(axis);
  }
  return parameters;
}

std::size_t WindowParameters::taps() const {
  std::size_t count = 1;
  for (const SpatialAxis& axis : axes) count *= axis.window.taps;
  return count;
}

Dimensions WindowParameters::output_shape() const {
  Dimensions shape{batches};
  for (const SpatialAxis& axis : axes) shape.push_back(axis.output_size);
  shape.push_back(output_channels);
  return shape;
}

void add_windows(Definitions& all) {
  const std::vector<Slot> window = {optional(integer_list("strides")), optional(integer_list("dilations")),
                                    optional(integer_list("pads")), optional(integer("auto_pad"))};
  const Slot groups = optional(integer("groups"));
  const std::vector<Slot> convolution =
      join({{tensor("input"), real_tensor("filter"), optional(real_tensor("bias"))},
            window,
            {groups, optional(integer("activation"))}});
  define(all, kConvolution, "convolution", convolution, {real_tensor("output")}, infer_convolution).work =
      convolution_work;
  define(
      all, kTransposedConvolution, "transposed_convolution",
      join({convolution, {optional(integer_list("output_padding")), optional(integer_list("output_size"))}}),
      {real_tensor("output")}, infer_convolution)
      .work = convolution_work;
  define(all, kIntegerConvolution, "integer_convolution",
         join({{byte_tensor("input"), byte_tensor("filter"),
                optional(byte_tensor("input_zero_point").parameter())},
               window,
               {groups, optional(byte_tensor("filter_zero_point").parameter())}}),
         {tensor("output", kI32)}, infer_convolution)
      .work = convolution_work;
  define(all, kPool, "pool",
         join({{tensor("input"), integer("pooling"), integer_list("size")},
               window,
               {optional(boolean("round_up")), optional(float32("power"))}}),
         {any_tensor("output"), tensor("indices", kI64).trailing(1)}, infer_pool)
      .work = pool_work;
}

}  // namespace nnemu::ops::internal
