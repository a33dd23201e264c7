#pragma once

#include <memory>
#include <vector>

#include "runtime/device/driver_status.h"
#include "runtime/device/properties.h"
#include "runtime/device/request.h"

// The events that the runtime reports as it works. References in an event are valid only during the call.
namespace nnemu {

struct Plan;
struct Step;

struct CallEnded {
  DeviceIndex device{};
  Call call = Call::kExecute;
  DriverStatus status = DriverStatus::kNone;  // The status after the runtime has validated the reply.
  std::string_view reason;
  Time began;
  Time ended;
  Origin origin;
};

// A driver that was offered no work, because it failed to connect or to say what it supports.
struct DriverFailure {
  DeviceIndex device{};
  Status cause;
};

struct CompilationEnded {
  ClientIndex client = ClientIndex::kNobody;
  SharedModel model;
  Status status;
  std::shared_ptr<const Plan> plan;  // It is null if the compilation failed.
  Status fallback_cause;             // The failure that moved operations to the CPU, if any.
  Time began;
  Time ended;
  bool replaced_failed_plan = false;  // The whole model went to the CPU because compiling it failed.
  std::vector<DriverFailure> failed_drivers;
};

// An execution fell back to the CPU, either for one step or, if `step` is null, for the whole model.
struct FellBack {
  Origin origin;
  const Step* step = nullptr;
  std::optional<DeviceIndex> device;  // The device that failed, if a device caused the fallback.
  Status cause;
  Time time;
};

class RuntimeObserver {
 public:
  virtual ~RuntimeObserver() = default;
  virtual void call_ended(const CallEnded&) {}
  virtual void compilation_ended(const CompilationEnded&) {}
  virtual void fell_back(const FellBack&) {}
};

}  // namespace nnemu
