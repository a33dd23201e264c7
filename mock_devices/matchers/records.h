#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <string>
#include <vector>

#include "emulator/simulation/events.h"

// What happened during a test, as plain data. Printed, a record tells its whole story.
namespace nnemu::mock {

struct CallRecord {
  std::string device;
  Call call = Call::kExecute;
  DriverStatus status = DriverStatus::kNone;  // After the runtime's checks of the answer.
  std::string reason;
};

// A compilation, or one computation of an execution.
struct Record {
  std::string name;                // "compilation 1", "execution 2 of compilation 1".
  std::optional<Outcome> outcome;  // Absent if there was no such thing. kStuck until it has ended.
  Status status;
  Duration latency{};
  // The device of each step of a compilation's plan, or of each step that went into an execution's result.
  std::vector<std::string> steps;
  std::vector<std::string> devices;    // All that the phone has.
  std::vector<std::string> fallbacks;  // The cause of each.
  std::vector<CallRecord> calls;
  // An execution's largest error, as a share of the largest reference magnitude in its output. Absent if its
  // values could not be compared.
  std::optional<double> error;
  std::string departure;  // Where its values went wrong, if that is known.
};

void PrintTo(const CallRecord& call, std::ostream* out);
void PrintTo(const Record& record, std::ostream* out);

}  // namespace nnemu::mock
