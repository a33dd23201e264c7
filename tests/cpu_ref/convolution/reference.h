#pragma once

#include <array>

#include "tests/support/sample.h"

namespace nnemu::test {

// A convolution of any kind, with explicit padding. Pairs are {vertical, horizontal}.
struct Convolution {
  using Pair = std::array<std::int32_t, 2>;

  OperationCode code = OperationCode::kConv2D;
  std::int32_t batches = 1;
  Pair size = {1, 1};
  Pair taps = {1, 1};
  Pair stride = {1, 1};
  Pair dilation = {1, 1};
  Pair before = {0, 0};
  Pair after = {0, 0};
  std::int32_t groups = 1;
  std::int32_t group_inputs = 1;
  std::int32_t group_outputs = 1;
  std::int32_t activation = 0;

  std::int32_t output_size(std::size_t axis) const;
};

enum class Kind { kFloat, kUnsigned, kSigned, kUnsignedPerChannel, kSignedPerChannel };

// Runs the convolution on random values with each instruction set, and compares it with a naive
// implementation.
::testing::AssertionResult agrees_with_plain_loops(const Convolution& convolution, Kind kind,
                                                   std::uint32_t seed, const cpu::Numerics& numerics = {});

}  // namespace nnemu::test
