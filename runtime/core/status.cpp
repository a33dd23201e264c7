#include "runtime/core/status.h"

namespace nnemu {

Names<ResultCode> names_of(ResultCode) {
  using enum ResultCode;
  static constexpr Named<ResultCode> kNames[] = {
      {kNoError, "NO_ERROR"},
      {kOutOfMemory, "OUT_OF_MEMORY"},
      {kIncomplete, "INCOMPLETE"},
      {kUnexpectedNull, "UNEXPECTED_NULL"},
      {kBadData, "BAD_DATA"},
      {kOpFailed, "OP_FAILED"},
      {kBadState, "BAD_STATE"},
      {kUnmappable, "UNMAPPABLE"},
      {kOutputInsufficientSize, "OUTPUT_INSUFFICIENT_SIZE"},
      {kUnavailableDevice, "UNAVAILABLE_DEVICE"},
      {kMissedDeadlineTransient, "MISSED_DEADLINE_TRANSIENT"},
      {kMissedDeadlinePersistent, "MISSED_DEADLINE_PERSISTENT"},
      {kResourceExhaustedTransient, "RESOURCE_EXHAUSTED_TRANSIENT"},
      {kResourceExhaustedPersistent, "RESOURCE_EXHAUSTED_PERSISTENT"},
      {kDeadObject, "DEAD_OBJECT"},
  };
  return kNames;
}

Status::Status(ResultCode code, std::string message)
    : code_(code), message_(std::make_shared<const std::string>(std::move(message))) {}

Status Status::within(std::string_view context) const {
  return ok() ? Status() : Status(code_, fmt::format("{}: {}", context, message()));
}

Status formatted_failure(ResultCode code, fmt::string_view format, fmt::format_args args) {
  return {code, fmt::vformat(format, args)};
}

}  // namespace nnemu
