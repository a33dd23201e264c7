#include "emulator/analysis/explore/results/exploration.h"
#include "emulator/report/json_reader.h"

namespace nnemu::report_json {

void fields(Is<explore::FaultGeneration> auto& generation, auto& field) {
  field("effects", generation.effects);
  field("targets", generation.targets);
  field("max_faults", generation.max_faults);
}

void fields(Is<explore::Settings> auto& settings, auto& field) {
  field("runs", settings.runs);
  field("invent_faults", settings.generation);
  field("command", settings.command);
  field("time_limit_ns", settings.time_limit);
  field("fail_fast", settings.fail_fast);
}

void fields(Is<explore::Shard> auto& shard, auto& field) {
  field("index", shard.index);
  field("count", shard.count);
}

void fields(Is<explore::Finding> auto& finding, auto& field) {
  field("group", finding.group);
  field("runs", finding.runs);
  field("first_run", finding.first_run);
  field("kind", finding.symptom.kind);
  field("symptom", finding.symptom.name);
  field("stream", finding.symptom.stream);
  field("detail", finding.symptom.detail);
  field("cause", finding.cause);
  field("mishaps", finding.fault_kinds);
  field("other_causes", finding.other_causes);
  field("inevitable", finding.inevitable);
  field("reproduced", finding.reproduced);
  field("faults", finding.faults);
  field("seed", finding.seed);
  field("shuffled", finding.shuffled);
  field("executions", finding.executions);
  field("output", finding.output);
  field("scenario", finding.scenario);
}

void fields(Is<explore::Exploration> auto& exploration, auto& field) {
  field("version", exploration.version);
  field("file", exploration.file);
  field("folder", exploration.folder);
  field("digest", exploration.digest);
  field("seed", exploration.seed);
  field("settings", exploration.settings);
  field("shard", exploration.shard);
  // `passed` and `failed_runs` are derived. They are variables because this function also reads the JSON, and
  // the values that it reads into them are discarded.
  bool passed = exploration.passed();
  field("passed", passed);
  field("interrupted", exploration.interrupted);
  field(Added{"inconclusive"}, exploration.inconclusive);
  field("runs", exploration.runs);
  std::uint64_t failed_runs = exploration.failed_runs();
  field("failed_runs", failed_runs);
  field("trials", exploration.trials);
  field("findings", exploration.findings);
}

}  // namespace nnemu::report_json

namespace nnemu::explore {

void write_json(const Exploration& exploration, std::ostream& out) {
  report_json::write_document(exploration, out);
}

Exploration read_exploration(const std::filesystem::path& file) {
  auto exploration = report_json::read_document<Exploration>(file, "result of explore");
  // Parsing the shard's own text rejects a file whose index and count are not valid.
  exploration.shard = parse_shard(describe(exploration.shard), file.string());
  return exploration;
}

}  // namespace nnemu::explore
