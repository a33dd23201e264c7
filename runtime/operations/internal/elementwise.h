#pragma once

#include <cstdint>

#include "runtime/operations/internal/codes.h"

// Functions of single elements. Operations with several tensor inputs broadcast them as NumPy does. codes.h
// explains the notation.
namespace nnemu::ops::internal {

enum class UnaryFunction : std::uint8_t {
  // The functions up to kRelu take real numbers and integers.
  kAbs,
  kNegate,
  kSign,
  kSquare,
  kRelu,
  // kNot takes only booleans and integers. It inverts each bit of an integer.
  kNot,
  // The rest take only real numbers.
  kCeil,
  kFloor,
  kRound,  // Halves go to the even neighbour.
  kReciprocal,
  kSqrt,
  kRsqrt,
  kExp,
  kLog,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kTanh,
  kAsinh,
  kAcosh,
  kAtanh,
  kErf,
  kLogistic,
  kGelu,
  kGeluTanh,  // The approximation of GELU that uses tanh.
  kMish,
  kSoftplus,
  kSoftsign,
  kHardSwish,
  kSwish,            // x * logistic(alpha * x)
  kAffine,           // alpha * x + beta
  kScaledTanh,       // alpha * tanh(beta * x)
  kClamp,            // min(max(x, alpha), beta)
  kHardSigmoid,      // alpha * x + beta, clamped to [0, 1]
  kLeakyRelu,        // x < 0 ? alpha * x : x
  kThresholdedRelu,  // x > alpha ? x : 0
  kElu,              // x < 0 ? alpha * (exp(x) - 1) : x
  kSelu,             // beta times kElu
  kCelu,             // x < 0 ? alpha * (exp(x / alpha) - 1) : x
  kShrink,           // x < -alpha ? x + beta : x > alpha ? x - beta : 0
  kLast = kShrink,
};

// input, UnaryFunction, alpha = 0.0, beta = 0.0 -> output
inline constexpr OperationCode kUnary = code_in(Family::kElementwise, 0);

enum class BinaryFunction : std::uint8_t {
  // These take real numbers and integers. On booleans, kAdd and kMaximum are "or", and kMultiply and kMinimum
  // are "and".
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,  // An integer quotient is rounded towards zero.
  kFloorDivide,
  kFloorModulo,  // The result has the sign of b.
  kRemainder,    // The result has the sign of a, as with C's fmod.
  kPower,
  kMinimum,  // Here and in kMaximum, a NaN in `a` is kept and one in `b` is ignored.
  kMaximum,
  kSquaredDifference,
  kPrelu,  // a < 0 ? a * b : a
  // These take only real numbers.
  kAtan2,
  kHypot,
  // These take integers, bit by bit, and booleans.
  kAnd,
  kOr,
  kXor,
  // These take only integers. A count that is negative or at least the width shifts every bit out.
  kShiftLeft,
  kShiftRight,
  kLast = kShiftRight,
};

// a, b, BinaryFunction -> output
inline constexpr OperationCode kBinary = code_in(Family::kElementwise, 1);

enum class Comparison : std::uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessEqual,
  kGreater,
  kGreaterEqual,
  kLast = kGreaterEqual
};

// a, b, Comparison -> booleans
// Only kNotEqual holds for a NaN, so comparing a tensor with itself finds its NaNs.
inline constexpr OperationCode kCompare = code_in(Family::kElementwise, 2);

// condition, a, b -> a where the condition is true, and b elsewhere
inline constexpr OperationCode kSelect = code_in(Family::kElementwise, 3);

}  // namespace nnemu::ops::internal
