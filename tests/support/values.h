#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include "cpu_ref/tensor.h"

// Helpers for writing tensors in tests. The numbers are stored values, so they are integers for a quantised
// type.
namespace nnemu::test {

using Numbers = std::vector<double>;

cpu::Tensor tensor_of(OperandType type, const Numbers& numbers);

cpu::Tensor f32(Dimensions shape, const Numbers& numbers);
cpu::Tensor f16(Dimensions shape, const Numbers& numbers);
cpu::Tensor i32(Dimensions shape, const Numbers& numbers);
cpu::Tensor b8(Dimensions shape, const Numbers& numbers);
cpu::Tensor qu8(Dimensions shape, float scale, std::int32_t zero_point, const Numbers& numbers);
cpu::Tensor qs8(Dimensions shape, float scale, std::int32_t zero_point, const Numbers& numbers);
cpu::Tensor per_channel(Dimensions shape, ChannelScales scales, const Numbers& numbers);

// Returns floats in [-1, 1], int32 values in [-100, 100], or other types over their whole range.
cpu::Tensor random_tensor(OperandType type, std::uint32_t seed);

// Checks that two tensors have the same type, shape and numbers. A float may differ by `tolerance` * (1 +
// |expected|), by default 1e-5 for float32 and 2e-3 for float16. An integer may differ by `tolerance`, by
// default 0. NaN matches NaN.
::testing::AssertionResult matches(const cpu::Tensor& actual, const cpu::Tensor& expected,
                                   std::optional<double> tolerance = {});

}  // namespace nnemu::test
