#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <limits>

#include "cpu_ref/math/multiplier.h"
#include "cpu_ref/simd/target.h"
#include "tests/support/sample.h"

// Compares the SIMD loops and broadcasting with formulas that are evaluated one element at a time.
namespace nnemu::test {
namespace {

using enum OperationCode;

void expect_on_every_target(OperationCode code, const std::vector<Argument>& inputs,
                            const cpu::Tensor& expected, std::optional<double> tolerance = {},
                            const cpu::Numerics& numerics = {}) {
  for (const auto target : cpu::simd::supported_targets()) {
    const cpu::simd::ScopedTarget use(target);
    const auto outputs = run(code, inputs, {expected.type}, numerics);
    ASSERT_TRUE(outputs.ok()) << outputs.status().message();
    EXPECT_TRUE(matches(outputs->front(), expected, tolerance))
        << name_of(code) << " of " << to_string(inputs[0].tensor->type) << " on target "
        << static_cast<int>(target);
  }
}

// Returns which element of a tensor of `shape` is broadcast to position `index` of the result.
std::size_t source_of(std::size_t index, const Dimensions& result, const Dimensions& shape) {
  std::size_t source = 0;
  std::size_t stride = 1;
  for (std::size_t back = 1; back <= shape.size(); ++back) {
    const std::size_t size = shape[shape.size() - back];
    source += index % result[result.size() - back] % size * stride;
    index /= result[result.size() - back];
    stride *= size;
  }
  return source;
}

cpu::Tensor combine(const cpu::Tensor& a, const cpu::Tensor& b, const OperandType& type,
                    const std::function<double(double, double)>& formula) {
  const Numbers left = a.numbers();
  const Numbers right = b.numbers();
  Numbers results(type.elements());
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = formula(left[source_of(i, type.dimensions, a.type.dimensions)],
                         right[source_of(i, type.dimensions, b.type.dimensions)]);
  }
  return tensor_of(type, results);
}

TEST(Broadcast, CoversEveryPatternOfBroadcastDimensions) {
  for (const Dimensions& result : {Dimensions{2, 3, 2, 19}, Dimensions{2, 2, 131, 3}}) {
    for (unsigned a_ones = 0; a_ones < 16; ++a_ones) {
      for (unsigned b_ones = 0; b_ones < 16; ++b_ones) {
        if ((a_ones & b_ones) != 0) continue;
        const auto operand = [&](unsigned ones, std::uint32_t seed) {
          Dimensions shape = result;
          for (std::size_t axis = 0; axis < 4; ++axis)
            shape[axis] = (ones >> axis & 1) != 0 ? 1 : shape[axis];
          if (shape[0] == 1) shape.erase(shape.begin());
          return random_tensor({OperandCode::kTensorFloat32, shape}, seed);
        };
        const cpu::Tensor a = operand(a_ones, 1);
        const cpu::Tensor b = operand(b_ones, 2);
        expect_on_every_target(kSub, {a, b, 0},
                               combine(a, b, a.type.with_dimensions(result), std::minus<>()));
      }
    }
  }
}

TEST(Broadcast, AllowsResultsNarrowerThanTheInputs) {
  const cpu::Tensor a = random_tensor({OperandCode::kTensorInt32, {2, 1, 1, 1, 5}}, 1);
  const cpu::Tensor b = random_tensor({OperandCode::kTensorInt32, {2, 1, 1, 133, 5}}, 2);
  expect_on_every_target(kLess, {a, b},
                         combine(a, b, {OperandCode::kTensorBool8, b.type.dimensions}, std::less<>()));
}

class QuantizedArithmetic : public ::testing::TestWithParam<cpu::Rounding> {
 protected:
  struct Scales {
    float a;
    float b;
    float output;
  };

  // Powers of two produce ties, on which the rounding modes differ. The other scales produce near ties.
  static constexpr Scales kScales[] = {
      {0.5F, 0.25F, 1}, {0.0213F, 0.0571F, 0.0619F}, {0.7F, 0.003F, 0.011F}, {0.03F, 0.02F, 0.0007F}};

  using Formula = std::function<std::int32_t(std::int32_t, std::int32_t)>;

  // Checks all 65536 input pairs. `formula` takes and returns quantised values minus their zero points.
  static void check(OperationCode code, Scales scales, const Formula& formula) {
    Numbers ramp(256);
    for (std::size_t i = 0; i < ramp.size(); ++i) ramp[i] = static_cast<double>(i);
    Sample sample{"", code, {qu8({256, 1}, scales.a, 120, ramp), qu8({256}, scales.b, 131, ramp)}};
    sample.outputs = {combine(*sample.inputs[0].tensor, *sample.inputs[1].tensor,
                              {OperandCode::kTensorQuant8Asymm, {256, 256}, scales.output, 99},
                              [&](double a, double b) {
                                return 99 + formula(static_cast<int>(a) - 120, static_cast<int>(b) - 131);
                              })};
    if (code != kPrelu) sample.inputs.emplace_back(0);
    for (const Sample& twin : {sample, as_signed(sample)})
      expect_on_every_target(code, twin.inputs, twin.outputs[0], 0, {.rounding = GetParam()});
  }

  static std::int32_t times(std::int32_t value, double real) {
    return cpu::Multiplier::of(real).apply(value, GetParam());
  }
};

TEST_P(QuantizedArithmetic, SumsAreExact) {
  for (const Scales& scales : kScales) {
    const double common = 2.0 * std::max(scales.a, scales.b);
    for (const int sign : {1, -1}) {
      check(sign > 0 ? kAdd : kSub, scales, [&](int a, int b) {
        const int sum = times(a << 20, scales.a / common) + times(sign * b << 20, scales.b / common);
        return times(sum, common / (1 << 20) / scales.output);
      });
    }
  }
}

TEST_P(QuantizedArithmetic, ProductsAreExact) {
  for (const Scales& scales : kScales) {
    const double ratio = double{scales.a * scales.b} / scales.output;
    check(kMul, scales, [&](int a, int b) { return times(a * b, ratio); });
    check(kPrelu, scales, [&](int a, int b) {
      return a < 0 ? times(a * b, ratio) : times(a, double{scales.a} / scales.output);
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Roundings, QuantizedArithmetic,
                         ::testing::Values(cpu::Rounding::kDouble, cpu::Rounding::kHalfEven,
                                           cpu::Rounding::kTruncate));

cpu::Tensor mapped(const Numbers& inputs, const OperandType& type,
                   const std::function<double(double)>& formula) {
  Numbers results = inputs;
  for (double& number : results) number = formula(number);
  return tensor_of(type, results);
}

TEST(FloatFunctions, MatchTheCLibraryOverTheWholeRange) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  Numbers numbers = {0, kInfinity, -kInfinity, std::nan(""), 88.5, 89, -88, -120};
  for (int step = -400; step <= 350; ++step)
    numbers.insert(numbers.end(), {std::pow(1.28, step), -std::pow(1.28, step)});
  const cpu::Tensor x = f32({static_cast<std::uint32_t>(numbers.size())}, numbers);
  const std::pair<OperationCode, double (*)(double)> formulas[] = {
      {kExp, std::exp},
      {kLog, std::log},
      {kTanh, std::tanh},
      {kFloor, std::floor},
      {kLogistic, [](double value) { return 1 / (1 + std::exp(-value)); }},
      {kRsqrt, [](double value) { return 1 / std::sqrt(value); }}};
  for (const auto& [code, formula] : formulas)
    expect_on_every_target(code, {x}, mapped(x.numbers(), x.type, formula), 3e-7);
  expect_on_every_target(
      kElu, {x, 2.0},
      mapped(x.numbers(), x.type, [](double value) { return value > 0 ? value : 2 * std::expm1(value); }),
      3e-7);
}

TEST(QuantizedFunctions, StayWithinAStepOfTheRealOnes) {
  const auto check = [](OperationCode code, float input_scale, float scale, int zero_point,
                        double (*formula)(double)) {
    const cpu::Tensor x = random_tensor({OperandCode::kTensorQuant8AsymmSigned, {2003}, input_scale, 7}, 3);
    const cpu::Tensor expected = mapped(x.real_values(), {x.type.code, x.type.dimensions, scale, zero_point},
                                        [&](double real) { return formula(real) / scale + zero_point; });
    expect_on_every_target(code, {x}, expected, 1);
  };
  for (const float scale : {0.004F, 0.05F, 1.0F, 7.0F}) {
    check(kLogistic, scale, 1.0F / 256, -128, [](double x) { return 1 / (1 + std::exp(-x)); });
    check(kTanh, scale, 1.0F / 128, 0, std::tanh);
    check(kHardSwish, scale, scale / 2, -100, [](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; });
  }
}

}  // namespace
}  // namespace nnemu::test
