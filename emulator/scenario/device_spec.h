#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cpu_ref/math/numerics.h"
#include "emulator/base/distribution.h"
#include "emulator/base/input_error.h"
#include "emulator/scenario/latency_spec.h"
#include "emulator/scenario/operation_pattern.h"
#include "emulator/scenario/phone_spec.h"
#include "runtime/device/properties.h"

// These types hold a device as a scenario describes it. Each field is named after its YAML key.
namespace nnemu {

// Says how software reaches a device.
struct Access {
  bool nnapi = true;    // True if the device has an NNAPI driver.
  bool direct = false;  // True if it has a delegate of its own, which frameworks use without NNAPI.
};

// The real delegates whose limits a direct device can adopt.
enum class DelegateRules { kTfliteGpu };
Names<DelegateRules> names_of(DelegateRules);

// Says which operations a device supports: those in `operations` or `also`, unless `rules` or a pattern in
// `except` excludes them.
struct Supports {
  // If absent, the device supports every NNAPI operation of its feature level and, through its own delegate,
  // every built-in operator.
  std::optional<std::vector<OperatorName>> operations;
  // Further supported operators, for a device without a list in `operations`. If it has such a list, the key
  // `also` is appended to that list instead.
  std::vector<OperatorName> also;
  std::optional<DelegateRules> rules;
  std::vector<OperationPattern> except;
  // This many patterns at the end of `except` come from a profile or from `replace_except`.
  std::size_t inherited_exceptions = 0;
};

// The thermal model. Heat ranges from 0 (cold) to 1 (always busy), and follows the load with a time constant.
struct Heat {
  // While the heat exceeds `above`, computing takes `slowdown` times as long.
  struct Throttle {
    double above = 1;
    double slowdown = 1;
  };
  Duration time_constant{};
  std::vector<Throttle> throttle;  // The entries are sorted by ascending `above`.
};

// On-chip memory for weights. Weights that are not in it are loaded at the rate `reload`.
struct WeightMemory {
  Bytes size{};
  ByteRate reload;
};

// The driver's finite resources. Each prepared model and each buffer uses one handle and its size in memory.
struct Resources {
  std::optional<Bytes> memory;
  std::optional<std::uint64_t> handles;
  struct Leak {
    Bytes memory{};
    std::uint64_t handles = 0;
  };
  // What each call of a kind (prepare, execute or allocate) leaks. Leaked resources return when the driver
  // restarts.
  std::map<std::string, Leak> leaks;
};

// The watchdog fails a step that has held a slot for `after`. The device is then unusable for `reset`.
struct Watchdog {
  Duration after{};
  Duration reset{};
};

struct PowerDraw {
  Power active;
  Power idle;
};

// How the driver caches compilations. kOff keeps no cache. kTrustsToken loads whatever is cached under the
// application's token, even another model. kChecksModel notices that such a cache is stale.
enum class Caching { kOff, kTrustsToken, kChecksModel };
Names<Caching> names_of(Caching);

struct ExtensionSpec {
  Extension extension;  // Holds the keys `name` and `operand_types`.
  // Maps the code of each supported operation to its execution time.
  std::map<std::uint16_t, Distribution> operations;
};

struct DeviceSpec {
  std::string name;
  std::string version = "1";
  DeviceType type = DeviceType::kAccelerator;
  FeatureLevel feature_level = kRuntimeFeatureLevel;
  Access access;
  // Under `nnemu exec`, a program that loads a TFLite delegate library of this file name gets this device.
  std::string delegate_library;
  Supports supports;
  Performance performance = Performance::uniform({0.5F, 0.5F});
  Latency latency;
  // If set, it replaces `latency` for work that bypasses NNAPI: work for the device's own delegate or, on the
  // CPU, for a framework's own kernels. It is a copy of `latency` with the changes from the key
  // `framework_latency` applied.
  std::optional<Latency> framework_latency;
  // The number of steps that the device can run at the same time.
  std::uint32_t slots = 1;
  // The number of steps that may wait for a slot. The driver rejects further steps. If absent, there is no
  // limit.
  std::optional<std::uint32_t> queue;
  // If true, the driver returns MISSED_DEADLINE_* instead of finishing late.
  bool honours_deadlines = true;
  cpu::Numerics numerics;
  Caching caching = Caching::kTrustsToken;
  std::optional<Heat> heat;
  std::optional<WeightMemory> weight_memory;
  Resources resources;
  std::optional<Watchdog> watchdog;
  std::optional<PowerDraw> power;
  std::vector<ExtensionSpec> extensions;
  Figures figures;  // Says where each of the numbers above comes from (key `basis`).
  SourceLocation where;
  // The profile's name or path as written in the scenario. It is empty if the device has no profile.
  std::string profile;
  bool changes_latency = false;  // True if the scenario sets `latency` keys itself.
  bool is_phone_part = false;    // True if the device is based on a built-in phone profile.
};

// Returns the description of nnapi-reference before the scenario's `cpu` key is applied.
DeviceSpec default_cpu_spec();

}  // namespace nnemu
