#pragma once

#include <limits>
#include <string>
#include <vector>

#include "runtime/model/extensions.h"
#include "runtime/model/feature_level.h"
#include "runtime/model/operand_type.h"

namespace nnemu {

// A device's place among the drivers that its world was given, with the CPU last.
enum class DeviceIndex : std::uint32_t {};

inline constexpr std::string_view kCpuDeviceName = "nnapi-reference";

// The values are the C API's.
enum class DeviceType : std::int32_t { kUnknown = 0, kOther = 1, kCpu = 2, kGpu = 3, kAccelerator = 4 };
Names<DeviceType> names_of(DeviceType);

// How a device says it compares with the CPU, which is 1. Lower is better.
struct PerformanceInfo {
  float time = std::numeric_limits<float>::max();
  float power = std::numeric_limits<float>::max();
  bool operator==(const PerformanceInfo&) const = default;
};

// What the partitioner believes.
struct Performance {
  std::vector<std::pair<OperandCode, PerformanceInfo>> by_type;  // In ascending order of type.
  PerformanceInfo relaxed;
  PerformanceInfo if_operation;
  PerformanceInfo while_operation;

  // The same claim for everything.
  static Performance uniform(PerformanceInfo claim);
  // The worst possible claim if there is no entry.
  PerformanceInfo of(OperandCode code) const;
  bool operator==(const Performance&) const = default;
};

struct CacheFileCounts {
  std::uint32_t model = 0;
  std::uint32_t data = 0;
  bool operator==(const CacheFileCounts&) const = default;
};

// What a driver says about itself when the runtime connects.
struct DeviceProperties {
  std::string name;
  std::string version;
  DeviceType type = DeviceType::kAccelerator;
  FeatureLevel feature_level = kRuntimeFeatureLevel;
  Performance performance;
  std::vector<Extension> extensions;
  CacheFileCounts cache_files;
};

// Says what is wrong, if anything is.
Status validate(const DeviceProperties& properties);

// Drops what a driver of that feature level has no way to say.
DeviceProperties restricted_to_feature_level(DeviceProperties properties);

}  // namespace nnemu
