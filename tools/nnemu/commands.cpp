// Lists the commands of the `nnemu` program. Each is defined in its own file in commands/.
#include "tools/nnemu/commands.h"

namespace nnemu::cli {

std::span<const Subcommand* const> subcommands() {
  // clang-format off
  static constexpr const Subcommand* kCommands[] = {
      &kRunCommand,
      &kExplainCommand,
      &kCompareCommand,
      &kTuneCommand,
      &kExploreCommand,
      &kExecCommand,
      &kCoverageCommand,
      &kCalibrateCommand,
      &kListCommand,
      &kSchemaCommand,
  };
  // clang-format on
  return kCommands;
}

}  // namespace nnemu::cli
