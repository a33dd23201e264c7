#include "emulator/analysis/explain/explain.h"
#include "emulator/report/html/pages.h"

#include "tools/nnemu/outputs/answer_files.h"
#include "tools/nnemu/scenario_options.h"
#include "tools/nnemu/terminal.h"
#include "tools/nnemu/threads_option.h"

namespace nnemu::cli {
namespace {

int explain_main(CommandLine& line) {
  ScenarioOptions scenario(line);
  ExplainOptions options;
  line.option("stream", "NAME", "Explain this stream, and not the first four; may be repeated",
              options.streams);
  ThreadsOption parallel(line);
  Explanation explanation;
  AnswerFiles files(line);
  files.offer("json", "Write every step, cut and change; - is standard output, in place of the summary",
              [&](std::ostream& out) { write_json(explanation, out); });
  files.offer("html", "Write a page with the steps, the changes and the model's graph",
              [&](std::ostream& out) { write_html(explanation, out); });

  const ScenarioSource source = scenario.source(line.parse_one("scenario"));
  options.threads = parallel.threads();
  files.open();
  explanation = explain(source, options);
  files.finish(summarize(explanation, style_for(Channel::kOutput)));
  return explanation.passed ? kExitHeld : kExitBroken;
}

}  // namespace

constexpr Subcommand kExplainCommand = {
    .name = "explain",
    .usage = "SCENARIO [OPTION...]",
    .summary = "Show where each operation goes, why, what it costs, and what to change",
    .details = R"(
SCENARIO is a YAML file, a .tflite file or builtin:NAME. It is run as it is, on the CPU alone, and
with each change that might help. `nnemu run` with a change's --set gives the figures shown for it.

  nnemu explain model.tflite --device edge-npu
  nnemu explain scenario.yaml --stream camera --json explanation.json
)",
    .run = explain_main,
};

}  // namespace nnemu::cli
