#pragma once

#include "runtime/core/status.h"

namespace nnemu {

// What a driver answers.
enum class DriverStatus {
  kNone,
  kDeviceUnavailable,
  kGeneralFailure,
  kOutputInsufficientSize,
  kInvalidArgument,
  kMissedDeadlineTransient,
  kMissedDeadlinePersistent,
  kResourceExhaustedTransient,
  kResourceExhaustedPersistent,
  kDeadObject,        // The driver's process is gone.
  kTransportFailure,  // The call did not get through, though the process lives.
};
Names<DriverStatus> names_of(DriverStatus);  // "NONE", "GENERAL_FAILURE", ...

// What the application is told.
ResultCode to_result_code(DriverStatus status);
// What a driver answers when its own work fails with that code.
DriverStatus to_driver_status(ResultCode code);

// The kinds of call that reach a driver, as reports and faults name them.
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
