#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "emulator/base/distribution.h"
#include "emulator/base/input_error.h"
#include "emulator/scenario/operation_pattern.h"
#include "runtime/device/driver_status.h"

// A fault as a scenario describes it. Fields are named after their keys.
namespace nnemu {

enum class FaultIndex : std::uint32_t {};

// All that are given must hold. With none, the fault always fires.
struct Trigger {
  std::vector<std::uint64_t> nth;  // From 1, for each device and call.
  std::optional<std::uint64_t> every;
  std::optional<double> probability;
  std::optional<Time> from;
  std::optional<Time> until;
  std::optional<std::uint64_t> times;
  std::optional<OperationPattern> matching;
};

struct Fail {
  DriverStatus status = DriverStatus::kGeneralFailure;
};

struct Crash {
  std::optional<Duration> restart;     // Absent: never.
  std::optional<std::string> version;  // It comes back as another version, as after an update.
};

struct Hang {};

struct Delay {
  Distribution duration;
};

enum class Corrupt {
  kNoise,
  kNan,
  kZeros,
  kStale,
  kBitFlip,
  // Fenced work fails, but its fence signals success. A Linux sync file polls as POLLIN in either case, and
  // Android does not ask the driver for the status after that.
  kSilentFailure,
};
Names<Corrupt> names_of(Corrupt);

enum class Malformed {
  kNullResult,     // Success, but the promised object is missing.
  kBadShapes,      // Output shapes that contradict the model.
  kBadTiming,      // Longer on the hardware than in the driver.
  kBadStatus,      // A status outside the enum.
  kWrongLength,    // A support answer for another number of operations.
  kZeroToken,      // A buffer whose token is 0.
  kBadProperties,  // A performance claim that is not above 0.
  kDoubleReply,    // The right answer, then a failure as well.
};
Names<Malformed> names_of(Malformed);

using Effect = std::variant<Fail, Crash, Hang, Delay, Corrupt, Malformed>;

struct FaultSpec {
  std::string name;    // Optional. Keys its random draws; otherwise what it is and does does that.
  std::string device;  // The CPU is kCpuDeviceName.
  Call call = Call::kExecute;
  Trigger trigger;
  Effect effect;
  SourceLocation where;
};

// Whether a call of that kind can show the effect.
bool can_happen(Call call, const Effect& effect);

// "fail: GENERAL_FAILURE", as a scenario would write it.
std::string to_string(const Effect& effect);
// The whole fault as one YAML flow mapping that loads back to the same fault.
std::string to_yaml(const FaultSpec& fault);

}  // namespace nnemu
