#include "runtime/device/driver_status.h"

namespace nnemu {
namespace {

constexpr std::pair<DriverStatus, ResultCode> kCounterparts[] = {
    {DriverStatus::kNone, ResultCode::kNoError},
    {DriverStatus::kDeviceUnavailable, ResultCode::kUnavailableDevice},
    {DriverStatus::kOutputInsufficientSize, ResultCode::kOutputInsufficientSize},
    {DriverStatus::kInvalidArgument, ResultCode::kBadData},
    {DriverStatus::kInvalidArgument, ResultCode::kUnexpectedNull},
    {DriverStatus::kMissedDeadlineTransient, ResultCode::kMissedDeadlineTransient},
    {DriverStatus::kMissedDeadlinePersistent, ResultCode::kMissedDeadlinePersistent},
    {DriverStatus::kResourceExhaustedTransient, ResultCode::kResourceExhaustedTransient},
    {DriverStatus::kResourceExhaustedPersistent, ResultCode::kResourceExhaustedPersistent},
    {DriverStatus::kDeadObject, ResultCode::kDeadObject},
};

}  // namespace

Names<DriverStatus> names_of(DriverStatus) {
  using enum DriverStatus;
  static constexpr Named<DriverStatus> kNames[] = {
      {kNone, "NONE"},
      {kDeviceUnavailable, "DEVICE_UNAVAILABLE"},
      {kGeneralFailure, "GENERAL_FAILURE"},
      {kOutputInsufficientSize, "OUTPUT_INSUFFICIENT_SIZE"},
      {kInvalidArgument, "INVALID_ARGUMENT"},
      {kMissedDeadlineTransient, "MISSED_DEADLINE_TRANSIENT"},
      {kMissedDeadlinePersistent, "MISSED_DEADLINE_PERSISTENT"},
      {kResourceExhaustedTransient, "RESOURCE_EXHAUSTED_TRANSIENT"},
      {kResourceExhaustedPersistent, "RESOURCE_EXHAUSTED_PERSISTENT"},
      {kDeadObject, "DEAD_OBJECT"},
      {kTransportFailure, "TRANSPORT_FAILURE"},
  };
  return kNames;
}

ResultCode to_result_code(DriverStatus status) {
  for (const auto& [from_driver, code] : kCounterparts) {
    if (from_driver == status) return code;
  }
  return ResultCode::kOpFailed;
}

DriverStatus to_driver_status(ResultCode code) {
  for (const auto& [status, to_application] : kCounterparts) {
    if (to_application == code) return status;
  }
  return DriverStatus::kGeneralFailure;
}

Names<Call> names_of(Call) {
  using enum Call;
  static constexpr Named<Call> kNames[] = {
      {kConnect, "connect"},   {kSupportedOperations, "supported_operations"},
      {kPrepare, "prepare"},   {kPrepareFromCache, "prepare_from_cache"},
      {kExecute, "execute"},   {kFence, "fence"},
      {kAllocate, "allocate"}, {kCopy, "copy"},
      {kWait, "wait"},
  };
  return kNames;
}

}  // namespace nnemu
