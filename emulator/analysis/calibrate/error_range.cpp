#include "emulator/analysis/calibrate/error_range.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

namespace nnemu::calibrate {
namespace {

// A width is the logarithm of `high`, and `low` is the reciprocal of `high`.
constexpr double kCoverage = 0.8;
// A device has too few rows for a percentile, so those of the same kind of unit together count as this many.
constexpr double kPooledRows = 30;
// The errors of one family's rows are alike, so on a device they count as at most this many rows.
constexpr double kMostRowsOfFamily = 3;
// The form of the model and its priors were chosen with cross-validation in view, so its errors are too
// small.
constexpr double kWidening = 1.15;
// The variance for a new family is taken to be larger by this number divided by the families measured.
constexpr double kUnseenFamilies = 1;
// The width that is assumed before any measurement.
constexpr double kUnmeasuredWidth = 0.7;

std::string_view family_of(const Measurement& row) {
  if (!row.family.empty()) return row.family;
  return row.file.empty() ? row.builtin.name : row.label;
}

// Returns the size of log error that kCoverage of the left-out predictions stay within, or 0 if there are
// none.
double cross_validated_width(const Calibration& calibration, std::size_t device) {
  const auto is_pooled = [&](const PredictedRow& row) {
    return row.left_out && calibration.devices[row.device].unit == calibration.devices[device].unit;
  };
  const auto pooled = static_cast<double>(std::ranges::count_if(calibration.rows, is_pooled));
  std::map<std::string_view, double> family_rows;
  for (const PredictedRow& row : calibration.rows) {
    if (is_pooled(row) && row.device == device) ++family_rows[family_of(row.measurement)];
  }
  std::vector<std::pair<double, double>> weighted;
  double total = 0;
  for (const PredictedRow& row : calibration.rows) {
    if (!is_pooled(row)) continue;
    const double weight =
        kPooledRows / pooled +
        (row.device == device ? std::min(1.0, kMostRowsOfFamily / family_rows[family_of(row.measurement)])
                              : 0);
    weighted.emplace_back(std::abs(std::log(*row.measurement.latency / std::max(*row.left_out, 1e-3))),
                          weight);
    total += weight;
  }
  std::ranges::sort(weighted);
  double covered = 0;
  for (const auto& [error, weight] : weighted) {
    covered += weight;
    if (covered >= kCoverage * total) return error;
  }
  return 0;
}

}  // namespace

std::size_t count_families(const Calibration& calibration, std::size_t device) {
  std::set<std::string_view> families;
  for (const PredictedRow& row : calibration.rows) {
    if (row.device == device && row.measurement.is_fitted()) families.insert(family_of(row.measurement));
  }
  return families.size();
}

void set_error_range(Calibration& calibration, std::size_t device) {
  constexpr double kWidest = 6;
  Accuracy& accuracy = *calibration.devices[device].spec.latency.accuracy;
  const auto families = static_cast<double>(count_families(calibration, device));
  const double measured =
      kWidening * std::sqrt(1 + kUnseenFamilies / families) * cross_validated_width(calibration, device);
  // The assumed width counts as one family. One family alone says nothing about others, so it does not count.
  const double assumed =
      accuracy.high > accuracy.low ? std::log(accuracy.high / accuracy.low) / 2 : kUnmeasuredWidth;
  const double blended = std::sqrt(((families - 1) * measured * measured + assumed * assumed) / families);
  accuracy.high = std::round(100 * std::exp(std::min(std::max(blended, measured), kWidest))) / 100;
  accuracy.low = std::round(1000 / accuracy.high) / 1000;
}

}  // namespace nnemu::calibrate
