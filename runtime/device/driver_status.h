#pragma once

#include "runtime/core/status.h"

namespace nnemu {

// The status codes that a driver returns.
enum class DriverStatus {
  // The call succeeded.
  kNone,
  kDeviceUnavailable,
  kGeneralFailure,
  kOutputInsufficientSize,
  kInvalidArgument,
  kMissedDeadlineTransient,
  kMissedDeadlinePersistent,
  kResourceExhaustedTransient,
  kResourceExhaustedPersistent,
  kDeadObject,        // The driver's process has died.
  kTransportFailure,  // The call did not reach the driver, but its process is alive.
};
Names<DriverStatus> names_of(DriverStatus);

// Converts a driver's status to the result code that the application sees.
ResultCode to_result_code(DriverStatus status);
// Returns the status that a driver reports when its own work fails with `code`.
DriverStatus to_driver_status(ResultCode code);

// The kinds of driver call. Reports and faults refer to them by name.
enum class Call {
  kConnect,
  kSupportedOperations,
  kPrepare,
  kPrepareFromCache,
  kExecute,
  kFence,
  kAllocate,
  kCopy,
  kWait
};
Names<Call> names_of(Call);

}  // namespace nnemu
