#include "emulator/scenario/quantities.h"

#include "runtime/core/format.h"

namespace nnemu {

Names<Comparison> names_of(Comparison) {
  using enum Comparison;
  static constexpr Named<Comparison> kNames[] = {{kEqual, "=="},  {kNotEqual, "!="},
                                                 {kLess, "<"},    {kLessOrEqual, "<="},
                                                 {kGreater, ">"}, {kGreaterOrEqual, ">="}};
  return kNames;
}

bool Bound::holds_for(double value) const {
  switch (comparison) {
    case Comparison::kEqual:
      return value == limit;
    case Comparison::kNotEqual:
      return value != limit;
    case Comparison::kLess:
      return value < limit;
    case Comparison::kLessOrEqual:
      return value <= limit;
    case Comparison::kGreater:
      return value > limit;
    case Comparison::kGreaterOrEqual:
      return value >= limit;
  }
  return false;
}

std::string to_string(Bytes bytes) {
  auto value = static_cast<double>(bytes);
  if (value < 1024) return fmt::format("{} B", value);
  const char* unit = "";
  for (const char* larger : {"KiB", "MiB", "GiB", "TiB"}) {
    if (value < 1024) break;
    value /= 1024;
    unit = larger;
  }
  // 9.995 and 99.95 round up to 10 and 100, so from there on one decimal fewer is printed.
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit);
}

}  // namespace nnemu
