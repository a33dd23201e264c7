#include "emulator/analysis/calibrate/term_value.h"

#include <fmt/core.h>

#include <cmath>

#include "emulator/scenario/syntax/numbers.h"

namespace nnemu::calibrate {
namespace {

// Each unit is a thousand times the one before.
constexpr std::string_view kTimeUnits[] = {"ns", "us", "ms", "s"};
constexpr std::string_view kSpeedUnits[] = {" OPS", " kOPS", " MOPS", " GOPS", " TOPS", " POPS"};
constexpr std::string_view kBandwidthUnits[] = {" B/s", " kB/s", " MB/s", " GB/s", " TB/s", " PB/s"};

// Formats `value` into `text`, and returns the rounded value that the text represents.
double write_rounded(double value, std::span<const std::string_view> units, std::string& text) {
  double unit = 1;
  for (; units.size() > 1 && value >= 999.95 * unit; units = units.subspan(1)) unit *= 1000;
  const std::string digits = fmt::format("{:.4g}", value / unit);
  text = digits + std::string(units.front());
  return *reader::parse_number(digits) * unit;
}

}  // namespace

void set_rounded_cost(FittedTerm& term, double nanoseconds_each) {
  if (term.term == Term::kDispatch || term.term == Term::kPerOperation) {
    term.cost = write_rounded(std::round(nanoseconds_each), kTimeUnits, term.value);
    return;
  }
  const auto& units = term.term == Term::kCompute ? kSpeedUnits : kBandwidthUnits;
  term.cost = 1e9 / write_rounded(1e9 / nanoseconds_each, units, term.value);
}

}  // namespace nnemu::calibrate
