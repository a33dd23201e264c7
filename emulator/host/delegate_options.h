#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "emulator/scenario/scenario.h"
#include "runtime/compilation/cache.h"

namespace nnemu {

// Holds the options that a program gives to one of nnemu's plug-ins. docs/plugins.md describes each.
struct DelegateOptions {
  DeviceIndex device{};
  std::optional<std::size_t> max_partitions;  // If it is absent, the device's own default applies.
  std::size_t min_nodes = 0;
  bool allow_fp16 = false;
  Priority priority = Priority::kMedium;
  std::optional<CacheSettings> cache;
};

// `library` is the file name under which the plug-in was loaded. If that is a device's `delegate_library`,
// the options are meant for the real library, so those that nnemu does not understand are ignored. Otherwise
// they throw InputError.
DelegateOptions parse_delegate_options(const std::map<std::string, std::string>& given,
                                       const Scenario& scenario, std::string_view library);

}  // namespace nnemu
