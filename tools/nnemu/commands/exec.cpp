#include <fmt/core.h>

#include "emulator/client/command/command_run.h"
#include "emulator/input/text.h"
#include "tools/nnemu/outputs/run_outputs.h"
#include "tools/nnemu/scenario_options.h"

namespace nnemu::cli {
namespace {

std::optional<std::string> failure_of(const Command& command, const CommandEnding& ending) {
  if (ending.exit_status == 0) return std::nullopt;
  return printable(command.arguments[0]) + " " + describe(ending, command);
}

int exec_main(CommandLine& line) {
  ScenarioOptions options(line);
  RunOutputs outputs(line, Recorder::Clients::kProgram);
  Command command;
  line.option("time-limit", "DURATION", "Kill the command after this long on the wall clock, such as 30s",
              command.time_limit);
  line.trailing(command.arguments);
  const std::vector<std::string> operands = line.parse();
  if (operands.size() != 1 || command.arguments.empty()) {
    line.fail("it takes one scenario, then --, then a command",
              "For example: nnemu exec scenario.yaml -- python app.py");
  }
  if (outputs.uses_standard_output()) command.output = Command::Output::kToStandardError;

  const ScenarioSource source = options.source(operands[0]);
  const Scenario scenario = load_scenario(source);
  const CommandRun run(source, scenario, command, outputs.open(scenario));
  outputs.finish(failure_of(command, run.ending()));
  if (run.process_count() == 0) {
    print(fmt::format("nnemu: {} made no NNAPI call that reached nnemu's libneuralnetworks.so\n",
                      printable(command.arguments[0])),
          Channel::kError);
  }
  return run.ending().exit_status;
}

}  // namespace

constexpr Subcommand kExecCommand = {
    .name = "exec",
    .usage = "SCENARIO [OPTION...] -- COMMAND...",
    .summary = "Run any NNAPI program against a scenario's devices",
    .details = R"(
COMMAND finds nnemu's libneuralnetworks.so, with the scenario's devices and faults behind it. The
scenario's own workload does not run. The summary goes to standard error, and the reports are
written even if COMMAND crashes or is killed. The exit status is COMMAND's, or 128 plus the signal
that ended it.

  nnemu exec flaky-npu.yaml --json report.json -- python app.py
  nnemu exec hang.yaml --set clock=real --time-limit 30s -- ./app
)",
    .run = exec_main,
};

}  // namespace nnemu::cli
