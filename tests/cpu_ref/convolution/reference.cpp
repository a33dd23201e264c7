#include "tests/cpu_ref/convolution/reference.h"

#include <cmath>

#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/math/multiplier.h"
#include "runtime/core/half.h"
#include "runtime/operations/signature.h"
#include "tests/cpu_ref/convolution/instruction_sets.h"

namespace nnemu::test {
namespace {

Dimensions shape_of(std::initializer_list<std::int32_t> sizes) { return {sizes.begin(), sizes.end()}; }

struct Operands {
  cpu::Tensor input;
  cpu::Tensor filter;
  cpu::Tensor bias;
  OperandType output;
};

Operands random_operands(const Convolution& c, Kind kind, std::uint32_t seed) {
  const bool depthwise = c.code == OperationCode::kDepthwiseConv2D;
  const std::int32_t outputs = c.groups * c.group_outputs;
  OperandType input{.dimensions = shape_of({c.batches, c.size[0], c.size[1], c.groups * c.group_inputs})};
  OperandType filter{.dimensions = depthwise ? shape_of({1, c.taps[0], c.taps[1], outputs})
                                             : shape_of({outputs, c.taps[0], c.taps[1], c.group_inputs})};
  OperandType bias{.dimensions = shape_of({outputs})};
  OperandType output{.dimensions = shape_of({c.batches, c.output_size(0), c.output_size(1), outputs})};

  if (kind != Kind::kFloat) {
    const bool is_signed = kind == Kind::kSigned || kind == Kind::kSignedPerChannel;
    const auto quantize = [&](OperandType& type, float scale, std::uint32_t zero_point) {
      type = {is_signed ? ops::kQS : ops::kQU, type.dimensions, scale,
              static_cast<std::int32_t>(zero_point % 256) - (is_signed ? 128 : 0)};
    };
    quantize(input, 0.02F, seed * 37);
    quantize(filter, 0.003F, seed * 101 + 128);
    // The output scale spreads the results over the whole range. One seed in 16 gets a multiplier above 1
    // instead.
    const float spread = std::sqrt(static_cast<float>(c.taps[0] * c.taps[1] * c.group_inputs));
    quantize(output, seed % 16 == 15 ? 2e-5F : 0.01F * spread, seed % 3 == 0 ? 0 : seed * 59);
    bias = {ops::kI32, bias.dimensions, input.scale * filter.scale};
  }
  if (kind == Kind::kUnsignedPerChannel || kind == Kind::kSignedPerChannel) {
    ChannelScales channels{depthwise ? 3U : 0U};
    for (std::int32_t channel = 0; channel < outputs; ++channel)
      channels.scales.push_back(0.0007F * static_cast<float>(1 + channel % 11));
    filter = {ops::kPerChannel, filter.dimensions, 0, 0, std::make_shared<ChannelScales>(channels)};
    bias.scale = 0;
  }
  return {random_tensor(input, seed), random_tensor(filter, seed + 1), random_tensor(bias, seed + 2), output};
}

std::vector<Argument> arguments_of(const Convolution& c, const Operands& operands, bool constant_weights) {
  const auto weights = [&](const cpu::Tensor& tensor) {
    return constant_weights ? constant(tensor) : tensor;
  };
  std::vector<Argument> arguments = {operands.input,
                                     weights(operands.filter),
                                     weights(operands.bias),
                                     c.before[1],
                                     c.after[1],
                                     c.before[0],
                                     c.after[0],
                                     c.stride[1],
                                     c.stride[0]};
  const bool depthwise = c.code == OperationCode::kDepthwiseConv2D;
  if (depthwise) arguments.emplace_back(c.group_outputs);
  if (c.code == OperationCode::kGroupedConv2D) arguments.emplace_back(c.groups);
  arguments.insert(arguments.end(), {c.activation, false});
  if (depthwise || c.code == OperationCode::kConv2D)
    arguments.insert(arguments.end(), {c.dilation[1], c.dilation[0]});
  return arguments;
}

class PlainLoops {
 public:
  PlainLoops(const Convolution& convolution, const Operands& operands, const cpu::Numerics& numerics)
      : c_(convolution),
        operands_(operands),
        numerics_(numerics),
        input_(operands.input.numbers()),
        filter_(operands.filter.numbers()),
        bias_(operands.bias.numbers()) {}

  cpu::Tensor output() const {
    Numbers results;
    for (int image = 0; image < c_.batches; ++image) {
      for (int y = 0; y < c_.output_size(0); ++y) {
        for (int x = 0; x < c_.output_size(1); ++x) {
          for (int channel = 0; channel < c_.groups * c_.group_outputs; ++channel)
            results.push_back(finished(sum(image, y, x, channel), channel));
        }
      }
    }
    return tensor_of(operands_.output, results);
  }

 private:
  // Returns the input position that an output reads through a tap, or a negative number if there is none.
  std::int64_t source(std::size_t axis, std::int64_t output, std::int64_t tap) const {
    std::int64_t input = output * c_.stride[axis] - c_.before[axis] + tap * c_.dilation[axis];
    if (c_.code == OperationCode::kTransposeConv2D) {
      const std::int64_t spread = output + c_.before[axis] - tap;
      input = spread % c_.stride[axis] == 0 ? spread / c_.stride[axis] : -1;
    }
    return input < c_.size[axis] ? input : -1;
  }

  double sum(int image, int y, int x, int channel) const {
    const int taps = c_.taps[0] * c_.taps[1];
    double sum = bias_[channel];
    for (int tap = 0; tap < taps; ++tap) {
      const std::int64_t row = source(0, y, tap / c_.taps[1]);
      const std::int64_t column = source(1, x, tap % c_.taps[1]);
      if (row < 0 || column < 0) continue;
      const std::int64_t group =
          ((image * c_.size[0] + row) * c_.size[1] + column) * c_.groups + channel / c_.group_outputs;
      for (int i = 0; i < c_.group_inputs; ++i) {
        const int weight = c_.code == OperationCode::kDepthwiseConv2D
                               ? tap * c_.groups * c_.group_outputs + channel
                               : (channel * taps + tap) * c_.group_inputs + i;
        sum += (input_[group * c_.group_inputs + i] - operands_.input.type.zero_point) *
               (filter_[weight] - operands_.filter.type.zero_point);
        if (numerics_.accumulation == cpu::Precision::kFloat16) sum = round_to_half(static_cast<float>(sum));
      }
    }
    return sum;
  }

  double finished(double sum, int channel) const {
    const auto activation = static_cast<ops::Activation>(c_.activation);
    const OperandType& output = operands_.output;
    if (output.code == ops::kF32) return cpu::activation_range(activation).clamp(static_cast<float>(sum));
    const OperandType& filter = operands_.filter.type;
    const auto multiplier = cpu::Multiplier::of_product(
        operands_.input.type.scale, filter.channels ? filter.channels->scales[channel] : filter.scale,
        output.scale);
    const std::int32_t scaled = multiplier.apply(static_cast<std::int32_t>(sum), numerics_.rounding);
    return cpu::activation_range(activation, output).clamp(output.zero_point + scaled);
  }

  const Convolution& c_;
  const Operands& operands_;
  const cpu::Numerics& numerics_;
  Numbers input_;
  Numbers filter_;
  Numbers bias_;
};

// Rounds values to multiples of 1/64. Their products are exact in float32, so only the sums are rounded.
void coarsen(cpu::Tensor& tensor) {
  Numbers numbers = tensor.numbers();
  for (double& number : numbers) number = std::round(number * 64) / 64;
  tensor = tensor_of(tensor.type, numbers);
}

}  // namespace

std::int32_t Convolution::output_size(std::size_t axis) const {
  const std::int64_t padding = std::int64_t{before[axis]} + after[axis];
  if (code == OperationCode::kTransposeConv2D) return (size[axis] - 1) * stride[axis] + taps[axis] - padding;
  return (size[axis] + padding - (taps[axis] - 1) * std::int64_t{dilation[axis]} - 1 + stride[axis]) /
         stride[axis];
}

::testing::AssertionResult agrees_with_plain_loops(const Convolution& convolution, Kind kind,
                                                   std::uint32_t seed, const cpu::Numerics& numerics) {
  Operands operands = random_operands(convolution, kind, seed);
  const bool rounds_sums = numerics.accumulation == cpu::Precision::kFloat16;
  if (rounds_sums) {
    for (cpu::Tensor* tensor : {&operands.input, &operands.filter, &operands.bias}) coarsen(*tensor);
  }
  const cpu::Tensor expected = PlainLoops(convolution, operands, numerics).output();
  return on_every_instruction_set(kind != Kind::kFloat, [&] {
    const auto outputs = run(convolution.code, arguments_of(convolution, operands, seed % 2 == 0),
                             {operands.output}, numerics);
    if (!outputs.ok()) return ::testing::AssertionFailure() << outputs.status().message();
    auto result = matches(outputs->front(), expected, kind == Kind::kFloat && !rounds_sums ? 3e-5 : 0);
    if (result) return result;
    return result << ", for " << to_string(operands.input.type) << " and " << to_string(operands.filter.type)
                  << " with seed " << seed;
  });
}

}  // namespace nnemu::test
