#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <random>
#include <utility>
#include "runtime/operations/internal/linear_algebra.h"
#include "runtime/operations/internal/windows.h"
#include "tests/cpu_ref/internal/runner.h"

namespace nnemu::test {
namespace {

using enum OperandCode;

// The product of two tensors of real values, less `a_zero` and `b_zero`, which broadcast to them.
Tensor multiply_plainly(const OperandType& type, const Tensor& a, const Tensor& b,
                        const Tensor& a_zero = list({0}), const Tensor& b_zero = list({0})) {
  return generate(type, [&, x = Reader(a), y = Reader(b), x_zero = Reader(a_zero),
                         y_zero = Reader(b_zero)](const Position& at) {
    double sum = 0;
    Position left = at;
    Position right = at;
    for (std::int64_t i = 0; i < a.type.dimensions.back(); ++i) {
      left.back() = right[at.size() - 2] = i;
      sum += (x(left) - x_zero(left)) * (y(right) - y_zero(right));
    }
    return is_quantized(type.code) ? sum / type.scale + type.zero_point : sum;
  });
}

Tensor swap_last_axes(const Tensor& tensor) {
  OperandType type = tensor.type;
  std::swap(type.dimensions.back(), type.dimensions[type.rank() - 2]);
  return generate(type, [x = Reader(tensor)](Position at) {
    std::swap(at.back(), at[at.size() - 2]);
    return x(at);
  });
}

TEST(InternalMatMul, BroadcastsAndTransposes) {
  const Dimensions shapes[][3] = {{{2, 3, 5}, {5, 19}, {2, 3, 19}},
                                  {{3, 5}, {2, 5, 4}, {2, 3, 4}},
                                  {{2, 1, 2, 3, 40}, {3, 1, 40, 2}, {2, 3, 2, 3, 2}}};
  for (const OperandCode code : {kTensorFloat32, kTensorFloat64, kTensorInt32, kTensorInt64}) {
    for (const auto& [a_shape, b_shape, shape] : shapes) {
      const Tensor a = tensor_of({code, a_shape}, random_tensor({kTensorInt8, a_shape}, 1).numbers());
      const Tensor b = tensor_of({code, b_shape}, random_tensor({kTensorInt8, b_shape}, 2).numbers());
      const Tensor expected = multiply_plainly({code, shape}, a, b);
      EXPECT_TRUE(gives(op::kMatMul, {a, b}, {expected}));
      EXPECT_TRUE(gives(op::kMatMul, {swap_last_axes(a), swap_last_axes(b), true, true}, {expected}));
    }
  }
  EXPECT_TRUE(gives(op::kMatMul, {f32({1, 1}, {2}), f32({1, 2}, {3, 4}), false, false, f32({2}, {1, 2})},
                    {f32({1, 2}, {7, 10})}));
  EXPECT_TRUE(gives(op::kMatMul, {f32({2, 0}, {}), f32({0, 1}, {})}, {f32({2, 1}, {0, 0})}));
  EXPECT_TRUE(fails(op::kMatMul, {f32({1, 2}, {1, 2}), f32({1, 2}, {1, 2})}));
}

TEST(InternalMatMul, TakesQuantizedOperands) {
  const Tensor a = random_tensor({kTensorQuant8Asymm, {4, 9}, 0.5, 120}, 1);
  const Tensor b =
      per_channel({9, 3}, {1, {0.25, 0.5, 0.125}}, random_tensor({kTensorInt8, {27}}, 2).numbers());
  EXPECT_TRUE(
      gives(op::kMatMul, {a, b}, {multiply_plainly({kTensorQuant8AsymmSigned, {4, 3}, 64, 3}, a, b)}, 1));
  EXPECT_TRUE(gives(op::kMatMul, {a, b}, {multiply_plainly({kTensorQuant16Symm, {4, 3}, 0.5}, a, b)}, 1));
}

TEST(InternalIntegerMatMul, IsExactWithSharedOrSeparateZeroPoints) {
  for (const std::uint32_t columns : {1, 21}) {
    const Tensor a = random_tensor({kTensorUint8, {2, 3, 301}}, 1);
    const Tensor b = random_tensor({kTensorInt8, {301, columns}}, 2);
    for (const bool separate : {false, true}) {
      const Tensor a_zero = random_tensor({kTensorUint8, {separate ? 3U : 1U, 1}}, 3);
      const Tensor b_zero = random_tensor({kTensorInt8, {separate ? columns : 1}}, 4);
      EXPECT_TRUE(gives(op::kIntegerMatMul, {a, b, a_zero, b_zero},
                        {multiply_plainly({kTensorInt32, {2, 3, columns}}, a, b, a_zero, b_zero)}));
    }
  }
}

TEST(InternalDeterminant, PivotsAndFindsSingularMatrices) {
  EXPECT_TRUE(gives(op::kDeterminant,
                    {f32({2, 3, 3}, {0, 2, 1, 3, 0, 4, 1, 1, 0, 1, 2, 3, 2, 4, 6, 0, 0, 1})},
                    {f32({2}, {11, 0})}));
}

TEST(InternalFourierTransform, FollowsTheDefinitionAndInverts) {
  for (const std::uint32_t length : {1, 6, 7, 16}) {
    for (const std::uint32_t parts : {1, 2}) {
      const Tensor input = random_floats({2, 7, 3, parts});
      const Reader x(input);
      const bool one_sided = parts == 1;
      const Tensor spectrum =
          generate({kTensorFloat32, {2, one_sided ? length / 2 + 1 : length, 3, 2}}, [&](const Position& at) {
            std::complex<double> sum;
            for (std::int64_t i = 0; i < std::min(length, 7U); ++i) {
              const std::complex number(x({at[0], i, at[2], 0}), parts == 2 ? x({at[0], i, at[2], 1}) : 0);
              sum +=
                  number * std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(i * at[1]) / length);
            }
            return at[3] == 0 ? sum.real() : sum.imag();
          });
      const Tensor signal = generate({kTensorFloat32, {2, length, 3, parts}},
                                     [&](const Position& at) { return at[1] < 7 ? x(at) : 0; });
      EXPECT_TRUE(gives(op::kFourierTransform, {input, list({1}), list({1.0 * length}), false, one_sided},
                        {spectrum}));
      EXPECT_TRUE(gives(op::kFourierTransform, {spectrum, list({-3}), list({1.0 * length}), true, one_sided},
                        {signal}));
    }
  }
}

// A random window over an image with one to three spatial axes.
struct RandomWindow {
  explicit RandomWindow(std::uint32_t seed, bool transposed = false) {
    std::mt19937 random(seed);
    const auto from_1_to = [&](std::uint32_t most) {
      return static_cast<std::uint32_t>(1 + random() % most);
    };
    groups = from_1_to(3);
    depth = from_1_to(3);
    columns = from_1_to(3);
    if (seed >= 36) groups = 8 * groups, depth = columns = 1;  // These are depthwise, and fill vectors.
    input = output = {from_1_to(2)};
    Numbers after;
    for (std::uint32_t axis = 0; axis <= seed % 3; ++axis) {
      size.push_back(from_1_to(3));
      strides.push_back(from_1_to(3));
      dilations.push_back(seed % 2 == 0 ? 1 : from_1_to(2));
      pads.push_back(from_1_to(3) - 1);
      after.push_back(from_1_to(2) - 1);
      extra.push_back(from_1_to(2) - 1);
      input.push_back(4 + from_1_to(2));
      const double extent = (size.back() - 1) * dilations.back() + 1;
      const double padding = pads.back() + after.back();
      output.push_back(static_cast<std::uint32_t>(
          transposed ? (input.back() - 1) * strides.back() + extent - padding + extra.back()
                     : (input.back() + padding - extent) / strides.back() + 1));
    }
    pads.insert(pads.end(), after.begin(), after.end());
    input.push_back(groups * depth);
    output.push_back(groups * columns);
  }

  Dimensions filter() const {
    Dimensions shape = size;
    shape.insert(shape.begin(), output.back());
    shape.push_back(depth);
    return shape;
  }

  // Calls visit(input position, tap) for the taps that read the input. The position keeps the output's
  // channel.
  void for_each_tap(const Position& at, bool transposed,
                    const std::function<void(Position, Position)>& visit) const {
    for_each_position(size, [&](const Position& tap) {
      Position source = at;
      for (std::size_t axis = 0; axis < size.size(); ++axis) {
        const double offset = static_cast<double>(tap[axis]) * dilations[axis] - pads[axis];
        const auto own = static_cast<double>(at[axis + 1]);
        const double position = transposed ? (own - offset) / strides[axis] : own * strides[axis] + offset;
        if (position < 0 || position >= input[axis + 1] || position != std::floor(position)) return;
        source[axis + 1] = static_cast<std::int64_t>(position);
      }
      visit(source, tap);
    });
  }

  template <class Image, class Filter>
  double convolve(const Position& at, bool transposed, const Image& image, const Filter& weights) const {
    double sum = 0;
    for_each_tap(at, transposed, [&](Position source, Position tap) {
      tap.insert(tap.begin(), at.back());
      for (tap.push_back(0); tap.back() < depth; ++tap.back()) {
        source.back() = at.back() / columns * depth + tap.back();
        sum += image(source) * weights(tap);
      }
    });
    return sum;
  }

  Dimensions input;
  Dimensions output;
  Dimensions size;
  Numbers strides;
  Numbers dilations;
  Numbers pads;
  Numbers extra;
  std::uint32_t groups;
  std::uint32_t depth;
  std::uint32_t columns;
};

TEST(InternalConvolution, FollowsTheFormulaInOneToThreeDimensions) {
  for (const bool transposed : {false, true}) {
    for (std::uint32_t seed = 0; seed < 90; ++seed) {
      const RandomWindow window(seed, transposed);
      const Tensor input = random_floats(window.input, seed);
      const Tensor filter = random_floats(window.filter(), seed + 1);
      const Tensor bias = random_floats({window.output.back()}, seed + 2);
      const Tensor expected =
          generate({kTensorFloat32, window.output},
                   [&, x = Reader(input), w = Reader(filter), b = Reader(bias)](const Position& at) {
                     return std::max(window.convolve(at, transposed, x, w) + b(at), 0.0);
                   });
      std::vector<Given> inputs = {input,
                                   filter,
                                   bias,
                                   list(window.strides),
                                   list(window.dilations),
                                   list(window.pads),
                                   op::AutoPad::kExplicit,
                                   static_cast<int>(window.groups),
                                   1};
      if (transposed) inputs.emplace_back(list(window.extra));
      EXPECT_TRUE(gives(transposed ? op::kTransposedConvolution : op::kConvolution, inputs, {expected}))
          << transposed << " " << seed;
    }
  }
}

TEST(InternalConvolution, IntegerResultsAreExact) {
  for (std::uint32_t seed = 0; seed < 24; ++seed) {
    const RandomWindow window(seed);
    const Tensor input = random_tensor({kTensorUint8, window.input}, seed);
    const Tensor filter = random_tensor({kTensorInt8, window.filter()}, seed + 1);
    const Tensor zero_points =
        random_tensor({kTensorInt8, {seed % 4 == 0 ? window.output.back() : 1}}, seed + 2);
    const auto image = [x = Reader(input)](const Position& at) { return x(at) - 100; };
    const auto weights = [w = Reader(filter), zero = Reader(zero_points)](const Position& at) {
      return w(at) - zero({at[0]});
    };
    const Tensor expected = generate({kTensorInt32, window.output}, [&](const Position& at) {
      return window.convolve(at, false, image, weights);
    });
    EXPECT_TRUE(gives(
        op::kIntegerConvolution,
        {input, filter, tensor_of({kTensorUint8, {1}}, {100}), list(window.strides), list(window.dilations),
         list(window.pads), op::AutoPad::kExplicit, static_cast<int>(window.groups), zero_points},
        {expected}))
        << seed;
  }
}

TEST(InternalConvolution, PadsAutomatically) {
  using enum op::AutoPad;
  const Tensor input = f32({1, 2, 1}, {1, 2});
  const Tensor filter = f32({1, 2, 1}, {1, 10});
  EXPECT_TRUE(gives(op::kConvolution, {input, filter, kAbsent, kAbsent, kAbsent, kAbsent, kSameUpper},
                    {f32({1, 2, 1}, {21, 2})}));
  EXPECT_TRUE(gives(op::kConvolution, {input, filter, kAbsent, kAbsent, kAbsent, kAbsent, kSameLower},
                    {f32({1, 2, 1}, {10, 21})}));
  EXPECT_TRUE(gives(op::kTransposedConvolution,
                    {input, filter, kAbsent, kAbsent, kAbsent, kAbsent, kSameLower},
                    {f32({1, 2, 1}, {12, 20})}));
  EXPECT_TRUE(gives(op::kTransposedConvolution,
                    {input, filter, kAbsent, kAbsent, kAbsent, kAbsent, kSameUpper, 1, 0, kAbsent, list({4})},
                    {f32({1, 4, 1}, {1, 12, 20, 0})}));
  EXPECT_TRUE(gives(op::kTransposedConvolution, {input, filter, kAbsent, list({2}), kAbsent, list({-3, 0})},
                    {f32({1, 7, 1}, {0, 0, 0, 1, 10, 2, 20})}));
  EXPECT_TRUE(fails(op::kConvolution, {input, filter, kAbsent, list({0})}));
  EXPECT_TRUE(fails(op::kConvolution, {input, filter, kAbsent, kAbsent, list({5})}));
}

TEST(InternalPool, FollowsTheFormulaInOneToThreeDimensions) {
  using enum op::Pooling;
  for (std::uint32_t seed = 0; seed < 24; ++seed) {
    const RandomWindow window(seed);
    const Tensor input = random_floats(window.input, seed);
    const Reader x(input);
    OperandType type{kTensorFloat32, window.output};
    type.dimensions.back() = window.input.back();
    const auto all_taps = static_cast<double>(type.with_dimensions(window.size).elements());
    for (const op::Pooling pooling : {kMaximum, kAverage, kAverageWithPadding, kNorm}) {
      const Tensor expected = generate(type, [&](const Position& at) {
        double total = pooling == kMaximum ? -kInf : 0;
        double count = 0;
        window.for_each_tap(at, false, [&](const Position& source, const Position& /*tap*/) {
          total = pooling == kMaximum
                      ? std::max(total, x(source))
                      : total + (pooling == kNorm ? std::pow(std::abs(x(source)), 3) : x(source));
          ++count;
        });
        if (pooling == kNorm) return std::cbrt(total);
        return pooling == kMaximum ? total : total / (pooling == kAverage ? std::max(count, 1.0) : all_taps);
      });
      EXPECT_TRUE(gives(op::kPool,
                        {input, pooling, list({window.size.begin(), window.size.end()}), list(window.strides),
                         list(window.dilations), list(window.pads), op::AutoPad::kExplicit, false, 3.0},
                        {expected}))
          << seed;
    }
  }
}

TEST(InternalPool, RoundsUpAndGivesIndices) {
  using enum op::Pooling;
  constexpr auto kExplicit = op::AutoPad::kExplicit;
  const Tensor input = f32({1, 4, 1}, {3, 6, 9, 12});
  EXPECT_TRUE(gives(
      op::kPool, {input, kAverageWithPadding, list({3}), list({2}), kAbsent, list({1, 1}), kExplicit, true},
      {f32({1, 3, 1}, {3, 9, 6})}));
  EXPECT_TRUE(gives(op::kPool, {input, kMaximum, list({1}), list({2}), kAbsent, kAbsent, kExplicit, true},
                    {f32({1, 2, 1}, {3, 9})}));
  EXPECT_TRUE(gives(
      op::kPool, {tensor_of({kTensorUint8, {1, 2, 2, 2}}, {1, 8, 2, 8, 7, 3, 4, 5}), kMaximum, list({2, 2})},
      {tensor_of({kTensorUint8, {1, 1, 1, 2}}, {7, 8}), i64({1, 1, 1, 2}, {2, 0})}));
}

}  // namespace
}  // namespace nnemu::test
