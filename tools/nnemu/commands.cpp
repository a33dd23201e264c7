#include "tools/nnemu/commands.h"

namespace nnemu::cli {

std::span<const Subcommand* const> subcommands() {
  // clang-format off
  static constexpr const Subcommand* kCommands[] = {
      &kRunCommand,
      &kCalibrateCommand,
      &kExplainCommand,
      &kCompareCommand,
      &kExecCommand,
      &kExploreCommand,
      &kListCommand,
      &kSchemaCommand,
  };
  // clang-format on
  return kCommands;
}

}  // namespace nnemu::cli
