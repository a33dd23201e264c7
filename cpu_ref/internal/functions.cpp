#include "cpu_ref/internal/functions.h"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <numbers>
#include <optional>
#include <utility>

#include "cpu_ref/elementwise/binary_loops.h"
#include "cpu_ref/elementwise/unary_loops.h"
#include "cpu_ref/internal/vector_loops.h"

namespace nnemu::cpu::internal {
namespace {

using ops::internal::BinaryFunction;
using ops::internal::UnaryFunction;

double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

double apply_to_real(const ops::internal::UnaryParameters& unary, double x) {
  using enum UnaryFunction;
  const double alpha = unary.alpha;
  const double beta = unary.beta;
  // clang-format off
  switch (unary.function) {
    case kAbs: return std::abs(x);
    case kNegate: return -x;
    case kSign: return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x);
    case kSquare: return x * x;
    case kRelu: return std::max(x, 0.0);
    case kNot: break;
    case kCeil: return std::ceil(x);
    case kFloor: return std::floor(x);
    case kRound: return std::nearbyint(x);
    case kReciprocal: return 1 / x;
    case kSqrt: return std::sqrt(x);
    case kRsqrt: return 1 / std::sqrt(x);
    case kExp: return std::exp(x);
    case kLog: return std::log(x);
    case kSin: return std::sin(x);
    case kCos: return std::cos(x);
    case kTan: return std::tan(x);
    case kAsin: return std::asin(x);
    case kAcos: return std::acos(x);
    case kAtan: return std::atan(x);
    case kSinh: return std::sinh(x);
    case kCosh: return std::cosh(x);
    case kTanh: return std::tanh(x);
    case kAsinh: return std::asinh(x);
    case kAcosh: return std::acosh(x);
    case kAtanh: return std::atanh(x);
    case kErf: return std::erf(x);
    case kLogistic: return 1 / (1 + std::exp(-x));
    case kGelu: return x / 2 * std::erfc(-x / std::numbers::sqrt2);
    case kGeluTanh: return x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x)));
    case kMish: return x * std::tanh(softplus(x));
    case kSoftplus: return softplus(x);
    case kSoftsign: return x / (1 + std::abs(x));
    case kHardSwish: return x * std::clamp(x / 6 + 0.5, 0.0, 1.0);
    case kSwish: return x / (1 + std::exp(-alpha * x));
    case kAffine: return alpha * x + beta;
    case kScaledTanh: return alpha * std::tanh(beta * x);
    case kClamp: return std::min(std::max(x, alpha), beta);
    case kHardSigmoid: return std::clamp(alpha * x + beta, 0.0, 1.0);
    case kLeakyRelu: return x < 0 ? alpha * x : x;
    case kThresholdedRelu: return x > alpha ? x : 0;
    case kElu: return x < 0 ? alpha * std::expm1(x) : x;
    case kSelu: return beta * (x < 0 ? alpha * std::expm1(x) : x);
    case kCelu: return x < 0 ? alpha * std::expm1(x / alpha) : x;
    case kShrink: return x < -alpha ? x + beta : x > alpha ? x - beta : 0;
  }
  // clang-format on
  throw InternalError("the function is not defined for real numbers");
}

// Unsigned arithmetic wraps, where signed overflow would be undefined.
constexpr std::uint64_t bits_of(std::integral auto value) { return static_cast<std::uint64_t>(value); }
constexpr bool is_negative(std::integral auto value) { return std::cmp_less(value, 0); }

template <std::integral T>
T apply_to_integer(UnaryFunction function, T x) {
  using enum UnaryFunction;
  if (function == kNegate || (function == kAbs && is_negative(x))) return -bits_of(x);
  if (function == kSign) return is_negative(x) ? -1 : x != 0;
  if (function == kSquare) return bits_of(x) * bits_of(x);
  if (function == kRelu) return std::max<T>(x, 0);
  return function == kNot ? ~x : x;
}

// Returns the vector loop of the equivalent NNAPI operation, or nothing if there is none. RELU's loop clamps
// to any range, so it also serves kClamp. ELU's loop is right only for an alpha that is not negative.
std::optional<UnaryLoop<float>> nnapi_unary_loop(const ops::internal::UnaryParameters& unary) {
  using enum UnaryFunction;
  constexpr std::pair<UnaryFunction, OperationCode> kEquivalents[] = {{kAbs, OperationCode::kAbs},
                                                                      {kNegate, OperationCode::kNeg},
                                                                      {kRelu, OperationCode::kRelu},
                                                                      {kClamp, OperationCode::kRelu},
                                                                      {kFloor, OperationCode::kFloor},
                                                                      {kSqrt, OperationCode::kSqrt},
                                                                      {kRsqrt, OperationCode::kRsqrt},
                                                                      {kExp, OperationCode::kExp},
                                                                      {kLog, OperationCode::kLog},
                                                                      {kTanh, OperationCode::kTanh},
                                                                      {kLogistic, OperationCode::kLogistic},
                                                                      {kHardSwish, OperationCode::kHardSwish},
                                                                      {kElu, OperationCode::kElu}};
  const auto* found =
      std::ranges::find(kEquivalents, unary.function, &std::pair<UnaryFunction, OperationCode>::first);
  if (found == std::end(kEquivalents) || (unary.function == kElu && unary.alpha < 0)) return std::nullopt;
  const Range<float> range = unary.function == kClamp
                                 ? Range<float>{unary.alpha, unary.beta}
                                 : Range<float>{0, std::numeric_limits<float>::infinity()};
  return [loop = float_unary_loop(found->second), parameters = UnaryParameters{range, unary.alpha}](
             const float* from, float* to, std::size_t count) { loop(from, to, count, parameters); };
}

template <class T>
T truncated_quotient(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return a / b;
  } else {
    if (std::cmp_equal(b, -1)) return -bits_of(a);
    return b == 0 ? 0 : a / b;
  }
}

template <class T>
T truncated_remainder(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::fmod(a, b);
  } else {
    return b == 0 || std::cmp_equal(b, -1) ? 0 : a % b;
  }
}

template <class T>
T floored_remainder(T a, T b) {
  const T remainder = truncated_remainder(a, b);
  return remainder != 0 && (remainder > 0) != (b > 0) ? remainder + b : remainder;
}

template <class T>
T floored_quotient(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::floor(a / b);
  } else {
    return truncated_quotient(a, b) - (floored_remainder(a, b) != truncated_remainder(a, b) ? 1 : 0);
  }
}

template <class T>
T power(T base, T exponent) {
  if constexpr (std::is_floating_point_v<T>) {
    return exponent == 3 ? base * base * base : std::pow(base, exponent);  // GELU's approximation uses x^3.
  } else {
    // A negative exponent gives a fraction, which is truncated.
    if (is_negative(exponent) && base != 1 && !std::cmp_equal(base, -1)) return 0;
    std::uint64_t result = 1;
    for (std::uint64_t factor = base, rest = exponent; rest != 0; factor *= factor, rest /= 2) {
      if (rest % 2 == 1) result *= factor;
    }
    return result;
  }
}

template <std::integral T>
BinaryOperator<T> bitwise_operator(BinaryFunction function) {
  using enum BinaryFunction;
  constexpr std::uint64_t kWidth = 64;
  if (function == kAnd) return [](T a, T b) { return a & b; };
  if (function == kOr) return [](T a, T b) { return a | b; };
  if (function == kXor) return [](T a, T b) { return a ^ b; };
  if (function == kShiftLeft) return [](T a, T b) -> T { return bits_of(b) < kWidth ? bits_of(a) << b : 0; };
  NNEMU_ASSERT(function == kShiftRight);
  return [](T a, T b) -> T { return bits_of(b) < kWidth ? a >> b : is_negative(a) ? -1 : 0; };
}

}  // namespace

template <class T>
UnaryLoop<T> unary_loop(const ops::internal::UnaryParameters& unary) {
  if constexpr (std::is_same_v<T, float>) {
    if (std::optional<UnaryLoop<float>> loop = nnapi_unary_loop(unary)) return *std::move(loop);
    if (const ActivationLoop loop = find_activation_loop(unary.function))
      return [loop, unary](const float* from, float* to, std::size_t count) {
        loop(from, to, count, unary.alpha, unary.beta);
      };
  }
  return [unary](const T* from, T* to, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      if constexpr (std::is_floating_point_v<T>) {
        to[i] = static_cast<T>(apply_to_real(unary, from[i]));
      } else {
        to[i] = apply_to_integer(unary.function, from[i]);
      }
    }
  };
}

template <class T>
BinaryOperator<T> binary_operator(BinaryFunction function) {
  using enum BinaryFunction;
  using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
  // clang-format off
  switch (function) {
    case kAdd: return [](T a, T b) -> T { return Wrapping(a) + Wrapping(b); };
    case kSubtract: return [](T a, T b) -> T { return Wrapping(a) - Wrapping(b); };
    case kMultiply: return [](T a, T b) -> T { return Wrapping(a) * Wrapping(b); };
    case kDivide: return truncated_quotient<T>;
    case kFloorDivide: return floored_quotient<T>;
    case kFloorModulo: return floored_remainder<T>;
    case kRemainder: return truncated_remainder<T>;
    case kPower: return power<T>;
    case kMinimum: return [](T a, T b) -> T { return std::min(a, b); };
    case kMaximum: return [](T a, T b) -> T { return std::max(a, b); };
    case kSquaredDifference: return [](T a, T b) -> T { return (Wrapping(a) - b) * (Wrapping(a) - b); };
    case kPrelu: return [](T a, T b) -> T { return a > 0 ? Wrapping(a) : Wrapping(a) * b; };
    default: break;
  }
  // clang-format on
  if constexpr (std::is_integral_v<T>) {
    return bitwise_operator<T>(function);
  } else {
    if (function == kAtan2) return [](T a, T b) { return std::atan2(a, b); };
    NNEMU_ASSERT(function == kHypot);
    return [](T a, T b) { return std::hypot(a, b); };
  }
}

std::optional<OperationCode> nnapi_equivalent(BinaryFunction function) {
  using enum BinaryFunction;
  constexpr std::pair<BinaryFunction, OperationCode> kEquivalents[] = {
      {kAdd, OperationCode::kAdd},         {kSubtract, OperationCode::kSub},
      {kMultiply, OperationCode::kMul},    {kDivide, OperationCode::kDiv},
      {kMinimum, OperationCode::kMinimum}, {kMaximum, OperationCode::kMaximum},
      {kPrelu, OperationCode::kPrelu}};
  for (const auto& [known, code] : kEquivalents) {
    if (known == function) return code;
  }
  return std::nullopt;
}

BlockLoop unclamped_float_loop(OperationCode code) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  return [loop = float_binary_loop(code)](const Block& block) { loop(block, {-kInfinity, kInfinity}); };
}

template UnaryLoop<float> unary_loop(const ops::internal::UnaryParameters&);
template UnaryLoop<double> unary_loop(const ops::internal::UnaryParameters&);
template UnaryLoop<std::int64_t> unary_loop(const ops::internal::UnaryParameters&);
template UnaryLoop<std::uint64_t> unary_loop(const ops::internal::UnaryParameters&);
template BinaryOperator<float> binary_operator(BinaryFunction);
template BinaryOperator<double> binary_operator(BinaryFunction);
template BinaryOperator<std::int64_t> binary_operator(BinaryFunction);
template BinaryOperator<std::uint64_t> binary_operator(BinaryFunction);

}  // namespace nnemu::cpu::internal
