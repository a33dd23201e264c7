#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "emulator/simulation/outcome.h"
#include "runtime/core/status.h"
#include "runtime/core/time.h"
#include "runtime/device/driver_status.h"

// Records hold what happened during a test, as plain data. A printed record lists every driver call behind
// it.
namespace nnemu::mock {

struct CallRecord {
  std::string device;
  Call call = Call::kExecute;
  // The status after the runtime has checked the driver's answer.
  DriverStatus status = DriverStatus::kNone;
  std::string reason;
};

// Describes a compilation, or one computation of an execution.
struct Record {
  std::string name;  // For example, "compilation 1" or "execution 2 of compilation 1".
  // The outcome is absent if there was no such compilation or execution, and kStuck until it has ended.
  std::optional<Outcome> outcome;
  Status status;
  Duration latency{};
  // The device of each step of a compilation's plan, or of each step that went into an execution's result.
  std::vector<std::string> steps;
  std::vector<std::string> devices;    // The names of all the phone's devices.
  std::vector<std::string> fallbacks;  // The cause of each fallback to the CPU.
  std::vector<CallRecord> calls;
  // An execution's largest error, as a share of the largest reference magnitude in its output. It is absent
  // if the values could not be compared.
  std::optional<double> error;
  // Says where the values first differed from the reference, if that is known.
  std::string mismatch;
};

void PrintTo(const CallRecord& call, std::ostream* out);
void PrintTo(const Record& record, std::ostream* out);

}  // namespace nnemu::mock
