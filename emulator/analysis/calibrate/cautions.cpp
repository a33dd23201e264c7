#include "emulator/analysis/calibrate/cautions.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "emulator/analysis/calibrate/error_range.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

using Cautions = std::vector<std::string>;

// A measurement gets a caution if it differs from the first one of the same model by more than this factor.
constexpr double kLargestScatter = 1.5;
constexpr std::size_t kEnoughFamilies = 4;

void about_scatter(const std::vector<PredictedRow>& rows, Cautions& cautions) {
  std::map<std::tuple<std::size_t, std::string_view, ModelPrecision>, const Measurement*> firsts;
  for (const PredictedRow& predicted : rows) {
    const Measurement& row = predicted.measurement;
    if (!row.is_fitted()) continue;
    const Measurement& first =
        *firsts.try_emplace({predicted.device, row.label, predicted.precision}, &row).first->second;
    const double ratio = std::max(*row.latency / *first.latency, *first.latency / *row.latency);
    if (ratio <= kLargestScatter) continue;
    return cautions.push_back(fmt::format(
        "Lines {} and {} measure the same model, but one is {:.1f} times the other. If the table holds "
        "several devices, name them in the columns phone and unit, or pick one with --only COLUMN=VALUE.",
        first.where.line, row.where.line, ratio));
  }
}

void about_runtimes(const std::vector<PredictedRow>& rows, Cautions& cautions) {
  std::map<std::size_t, const Measurement*> firsts;
  for (const PredictedRow& predicted : rows) {
    const Measurement& row = predicted.measurement;
    if (!row.is_fitted() || row.runtime.empty()) continue;
    const Measurement& first = *firsts.try_emplace(predicted.device, &row).first->second;
    if (row.runtime == first.runtime) continue;
    return cautions.push_back(fmt::format(
        "Lines {} and {} were measured under different runtimes, {} and {}, but are fitted as one "
        "device. Pick one with --only runtime=NAME.",
        first.where.line, row.where.line, first.runtime, row.runtime));
  }
}

void about_families(const Calibration& calibration, Cautions& cautions) {
  std::vector<std::string> names;
  for (std::size_t at = 0; at < calibration.devices.size(); ++at) {
    const FittedDevice& device = calibration.devices[at];
    if (device.base_profile.empty() && count_families(calibration, at) < kEnoughFamilies)
      names.push_back(device.name.empty() ? "the device" : device.name);
  }
  if (names.empty()) return;
  cautions.push_back(
      fmt::format("Fewer than {} families of model were measured on {}, so most speeds rest on assumptions, "
                  "and a close fit proves little. Measure other architectures.",
                  kEnoughFamilies, joined(names, " and ")));
}

void about_models(const Calibration& calibration, Cautions& cautions) {
  for (const PredictedRow& row : calibration.rows) {
    const Latency& latency = calibration.devices[row.device].spec.latency;
    const std::string& label = row.measurement.label;
    const bool is_half = latency.float32_as_float16 && row.precision == ModelPrecision::kFloat32;
    if (std::ranges::count(latency.accuracy->precisions,
                           is_half ? ModelPrecision::kFloat16 : row.precision) == 0) {
      cautions.push_back(fmt::format("No fitted row computes in {}, so the speeds for {} are assumed.",
                                     name_of(row.precision), label));
    }
    if (row.is_estimate) {
      cautions.push_back(
          fmt::format("The work of {} depends on its inputs or is unknown, so it is not fitted. Its "
                      "prediction is an estimate.",
                      label));
    }
  }
}

}  // namespace

std::vector<std::string> cautions_about(const Calibration& calibration) {
  Cautions cautions;
  about_scatter(calibration.rows, cautions);
  about_runtimes(calibration.rows, cautions);
  about_families(calibration, cautions);
  about_models(calibration, cautions);
  for (const PredictedRow& row : calibration.rows)
    cautions.insert(cautions.end(), row.measurement.notes.begin(), row.measurement.notes.end());
  std::set<std::string> seen;
  std::erase_if(cautions, [&](const std::string& caution) { return !seen.insert(caution).second; });
  return cautions;
}

}  // namespace nnemu::calibrate
