#pragma once

#include <optional>
#include <string_view>

#include "runtime/device/driver_status.h"
#include "runtime/device/properties.h"
#include "runtime/device/request.h"

// The events that the runtime reports as it works. References in an event are valid only during the call.
namespace nnemu {

struct CompilationRecord;

struct CallEnded {
  DeviceIndex device{};
  Call call = Call::kExecute;
  DriverStatus status = DriverStatus::kNone;  // The status after the runtime has validated the reply.
  std::string_view reason;
  Time began;
  Time ended;
  Origin origin;
};

// An execution fell back to the CPU, either for one step or for the whole model.
struct FellBack {
  Origin origin;
  bool whole_model = false;
  std::optional<DeviceIndex> device;  // The device that failed, if a device caused the fallback.
  Status cause;
  Time time;
};

class RuntimeObserver {
 public:
  virtual ~RuntimeObserver() = default;
  virtual void call_ended(const CallEnded&) {}
  virtual void compilation_ended(const CompilationRecord&) {}
  virtual void fell_back(const FellBack&) {}
};

}  // namespace nnemu
