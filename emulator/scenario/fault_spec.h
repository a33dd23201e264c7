#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "emulator/base/distribution.h"
#include "emulator/base/input_error.h"
#include "emulator/scenario/operation_pattern.h"
#include "runtime/device/driver_status.h"

// These types hold a fault as a scenario describes it. Each field is named after its YAML key.
namespace nnemu {

enum class FaultIndex : std::uint32_t {};

// A fault fires when all the conditions that are set hold. With no conditions, it fires on every call.
struct Trigger {
  std::vector<std::uint64_t> nth;  // Calls are numbered from 1, separately for each device and kind of call.
  // The call's number must be a multiple of this.
  std::optional<std::uint64_t> every;
  std::optional<double> probability;
  // The fault fires from the time `from` on, and only before the time `until`.
  std::optional<Time> from;
  std::optional<Time> until;
  // The fault fires at most this many times.
  std::optional<std::uint64_t> times;
  std::optional<OperationPattern> matching;
};

struct Fail {
  DriverStatus status = DriverStatus::kGeneralFailure;
};

struct Crash {
  std::optional<Duration> restart;  // If absent, the driver never restarts.
  // If set, the driver restarts with this version, as it would after an update.
  std::optional<std::string> version;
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
  kNullResult,     // The call succeeds, but does not return the object that it should.
  kBadShapes,      // The output shapes contradict the model.
  kBadTiming,      // The time on the hardware is longer than the time in the driver.
  kBadStatus,      // The status is not a value of the enum.
  kWrongLength,    // The list of supported operations has the wrong length.
  kZeroToken,      // An allocated buffer has the token 0.
  kBadProperties,  // A reported performance figure is not positive.
  kDoubleReply,    // The driver sends the correct reply, and then a failure as well.
};
Names<Malformed> names_of(Malformed);

using Effect = std::variant<Fail, Crash, Hang, Delay, Corrupt, Malformed>;

struct FaultSpec {
  // The name is optional, and seeds the fault's random numbers. An unnamed fault is seeded with its other
  // fields.
  std::string name;
  std::string device;  // The CPU is named kCpuDeviceName.
  Call call = Call::kExecute;
  Trigger trigger;
  Effect effect;
  SourceLocation where;
  // If set, `corrupt` changes the results of the matching operators instead of the step's outputs.
  std::optional<OperationPattern> target;
};

// Returns whether the effect can be applied to this kind of call.
bool can_happen(Call call, const Effect& effect);

// Returns the effect in scenario syntax, for example "fail: GENERAL_FAILURE".
std::string to_string(const Effect& effect);
// Returns the fault as a one-line YAML mapping that loads back to the same fault.
std::string to_yaml(const FaultSpec& fault);

}  // namespace nnemu
