#include "emulator/simulation/workload/random_inputs.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <string>

#include "emulator/base/random.h"

// White noise averages out in a network's first layers, so a classifier gives nearly the same answer for all
// of it. Inputs with structure at many scales, and with different brightness and contrast, do not.
//
// Each generator below gives levels in [0, 1), which are then mapped to the tensor's type.
namespace nnemu {
namespace {

using Levels = std::vector<float>;

// Uses the top 24 random bits, which a float holds exactly.
float draw_level(Random& random) { return static_cast<float>(random() >> 40) * 0x1p-24F; }

Levels white_noise(std::size_t count, Random& random) {
  Levels levels(count);
  std::ranges::generate(levels, [&] { return draw_level(random); });
  return levels;
}

// Views a tensor as an image. A tensor of rank 2 or less is treated as a signal along its last axis.
struct ImageShape {
  explicit ImageShape(const OperandType& type) {
    const Dimensions& shape = type.dimensions;
    if (shape.size() > 2) channels = shape.back();
    if (!shape.empty()) width = shape[shape.size() - (shape.size() > 2 ? 2 : 1)];
    height = type.elements() / (width * channels);
  }

  Levels paint(const auto& level_at) const {
    Levels levels;
    levels.reserve(height * width * channels);
    for (std::size_t y = 0; y < height; ++y) {
      for (std::size_t x = 0; x < width; ++x) {
        for (std::size_t channel = 0; channel < channels; ++channel)
          levels.push_back(level_at(y, x, channel));
      }
    }
    return levels;
  }

  // Draws a length between 1 and half the width, with small and large scales equally likely.
  std::size_t draw_scale(Random& random) const {
    std::size_t scale = std::max<std::size_t>(width / 2, 1);
    for (std::uint64_t halvings = random() % 5; halvings > 0 && scale > 1; --halvings) scale /= 2;
    return scale;
  }

  std::size_t height = 1;
  std::size_t width = 1;
  std::size_t channels = 1;
};

// Returns random levels on a coarse grid, either as flat squares or smoothly interpolated.
Levels patches(const ImageShape& shape, bool smooth, Random& random) {
  const std::size_t cell = shape.draw_scale(random);
  const std::size_t columns = shape.width / cell + 2;
  const Levels grid = white_noise((shape.height / cell + 2) * columns * shape.channels, random);
  const auto offset = [&](std::size_t at) {
    return smooth ? static_cast<float>(at % cell) / static_cast<float>(cell) : 0.0F;
  };
  return shape.paint([&](std::size_t y, std::size_t x, std::size_t channel) {
    const auto along_row = [&](std::size_t row) {
      const std::size_t left = (row * columns + x / cell) * shape.channels + channel;
      return std::lerp(grid[left], grid[left + shape.channels], offset(x));
    };
    return std::lerp(along_row(y / cell), along_row(y / cell + 1), offset(y));
  });
}

// Returns stripes that fade from one random colour to another, in a random direction.
Levels stripes(const ImageShape& shape, Random& random) {
  const auto period = static_cast<float>(2 * shape.draw_scale(random));
  const float across = (2 * draw_level(random) - 1) / period;
  const float down = (2 * draw_level(random) - 1) / period;
  const Levels colours = white_noise(2 * shape.channels, random);
  return shape.paint([&](std::size_t y, std::size_t x, std::size_t channel) {
    const float phase = across * static_cast<float>(x) + down * static_cast<float>(y);
    return std::lerp(colours[2 * channel], colours[2 * channel + 1], 2 * std::abs(phase - std::round(phase)));
  });
}

// Returns mostly low levels, with a few high ones.
Levels spikes(std::size_t count, Random& random) {
  Levels levels = white_noise(count, random);
  for (float& level : levels) level *= level * level * level;
  return levels;
}

// Narrows the levels to a random range, and adds a little noise. A perfectly flat input would have no
// variance, which real data never has, and which makes normalisation needlessly imprecise.
void vary_contrast(Levels& levels, Random& random) {
  constexpr float kNoise = 0.04F;
  const float contrast = (1 - 2 * kNoise) * std::min(1.0F, 0.25F + draw_level(random));
  const float lowest = (1 - 2 * kNoise - contrast) * draw_level(random);
  for (float& level : levels) level = lowest + contrast * level + kNoise * draw_level(random);
}

Levels draw_levels(const OperandType& type, std::size_t number, Random& random) {
  enum class Kind { kNoise, kSmoothPatches, kFlatPatches, kStripes, kSpikes, kCount };
  const auto kind = static_cast<Kind>(number % static_cast<std::size_t>(Kind::kCount));
  Levels levels;
  if (kind == Kind::kNoise) {
    levels = white_noise(type.elements(), random);
  } else if (kind == Kind::kSpikes) {
    levels = spikes(type.elements(), random);
  } else if (kind == Kind::kStripes) {
    levels = stripes(ImageShape(type), random);
  } else {
    levels = patches(ImageShape(type), kind == Kind::kSmoothPatches, random);
  }
  if (number > 0) vary_contrast(levels, random);
  return levels;
}

// Storing the values directly, without a list of doubles, keeps a large input quick to make.
template <class Stored>
std::vector<std::byte> store_levels(const Levels& levels, const auto& convert) {
  std::vector<std::byte> bytes(levels.size() * sizeof(Stored));
  for (std::size_t at = 0; at < levels.size(); ++at) {
    const auto value = static_cast<Stored>(convert(levels[at]));
    std::memcpy(&bytes[at * sizeof(Stored)], &value, sizeof(Stored));
  }
  return bytes;
}

cpu::Tensor random_tensor(const OperandType& type, const RandomInputOptions& options, Random& random) {
  if (type.extension) {
    cpu::Tensor tensor{type, std::vector<std::byte>(type.bytes())};
    std::ranges::generate(tensor.bytes, [&] { return static_cast<std::byte>(random()); });
    return tensor;
  }
  const Levels levels = draw_levels(type, options.number, random);
  const auto as_real = [&](float level) { return options.allow_negative ? 2 * level - 1 : level; };
  if (is_float32(type.code)) return {type, store_levels<float>(levels, as_real)};
  if (is_quantized(type.code)) {
    // Converting a very negative number clamps it, which gives the lowest integer that the type stores.
    const double lowest = cpu::Tensor::from_numbers(type, std::vector{-0x1p40}).numbers().front();
    const float steps = type.element_bytes() == 1 ? 0x1p8F : 0x1p16F;
    const auto as_integer = [&](float level) {
      return static_cast<int>(level * steps) + static_cast<int>(lowest);
    };
    return {type, type.element_bytes() == 1 ? store_levels<std::uint8_t>(levels, as_integer)
                                            : store_levels<std::uint16_t>(levels, as_integer)};
  }
  std::vector<double> numbers(levels.size());
  std::ranges::transform(levels, numbers.begin(), [&](float level) {
    return is_float(type.code) ? as_real(level) : std::round(level);
  });
  return cpu::Tensor::from_numbers(type, numbers);
}

}  // namespace

std::vector<cpu::Tensor> random_inputs(const LoadedModel& model, const RandomInputOptions& options) {
  std::vector<cpu::Tensor> inputs;
  for (std::size_t port = 0; port < model.inputs.size(); ++port) {
    Random random(options.number, "inputs", std::to_string(port));
    inputs.push_back(random_tensor(model.model->operands[model.model->inputs[port]].type, options, random));
  }
  return inputs;
}

}  // namespace nnemu
