#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "emulator/base/text.h"
#include "emulator/host/command/command_run.h"
#include "emulator/host/environment.h"
#include "emulator/host/recording/recording.h"
#include "tools/nnemu/outputs/run_outputs.h"
#include "tools/nnemu/scenario_options.h"

namespace nnemu::cli {
namespace {

// A program that never reached the library has not been tested, so it must not pass.
std::optional<std::string> failure_of(const Command& command, const CommandRun& run) {
  const std::string name = printable(command.arguments[0]);
  if (run.ending().exit_status != 0) return name + " " + describe(run.ending(), command);
  if (run.process_count() == 0)
    return name + " made no NNAPI call that reached nnemu, and used neither of its plug-ins";
  return std::nullopt;
}

int exec_main(CommandLine& line) {
  ScenarioOptions options(line);
  RunOutputs outputs(line, Recorder::Clients::kProgram);
  Command command;
  line.option("time-limit", "DURATION", "Kill the command after this much real time, such as 30s",
              command.time_limit);
  std::optional<std::string> record_folder;
  line.option("record", "DIR", "Save the program's models, inputs and arrivals as DIR/scenario.yaml",
              record_folder);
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
  std::optional<Recording> recording;
  if (record_folder) recording.emplace(*record_folder);
  std::vector<EventReader*> readers = outputs.open(scenario);
  if (recording) readers.push_back(&*recording);
  const CommandRun run(source, scenario, command, readers,
                       recording ? recording->capture_folder() : std::filesystem::path());
  const Report report = outputs.finish(failure_of(command, run));
  if (recording) {
    // A command that fails before it runs a model has a more useful status than the error about that.
    if (recording->is_empty() && run.ending().exit_status != 0) return run.ending().exit_status;
    for (const std::string& note : recording->save(source)) print_notice(note);
  }
  if (run.ending().exit_status != 0) return run.ending().exit_status;
  return report.passed ? 0 : 1;
}

}  // namespace

constexpr Subcommand kExecCommand = {
    .name = "exec",
    .usage = "SCENARIO [OPTION...] -- COMMAND...",
    .summary = "Run an NNAPI, TFLite or ONNX Runtime program on a scenario's devices",
    .details = R"(
COMMAND runs with nnemu's libneuralnetworks.so, which provides the scenario's devices and faults.
It can also load the TFLite delegate libnnemu_tflite.so, a device's 'delegate_library', or the
ONNX Runtime provider at $NNEMU_ONNXRUNTIME_PROVIDER. The scenario's streams do not run; their
'expect' and 'deadline' apply to COMMAND's compilations, in order. The summary goes to standard
error, and the reports are written even if COMMAND crashes.

If COMMAND fails, nnemu exits with its status. Otherwise the status is 1 if it hung, received
wrong values, failed an expectation or never used nnemu, and 2 if its calls could not all be recorded.

  nnemu exec flaky-npu.yaml --json report.json -- python app.py
  nnemu exec phone.yaml --record app -- python app.py && nnemu explain app/scenario.yaml
  nnemu exec hang.yaml --set clock=real --time-limit 30s -- ./app
)",
    .run = exec_main,
};

}  // namespace nnemu::cli
