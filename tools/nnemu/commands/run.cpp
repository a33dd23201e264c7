#include "emulator/simulation/world.h"
#include "tools/nnemu/outputs/run_outputs.h"
#include "tools/nnemu/progress.h"
#include "tools/nnemu/scenario_options.h"

namespace nnemu::cli {
namespace {

int run_main(CommandLine& line) {
  ScenarioOptions options(line);
  RunOutputs outputs(line);
  const Scenario scenario = load_scenario(options.source(line.parse_one("scenario")));

  std::vector<EventReader*> readers = outputs.open(scenario);
  RunProgress progress(scenario);
  if (progress.visible()) readers.push_back(&progress);
  run_scenario(scenario, {.readers = std::move(readers)});
  return outputs.finish().passed ? kExitPassed : kExitFailed;
}

}  // namespace

constexpr Subcommand kRunCommand = {
    .name = "run",
    .usage = "SCENARIO [OPTION...]",
    .summary = "Run a scenario and summarise what happened",
    .details = R"(
SCENARIO is a YAML file. You can give a .tflite or .onnx file or builtin:NAME instead. The model then
runs 100 times as the stream `app`, on the CPU and the devices that --device names.

  nnemu run scenario.yaml --seed 3 --set devices.npu.slots=2 --json report.json
  nnemu run model.tflite --device edge-npu --set workload.app.every=33ms
)",
    .run = run_main,
};

}  // namespace nnemu::cli
