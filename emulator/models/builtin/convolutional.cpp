// Builds the convolutional networks among the built-in models.

#include <algorithm>
#include <span>
#include <vector>

#include "emulator/models/builtin/architectures.h"
#include "emulator/models/builtin/seeded_network.h"
#include "runtime/core/format.h"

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

// Adds a stem with the stride 2, and then the stages as MobileNet V2 blocks. Returns each stage's result.
std::vector<Features> inverted_residual_stages(SeededNetwork& network, const BuiltinModelSpec& spec,
                                               std::uint32_t stem_channels, std::span<const Stage> stages) {
  Features x = network.convolve("stem", network.image(*spec.size),
                                rounded_channels(stem_channels * spec.width), 3, 2, kRelu6);
  std::vector<Features> results;
  int number = 0;
  for (const Stage& stage : stages) {
    for (int block = 0; block < stage.blocks; ++block) {
      x = inverted_residual(network, fmt::format("block_{}", ++number), x, stage.expansion,
                            rounded_channels(stage.channels * spec.width), block == 0 ? stage.stride : 1);
    }
    results.push_back(x);
  }
  return results;
}

}  // namespace

SharedModel mobilenet_v1(const BuiltinModelSpec& spec) {
  constexpr Stage kStages[] = {{64, 1, 1}, {128, 2, 2}, {256, 2, 2}, {512, 6, 2}, {1024, 2, 2}};
  const auto scaled = [&](std::uint32_t channels) {
    return std::max(8U, static_cast<std::uint32_t>(channels * spec.width));
  };
  SeededNetwork network(spec.type, spec.blank);
  Features x = network.convolve("stem", network.image(*spec.size), scaled(32), 3, 2, kRelu6);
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
  const Features x = inverted_residual_stages(network, spec, 32, kStages).back();
  const std::uint32_t head_channels = rounded_channels(1280 * std::max(1.0, spec.width));
  return network.classify(network.convolve("head", x, head_channels, 1, 1, kRelu6), kClasses);
}

// The outputs are the scores and the boxes of the anchors on a fine grid, and then those on a coarse one.
SharedModel face_detector(const BuiltinModelSpec& spec) {
  constexpr Stage kStages[] = {{24, 2, 1, 1}, {32, 3, 2, 2}, {64, 3, 2, 2}, {96, 3, 2, 2}};
  constexpr std::uint32_t kBoxValues = 16;  // A box has four, and each of its six key points has two.
  SeededNetwork network(spec.type, spec.blank);
  const std::vector<Features> stages = inverted_residual_stages(network, spec, 24, kStages);
  std::vector<OperandIndex> outputs;
  const auto add_head = [&](const std::string& name, const Features& grid, std::uint32_t anchors) {
    const Features logits = network.convolve(name + "/logits", grid, anchors, 1, 1, kLinear);
    outputs.push_back(network.logistic(name + "/scores", logits));
    outputs.push_back(network.convolve(name + "/boxes", grid, anchors * kBoxValues, 1, 1, kLinear).operand);
  };
  add_head("fine", stages[2], 2);
  add_head("coarse", stages[3], 6);
  return *network.graph().finish(outputs);
}

SharedModel face_landmarks(const BuiltinModelSpec& spec) {
  constexpr Stage kStages[] = {{16, 2, 1, 1}, {32, 3, 2, 1}, {64, 3, 2, 1}, {128, 3, 2, 1}, {128, 3, 2, 1}};
  constexpr std::uint32_t kCoordinates = 468 * 3;
  SeededNetwork network(spec.type, spec.blank);
  Features x = inverted_residual_stages(network, spec, 16, kStages).back();
  x = network.convolve("head", x, x.channels, 1, 1, kRelu6);
  return *network.graph().finish({network.pool_and_project(x, kCoordinates, "landmarks").operand});
}

// The output gives, for each pixel, the probability that it belongs to a person.
SharedModel segmenter(const BuiltinModelSpec& spec) {
  constexpr Stage kStages[] = {{16, 1, 1, 1}, {24, 2, 2, 4}, {40, 3, 2, 4}, {80, 4, 2, 4}, {128, 2, 2, 4}};
  SeededNetwork network(spec.type, spec.blank);
  const std::vector<Features> stages = inverted_residual_stages(network, spec, 16, kStages);
  Features x = stages.back();
  for (std::size_t level = stages.size() - 1; level-- > 0;) {
    const Features& skipped = stages[level];
    const std::string name = fmt::format("decoder_{}", level + 1);
    x = network.convolve(name + "/reduce", x, skipped.channels, 1, 1, kLinear);
    x = network.resize(name + "/resize", x, skipped.height, skipped.width);
    x = inverted_residual(network, name, network.add(name + "/skip", x, skipped), 2, skipped.channels, 1);
  }
  x = network.resize("full_size", network.convolve("logits", x, 1, 1, 1, kLinear), *spec.size, *spec.size);
  return *network.graph().finish({network.logistic("mask", x)});
}

// The input has ten cepstral coefficients for each frame of audio.
SharedModel keyword_spotter(const BuiltinModelSpec& spec) {
  constexpr std::uint32_t kCoefficients = 10;
  constexpr std::uint32_t kKeywords = 12;
  constexpr int kBlocks = 4;
  const std::uint32_t channels = rounded_channels(64 * spec.width);
  SeededNetwork network(spec.type, spec.blank);
  Features x =
      network.convolve("stem", network.input("audio", *spec.size, kCoefficients, 1), channels, 5, 2, kRelu6);
  for (int number = 1; number <= kBlocks; ++number) {
    x = network.depthwise(fmt::format("block_{}/depthwise", number), x, 1);
    x = network.convolve(fmt::format("block_{}/pointwise", number), x, channels, 1, 1, kRelu6);
  }
  return network.classify(x, kKeywords);
}

}  // namespace nnemu::builtin
