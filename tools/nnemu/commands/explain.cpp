#include "emulator/analysis/explain/explain.h"
#include "emulator/analysis/explain/output/costs.h"
#include "emulator/report/html/pages.h"
#include "tools/nnemu/outputs/result_files.h"
#include "tools/nnemu/progress.h"
#include "tools/nnemu/scenario_options.h"
#include "tools/nnemu/terminal.h"

namespace nnemu::cli {
namespace {

Explanation explain_with_progress(const ScenarioSource& source, ExplainOptions options) {
  ProgressLine progress(0, "trials");
  options.progress = [&](std::uint64_t trials) { progress.update(trials); };
  return explain(source, options);
}

int explain_main(CommandLine& line) {
  ScenarioOptions scenario(line);
  ExplainOptions options;
  line.option("stream", "NAME", "Explain this stream instead of the first four; may be repeated",
              options.streams);
  bool lists_nodes = false;
  line.flag("nodes", "List every node with its class and the terms of its time", lists_nodes);
  ThreadsOption parallel(line);
  Explanation explanation;
  ResultFiles files(line);
  files.add_option("json", "Write the full explanation; - means standard output, instead of the summary",
                   [&](std::ostream& out) { write_json(explanation, out); });
  files.add_option("html", "Write an HTML page with the steps, the suggestions and the model's graph",
                   [&](std::ostream& out) { write_html(explanation, out); });

  const ScenarioSource source = scenario.source(line.parse_one("scenario"));
  options.threads = parallel.threads();
  files.open();
  explanation = explain_with_progress(source, options);
  const TextStyle style = style_for(Channel::kOutput);
  files.finish(summarize(explanation, style) + (lists_nodes ? describe_node_costs(explanation, style) : ""));
  return explanation.passed ? kExitPassed : kExitFailed;
}

}  // namespace

constexpr Subcommand kExplainCommand = {
    .name = "explain",
    .usage = "SCENARIO [OPTION...]",
    .summary = "Show where each operation runs, why, what it costs, and what to change",
    .details = R"(
SCENARIO is a YAML file, a .tflite or .onnx file, or builtin:NAME. It is run unchanged, on the CPU
only, and with each change that might help. To reproduce a suggestion, pass its --set options to
`nnemu run`.

  nnemu explain model.tflite --device edge-npu
  nnemu explain scenario.yaml --stream camera --json explanation.json
)",
    .run = explain_main,
};

}  // namespace nnemu::cli
