#include "emulator/host/session.h"

#include <string>
#include <utility>

#include "emulator/host/program_host.h"
#include "runtime/core/format.h"

namespace nnemu {

Session::Session(Scenario scenario) : Session(std::make_unique<ProgramHost>(std::move(scenario))) {}

Session::Session(std::unique_ptr<ProgramHost> host) : host_(std::move(host)) {}

Session::~Session() { ProgramHost::retire(std::move(host_)); }

const char* session_build() {
  // The sizes reveal a different standard library, and most changes within one version.
  static const std::string kBuild =
      fmt::format("nnemu {}, layout {}.{}.{}.{}.{}", NNEMU_VERSION, sizeof(ProgramHost), sizeof(Runtime),
                  sizeof(Execution), sizeof(Scenario), sizeof(Operand));
  return kBuild.c_str();
}

}  // namespace nnemu
