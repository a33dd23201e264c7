#include "emulator/simulation/devices/support/support_answer.h"

#include "emulator/simulation/devices/source_nodes.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "emulator/simulation/devices/values/result_cache.h"

namespace nnemu {
namespace {

struct SupportAnswer {
  std::size_t bytes() const { return supported.size() / 8; }

  std::vector<bool> supported;
};

}  // namespace

std::vector<bool> support_answer(const Scenario& scenario, DeviceIndex device, const SharedModel& model,
                                 ResultCache* result_cache) {
  const auto apply_rules = [&] {
    const DeviceSpec& spec = scenario.device(device);
    const SourceNodes* part = source_nodes_of(model);
    return part != nullptr ? supported_nodes(spec, *model, *part) : supported_by(spec, *model);
  };
  if (result_cache == nullptr || !result_cache->has_same_devices()) return apply_rules();
  const ContentHash key[] = {result_cache->identity_of(model), static_cast<ContentHash>(device)};
  return result_cache
      ->find_or_compute<SupportAnswer>(
          key, [&] { return std::make_shared<SupportAnswer>(SupportAnswer{apply_rules()}); })
      ->supported;
}

}  // namespace nnemu
