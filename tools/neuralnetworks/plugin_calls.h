#pragma once

#include <nnemu_hook.h>

#include <exception>
#include <string>

#include "emulator/host/environment.h"
#include "emulator/host/program_host.h"
#include "emulator/host/session.h"

// These helpers do what the entry points of every plug-in need: finding the process's emulated phone in
// libneuralnetworks.so, and keeping exceptions from reaching the framework.
namespace nnemu::plugin {

inline Result<ProgramHost*> current_host() {
  auto* host = static_cast<ProgramHost*>(nnemu_current_host(session_build()));
  if (host == nullptr)
    return op_failed("the emulated phone could not be set up; standard error has the reason");
  return host;
}

// A real delegate opens its device when it is created, so that is where a program sees a failure to connect.
inline Status open_device(ProgramHost& host, DeviceIndex device) {
  return host.locked([&] { return host.runtime().connect_directly(device).status(); });
}

// Runs `work`, and passes the message of a failure or an exception to `report`. Returns true on success.
bool succeeds(const auto& work, const auto& report) noexcept {
  try {
    const Status status = work();
    if (!status.ok()) report(std::string(status.message()).c_str());
    return status.ok();
  } catch (const std::exception& error) {
    if (dynamic_cast<const InternalError*>(&error) != nullptr) print_exception(error);
    report(error.what());
    return false;
  }
}

}  // namespace nnemu::plugin
