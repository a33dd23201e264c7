#include "runtime/core/time.h"

#include <cmath>

#include "runtime/core/format.h"

namespace nnemu {

std::string to_string(Duration duration) {
  auto value = static_cast<double>(duration.count());
  if (std::abs(value) < 1000) return fmt::format("{} ns", duration.count());
  constexpr double kHour = 3600e9;
  constexpr double kYear = 365.25 * 24 * kHour;
  if (std::abs(value) >= kYear) return fmt::format("{:.1f} years", value / kYear);
  if (std::abs(value) >= 3 * kHour) return fmt::format("{:.1f} h", value / kHour);
  const char* unit = "";
  for (const char* larger : {"us", "ms", "s"}) {
    if (std::abs(value) < 999.5) break;
    value /= 1000;
    unit = larger;
  }
  const int decimals = std::abs(value) < 9.995 ? 2 : std::abs(value) < 99.95 ? 1 : 0;
  return fmt::format("{:.{}f} {}", value, decimals, unit);
}

}  // namespace nnemu
