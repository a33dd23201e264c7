#include "emulator/analysis/explain/explain.h"
#include "emulator/analysis/explain/output/costs.h"
#include "emulator/report/json_document.h"

namespace nnemu {
namespace report_json {

void fields(const TimeTerms& terms, auto& field) {
  for (const CostTerm& term : kCostTerms) field(term.name, terms.*term.length);
}

void fields(const PlacedOperation& operation, auto& field) {
  field("number", operation.number);
  field("kind", operation.kind);
  field("name", operation.name);
  field("device", operation.device);
  field("step", operation.step);
  field("time_ns", operation.time);
  field("class", operation.terms.operator_class);
  field("fused", operation.terms.fused);
  field("terms_ns", operation.terms);
  field("reads_from", operation.reads_from);
  field("reason", operation.reason);
}

void fields(const PlacedStep& step, auto& field) {
  field("device", step.device);
  field("operations", step.operations);
  field("referenced", step.referenced);
  field("cache", step.cache);
  field("runs", step.runs);
  field("time_ns", step.time);
}

void fields(const Exclusion& exclusion, auto& field) {
  field("rule", exclusion.rule);
  field("device", exclusion.device);
  if (exclusion.rule == Exclusion::Rule::kExcept) field("pattern", exclusion.pattern);
  field("operations", exclusion.operations);
  field("reason", exclusion.reason);
  field("time_ns", exclusion.time);
}

void fields(const Trial& trial, auto& field) {
  field("latency_ns", trial.latency);
  field("time_ns", trial.time);
  field("first_result_ns", trial.first_result);
  field("start_up_ns", trial.start_up);
  field("next_start_up_ns", trial.next_start_up);
  field("executions", trial.executions);
  field("wrong", trial.wrong);
  field("failed", trial.failed);
  field("late", trial.late);
  field("fallbacks", trial.fallbacks);
  field("largest_error", trial.largest_error);
  field("steps", trial.steps);
  field("unknown_cost", trial.unknown_cost);
  field("dropped", trial.dropped);
  field("fps", trial.fps);
  field("estimate_ns", trial.estimate);
}

void fields(const CriticalStage& stage, auto& field) {
  field("stage", stage.stage);
  field("devices", stage.devices);
  field("frames", stage.frames);
  field("time_ns", stage.time);
  field("share", stage.share);
  field("slot_wait_ns", stage.slot_wait);
  field("waited_for", stage.waited_for);
}

void fields(const Suggestion& suggestion, auto& field) {
  std::vector<std::string> assignments;
  assignments.reserve(suggestion.overrides.size());
  for (const Override& change : suggestion.overrides) assignments.push_back(change.key + "=" + change.value);
  field("kind", suggestion.kind);
  field("change", suggestion.change);
  field("set", assignments);
  field("goal", suggestion.goal);
  field("before_ns", suggestion.before);
  field("after_ns", suggestion.after);
  field("gain_ns", suggestion.gain());
  field("caution", suggestion.caution);
  field("speculative", suggestion.speculative);
  field("within_error", suggestion.within_error);
  field("trial", suggestion.trial);
}

void fields(const StreamExplanation& stream, auto& field) {
  field("name", stream.name);
  field("model", stream.model);
  field("framework", stream.framework);
  field("delegate_failure", stream.delegate_failure);
  field("verdict", stream.verdict);
  field("diagnosis", stream.diagnosis);
  field("current", stream.current);
  field("cpu_alone", stream.cpu_alone);
  field("within_error", stream.within_error);
  field("fallback_time_ns", stream.fallback_time);
  field("overhead_share", stream.overhead_share);
  field("runs_to_repay", stream.runs_to_repay);
  field("break_even_work", stream.break_even_work);
  field("notes", stream.notes);
  field("suggestions", stream.suggestions);
  field("headroom", stream.headroom);
  field("steps", stream.placement.steps);
  field("cuts", stream.placement.exclusions);
  field("operations", stream.placement.operations);
  field("critical_path", stream.critical_path);
  field("waiting_to_start_ns", stream.waiting_to_start);
  field("stages", stream.stages);
}

void fields(const Explanation& explanation, auto& field) {
  field("name", explanation.name);
  field("seed", explanation.seed);
  field("passed", explanation.passed);
  field("cpu", explanation.cpu);
  field("streams_left_out", explanation.streams_left_out);
  field("streams", explanation.streams);
}

}  // namespace report_json

void write_json(const Explanation& explanation, std::ostream& out) {
  report_json::write_document(explanation, out);
}

}  // namespace nnemu
