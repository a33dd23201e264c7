#pragma once

#include <limits>
#include <string>
#include <vector>

#include "runtime/model/extensions.h"
#include "runtime/model/feature_level.h"
#include "runtime/model/operand_type.h"

namespace nnemu {

// A device's position in its world's list of drivers. The CPU comes last.
enum class DeviceIndex : std::uint32_t {};

inline constexpr std::string_view kCpuDeviceName = "nnapi-reference";

// The values match the C API.
enum class DeviceType : std::int32_t { kUnknown = 0, kOther = 1, kCpu = 2, kGpu = 3, kAccelerator = 4 };
Names<DeviceType> names_of(DeviceType);

// The time and power that a driver reports, relative to the CPU, which is 1. Lower is better.
struct PerformanceInfo {
  float time = std::numeric_limits<float>::max();
  float power = std::numeric_limits<float>::max();
  bool operator==(const PerformanceInfo&) const = default;
};

// A driver's reported performance, on which Android's partitioner bases its decisions.
struct Performance {
  std::vector<std::pair<OperandCode, PerformanceInfo>> by_type;  // It is sorted by operand type.
  // The figures for float32 in a model that allows it to be computed as float16.
  PerformanceInfo relaxed;
  PerformanceInfo if_operation;
  PerformanceInfo while_operation;

  // Returns a Performance with the same figures for every type and operation.
  static Performance uniform(PerformanceInfo claim);
  // Returns the figures for an operand type, or the worst possible ones if it has no entry.
  PerformanceInfo of(OperandCode code) const;
  bool operator==(const Performance&) const = default;
};

// How many files of each kind the driver needs to cache one prepared model. Both are 0 if it has no cache.
struct CacheFileCounts {
  std::uint32_t model = 0;
  std::uint32_t data = 0;
  bool operator==(const CacheFileCounts&) const = default;
};

// The properties that a driver reports when the runtime connects.
struct DeviceProperties {
  std::string name;
  std::string version;
  DeviceType type = DeviceType::kAccelerator;
  FeatureLevel feature_level = kRuntimeFeatureLevel;
  Performance performance;
  std::vector<Extension> extensions;
  CacheFileCounts cache_files;
};

// Returns a failure that describes the first invalid property, if there is one.
Status validate(const DeviceProperties& properties);

// Removes the properties that a driver of this feature level has no way to report.
DeviceProperties restricted_to_feature_level(DeviceProperties properties);

}  // namespace nnemu
