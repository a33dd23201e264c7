#pragma once

#include "runtime/device/connection.h"
#include "runtime/device/driver_call.h"

namespace nnemu {

// Executes a prepared model. This is the hot path, so it is a plain awaitable with no coroutine frame.
class Connection::ExecuteCall final : public DriverCall<ExecutionResult> {
 public:
  ExecuteCall(Connection& connection, const Route& route, ExecuteRequest& request);

  // Validates the answer and reports it to the observer. The caller checks the output shapes.
  Answer<ExecutionResult>& await_resume();

 private:
  Connection& connection_;
  // True if the request went through the burst of a driver below feature level 5. Such a burst carries no
  // deadline, loop timeout or driver-owned memory.
  bool on_legacy_burst_ = false;
  bool reusable_;
  // True if the answer's timing is passed on to the application.
  bool measured_ = false;
};

}  // namespace nnemu
