#include "emulator/simulation/devices/timing/familiarity.h"

#include <algorithm>
#include <map>

#include "runtime/core/format.h"

namespace nnemu {
namespace {

// A step is unlike the fitted models if more than this share of its time rests on speeds that none measured.
constexpr double kMostUnmeasuredShare = 0.3;
// It is also unlike them if its time exceeds the longest of theirs by this factor. A short step is not
// suspect, since it may be a small partition of a familiar model.
constexpr double kMostExtrapolation = 3;

// Returns the key with the most time, if the times together are too large a share of `total`.
template <class Key>
std::optional<Key> main_cause(const std::map<Key, double>& times, double total) {
  double sum = 0;
  for (const auto& [key, time] : times) sum += time;
  if (sum <= kMostUnmeasuredShare * total) return std::nullopt;
  return std::ranges::max_element(times, {}, [](const auto& entry) { return entry.second; })->first;
}

}  // namespace

std::string unlike_fitted(const Accuracy& accuracy, std::span<const OperationTime> step) {
  if (accuracy.precisions.empty()) return {};
  double total = 0;
  std::map<ModelPrecision, double> new_precisions;
  std::map<OperatorClass, double> new_classes;
  for (const OperationTime& node : step) {
    total += node.expected();
    if (node.listed != nullptr) continue;
    if (std::ranges::count(accuracy.precisions, node.precision) == 0)
      new_precisions[node.precision] += node.modelled();
    if (!accuracy.classes.empty() && std::ranges::count(accuracy.classes, node.kind) == 0)
      new_classes[node.kind] += std::min(node.compute, node.modelled());
  }
  if (const auto precision = main_cause(new_precisions, total))
    return fmt::format("no {} model was measured", name_of(*precision));
  if (const auto kind = main_cause(new_classes, total))
    return fmt::format("no measured model spent much time in the class {}", name_of(*kind));
  if (accuracy.longest && total > kMostExtrapolation * static_cast<double>(accuracy.longest->count()))
    return fmt::format("the longest measured model took only {}", to_string(*accuracy.longest));
  return {};
}

}  // namespace nnemu
