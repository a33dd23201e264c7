#include <optional>
#include <string>
#include <vector>

#include "emulator/base/text.h"
#include "emulator/host/command/command_run.h"
#include "tools/nnemu/outputs/run_outputs.h"
#include "tools/nnemu/scenario_options.h"

namespace nnemu::cli {
namespace {

// A program that never reached the library has not been tested, so it must not pass.
std::optional<std::string> failure_of(const Command& command, const CommandRun& run) {
  const std::string name = printable(command.arguments[0]);
  if (run.ending().exit_status != 0) return name + " " + describe(run.ending(), command);
  if (run.process_count() == 0)
    return name + " made no NNAPI call that reached nnemu, and did not load its TFLite delegate";
  return std::nullopt;
}

int exec_main(CommandLine& line) {
  ScenarioOptions options(line);
  RunOutputs outputs(line, Recorder::Clients::kProgram);
  Command command;
  line.option("time-limit", "DURATION", "Kill the command after this much real time, such as 30s",
              command.time_limit);
  line.trailing(command.arguments);
  const std::vector<std::string> operands = line.parse();
  const bool has_phone_alone = operands.empty() && !options.phones().empty();
  if ((operands.size() != 1 && !has_phone_alone) || command.arguments.empty()) {
    line.fail("it takes one scenario or --phone, then --, then a command",
              "For example: nnemu exec scenario.yaml -- python app.py");
  }
  if (outputs.uses_standard_output()) command.output = Command::Output::kToStandardError;

  const ScenarioSource source = has_phone_alone ? options.default_phone() : options.source(operands[0]);
  const Scenario scenario = load_scenario(source);
  const CommandRun run(source, scenario, command, outputs.open(scenario));
  const Report report = outputs.finish(failure_of(command, run));
  if (run.ending().exit_status != 0) return run.ending().exit_status;
  return report.passed ? 0 : 1;
}

}  // namespace

constexpr Subcommand kExecCommand = {
    .name = "exec",
    .usage = "SCENARIO [OPTION...] -- COMMAND...",
    .summary = "Run an NNAPI or TFLite program against a scenario's devices",
    .details = R"(
COMMAND runs with nnemu's libneuralnetworks.so, which provides the scenario's devices and faults.
It can also load the TFLite delegate libnnemu_tflite.so, or a device's 'delegate_library'. The
scenario's streams do not run; their 'expect' and 'deadline' apply to COMMAND's compilations, in
order. The summary goes to standard error, and the reports are written even if COMMAND crashes.

If COMMAND fails, nnemu exits with its status. Otherwise the status is 1 if it hung, received
wrong values, failed an expectation or never used nnemu, and 2 if its calls could not all be recorded.

  nnemu exec flaky-npu.yaml --json report.json -- python app.py
  nnemu exec hang.yaml --set clock=real --time-limit 30s -- ./app
)",
    .run = exec_main,
};

}  // namespace nnemu::cli
