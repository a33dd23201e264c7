#include <gtest/gtest.h>

#include <cmath>
#include <random>

#include "cpu_ref/math/activation_range.h"
#include "cpu_ref/math/multiplier.h"
#include "tests/cpu_ref/convolution/instruction_sets.h"
#include "tests/support/sample.h"

namespace nnemu::test {
namespace {

constexpr std::uint32_t kChannels = 160;

// Returns sums that scale to ties or near ties, where the rounding modes differ, and some that saturate.
Numbers edge_case_sums(const std::vector<float>& multipliers, std::mt19937& generator) {
  Numbers sums;
  for (const float multiplier : multipliers) {
    const double half = static_cast<double>(generator() % 300) - 149.5;
    sums.push_back(std::round(half / multiplier) + static_cast<double>(generator() % 5) - 2);
    if (generator() % 16 == 0) sums.back() = half * 0x1p40;
  }
  return sums;
}

// With an input of zero, each channel's sum is its bias, and its multiplier is its scale.
void check_requantization(int exponent, ops::Activation activation, cpu::Rounding rounding) {
  std::mt19937 generator(exponent + 100);
  ChannelScales multipliers;
  for (std::uint32_t channel = 0; channel < kChannels; ++channel) {
    const float fraction = static_cast<float>(generator() % 1024) / 2048 * static_cast<float>(channel % 2);
    multipliers.scales.push_back(std::ldexp(0.5F + fraction, exponent));
  }
  const cpu::Tensor sums = i32({kChannels}, edge_case_sums(multipliers.scales, generator));
  const OperandType output{OperandCode::kTensorQuant8AsymmSigned, {1, 1, 1, kChannels}, 1, exponent * 3};

  Numbers expected = sums.numbers();
  const auto [lowest, highest] = cpu::activation_range(activation, output);
  for (std::uint32_t channel = 0; channel < kChannels; ++channel) {
    const double scaled = cpu::Multiplier::of(multipliers.scales[channel])
                              .apply(static_cast<std::int32_t>(expected[channel]), rounding);
    expected[channel] = std::clamp<double>(scaled + output.zero_point, lowest, highest);
  }

  const cpu::Tensor filter = per_channel({kChannels, 1, 1, 1}, multipliers, Numbers(kChannels, 1));
  const std::vector<Argument> inputs = {qs8({1, 1, 1, 1}, 1, 0, {0}), filter, sums, 1, 1, 1,
                                        static_cast<int>(activation)};
  const auto agrees = [&] {
    const auto outputs = run(OperationCode::kConv2D, inputs, {output}, {.rounding = rounding});
    return matches(outputs->front(), tensor_of(output, expected));
  };
  EXPECT_TRUE(on_every_instruction_set(true, agrees)) << name_of(rounding) << ", 2^" << exponent;
}

TEST(Requantization, AgreesWithTheScalarMultiplier) {
  for (const auto& [rounding, name] : names_of(cpu::Rounding{})) {
    for (int exponent = -33; exponent <= 4; ++exponent) {
      check_requantization(exponent, ops::Activation::kNone, rounding);
      check_requantization(exponent, ops::Activation::kRelu, rounding);
    }
  }
}

}  // namespace
}  // namespace nnemu::test
