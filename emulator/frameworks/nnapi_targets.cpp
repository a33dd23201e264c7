#include "emulator/frameworks/nnapi_targets.h"

#include <algorithm>
#include <string_view>

#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu::frameworks {
namespace {

PlacementFailure accelerator_not_found(std::string_view name, Runtime& runtime) {
  std::vector<std::string_view> known;
  for (const Connection* device : runtime.devices()) known.emplace_back(device->name());
  return {
      PlacementFailure::Cause::kUnknownAccelerator,
      fmt::format("the NNAPI delegate's accelerator is {}, and NNAPI lists no such device", in_quotes(name)),
      suggest(name, known)};
}

}  // namespace

std::vector<DeviceIndex> NnapiTargets::indices() const {
  std::vector<DeviceIndex> list(devices.size());
  std::ranges::transform(devices, list.begin(), &Connection::index);
  return list;
}

std::optional<Rejection> NnapiTargets::lack_of_devices() const {
  if (!devices.empty() || may_use_cpu) return std::nullopt;
  if (!connect_failure.ok()) return no_answer(connect_failure);
  return Rejection{Rejection::Reason::kNoTarget, "NNAPI has no device other than nnapi-reference"};
}

NnapiTargets choose_nnapi_targets(const NnapiDelegate& options, Runtime& runtime) {
  NnapiTargets targets;
  if (!options.accelerator.empty()) {
    Connection* device = runtime.find_device(options.accelerator);
    if (device == nullptr)
      return {.unknown_accelerator = accelerator_not_found(options.accelerator, runtime)};
    targets.devices = {device};
    targets.may_use_cpu = device->is_cpu();
  } else if (options.allow_nnapi_cpu) {
    targets.may_use_cpu = true;
  } else {
    for (Connection* device : runtime.devices()) {
      if (!device->is_cpu()) targets.devices.push_back(device);
    }
    if (const auto missing = runtime.unconnected_drivers(); !missing.empty())
      targets.connect_failure = missing.front().cause;
  }
  if (!targets.devices.empty()) {
    const auto [lowest, highest] = std::ranges::minmax(targets.devices, {}, &Connection::level);
    targets.highest = highest->level();
    targets.lowest = lowest->level();
  }
  return targets;
}

Rejection no_answer(const Status& failure) {
  return {.reason = Rejection::Reason::kNoAnswer,
          .text = fmt::format("a driver did not say what it supports: {}", failure.message()),
          .failure = failure};
}

}  // namespace nnemu::frameworks
