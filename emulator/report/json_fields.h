#pragma once

#include <concepts>
#include <string>
#include <type_traits>
#include <variant>

#include "emulator/report/report.h"
#include "emulator/report/text/findings.h"

// Gives the name in JSON of each field of a report. Writing and reading both use these lists.
namespace nnemu::report_json {

template <class T, class Part>
concept Is = std::same_as<std::remove_const_t<T>, Part>;

// Marks a field that was added without a change of kReportFormat, so a stored report may lack it.
struct Added {
  const char* name;
  operator const char*() const { return name; }
};

void fields(Is<StepReport> auto& step, auto& field) {
  field("device", step.device);
  field("operations", step.operations);
  field("kinds", step.kinds);
  field("referenced", step.referenced);
  field("cache", step.cache);
}

void fields(Is<PartitionReport> auto& partition, auto& field) {
  field("delegate", partition.delegate);
  field("nodes", partition.nodes);
}

void fields(Is<NodeRejection> auto& rejection, auto& field) {
  field("delegate", rejection.delegate);
  field("reason", rejection.reason);
  field("detail", rejection.detail);
}

void fields(Is<CpuNodeReport> auto& node, auto& field) {
  field("node", node.node);
  field("operator", node.kind);
  field("name", node.name);
  field("reasons", node.reasons);
}

void fields(Is<DelegateFailure> auto& failure, auto& field) {
  field("delegate", failure.delegate);
  field("cause", failure.cause);
  field("node", failure.node);
  field("detail", failure.detail);
  field("remedy", failure.remedy);
}

void fields(Is<CompilationReport> auto& compilation, auto& field) {
  field("stream", compilation.stream);
  field("status", compilation.status);
  field("began_ns", compilation.began);
  field("took_ns", compilation.took);
  field("steps", compilation.steps);
}

void fields(Is<LatencyReport> auto& latency, auto& field) {
  field("mean", latency.mean);
  field("min", latency.min);
  field("p50", latency.p50);
  field("p90", latency.p90);
  field("p95", latency.p95);
  field("p99", latency.p99);
  field("max", latency.max);
}

void fields(Is<TimeSplit> auto& time, auto& field) {
  for (const TimePart& part : kTimeParts) field(Added{part.key}, time.*part.length);
}

void fields(Is<WaitReport> auto& wait, auto& field) {
  field("stream", wait.stream);
  field("mean_ns", wait.mean);
}

void fields(Is<Period> auto& period, auto& field) {
  field("from_ns", period.from);
  field("executions", period.executions);
  field("troubled", period.troubled);
  field("mean_ns", period.mean);
  field("max_ns", period.max);
  field(Added{"results"}, period.results);
}

void fields(Is<CompileTotals> auto& totals, auto& field) {
  field("count", totals.count);
  field("cache_hits", totals.cache_hits);
  field("cache_misses", totals.cache_misses);
  field("first_ns", totals.first);
  field("later_mean_ns", totals.later_mean);
}

void fields(Is<RecoveryReport> auto& recovery, auto& field) {
  field("count", recovery.count);
  field("longest_ns", recovery.longest);
  field("pending", recovery.pending);
}

void fields(Is<Cause> auto& cause, auto& field) {
  field("scope", cause.scope);
  field("status", cause.status);
  field("reason", cause.reason);
  field("count", cause.count);
  field("first_execution", cause.first_execution);
  field("first_time_ns", cause.first_time);
}

void fields(Is<MismatchReport> auto& mismatch, auto& field) {
  field("execution", mismatch.execution);
  field("tensor", mismatch.tensor);
  field("operation", mismatch.operation);
  field("device", mismatch.device);
  field("detail", mismatch.detail);
}

void fields(Is<CallErrors> auto& errors, auto& field) {
  field("call", errors.call);
  field("status", errors.status);
  field("count", errors.count);
  field("first_reason", errors.first_reason);
}

void fields(Is<IncidentReport> auto& incident, auto& field) {
  field("kind", incident.kind);
  field("count", incident.count);
  field("first_time_ns", incident.first_time);
  field("detail", incident.detail);
}

void fields(Is<LeakRate> auto& rate, auto& field) {
  field("call", rate.call);
  field("memory_bytes", rate.memory_bytes);
  field("handles", rate.handles);
}

void fields(Is<LeakedObjects> auto& leak, auto& field) {
  field("kind", leak.kind);
  field("count", leak.count);
  field("process", leak.process);
}

void fields(Is<OperationCount> auto& share, auto& field) {
  field("name", share.name);
  field("count", share.count);
}

// Some kinds of finding have no fields of their own.
template <class Facts>
  requires std::is_empty_v<Facts>
void fields(Facts&, auto&) {}

void fields(Is<finding::WrongValues> auto& wrong, auto& field) { fields(wrong.mismatch, field); }

void fields(Is<finding::Failures> auto& failures, auto& field) {
  fields(failures.cause, field);
  field("driver_was_dead", failures.driver_was_dead);
}

void fields(Is<finding::Fallbacks> auto& fallbacks, auto& field) { fields(fallbacks.cause, field); }

void fields(Is<finding::Recovered> auto& recovered, auto& field) {
  field("count", recovered.count);
  field("longest_ns", recovered.longest);
}

void fields(Is<finding::Incident> auto& found, auto& field) { field("incident", found.incident); }

void fields(Is<finding::HiddenErrors> auto& hidden, auto& field) { fields(hidden.errors, field); }

void fields(Is<finding::DriverLeak> auto& leak, auto& field) {
  field("memory_bytes", leak.memory_bytes);
  field("handles", leak.handles);
  field("leak_rates", leak.rates);
}

void fields(Is<finding::Hang> auto& hang, auto& field) { field("detail", hang.detail); }

void fields(Is<finding::UnsupportedInQuery> auto& query, auto& field) {
  field("operations", query.operation_count);
  field("cpu_nodes", query.cpu_nodes);
  field("count", query.count);
}

void fields(Is<finding::NeverFreed> auto& leak, auto& field) { field("objects", leak.objects); }

void fields(Is<finding::ExcludedOperations> auto& excluded, auto& field) {
  field("devices", excluded.devices);
  field("rule", excluded.rule);
  field("pattern", excluded.pattern);
  field("kinds", excluded.kinds);
  field("whole_model", excluded.whole_model);
  field("reason", excluded.reason);
  field("by_delegate", excluded.by_delegate);
  field(Added{"framework"}, excluded.framework);
}

void fields(Is<finding::AutomaticPlacement> auto& automatic, auto& field) {
  field("fell_back", automatic.fell_back);
  field("devices", automatic.devices);
  field("compute_ns", automatic.compute);
}

void fields(Is<finding::CpuIsFaster> auto& faster, auto& field) {
  field("cpu_ns", faster.cpu);
  field("overhead_share", faster.overhead_share);
  field("steps", faster.steps);
  field("mostly_transfer", faster.mostly_transfer);
}

void fields(Is<finding::SlowStart> auto& start, auto& field) {
  field("compile_ns", start.compile);
  field("executions", start.executions);
}

void fields(Is<finding::ComparedCpu> auto& compared, auto& field) { field("cpu", compared.cpu); }

void fields(Is<finding::Backlog> auto& backlog, auto& field) {
  field("earlier_stream", backlog.earlier_stream);
  field("lag_ns", backlog.lag);
}

void fields(Is<finding::IdleWakeUp> auto& idle, auto& field) { field("without_ns", idle.without); }

void fields(Is<finding::WeightReload> auto& reload, auto& field) { field("without_ns", reload.without); }

void fields(Is<finding::UnknownCost> auto& unknown, auto& field) { field("operator", unknown.operator_name); }

void fields(Is<finding::Throttling> auto& heat, auto& field) {
  field("cold_ns", heat.cold);
  field("sustained_ns", heat.sustained);
  field("overtaken_by", heat.overtaken_by);
  field("other_sustained_ns", heat.other_sustained);
}

// When reading, the kind comes first because it selects the variant's alternative. The text is only written,
// because it follows from the other fields.
void fields(Is<Finding> auto& finding, auto& field) {
  constexpr bool kReads = !std::is_const_v<std::remove_reference_t<decltype(finding)>>;
  std::string kind(kind_of(finding));
  field("kind", kind);
  if constexpr (kReads) finding = finding_of_kind(kind);
  std::visit([&](auto& facts) { fields(facts, field); }, finding);
  if constexpr (!kReads) field("text", describe(finding));
}

void fields(Is<Estimate> auto& estimate, auto& field) {
  field("low", estimate.low);
  field("high", estimate.high);
}

void fields(Is<Caveat> auto& caveat, auto& field) {
  field("kind", caveat.kind);
  field("device", caveat.device);
  field("detail", caveat.detail);
}

void fields(Is<BatteryReport> auto& battery, auto& field) {
  field("capacity_joules", battery.capacity_joules);
  field("used", battery.used);
  field("drain_per_hour", battery.drain_per_hour);
}

void fields(Is<TemperaturePoint> auto& point, auto& field) {
  field("time_ns", point.time);
  field("celsius", point.celsius);
}

void fields(Is<ThermalReport> auto& thermal, auto& field) {
  field("peak_celsius", thermal.peak_celsius);
  field("final_celsius", thermal.final_celsius);
  field("thresholds_celsius", thermal.thresholds);
  field("throttled_after_ns", thermal.throttled_after);
  field("projected_throttling_ns", thermal.projected_throttling);
  field("history", thermal.history);
}

void fields(Is<FrameRatePeriod> auto& period, auto& field) {
  field("from_ns", period.from);
  field("length_ns", period.length);
  field("results", period.results);
  field("dropped", period.dropped);
  field("fps", period.fps);
}

void fields(Is<StageShare> auto& share, auto& field) {
  field("after", share.after);
  field("frames", share.frames);
  field("per_frame_ns", share.per_frame);
  field("critical_frames", share.critical_frames);
  field("critical_ns", share.critical);
}

void fields(Is<Bottleneck> auto& bottleneck, auto& field) {
  field("stage", bottleneck.stage);
  field("stage_share", bottleneck.stage_share);
  field("device", bottleneck.device);
  field("device_load", bottleneck.device_load);
}

void fields(Is<TokenReport> auto& tokens, auto& field) {
  field("count", tokens.count);
  field("first_token_ns", tokens.first_token);
  field("first_token_samples", tokens.first_token.samples);
  field("per_second", tokens.per_second);
}

void fields(Is<ThrottleReport> auto& throttling, auto& field) {
  field("after_ns", throttling.after);
  field("observed_ns", throttling.observed);
}

void fields(Is<StreamReport> auto& stream, auto& field) {
  field("name", stream.name);
  field("model", stream.model);
  field("executions", stream.executions);
  field("ok", stream.ok);
  field("wrong", stream.wrong);
  field("failed", stream.failed);
  field("stuck", stream.stuck);
  field(Added{"dropped"}, stream.dropped);
  field("fallbacks", stream.fallbacks);
  field("late", stream.late);
  field("retries", stream.retries);
  field("verified", stream.verified);
  field(Added{"no_reference"}, stream.no_reference);
  field(Added{"inputs_tried"}, stream.inputs_tried);
  field(Added{"input_source"}, stream.input_source);
  field("largest_error", stream.largest_error);
  field(Added{"deadline_ns"}, stream.deadline);
  field(Added{"energy_joules"}, stream.energy_joules);
  field("latency_ns", stream.latency);
  field(Added{"estimate_ns"}, stream.estimate);
  field(Added{"caveats"}, stream.caveats);
  field("latency_samples", stream.latency.samples);
  field("percentiles_exact", stream.latency.exact);
  field("first_result_ns", stream.first_result);
  field(Added{"fps"}, stream.fps);
  field(Added{"min_fps"}, stream.min_fps);
  field(Added{"tokens"}, stream.tokens);
  field(Added{"bottleneck"}, stream.bottleneck);
  field(Added{"energy_per_frame_joules"}, stream.energy_per_frame_joules);
  field(Added{"battery_percent_per_hour"}, stream.battery_percent_per_hour);
  field(Added{"throttling"}, stream.throttling);
  field("time_ns", stream.time);
  field("hung_ns", stream.hung);
  field("waited_for", stream.waited_for);
  field("compiling", stream.compiling);
  field("recovery", stream.recovery);
  field("fallback_causes", stream.fallback_causes);
  field("failure_causes", stream.failure_causes);
  field("departures", stream.mismatches);
  field("plan", stream.plan);
  field(Added{"framework"}, stream.framework);
  field(Added{"partitions"}, stream.partitions);
  field(Added{"cpu_nodes"}, stream.cpu_nodes);
  field(Added{"delegate_failure"}, stream.delegate_failure);
  field(Added{"unknown_cost"}, stream.unknown_cost);
  field("period_ns", stream.period);
  field("timeline", stream.timeline);
  field(Added{"frame_rate"}, stream.frame_rate);
  field(Added{"findings"}, stream.findings);
  field(Added{"share"}, stream.share);
  field(Added{"stages"}, stream.stages);
}

void fields(Is<DeviceReport> auto& device, auto& field) {
  field("name", device.name);
  field("slots", device.slots);
  field("steps", device.steps);
  field("load", device.load);
  field("longest_queue", device.longest_queue);
  field("peak_heat", device.peak_heat);
  field("energy_joules", device.totals.energy_joules);
  field("peak_memory_bytes", device.totals.peak_memory_bytes);
  field("peak_handles", device.totals.peak_handles);
  field("leaked_memory_bytes", device.totals.leaked_memory_bytes);
  field("leaked_handles", device.totals.leaked_handles);
  field("live_objects", device.totals.live_objects);
  field("leak_rates", device.leak_rates);
  field("errors", device.errors);
  field("incidents", device.incidents);
  field(Added{"findings"}, device.findings);
}

// The fault's location in the scenario is left out, so that a report does not change when its file is moved
// or reformatted.
void fields(Is<FaultReport> auto& fault, auto& field) {
  field("name", fault.name);
  field("device", fault.device);
  field("call", fault.call);
  field("effect", fault.effect);
  field("fired", fault.fired);
  field("first_time_ns", fault.first_time);
  field("first_match", fault.first_match);
  field("calls", fault.calls);
}

void fields(Is<ExpectationReport> auto& expectation, auto& field) {
  field("stream", expectation.stream);
  field("metric", expectation.metric);
  field("comparison", expectation.bound.comparison);
  field("limit", expectation.bound.limit);
  field("actual", expectation.actual);
  field("held", expectation.held);
  field("by_default", expectation.by_default);
  field(Added{"why_unmeasured"}, expectation.why_unmeasured);
}

void fields(Is<CallReport> auto& call, auto& field) {
  field("device", call.device);
  field("call", call.call);
  field("status", call.status);
  field("stream", call.stream);
  field("execution", call.execution);
  field("began_ns", call.began);
  field("ended_ns", call.ended);
}

void fields(Is<BaselineCheck> auto& check, auto& field) {
  field("stream", check.stream);
  field("stage", check.stage);
  field("figure", check.figure);
  field("unit", check.unit);
  field("before", check.before);
  field("after", check.after);
  field("verdict", check.verdict);
  field("threshold", check.threshold);
  field("detail", check.detail);
}

void fields(Is<BaselineReport> auto& baseline, auto& field) {
  field("passed", baseline.passed);
  field("checks", baseline.checks);
  field("notes", baseline.notes);
}

void fields(Is<Report> auto& report, auto& field) {
  field("name", report.name);
  field("seed", report.seed);
  field("passed", report.passed);
  field("clock", report.clock);
  field("virtual_time_ns", report.virtual_time);
  field("values", report.values);
  field("values_verified", report.values_verified);
  field(Added{"cpu"}, report.cpu);
  field(Added{"phone"}, report.phone);
  field(Added{"energy_joules"}, report.power.energy_joules);
  field(Added{"mean_watts"}, report.power.mean_watts);
  field(Added{"battery"}, report.power.battery);
  field(Added{"thermal"}, report.power.thermal);
  field(Added{"power_is_guessed"}, report.power.is_guessed);
  field("streams", report.streams);
  field("devices", report.devices);
  field("faults", report.faults);
  field("expectations", report.expectations);
  field(Added{"baseline"}, report.baseline);
  field("command_failure", report.command_failure);
  field("hang", report.hang);
  field("leaks", report.leaks);
  field(Added{"leaked_objects"}, report.leaked_objects);
  field(Added{"findings"}, report.findings);
  field("compilations", report.compilations);
  field("call_count", report.call_count);
  field("calls", report.calls);
}

}  // namespace nnemu::report_json
