#include "emulator/simulation/values/error_history.h"

#include <algorithm>
#include <cmath>

#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kDriftsShown = 8;
constexpr std::size_t kPeaksShown = 3;

}  // namespace

void ErrorHistory::add_quantized(const Operation& operation, const Difference& difference) {
  if (difference.steps > 0 || !drift_.empty()) drift_.push_back({operation.number, difference.steps});
}

void ErrorHistory::add_float16(std::string tensor, const cpu::Tensor& reference) {
  double magnitude = 0;
  for (const double value : reference.real_values()) {
    if (std::isfinite(value)) magnitude = std::max(magnitude, std::abs(value));
  }
  if (magnitude > 0) peaks_.push_back({std::move(tensor), magnitude});
}

// A long model is divided into sections, and the operation with the largest error in each section is shown.
std::string ErrorHistory::describe_drift() const {
  if (drift_.size() < 2) return {};
  const std::size_t sections = std::min(kDriftsShown, drift_.size());
  std::string text = "Error in quantisation steps, layer by layer: ";
  for (std::size_t at = 0; at < sections; ++at) {
    const Drift& worst =
        *std::ranges::max_element(drift_.begin() + at * drift_.size() / sections,
                                  drift_.begin() + (at + 1) * drift_.size() / sections, {}, &Drift::steps);
    text += fmt::format("{}{} at {}{}", at == 0 ? "" : ", ", worst.steps, at == 0 ? "operation " : "",
                        worst.operation);
  }
  return text;
}

std::string ErrorHistory::describe_headroom() const {
  std::vector<Peak> tightest = peaks_;
  std::ranges::stable_sort(tightest, std::greater(), &Peak::magnitude);
  tightest.resize(std::min(tightest.size(), kPeaksShown));
  std::string text;
  for (const auto& [tensor, magnitude] : tightest) {
    const bool overflows = magnitude > kLargestFloat16;
    const double factor = overflows ? magnitude / kLargestFloat16 : kLargestFloat16 / magnitude;
    text += fmt::format("{}{} is {:.{}f} times {}", text.empty() ? "Least float16 headroom: " : ", ", tensor,
                        factor, factor < 10 ? 1 : 0, overflows ? "too large" : "below the limit");
  }
  return text;
}

}  // namespace nnemu
