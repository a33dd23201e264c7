#include "emulator/scenario/load.h"
#include "tools/nnemu/command_line.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

int schema_main(CommandLine& line) {
  line.parse_none();
  print(scenario_schema());
  return kExitPassed;
}

}  // namespace

constexpr Subcommand kSchemaCommand = {
    .name = "schema",
    .usage = "> FILE",
    .summary = "Print the JSON Schema of scenarios, for completion in editors",
    .details = R"(
Most editors use the schema if the scenario starts with this line:

  # yaml-language-server: $schema=FILE
)",
    .run = schema_main,
};

}  // namespace nnemu::cli
