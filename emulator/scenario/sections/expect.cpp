#include "emulator/scenario/sections/expect.h"

#include <map>
#include <string>
#include <utility>

#include "emulator/scenario/syntax/keys.h"
#include "emulator/scenario/syntax/measures.h"
#include "emulator/scenario/syntax/words.h"

namespace nnemu::reader {
namespace {

// A figure without a comparison sign is the worst value that is still good enough.
Bound read_metric_bound(Metric metric, const Node& node, std::uint64_t count) {
  switch (metric) {
    case Metric::kFps:
    case Metric::kMinFps:
    case Metric::kTokensPerSecond:
      return read_rate_bound(node);
    case Metric::kDeviceLoad:
    case Metric::kBatteryPerHour:
      return read_percentage_bound(node);
    case Metric::kEnergyPerFrame:
      return read_energy_bound(node);
    case Metric::kTimeToThrottle:
      return read_duration_bound(node, Comparison::kGreaterOrEqual);
    default:
      return is_duration(metric) ? read_duration_bound(node) : read_count_bound(node, count);
  }
}

}  // namespace

std::vector<Expectation> ExpectSection::read(const Node* node, std::uint64_t count) {
  std::vector<Expectation> expectations;
  if (node == nullptr) return expectations;
  require_mapping(*node);
  std::map<Metric, bool> seen;
  for (const auto& [key, bounds] : node->entries) {
    const Metric metric = Choice<Metric>::read(*key);
    if (std::exchange(seen[metric], true)) fail_repeated(*key);
    for (const Node* bound : bounds->as_list()) {
      expectations.push_back({metric, read_metric_bound(metric, *bound, count), bound->where()});
      if (is_count(metric) && bound->text.find('%') != std::string::npos)
        expectations.back().percent = read_count_bound(*bound, 100).limit;
    }
    if (bounds->as_list().empty())
      bounds->fail(bounds->subject() + " has no bound", "Write one in quotes, as in \"> 3\".");
  }
  return expectations;
}

ValueSchema ExpectSection::schema() { return MappingOf<Choice<Metric>, ListOf<NumberBound>>::schema(); }

}  // namespace nnemu::reader
