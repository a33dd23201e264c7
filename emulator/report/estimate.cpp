#include "emulator/report/estimate.h"

#include "emulator/base/text.h"
#include "runtime/core/format.h"
#include "runtime/device/properties.h"

namespace nnemu {

Names<Caveat::Kind> names_of(Caveat::Kind) {
  using enum Caveat::Kind;
  static constexpr Named<Caveat::Kind> kNames[] = {{kGuessed, "guessed"},
                                                   {kUnlikeFitted, "unlike_fitted"},
                                                   {kUnknownError, "unknown_error"},
                                                   {kEstimatedWork, "estimated_work"}};
  return kNames;
}

ErrorMargin::ErrorMargin(const std::optional<Estimate>& estimate, Duration median, Duration mean_compute)
    : compute(mean_compute) {
  if (!estimate || median <= Duration::zero()) return;
  low = static_cast<double>(estimate->low.count()) / static_cast<double>(median.count());
  high = static_cast<double>(estimate->high.count()) / static_cast<double>(median.count());
}

bool is_clearly_lower(double first, const ErrorMargin& of_first, double second,
                      const ErrorMargin& of_second) {
  return first < second &&
         (of_first.compute == of_second.compute || first * of_first.high < second * of_second.low);
}

std::string to_string(const Estimate& estimate) {
  return fmt::format("{} to {}", to_string(estimate.low), to_string(estimate.high));
}

std::string describe(const Caveat& caveat) {
  if (caveat.kind == Caveat::Kind::kEstimatedWork)
    return fmt::format("the work of {} depends on input values, so a real latency may be far from this one",
                       printable(caveat.detail));
  const std::string device = caveat.device == kCpuDeviceName ? "the CPU" : caveat.device;
  if (caveat.kind == Caveat::Kind::kGuessed) return fmt::format("the speed of {} rests on a guess", device);
  if (caveat.kind == Caveat::Kind::kUnknownError)
    return fmt::format("the error of the time on {} is not known", device);
  return fmt::format("the model is unlike those measured on {}: {}", device, caveat.detail);
}

}  // namespace nnemu
