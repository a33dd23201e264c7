#pragma once

#include "runtime/device/connection.h"
#include "runtime/device/driver_call.h"

namespace nnemu {

// The one call on the hot path, so it is an awaitable of its own and needs no coroutine frame.
class Connection::ExecuteCall final : public DriverCall<ExecutionResult> {
 public:
  ExecuteCall(Connection& connection, const Route& route, ExecuteRequest& request);

  // Checked and reported. Whether the shapes fit the model is left to the caller.
  Answer<ExecutionResult>& await_resume();

 private:
  Connection& connection_;
  bool on_old_burst_ = false;
  bool reusable_;
  bool measured_ = false;
};

}  // namespace nnemu
