#include "emulator/models/builtin/seeded_network.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <new>
#include <numeric>

#include "runtime/core/assert.h"
#include "runtime/operations/activation.h"

namespace nnemu::builtin {
namespace {

constexpr std::int32_t kSamePadding = 1;
constexpr std::int32_t kValidPadding = 2;
// The variance of a uniformly random byte.
constexpr double kByteVariance = 256.0 * 256.0 / 12;

// Before a RELU6 the values are normally distributed with mean 1 and variance 1. Most then pass unchanged, so
// small errors neither vanish nor explode on their way through dozens of layers.
constexpr double kMeanBeforeRelu6 = 1;
constexpr double kMeanAfterRelu6 = 1.083;
constexpr double kVarianceAfterRelu6 = 0.751;

// The logits are spread widely enough for a few classes to stand well above the 1/256 step of a quantised
// softmax.
constexpr double kLogitVariance = 7;
// Quantised linear values cover this many standard deviations on each side of zero.
constexpr double kHeadroom = 5;

// Returns the real value of one unit of a weight, such that a layer's sums have the wanted variance.
float weight_step(double wanted_variance, std::size_t fan_in, double input_variance) {
  return static_cast<float>(std::sqrt(wanted_variance / (fan_in * input_variance * kByteVariance)));
}

// Pages from calloc take no memory until they are touched.
std::shared_ptr<const Constant> untouched_zeros(std::size_t bytes) {
  constexpr std::size_t kLargestLayer = 64 << 20;
  static const std::shared_ptr<void> kZeros(std::calloc(kLargestLayer, 1),
                                            [](void* pages) { std::free(pages); });
  if (!kZeros) throw std::bad_alloc();
  NNEMU_ASSERT(bytes <= kLargestLayer);
  return Constant::view_of({static_cast<const std::byte*>(kZeros.get()), bytes}, kZeros);
}

}  // namespace

struct SeededNetwork::Layer {
  OperationCode code;
  Dimensions filter;
  std::uint32_t channels;
  std::int32_t stride;
  LayerOutput output;

  bool is_depthwise() const { return code == OperationCode::kDepthwiseConv2D; }
  std::size_t fan_in() const { return std::size_t{filter[1]} * filter[2] * (is_depthwise() ? 1 : filter[3]); }

  // Sums the weights of one output channel. The channel is the first axis of an ordinary filter, and the last
  // axis of a depthwise one.
  int sum_for_channel(const std::vector<std::int8_t>& steps, std::size_t channel) const {
    if (!is_depthwise())
      return std::reduce(&steps[channel * fan_in()], &steps[channel * fan_in()] + fan_in(), 0);
    int sum = 0;
    for (std::size_t at = channel; at < steps.size(); at += channels) sum += steps[at];
    return sum;
  }
};

SeededNetwork::Features SeededNetwork::input(const std::string& name, std::uint32_t height,
                                             std::uint32_t width, std::uint32_t channels) {
  // Values that are uniform in [-1, 1] have the mean 0 and the variance 1/3.
  return {graph_.input(type_for_range(-1, 1).with_dimensions({1, height, width, channels}), name),
          height,
          width,
          channels,
          0,
          1.0 / 3};
}

SeededNetwork::Features SeededNetwork::convolve(const std::string& name, const Features& input,
                                                std::uint32_t channels, std::uint32_t window,
                                                std::int32_t stride, LayerOutput output) {
  return add_layer(
      name, input,
      {OperationCode::kConv2D, {channels, window, window, input.channels}, channels, stride, output});
}

SeededNetwork::Features SeededNetwork::depthwise(const std::string& name, const Features& input,
                                                 std::int32_t stride) {
  return add_layer(name, input,
                   {OperationCode::kDepthwiseConv2D,
                    {1, 3, 3, input.channels},
                    input.channels,
                    stride,
                    LayerOutput::kRelu6});
}

SeededNetwork::Features SeededNetwork::add(const std::string& name, const Features& a, const Features& b) {
  const double variance = a.variance + b.variance;
  const double reach = kHeadroom * std::sqrt(variance);
  const OperandIndex sum =
      graph_.add(OperationCode::kAdd, {a.operand, b.operand, 0}, {type_for_range(-reach, reach), name}, name);
  return {sum, a.height, a.width, a.channels, 0, variance};
}

SeededNetwork::Features SeededNetwork::resize(const std::string& name, const Features& input,
                                              std::uint32_t height, std::uint32_t width) {
  const OperandIndex resized =
      graph_.add(OperationCode::kResizeBilinear,
                 {input.operand, static_cast<std::int32_t>(width), static_cast<std::int32_t>(height)},
                 {.name = name}, name);
  return {resized, height, width, input.channels, input.mean, input.variance};
}

OperandIndex SeededNetwork::logistic(const std::string& name, const Features& input) {
  return graph_.add(OperationCode::kLogistic, {input.operand}, {type_for_range(0, 1), name}, name);
}

SeededNetwork::Features SeededNetwork::pool_and_project(const Features& input, std::uint32_t channels,
                                                        const std::string& name) {
  const auto width = static_cast<std::int32_t>(input.width);
  const auto height = static_cast<std::int32_t>(input.height);
  const OperandIndex pooled =
      graph_.add(OperationCode::kAveragePool2D, {input.operand, kValidPadding, 1, 1, width, height, 0},
                 {type_for_range(0, 6), "pool"}, "pool");
  // After pooling, the values are all close to their mean. So the results are scaled by that mean, and are
  // not centred.
  return convolve(name, {pooled, 1, 1, input.channels, 0, input.mean * input.mean}, channels, 1, 1,
                  LayerOutput::kLogits);
}

OperandIndex SeededNetwork::matrix(const std::string& name, const Dimensions& shape, double mean_square) {
  return weights(name, shape,
                 blank_ ? std::vector<std::int8_t>() : draw_weights(std::size_t{shape[0]} * shape[1]),
                 weight_step(1, shape[1], mean_square));
}

SharedModel SeededNetwork::classify(const Features& input, std::uint32_t classes) {
  const Features logits = pool_and_project(input, classes, "logits");
  const OperandType flat_type = graph_.operand(logits.operand).type.with_dimensions({1, classes});
  const OperandIndex flat = graph_.add(OperationCode::kReshape,
                                       {logits.operand, std::vector{1, static_cast<std::int32_t>(classes)}},
                                       {flat_type, "flatten"}, "flatten");
  return *graph_.finish(
      {graph_.add(OperationCode::kSoftmax, {flat, 1.0}, {type_for_range(0, 1), "probabilities"}, "softmax")});
}

SeededNetwork::Features SeededNetwork::add_layer(const std::string& name, const Features& input,
                                                 const Layer& layer) {
  const bool clamps = layer.output == LayerOutput::kRelu6;
  const double variance = layer.output == LayerOutput::kLogits ? kLogitVariance : 1;
  const float step = weight_step(variance, layer.fan_in(), input.variance);

  std::vector<std::int8_t> steps;
  // Each channel's bias cancels what the input's mean adds to that channel, and then sets the wanted mean.
  std::vector<double> offsets(layer.channels, clamps ? kMeanBeforeRelu6 : 0);
  if (!blank_) {
    steps = draw_weights(layer.fan_in() * layer.channels);
    for (std::size_t channel = 0; channel < offsets.size(); ++channel)
      offsets[channel] -= input.mean * step * layer.sum_for_channel(steps, channel);
  }

  const float bias_step = graph_.operand(input.operand).type.scale * step;
  std::vector<Graph::Input> inputs = {input.operand,
                                      weights(name + "/weights", layer.filter, std::move(steps), step),
                                      bias(name + "/bias", offsets, bias_step),
                                      kSamePadding,
                                      layer.stride,
                                      layer.stride};
  // A depthwise convolution has one more input, the depth multiplier.
  if (layer.is_depthwise()) inputs.emplace_back(1);
  inputs.emplace_back(static_cast<std::int32_t>(clamps ? ops::Activation::kRelu6 : ops::Activation::kNone));

  const double reach = kHeadroom * std::sqrt(variance);
  const OperandType type = clamps ? type_for_range(0, 6) : type_for_range(-reach, reach);
  const auto strided = [&](std::uint32_t size) { return (size + layer.stride - 1) / layer.stride; };
  return {graph_.add(layer.code, inputs, {type, name}, name),
          strided(input.height),
          strided(input.width),
          layer.channels,
          clamps ? kMeanAfterRelu6 : 0,
          clamps ? kVarianceAfterRelu6 : variance};
}

// Each random number gives eight weights, one for each byte, so that drawing millions of them is quick.
std::vector<std::int8_t> SeededNetwork::draw_weights(std::size_t count) {
  std::vector<std::int8_t> steps(count + sizeof(std::uint64_t));
  for (std::size_t at = 0; at < count; at += sizeof(std::uint64_t)) {
    const std::uint64_t bits = random_();
    std::memcpy(&steps[at], &bits, sizeof(bits));
  }
  steps.resize(count);
  return steps;
}

OperandIndex SeededNetwork::weights(const std::string& name, const Dimensions& shape,
                                    std::vector<std::int8_t> steps, float step) {
  const bool is_unsigned = type_ == OperandCode::kTensorQuant8Asymm;
  const OperandType type{type_, shape, quantized() ? step : 0, is_unsigned ? 128 : 0};
  if (blank_) return graph_.constant(type, untouched_zeros(type.bytes()), name);
  if (!quantized()) {
    std::vector<float> values(steps.size());
    std::ranges::transform(steps, values.begin(), [step](std::int8_t count) { return count * step; });
    return graph_.constant(type, std::move(values), name);
  }
  if (is_unsigned) {
    for (std::int8_t& count : steps) count = static_cast<std::int8_t>(count + 128);
  }
  return graph_.constant(type, std::move(steps), name);
}

OperandIndex SeededNetwork::bias(const std::string& name, const std::vector<double>& values, float step) {
  const Dimensions shape{static_cast<std::uint32_t>(values.size())};
  if (!quantized())
    return graph_.constant({type_, shape}, std::vector<float>(values.begin(), values.end()), name);
  std::vector<std::int32_t> steps(values.size());
  std::ranges::transform(values, steps.begin(), [step](double value) { return std::lround(value / step); });
  return graph_.constant({OperandCode::kTensorInt32, shape, step}, std::move(steps), name);
}

OperandType SeededNetwork::type_for_range(double lowest, double highest) const {
  if (!quantized()) return {type_};
  const double scale = (highest - lowest) / 256;
  const int lowest_stored = type_ == OperandCode::kTensorQuant8Asymm ? 0 : -128;
  return {type_,
          {},
          static_cast<float>(scale),
          lowest_stored - static_cast<std::int32_t>(std::lround(lowest / scale))};
}

}  // namespace nnemu::builtin
