#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cpu_ref/math/numerics.h"
#include "emulator/base/distribution.h"
#include "emulator/base/input_error.h"
#include "emulator/scenario/operation_pattern.h"
#include "runtime/device/properties.h"

// A device as a scenario describes it. Fields are named after their keys.
namespace nnemu {

struct Supports {
  std::optional<std::vector<OperationCode>> operations;  // Absent: all that its level allows.
  std::vector<OperationPattern> except;
  std::size_t inherited_exceptions =
      0;  // How many of the last patterns come from a profile or `replace_except`.
};

inline constexpr WorkRate kDefaultCpuRate{10e9};

// Work per second, by the type of an operation's input 0.
struct ComputeRates {
  std::optional<WorkRate> fallback;  // Key `default`. Absent: the CPU's rate over the claimed time.
  std::map<OperandCode, WorkRate> by_type;
  std::optional<WorkRate> relaxed;  // For float32 in a relaxed model.
};

enum class CompileAt { kPrepare, kFirstExecution };
Names<CompileAt> names_of(CompileAt);

struct WakeUp {
  Duration after_idle{};
  Distribution takes;
};

// The truth about time. A term that is absent costs nothing.
struct Latency {
  Distribution prepare;
  Duration prepare_per_operation{};
  std::optional<ByteRate> prepare_weights;
  CompileAt compile_at = CompileAt::kPrepare;  // When the three above are paid.
  std::optional<Distribution> prepare_from_cache;
  Distribution dispatch;
  std::optional<Distribution> burst_dispatch;  // Absent: as dispatch.
  std::optional<ByteRate> transfer;
  Duration per_operation{};
  ComputeRates compute;
  std::optional<ByteRate> memory;
  std::optional<ByteRate> weights;
  std::map<OperationCode, Distribution> operations;
  std::optional<WakeUp> wake_up;
};

// Heat runs from 0 (cold) to 1 (busy for ever), and follows the load with a time constant.
struct Heat {
  struct Throttle {
    double above = 1;
    double slowdown = 1;
  };
  Duration time_constant{};
  std::vector<Throttle> throttle;  // Ascending.
};

struct WeightMemory {
  Bytes size{};
  ByteRate reload;
};

// Each prepared model and buffer takes one handle and its bytes.
struct Resources {
  std::optional<Bytes> memory;
  std::optional<std::uint64_t> handles;
  struct Leak {
    Bytes memory{};
    std::uint64_t handles = 0;
  };
  // By call: prepare, execute or allocate. Lost until the driver restarts.
  std::map<std::string, Leak> leaks;
};

// Work that has held a slot for `after` is failed, and the device is unusable for `reset`.
struct Watchdog {
  Duration after{};
  Duration reset{};
};

struct PowerDraw {
  Power active;
  Power idle;
};

// Whether the driver keeps compilation caches, and whether it notices that a token now means another model.
enum class Caching { kOff, kTrustsToken, kChecksModel };
Names<Caching> names_of(Caching);

struct ExtensionSpec {
  Extension extension;                               // Keys `name` and `operand_types`.
  std::map<std::uint16_t, Distribution> operations;  // The codes that it runs, and the time of each.
};

struct DeviceSpec {
  std::string name;
  std::string version = "1";
  DeviceType type = DeviceType::kAccelerator;
  FeatureLevel feature_level = kRuntimeFeatureLevel;
  Supports supports;
  Performance performance = Performance::uniform({0.5F, 0.5F});
  Latency latency;
  std::uint32_t slots = 1;
  std::optional<std::uint32_t> queue;  // Steps that may wait for a slot; more are refused.
  bool honours_deadlines = true;       // It answers MISSED_DEADLINE_* rather than finish late.
  cpu::Numerics numerics;
  Caching caching = Caching::kTrustsToken;
  std::optional<Heat> heat;
  std::optional<WeightMemory> weight_memory;
  Resources resources;
  std::optional<Watchdog> watchdog;
  std::optional<PowerDraw> power;
  std::vector<ExtensionSpec> extensions;
  SourceLocation where;
  std::string profile;           // As the scenario names it. Empty if it has none.
  bool changes_latency = false;  // The scenario gives `latency` keys of its own.
  bool is_phone_part = false;    // It is built on one of the built-in profiles of a phone.
};

// nnapi-reference, before the scenario's `cpu` key changes it.
DeviceSpec default_cpu_spec();

}  // namespace nnemu
