#include "emulator/analysis/explain/explain.h"

#include <algorithm>
#include <deque>

#include "emulator/analysis/explain/explained_stream.h"
#include "emulator/analysis/explain/plan_meter.h"
#include "emulator/analysis/explain/trials.h"
#include "emulator/base/text.h"
#include "emulator/models/loaded_model.h"
#include "emulator/simulation/devices/model_summary.h"

namespace nnemu {
namespace {

// Each stream takes dozens of runs of the whole scenario, and fills a screen.
constexpr std::size_t kStreamsByDefault = 4;

std::vector<std::size_t> streams_to_explain(const Scenario& scenario,
                                            const std::vector<std::string>& wanted) {
  std::vector<std::string_view> names;
  names.reserve(scenario.workload.size());
  for (const StreamSpec& stream : scenario.workload) names.emplace_back(stream.name);

  std::vector<std::size_t> positions;
  for (const std::string& name : wanted) {
    const auto position = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (position == names.size())
      throw InputError({"--stream"}, "the scenario has no stream called " + in_quotes(name),
                       suggest(name, names));
    if (std::ranges::count(positions, position) == 0) positions.push_back(position);
  }
  while (wanted.empty() && positions.size() < std::min(names.size(), kStreamsByDefault))
    positions.push_back(positions.size());
  return positions;
}

std::vector<SourceOperation> source_operations(const PlacementReport& placement, const StreamSpec& stream) {
  if (stream.framework != Framework::kNnapi) return {};
  const Model& model = *stream.model->model;
  const std::vector<const Model*> referenced = referenced_models(model);
  std::vector<SourceOperation> sources;
  sources.reserve(placement.operations.size());
  for (const PlacedOperation& operation : placement.operations)
    sources.push_back({operation.graph == 0 ? &model : referenced[operation.graph - 1],
                       static_cast<OperationIndex>(operation.index)});
  return sources;
}

}  // namespace

Names<Suggestion::Kind> names_of(Suggestion::Kind) {
  using enum Suggestion::Kind;
  static constexpr Named<Suggestion::Kind> kNames[] = {
      {kDevices, "devices"}, {kDelegates, "delegates"},    {kPartitionLimits, "partition_limits"},
      {kSupport, "support"}, {kAllSupport, "all_support"}, {kRelaxed, "relaxed"},
      {kBurst, "burst"},     {kTogether, "together"},      {kCache, "cache"},
      {kFastest, "fastest"}};
  return kNames;
}

Names<Suggestion::Goal> names_of(Suggestion::Goal) {
  using enum Suggestion::Goal;
  static constexpr Named<Suggestion::Goal> kNames[] = {{kResults, "results"},
                                                       {kMeanLatency, "mean_latency"},
                                                       {kFirstResult, "first_result"},
                                                       {kNextStartUp, "next_start_up"}};
  return kNames;
}

Explanation explain(const ScenarioSource& source, const ExplainOptions& options) {
  TrialRunner runner(source, options.threads);
  const Scenario& scenario = runner.scenario();
  const std::vector<std::size_t> positions = streams_to_explain(scenario, options.streams);

  std::deque<PlanMeter> meters;
  std::vector<EventReader*> readers;
  readers.reserve(positions.size());
  for (const std::size_t position : positions) readers.push_back(&meters.emplace_back(scenario, position));
  const Report report = runner.run_unchanged(std::move(readers));

  Explanation explanation{
      .name = scenario.name,
      .seed = scenario.seed,
      .passed = report.passed,
      .streams_left_out = options.streams.empty() ? scenario.workload.size() - positions.size() : 0,
      .cpu = describe_cpu(scenario)};
  const ScenarioKeys keys(runner.document());
  for (std::size_t at = 0; at < positions.size(); ++at) {
    const StreamReport& ran = report.streams[positions[at]];
    StreamExplanation stream{.name = ran.name,
                             .model = ran.model,
                             .framework = scenario.workload[positions[at]].framework,
                             .current = runner.unchanged()[positions[at]],
                             .placement = meters[at].placement(ran.latency.samples),
                             .delegate_failure = meters[at].delegate_failure(),
                             .fallback_time = meters[at].time_outside_the_plan(ran.latency.samples)};
    const std::vector<SourceOperation> sources =
        source_operations(stream.placement, scenario.workload[positions[at]]);
    const ExplainedStream explained{scenario,         keys,    positions[at],
                                    stream.placement, sources, meters[at].partitions()};
    if (ran.executions > 0) add_suggestions(runner, explained, stream);
    add_verdict(explained, report, stream);
    explanation.streams.push_back(std::move(stream));
  }
  return explanation;
}

}  // namespace nnemu
