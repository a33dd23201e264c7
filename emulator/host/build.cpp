#include "emulator/host/build.h"

#include "emulator/host/session.h"

namespace nnemu {

const char* session_build() {
  // The sizes catch a different standard library, and most changes within one version.
  static const std::string kBuild =
      fmt::format("nnemu {}, layout {}.{}.{}.{}.{}", NNEMU_VERSION, sizeof(Session), sizeof(Runtime),
                  sizeof(Execution), sizeof(Scenario), sizeof(Operand));
  return kBuild.c_str();
}

}  // namespace nnemu
