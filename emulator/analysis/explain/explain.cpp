#include "emulator/analysis/explain/explain.h"

#include <algorithm>
#include <map>
#include <set>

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
constexpr std::size_t kStagesByDefault = 12;

// The clients that are explained.
struct Selection {
  std::vector<std::size_t> streams;  // These are in the order of the output.
  std::set<std::size_t> stages;
  std::size_t left_out = 0;
};

// Naming a stage selects its pipeline too. Naming only a pipeline selects its first stages that run a model.
Selection select_clients(const std::vector<WorkloadClient>& clients, const std::vector<std::string>& wanted) {
  std::vector<std::string_view> names;
  names.reserve(clients.size());
  for (const WorkloadClient& client : clients) names.emplace_back(client.name);

  Selection selection;
  std::map<std::size_t, std::size_t> room;  // The number of stages that each whole pipeline may still add.
  const auto select = [&](std::size_t position) {
    const WorkloadClient& client = clients[position];
    if (std::ranges::count(selection.streams, client.stream) == 0) selection.streams.push_back(client.stream);
    if (!client.stage) room[position] = kStagesByDefault;
    if (client.stage && client.spec->model) selection.stages.insert(position);
  };
  for (const std::string& name : wanted) {
    const auto position = static_cast<std::size_t>(std::ranges::find(names, name) - names.begin());
    if (position == names.size())
      throw InputError({"--stream"}, "the scenario has no stream called " + in_quotes(name),
                       suggest(name, names));
    select(position);
  }
  for (std::size_t at = 0; at < clients.size(); ++at) {
    const WorkloadClient& client = clients[at];
    const auto stages_left = client.stage && client.spec->model ? room.find(client.stream) : room.end();
    const bool is_default = wanted.empty() && !client.stage;
    if (is_default && at < kStreamsByDefault) {
      select(at);
    } else if (stages_left != room.end() && stages_left->second > 0) {
      --stages_left->second;
      select(at);
    } else if (is_default || stages_left != room.end()) {
      ++selection.left_out;
    }
  }
  return selection;
}

// Returns the report with one entry in `streams` for each client, under its full name.
Report with_stages_as_streams(Report report, const std::vector<WorkloadClient>& clients) {
  report.streams.reserve(clients.size());
  for (const WorkloadClient& client : clients) {
    if (client.stage)
      report.streams.emplace_back(report.streams[client.stream].stages[*client.stage]).name = client.name;
  }
  return report;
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
  TrialRunner runner(source, options.threads, options.progress);
  const Scenario& scenario = runner.scenario();
  const std::vector<WorkloadClient> clients = clients_of(scenario);
  const Selection selection = select_clients(clients, options.streams);

  std::map<std::size_t, PlanMeter> meters;
  std::vector<EventReader*> readers;
  const auto add_meter = [&](std::size_t client) {
    readers.push_back(&meters.try_emplace(client, scenario, client).first->second);
  };
  std::ranges::for_each(selection.streams, add_meter);
  std::ranges::for_each(selection.stages, add_meter);
  const Report report = with_stages_as_streams(runner.run_unchanged(std::move(readers)), clients);

  const ScenarioKeys keys(runner.document());
  const auto explain_model = [&](std::size_t client) {
    const StreamReport& ran = report.streams[client];
    const PlanMeter& meter = meters.at(client);
    StreamExplanation stream{.name = ran.name,
                             .model = ran.model,
                             .framework = clients[client].spec->framework,
                             .current = runner.unchanged()[client],
                             .placement = meter.placement(ran.latency.samples),
                             .delegate_failure = meter.delegate_failure(),
                             .fallback_time = meter.time_outside_the_plan(ran.latency.samples)};
    const std::vector<SourceOperation> sources = source_operations(stream.placement, *clients[client].spec);
    const ExplainedStream explained{scenario,         keys,    clients,           client,
                                    stream.placement, sources, meter.partitions()};
    if (stream.current.executions > 0) add_suggestions(runner, explained, stream);
    add_verdict(explained, report, stream);
    return stream;
  };

  Explanation explanation{.name = scenario.name,
                          .seed = scenario.seed,
                          .passed = report.passed,
                          .streams_left_out = selection.left_out,
                          .cpu = describe_cpu(scenario)};
  for (const std::size_t at : selection.streams) {
    const StreamSpec& spec = scenario.workload[at];
    StreamExplanation& stream = explanation.streams.emplace_back(
        spec.is_pipeline() ? explain_frames(spec, report.streams[at], runner.unchanged()[at], report)
                           : explain_model(at));
    for (const std::size_t stage : selection.stages) {
      if (clients[stage].stream == at) stream.stages.push_back(explain_model(stage));
    }
  }
  return explanation;
}

}  // namespace nnemu
