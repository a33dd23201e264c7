// This library owns the process's emulated phone. The plug-ins link against it and ask it for that phone, so
// the dynamic loader ensures that a process has only one, in whatever order and with whatever flags the
// libraries are loaded.

#include <exception>
#include <string_view>

#include "emulator/host/environment.h"
#include "emulator/host/process.h"
#include "emulator/host/session.h"
#include "nnemu_hook.h"
#include "runtime/core/format.h"

namespace nnemu::c_api {
namespace {

[[gnu::constructor]] void library_loaded() { process::register_fork_handlers(); }

// This runs after the program's own static destructors, so the objects that they free are not reported as
// leaks.
[[gnu::destructor]] void process_exiting() { process::finish(); }

bool check_same_build(std::string_view caller, const char* build) {
  if (build != nullptr && std::string_view(build) == session_build()) return true;
  print_notice(fmt::format("{} was built with {}, but libneuralnetworks.so is {}", caller,
                           build == nullptr ? "an unknown version" : build, session_build()));
  return false;
}

}  // namespace
}  // namespace nnemu::c_api

bool nnemu_use_session(const char* build, void* session) {
  using namespace nnemu;
  try {
    if (!c_api::check_same_build("the test", build)) return false;
    process::install_host(session == nullptr ? nullptr : &static_cast<Session*>(session)->host());
    return true;
  } catch (const std::exception& error) {
    print_exception(error);
    return false;
  }
}

void* nnemu_current_host(const char* build) {
  using namespace nnemu;
  try {
    if (!c_api::check_same_build("the plug-in", build)) return nullptr;
    const Result<ProgramHost*> host = process::current_host();
    return host.ok() ? *host : nullptr;
  } catch (const std::exception& error) {
    print_exception(error);
    return nullptr;
  }
}
