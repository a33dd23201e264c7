#include "emulator/models/builtin/mobilenet.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/models/builtin/seeded_network.h"

namespace nnemu::builtin {
namespace {

using Features = SeededNetwork::Features;
using enum SeededNetwork::LayerOutput;

constexpr std::uint32_t kClasses = 1001;

// A series of blocks with the same settings. Only the first block uses the stride.
struct Stage {
  std::uint32_t channels;
  int blocks;
  std::int32_t stride;
  // The factor by which a MobileNet V2 block widens its input before the depthwise convolution.
  std::uint32_t expansion = 1;
};

// Returns the nearest multiple of 8, or the next one if that would drop more than a tenth of the channels.
std::uint32_t rounded_channels(double channels) {
  const std::uint32_t nearest = std::max(8U, static_cast<std::uint32_t>(channels + 4) / 8 * 8);
  return nearest < 0.9 * channels ? nearest + 8 : nearest;
}

Features inverted_residual(SeededNetwork& network, const std::string& name, const Features& input,
                           std::uint32_t expansion, std::uint32_t channels, std::int32_t stride) {
  Features x = input;
  if (expansion > 1) x = network.convolve(name + "/expand", x, x.channels * expansion, 1, 1, kRelu6);
  x = network.depthwise(name + "/depthwise", x, stride);
  x = network.convolve(name + "/project", x, channels, 1, 1, kLinear);
  return stride == 1 && channels == input.channels ? network.add(name + "/add", input, x) : x;
}

}  // namespace

SharedModel mobilenet_v1(const BuiltinModelSpec& spec) {
  constexpr Stage kStages[] = {{64, 1, 1}, {128, 2, 2}, {256, 2, 2}, {512, 6, 2}, {1024, 2, 2}};
  const auto scaled = [&](std::uint32_t channels) {
    return std::max(8U, static_cast<std::uint32_t>(channels * spec.width));
  };
  SeededNetwork network(spec.type, spec.blank);
  Features x = network.convolve("stem", network.image(spec.size), scaled(32), 3, 2, kRelu6);
  int number = 0;
  for (const Stage& stage : kStages) {
    for (int block = 0; block < stage.blocks; ++block) {
      const std::string name = fmt::format("block_{}", ++number);
      x = network.depthwise(name + "/depthwise", x, block == 0 ? stage.stride : 1);
      x = network.convolve(name + "/pointwise", x, scaled(stage.channels), 1, 1, kRelu6);
    }
  }
  return network.classify(x, kClasses);
}

SharedModel mobilenet_v2(const BuiltinModelSpec& spec) {
  constexpr Stage kStages[] = {{16, 1, 1, 1}, {24, 2, 2, 6},  {32, 3, 2, 6}, {64, 4, 2, 6},
                               {96, 3, 1, 6}, {160, 3, 2, 6}, {320, 1, 1, 6}};
  SeededNetwork network(spec.type, spec.blank);
  Features x =
      network.convolve("stem", network.image(spec.size), rounded_channels(32 * spec.width), 3, 2, kRelu6);
  int number = 0;
  for (const Stage& stage : kStages) {
    for (int block = 0; block < stage.blocks; ++block) {
      x = inverted_residual(network, fmt::format("block_{}", ++number), x, stage.expansion,
                            rounded_channels(stage.channels * spec.width), block == 0 ? stage.stride : 1);
    }
  }
  x = network.convolve("head", x, rounded_channels(1280 * std::max(1.0, spec.width)), 1, 1, kRelu6);
  return network.classify(x, kClasses);
}

}  // namespace nnemu::builtin
