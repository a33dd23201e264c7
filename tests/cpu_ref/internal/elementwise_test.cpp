#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include "runtime/operations/internal/conversion.h"
#include "runtime/operations/internal/elementwise.h"
#include "tests/cpu_ref/internal/runner.h"

namespace nnemu::test {
namespace {

using enum OperandCode;

using op::BinaryFunction;
using op::UnaryFunction;

constexpr double kAlpha = 0.25;
constexpr double kBeta = 1.5;

double plain_logistic(double x) { return 1 / (1 + std::exp(-x)); }

const std::map<UnaryFunction, double (*)(double)>& unary_formulas() {
  using enum UnaryFunction;
  static const std::map<UnaryFunction, double (*)(double)> kFormulas = {
      {kAbs, std::fabs},
      {kCeil, std::ceil},
      {kFloor, std::floor},
      {kRound, std::rint},
      {kSqrt, std::sqrt},
      {kExp, std::exp},
      {kLog, std::log},
      {kSin, std::sin},
      {kCos, std::cos},
      {kTan, std::tan},
      {kAsin, std::asin},
      {kAcos, std::acos},
      {kAtan, std::atan},
      {kSinh, std::sinh},
      {kCosh, std::cosh},
      {kTanh, std::tanh},
      {kAsinh, std::asinh},
      {kAcosh, std::acosh},
      {kAtanh, std::atanh},
      {kErf, std::erf},
      {kLogistic, plain_logistic},
      {kNegate, [](double x) { return -x; }},
      {kSign, [](double x) { return x > 0   ? 1.0
                                    : x < 0 ? -1.0
                                            : 0.0; }},
      {kSquare, [](double x) { return x * x; }},
      {kRelu, [](double x) { return x > 0 ? x : 0; }},
      {kReciprocal, [](double x) { return 1 / x; }},
      {kRsqrt, [](double x) { return std::pow(x, -0.5); }},
      {kGelu, [](double x) { return x * (1 + std::erf(x / std::sqrt(2.0))) / 2; }},
      {kGeluTanh,
       [](double x) { return x * (1 + std::tanh(0.7978845608 * (x + 0.044715 * std::pow(x, 3)))) / 2; }},
      {kMish, [](double x) { return x * std::tanh(std::log(1 + std::exp(x))); }},
      {kSoftplus, [](double x) { return std::log(1 + std::exp(x)); }},
      {kSoftsign, [](double x) { return x / (1 + std::fabs(x)); }},
      {kHardSwish, [](double x) { return x * std::clamp(x + 3, 0.0, 6.0) / 6; }},
      {kSwish, [](double x) { return x * plain_logistic(kAlpha * x); }},
      {kAffine, [](double x) { return kAlpha * x + kBeta; }},
      {kScaledTanh, [](double x) { return kAlpha * std::tanh(kBeta * x); }},
      {kClamp, [](double x) { return std::clamp(x, kAlpha, kBeta); }},
      {kHardSigmoid, [](double x) { return std::clamp(kAlpha * x + kBeta, 0.0, 1.0); }},
      {kLeakyRelu, [](double x) { return std::max(x, kAlpha * x); }},
      {kThresholdedRelu, [](double x) { return x <= kAlpha ? 0 : x; }},
      {kElu, [](double x) { return x > 0 ? x : kAlpha * (std::exp(x) - 1); }},
      {kSelu, [](double x) { return x > 0 ? kBeta * x : kBeta * kAlpha * (std::exp(x) - 1); }},
      {kCelu, [](double x) { return std::max(x, 0.0) + std::min(0.0, kAlpha * (std::exp(x / kAlpha) - 1)); }},
      {kShrink, [](double x) { return std::fabs(x) <= kAlpha ? 0 : x - std::copysign(kBeta, x); }}};
  return kFormulas;
}

TEST(InternalUnary, EveryRealFunctionFollowsItsFormula) {
  ASSERT_EQ(unary_formulas().size(), op::parameter(UnaryFunction::kLast));  // All but kNot.
  for (const OperandCode code : {kTensorFloat32, kTensorFloat64}) {
    const Tensor input =
        generate({code, {385}}, [](const Position& at) { return static_cast<double>(at[0] - 192) / 16; });
    const Reader x(input);
    for (const auto& entry : unary_formulas()) {
      const Tensor expected = generate(input.type, [&](const Position& at) { return entry.second(x(at)); });
      EXPECT_TRUE(gives(op::kUnary, {input, entry.first, kAlpha, kBeta}, {expected}, 2e-6))
          << op::parameter(entry.first);
    }
  }
}

TEST(InternalUnary, GeluKeepsExtremeValues) {
  for (const UnaryFunction function : {UnaryFunction::kGelu, UnaryFunction::kGeluTanh, UnaryFunction::kMish})
    EXPECT_TRUE(
        gives(op::kUnary, {f32({4}, {-1e6, 1e30, kInf, kNan}), function}, {f32({4}, {0, 1e30, kInf, kNan})}));
}

TEST(InternalUnary, TakesIntegersBooleansAndQuantizedValues) {
  const Tensor bytes = tensor_of({kTensorInt8, {3}}, {-128, -3, 12});
  const auto expect = [&](UnaryFunction function, const Numbers& numbers) {
    EXPECT_TRUE(gives(op::kUnary, {bytes, function}, {tensor_of(bytes.type, numbers)}))
        << op::parameter(function);
  };
  expect(UnaryFunction::kAbs, {-128, 3, 12});
  expect(UnaryFunction::kNegate, {-128, 3, -12});
  expect(UnaryFunction::kSign, {-1, -1, 1});
  expect(UnaryFunction::kSquare, {0, 9, -112});
  expect(UnaryFunction::kRelu, {0, 0, 12});
  expect(UnaryFunction::kNot, {127, 2, -13});
  EXPECT_TRUE(gives(op::kUnary, {b8({2}, {0, 1}), UnaryFunction::kNot}, {b8({2}, {1, 0})}));
  EXPECT_TRUE(
      gives(op::kUnary, {qs8({2}, 0.5, -1, {-7, 3}), UnaryFunction::kSquare}, {qu8({2}, 0.25, 2, {38, 18})}));
  EXPECT_TRUE(
      gives(op::kUnary,
            {tensor_of({kTensorQuant16Symm, {2}, 0.5}, {-1000, 20000}), UnaryFunction::kLeakyRelu, 0.125},
            {tensor_of({kTensorQuant16Symm, {2}, 0.25}, {-250, 32767})}));
  EXPECT_TRUE(fails(op::kUnary, {bytes, UnaryFunction::kExp}, {bytes.type}));
  EXPECT_TRUE(fails(op::kUnary, {f32({1}, {1}), 200}));
}

TEST(InternalBinary, RealFunctionsBroadcast) {
  using enum BinaryFunction;
  const std::map<BinaryFunction, double (*)(double, double)> formulas = {
      {kAdd, [](double a, double b) { return a + b; }},
      {kSubtract, [](double a, double b) { return a - b; }},
      {kMultiply, [](double a, double b) { return a * b; }},
      {kDivide, [](double a, double b) { return a / b; }},
      {kFloorDivide, [](double a, double b) { return std::floor(a / b); }},
      {kFloorModulo, [](double a, double b) { return a - b * std::floor(a / b); }},
      {kSquaredDifference, [](double a, double b) { return (a - b) * (a - b); }},
      {kPrelu, [](double a, double b) { return a < 0 ? a * b : a; }},
      {kRemainder, std::fmod},
      {kPower, std::pow},
      {kMinimum, std::fmin},
      {kMaximum, std::fmax},
      {kAtan2, std::atan2},
      {kHypot, std::hypot}};
  for (const OperandCode code : {kTensorFloat32, kTensorFloat64}) {
    const Tensor a = tensor_of({code, {2, 1, 2, 1, 3, 1}}, random_floats({12}, 1).numbers());
    const Tensor b = tensor_of({code, {2, 1, 2, 1, 5}}, random_floats({20}, 2).numbers());
    const Reader x(a);
    const Reader y(b);
    for (const auto& entry : formulas) {
      const Tensor expected = generate({code, {2, 2, 2, 2, 3, 5}},
                                       [&](const Position& at) { return entry.second(x(at), y(at)); });
      EXPECT_TRUE(gives(op::kBinary, {a, b, entry.first}, {expected}, 1e-5)) << op::parameter(entry.first);
    }
  }
  EXPECT_TRUE(gives(op::kBinary, {f32({2}, {1, -3}), f32({1}, {0}), kDivide}, {f32({2}, {kInf, -kInf})}));
  EXPECT_TRUE(gives(op::kBinary, {f32({2}, {1, -3}), f32({1}, {2}), kPower}, {f32({2}, {1, 9})}));
  EXPECT_TRUE(gives(op::kBinary, {f32({0, 2}, {}), f32({2}, {1, 2}), kAdd}, {f32({0, 2}, {})}));
  EXPECT_TRUE(fails(op::kBinary, {f32({2}, {1, 2}), f32({3}, {1, 2, 3}), kAdd}));
  EXPECT_TRUE(fails(op::kBinary, {f32({1}, {1}), list({1}), kAdd}));
}

TEST(InternalBinary, IntegerFunctionsRoundAndWrapAsDocumented) {
  using enum BinaryFunction;
  const std::map<BinaryFunction, Numbers> results = {{kAdd, {9, -5, 5, 5, -1}},
                                                     {kSubtract, {5, -9, 9, 5, 1}},
                                                     {kMultiply, {14, -14, -14, 0, 0}},
                                                     {kDivide, {3, -3, -3, 0, 0}},
                                                     {kFloorDivide, {3, -4, -4, 0, 0}},
                                                     {kFloorModulo, {1, 1, -1, 0, 0}},
                                                     {kRemainder, {1, -1, 1, 0, 0}},
                                                     {kPower, {49, 49, 0, 1, 0}},
                                                     {kMinimum, {2, -7, -2, 0, -1}},
                                                     {kMaximum, {7, 2, 7, 5, 0}},
                                                     {kSquaredDifference, {25, 81, 81, 25, 1}},
                                                     {kPrelu, {7, -14, 7, 5, 0}},
                                                     {kAnd, {2, 0, 6, 0, 0}},
                                                     {kOr, {7, -5, -1, 5, -1}},
                                                     {kXor, {5, -5, -7, 5, -1}},
                                                     {kShiftLeft, {28, -28, 0, 5, 0}},
                                                     {kShiftRight, {1, -2, 0, 5, 0}}};
  for (const OperandCode code : {kTensorInt8, kTensorInt16, kTensorInt32, kTensorInt64}) {
    const OperandType type{code, {5}};
    for (const auto& [function, numbers] : results) {
      EXPECT_TRUE(gives(op::kBinary,
                        {tensor_of(type, {7, -7, 7, 5, 0}), tensor_of(type, {2, 2, -2, 0, -1}), function},
                        {tensor_of(type, numbers)}))
          << op::parameter(function);
    }
  }
  const OperandType bytes{kTensorUint8, {1}};
  EXPECT_TRUE(
      gives(op::kBinary, {tensor_of(bytes, {200}), tensor_of(bytes, {100}), kAdd}, {tensor_of(bytes, {44})}));
  EXPECT_TRUE(gives(op::kBinary, {list({-0x1p63}), list({-1}), kDivide}, {list({-0x1p63})}));
  const OperandType large{kTensorUint64, {1}};
  EXPECT_TRUE(gives(op::kBinary, {tensor_of(large, {0x1p63}), tensor_of(large, {4}), kDivide},
                    {tensor_of(large, {0x1p61})}));
  EXPECT_TRUE(gives(op::kBinary, {b8({2}, {0, 1}), b8({2}, {0, 1}), kAdd}, {b8({2}, {0, 1})}));
  EXPECT_TRUE(gives(op::kBinary, {b8({3}, {0, 1, 2}), b8({1}, {1}), kXor}, {b8({3}, {1, 0, 0})}));
}

TEST(InternalCompare, OnlyNotEqualHoldsForNan) {
  using enum op::Comparison;
  const std::map<op::Comparison, Numbers> results = {{kEqual, {0, 1, 0, 0}},   {kNotEqual, {1, 0, 1, 1}},
                                                     {kLess, {1, 0, 0, 0}},    {kLessEqual, {1, 1, 0, 0}},
                                                     {kGreater, {0, 0, 1, 0}}, {kGreaterEqual, {0, 1, 1, 0}}};
  for (const OperandCode code : {kTensorFloat16, kTensorFloat32, kTensorFloat64}) {
    for (const auto& [comparison, numbers] : results)
      EXPECT_TRUE(gives(op::kCompare,
                        {tensor_of({code, {4}}, {1, 2, 3, kNan}), tensor_of({code, {1}}, {2}), comparison},
                        {b8({4}, numbers)}));
  }
  EXPECT_TRUE(gives(op::kCompare, {list({0x1p40, 0x1p40 + 1}), list({0x1p40}), kGreater}, {b8({2}, {0, 1})}));
}

TEST(InternalSelect, BroadcastsAllThreeInputs) {
  EXPECT_TRUE(gives(op::kSelect, {b8({2, 1}, {1, 0}), list({1, 2, 3}), list({9})},
                    {i64({2, 3}, {1, 2, 3, 9, 9, 9})}));
}

TEST(InternalCast, ConvertsBetweenEveryPairOfPlainTypes) {
  const OperandCode codes[] = {kTensorFloat16, kTensorFloat32, kTensorFloat64, kTensorInt8,
                               kTensorUint8,   kTensorInt16,   kTensorUint16,  kTensorInt32,
                               kTensorUint32,  kTensorInt64,   kTensorUint64};
  for (const OperandCode from : codes) {
    const Tensor input = tensor_of({from, {3}}, {0, 1, 127});
    for (const OperandCode to : codes)
      EXPECT_TRUE(gives(op::kCast, {input}, {tensor_of({to, {3}}, {0, 1, 127})}));
    EXPECT_TRUE(gives(op::kCast, {input}, {b8({3}, {0, 1, 1})}));
    EXPECT_TRUE(gives(op::kCast, {b8({2}, {0, 1})}, {tensor_of({from, {2}}, {0, 1})}));
  }
}

TEST(InternalCast, TruncatesWrapsAndQuantizes) {
  EXPECT_TRUE(gives(op::kCast, {f32({4}, {-1.9, 1.9, kNan, -kInf})}, {list({-1, 1, 0, -0x1p63})}));
  EXPECT_TRUE(gives(op::kCast, {list({257, -1})}, {tensor_of({kTensorUint8, {2}}, {1, 255})}));
  EXPECT_TRUE(gives(op::kCast, {f32({3}, {-0.75, 0.25, 1e9})},
                    {tensor_of({kTensorQuant16Symm, {3}, 0.5}, {-2, 1, 32767})}));
  EXPECT_TRUE(gives(op::kCast, {qu8({2}, 0.5, 128, {0, 130})}, {qs8({2}, 1, 3, {-61, 4})}));
  EXPECT_TRUE(
      gives(op::kCast, {per_channel({2, 2}, {0, {1, 10}}, {1, 2, 3, 4})}, {f32({2, 2}, {1, 2, 30, 40})}));
}

TEST(InternalQuantize, RoundsHalvesToEvenAndSaturates) {
  const Tensor input = f32({9}, {1, 3, 5, -1, -3, 1e9, -1e9, kNan, 4});
  EXPECT_TRUE(gives(op::kQuantize, {input, f32({1}, {2}), tensor_of({kTensorUint8, {1}}, {10})},
                    {tensor_of({kTensorUint8, {9}}, {10, 12, 12, 10, 8, 255, 0, 10, 12})}));
  EXPECT_TRUE(gives(op::kQuantize, {input, f16({1}, {2})},
                    {tensor_of({kTensorInt16, {9}}, {0, 2, 2, 0, -2, 32767, -32768, 0, 2})}));
}

TEST(InternalQuantize, TakesScalesForEachAxisPositionOrBlock) {
  const Dimensions shape{2, 21, 3};
  const Tensor integers = random_tensor({kTensorInt8, shape}, 1);
  for (const int axis : {0, 1, 2}) {
    for (const int block : {0, 2, 8}) {
      Dimensions scale_shape = block == 0 ? Dimensions{1, 1, 1} : shape;
      scale_shape[axis] = block == 0 ? shape[axis] : (shape[axis] + block - 1) / block;
      const Tensor scales = generate({kTensorFloat32, scale_shape}, [](const Position& at) {
        return static_cast<double>(1 + at[0] + 2 * at[1] + 3 * at[2]) / 8;
      });
      const Tensor zero_points = random_tensor({kTensorInt8, scale_shape}, 2);
      const Tensor reals = generate(
          {kTensorFloat32, shape},
          [&, q = Reader(integers), scale = Reader(scales), zero = Reader(zero_points)](const Position& at) {
            Position shared = at;
            shared[axis] /= std::max(block, 1);
            return (q(at) - zero(shared)) * scale(shared);
          });
      EXPECT_TRUE(gives(op::kDequantize, {integers, scales, zero_points, axis, block}, {reals}));
      EXPECT_TRUE(gives(op::kQuantize, {reals, scales, zero_points, axis, block}, {integers}));
    }
  }
  EXPECT_TRUE(fails(op::kDequantize, {integers, f32({4}, {1, 1, 1, 1}), kAbsent, 1}));
}

TEST(InternalNumerics, Float16StorageRoundsValuesButNotScales) {
  const cpu::Numerics half{.storage = cpu::Precision::kFloat16};
  const auto sum = run(op::kBinary, {f32({1}, {2048}), f32({1}, {1}), BinaryFunction::kAdd},
                       {{kTensorFloat32}}, false, half);
  EXPECT_EQ(sum->front().numbers(), Numbers{2048});
  const auto bias =
      run(op::kDequantize, {i32({1}, {0x1p30}), f32({1}, {0x1p-30})}, {{kTensorFloat32}}, false, half);
  EXPECT_EQ(bias->front().numbers(), Numbers{1});
}

}  // namespace
}  // namespace nnemu::test
