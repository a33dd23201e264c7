#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "emulator/base/distribution.h"
#include "emulator/models/precision.h"
#include "emulator/scenario/operation_pattern.h"
#include "emulator/scenario/quantities.h"

// These types hold a device's `latency` section. Each field is named after its YAML key.
namespace nnemu {

inline constexpr WorkRate kDefaultCpuRate{10e9};

// Compute speeds, selected by the type of an operation's first input.
struct ComputeRates {
  // The speed for the types that are not in `by_type` (key `default`). If it is absent, the speed is the
  // CPU's divided by the relative time that the device reports in `performance`.
  std::optional<WorkRate> fallback;
  std::map<OperandCode, WorkRate> by_type;
  std::optional<WorkRate> relaxed;  // Applies to float32 operations in a relaxed model.
  std::optional<WorkRate> w8a16;    // Applies to operations on 16-bit integers.
  std::optional<WorkRate> int4;     // Applies to operations with 4-bit weights.
};

// The groups of operators that hardware runs at about the same speed. They are listed in operator_class.h.
enum class OperatorClass : std::uint8_t;

// The speeds of one operator, or of one class of operators.
struct PrecisionRates {
  std::optional<WorkRate> fallback;  // The speed for the precisions that are not listed (key `default`).
  std::map<ModelPrecision, WorkRate> by_precision;
};

// On-chip memory for activations. Those of a kernel that do not fit also move at the rate `spill`.
struct ActivationMemory {
  Bytes size{};
  ByteRate spill;
};

// Says how far a device's predicted times can be trusted. `nnemu calibrate` writes it.
struct Accuracy {
  // 80% of real latencies should lie between `low` and `high` times the prediction.
  double low = 1;
  double high = 1;
  // The precisions that were measured. If there are none, the times and their range are guesses.
  std::vector<ModelPrecision> precisions;
  // The classes that took a noticeable share of some measured model's time.
  std::vector<OperatorClass> classes;
  std::optional<Duration> longest;  // The longest of the measured latencies.
};

enum class CompileAt { kPrepare, kFirstExecution };
Names<CompileAt> names_of(CompileAt);

// The device sleeps once it has been idle for `after_idle`. Waking it then delays a step by `takes`.
struct WakeUp {
  Duration after_idle{};
  Distribution takes;
};

// How long the device really takes, as opposed to the performance that it reports. An absent term costs no
// time.
struct Latency {
  Distribution prepare;
  Duration prepare_per_operation{};
  // The rate at which constants are compiled.
  std::optional<ByteRate> prepare_weights;
  CompileAt compile_at = CompileAt::kPrepare;  // Says when the three compile times above are charged.
  std::optional<Distribution> prepare_from_cache;
  // The overhead of each call, which passes before the step takes a slot.
  Distribution dispatch;
  std::optional<Distribution> burst_dispatch;  // If absent, `dispatch` applies to bursts too.
  // The bandwidth for copying inputs to the device and outputs from it.
  std::optional<ByteRate> transfer;
  Duration per_operation{};
  ComputeRates compute;
  // These speeds replace `compute`. An operator's own speed comes before that of its class.
  std::map<OperatorClass, PrecisionRates> class_rates;
  std::map<OperatorName, PrecisionRates> operator_rates;
  // If true, float32 tensors are stored and computed as float16, whether or not the model is relaxed.
  bool float32_as_float16 = false;
  // If true, element-wise operations join the kernel that produces their input, and reshapes are free.
  bool fusion = false;
  // Work is counted as if channels were padded to a multiple of this.
  std::uint32_t channel_multiple = 1;
  // A convolution's work is counted as if the height and width of its output were padded to a multiple of
  // this.
  std::uint32_t tile = 1;
  // The fraction of the shorter of a kernel's compute and memory times that is hidden behind the longer.
  double overlap = 0;
  // These two are the bandwidths at which an operation moves its activations and reads its constants.
  std::optional<ByteRate> memory;
  std::optional<ByteRate> weights;
  std::optional<ActivationMemory> activation_memory;
  // The total times of these operators, which replace `per_operation`, `compute`, `memory` and `weights`.
  std::map<OperatorName, Distribution> operations;
  // Each step's compute time is multiplied by a random factor, whose logarithm has this standard deviation.
  double spread = 0;
  std::optional<WakeUp> wake_up;
  std::optional<Accuracy> accuracy;
};

}  // namespace nnemu
