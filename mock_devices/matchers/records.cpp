#include "mock_devices/matchers/records.h"

#include <ostream>

namespace nnemu::mock {

void PrintTo(const CallRecord& call, std::ostream* out) {
  *out << name_of(call.call) << " on " << call.device;
  if (call.status == DriverStatus::kNone) {
    *out << " succeeded";
  } else {
    *out << " failed with " << name_of(call.status);
  }
  if (!call.reason.empty()) *out << ": " << call.reason;
}

void PrintTo(const Record& record, std::ostream* out) {
  *out << record.name;
  if (!record.outcome) return;
  if (record.outcome == Outcome::kStuck) {
    *out << ", which has not ended";
  } else {
    *out << ", which returned " << name_of(record.status.code()) << " after " << to_string(record.latency);
  }
  for (const CallRecord& call : record.calls) {
    *out << "\n    ";
    PrintTo(call, out);
  }
  *out << "\n  ";
}

}  // namespace nnemu::mock
