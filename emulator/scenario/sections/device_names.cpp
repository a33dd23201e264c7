#include "emulator/scenario/sections/device_names.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/base/text.h"
#include "runtime/device/properties.h"

namespace nnemu::reader {
namespace {

constexpr std::size_t kMaxDevices = 256;

}  // namespace

DeviceNames::DeviceNames() { names_.add(std::string(kCpuDeviceName), Node()); }

void DeviceNames::add(const std::string& name, const Node& place) {
  if (name == kCpuDeviceName)
    place.fail("nnapi-reference is the CPU, which is always there",
               "Describe it under the top-level key 'cpu'.");
  if (name == "interpreter")
    place.fail("reports use the name 'interpreter' for the runtime itself", "Choose another name.");
  if (names_.size() > kMaxDevices)
    place.fail(fmt::format("there are more than {} devices", kMaxDevices),
               "Use fewer, with more slots each.");
  names_.add(name, place);
}

const std::string& DeviceNames::resolve(const Node& reference) const {
  const bool means_cpu = equal_ignoring_case(reference.text, "cpu") && !names_.find(reference.text);
  return names_.name(means_cpu ? 0 : names_.at(reference));
}

std::vector<std::string> DeviceNames::resolve_list(const Node& references) const {
  std::vector<std::string> names;
  for (const Node* reference : references.as_list()) {
    const std::string& name = resolve(*reference);
    if (std::ranges::find(names, name) != names.end())
      reference->fail(in_quotes(name) + " is listed twice", "Name each device once.");
    names.push_back(name);
  }
  return names;
}

}  // namespace nnemu::reader
