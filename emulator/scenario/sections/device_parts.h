#pragma once

#include <map>
#include <optional>
#include <string_view>

#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/document/node.h"
#include "emulator/scenario/sections/latency.h"
#include "emulator/scenario/syntax/value_schema.h"
#include "runtime/device/properties.h"

// Reads the larger sections of a device: `performance` and `extensions`.
namespace nnemu::reader {

// A device's `performance` key as written. A value that an entry omits comes from the entry `default`.
struct PerformanceSpec {
  struct Partial {
    std::optional<float> time;
    std::optional<float> power;
  };
  // The keys are the names of tensor types, and "default", "relaxed", "if" and "while".
  std::map<std::string_view, Partial> by_key;

  // `fallback` supplies any figure that even the entry `default` omits.
  Performance resolve(PerformanceInfo fallback) const;
};

struct PerformanceSection {
  static void read_into(const Node& node, PerformanceSpec& spec);
  static ValueSchema schema();
};

struct ExtensionsSection {
  static std::vector<ExtensionSpec> read(const Node& node);
  static ValueSchema schema();
};

}  // namespace nnemu::reader
