#pragma once

#include <compare>
#include <cstdint>
#include <string>

#include "runtime/core/names.h"

namespace nnemu {

enum class Bytes : std::uint64_t {};

struct ByteRate {
  double per_second = 0;
};

// A compute speed in arithmetic operations per second. A multiply-add counts as two.
struct WorkRate {
  double per_second = 0;
};

struct Power {
  double watts = 0;
};

enum class Comparison { kEqual, kNotEqual, kLess, kLessOrEqual, kGreater, kGreaterOrEqual };
Names<Comparison> names_of(Comparison);  // The names are the signs, such as "==" and "<=".

// A comparison with a limit, such as "> 4 MiB". The limit is in the base unit: bytes, nanoseconds or a count.
struct Bound {
  Comparison comparison = Comparison::kEqual;
  double limit = 0;

  bool holds_for(double value) const;
};

std::string to_string(Bytes bytes);  // Returns text such as "4.00 MiB".

}  // namespace nnemu
