#pragma once

#include <string>
#include <vector>

#include "emulator/scenario/sections/stream.h"

// Reads the keys that say how a stream's model reaches the devices: `framework`, `delegates` and `devices`.
namespace nnemu::reader {

// The longest list of delegates that a scenario may write. The default list may be longer.
inline constexpr std::size_t kMaxDelegates = 64;

// The parts of a stream's YAML that decide its framework.
struct FrameworkKeys {
  const Node& stream;
  const Node* framework = nullptr;
  const Node* delegates = nullptr;  // The stream's own list, or else that of its `on_error`.
};

// Returns the stated framework or the default one, and checks that the stream's other keys suit it. The
// stream's model must be set.
Framework choose_framework(const FrameworkKeys& keys, const StreamSpec& stream, const StreamContext& context);

struct DelegateList {
  static std::vector<DelegateSpec> read(const Node& list, const StreamContext& context);
  static ValueSchema schema();
};

// Returns the scenario's direct devices, and then NNAPI if any device has a driver.
std::vector<DelegateSpec> default_delegates(const Scenario& scenario);

// Reads a list of devices, each of which NNAPI must be able to see.
std::vector<std::string> read_nnapi_devices(const Node& list, const StreamContext& context);

}  // namespace nnemu::reader
