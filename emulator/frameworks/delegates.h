#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <variant>

#include "emulator/frameworks/support/node_support.h"

// The delegates that an app can give to a framework.
namespace nnemu::frameworks {

// The delegate of a device that is reached without NNAPI. It decides by its own rules, and asks no driver.
struct DirectDelegate {
  std::string device;
  NodeSupport support;
};

struct NnapiDelegate {
  std::string accelerator;  // The one target. If it is empty, every device but nnapi-reference is a target.
  // With no accelerator, this leaves the choice of devices to NNAPI, which may then use nnapi-reference.
  bool allow_nnapi_cpu = false;
};

struct Delegate {
  std::variant<NnapiDelegate, DirectDelegate> kind;
  // 0 means no limit. By default the limit is 3 for NNAPI, that of a direct device's rule set, or else none.
  std::optional<std::size_t> max_partitions;
  std::size_t min_nodes = 0;

  // Returns "nnapi", or the name of the direct device.
  std::string name() const {
    const auto* direct = std::get_if<DirectDelegate>(&kind);
    return direct != nullptr ? direct->device : "nnapi";
  }
};

}  // namespace nnemu::frameworks
