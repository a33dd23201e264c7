#include "emulator/report/recorder.h"

#include <algorithm>
#include <limits>
#include <map>
#include <span>
#include <utility>

#include "emulator/report/expectations.h"
#include "emulator/report/tally/device_tally.h"
#include "emulator/report/tally/estimate_tally.h"
#include "emulator/report/tally/pipeline_tally.h"
#include "emulator/report/tally/power_tally.h"
#include "emulator/report/tally/stream_tally.h"
#include "emulator/simulation/world.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kCallsKept = 10'000;
constexpr std::uint64_t kCompilationsKept = 1'000;
constexpr std::size_t kProgramStreamsListed = 1'000;
constexpr std::size_t kUnlistedFailuresKept = 100;
constexpr std::size_t kQueriesKept = 64;

bool has_same_answer(const finding::UnsupportedInQuery& known, const SupportDenied& event) {
  const auto is_same_node = [](const CpuNodeReport& a, const CpuNodeReport& b) {
    return a.node == b.node && a.kind == b.kind &&
           std::ranges::equal(a.reasons, b.reasons, {}, &NodeRejection::detail, &NodeRejection::detail);
  };
  return known.operation_count == event.operation_count &&
         std::ranges::equal(known.cpu_nodes, event.unsupported, is_same_node);
}

}  // namespace

struct Recorder::State {
  // Holds indices instead of names, which are filled in only when the report is built.
  struct KeptCall {
    DeviceIndex device;
    Call call;
    DriverStatus status;
    Origin origin;
    Time began;
    Time ended;
  };

  struct StageLink {
    std::size_t pipeline = 0;  // The pipeline's position in `streams`.
    PipelineTally* tally = nullptr;
  };

  // The clients after the first `listed_clients` share the stream that follows those.
  std::size_t position_of(ClientIndex client) const {
    return client == ClientIndex::kNobody ? streams.size() : std::min(position(client), listed_clients);
  }
  StreamTally* stream(ClientIndex client) {
    return position_of(client) < streams.size() ? &streams[position_of(client)] : nullptr;
  }
  // Calls `add` with each tally that counts the client's work.
  void tally(ClientIndex client, const auto& add) {
    if (StreamTally* listed = stream(client)) add(*listed);
    if (unlisted.empty()) return;
    if (const auto own = unlisted.find(client); own != unlisted.end()) add(own->second);
  }

  // Adds the stated expectations that a compilation without a stream of its own has failed.
  void add_failures(const StreamReport& compilation, std::vector<ExpectationReport>& failures) const {
    for (ExpectationReport& result : judge_program({compilation}, settings)) {
      const bool applies = !result.by_default && (result.actual || !is_abandoned(compilation));
      if (applies && !result.held && failures.size() < kUnlistedFailuresKept)
        failures.push_back(std::move(result));
    }
  }

  // The stated expectations apply to each compilation, and not to the stream that the unlisted ones share.
  void judge_unlisted(Report& report, const RunEnded& ended) const {
    if (streams.size() <= listed_clients) return;
    std::erase_if(report.expectations, [&](const ExpectationReport& result) {
      return !result.by_default && result.stream == streams.back().name();
    });
    std::vector<ExpectationReport> failures = unlisted_failures;
    for (const auto& [client, own] : unlisted) {
      const auto stuck = std::ranges::find(ended.stuck, client, &Unfinished::client);
      add_failures(own.report({}, stuck != ended.stuck.end() ? stuck->executions : 0), failures);
    }
    report.expectations.insert(report.expectations.end(), failures.begin(), failures.end());
  }

  void add_client(const Scenario& scenario, const WorkloadClient& client) {
    const StreamSpec& spec = *client.spec;
    const StreamSpec& whole = scenario.workload[client.stream];
    if (client.stage == 0)
      pipelines.try_emplace(client.stream, whole, static_cast<ClientIndex>(streams.size()));
    if (client.stage) {
      stages.resize(streams.size());
      stages.push_back({client.stream, &pipelines.at(client.stream)});
    }
    streams.emplace_back(
        StreamReport{.name = client.name,
                     .model = spec.model_name,
                     .input_source = spec.inputs ? InputSource::kGiven : InputSource::kRandom,
                     .deadline = spec.deadline,
                     .framework = spec.framework},
        Time(whole.start), RateTally(spec));
  }

  // Returns null unless the client is a stage.
  const StageLink* stage(ClientIndex client) const {
    return position(client) < stages.size() && stages[position(client)].tally != nullptr
               ? &stages[position(client)]
               : nullptr;
  }

  static std::span<StreamReport> stages_in(std::vector<StreamReport>& reports,
                                           const PipelineTally& pipeline) {
    return std::span(reports).subspan(position(pipeline.first_stage()), pipeline.stage_count());
  }

  // Returns a report for each client, so the stages follow the streams.
  std::vector<StreamReport> report_clients(const RunEnded& ended) const {
    std::vector<std::uint64_t> stuck(streams.size());
    for (const auto& [client, count] : ended.stuck) {
      if (const std::size_t at = position_of(client); at < stuck.size()) stuck[at] += count;
    }
    std::vector<StreamReport> reports;
    reports.reserve(streams.size());
    for (std::size_t at = 0; at < streams.size(); ++at)
      estimates.finish(at, reports.emplace_back(streams[at].report(streams, stuck[at])));
    for (const auto& [at, pipeline] : pipelines) pipeline.write_to(reports[at], stages_in(reports, pipeline));
    return reports;
  }

  void nest_stages(std::vector<StreamReport>& reports) const {
    for (const auto& [at, pipeline] : pipelines) pipeline.nest(reports[at], stages_in(reports, pipeline));
    if (!pipelines.empty()) reports.resize(position(pipelines.begin()->second.first_stage()));
  }

  Clients clients;
  Detail detail;
  Report outline;  // Holds the parts of the report that need no tally.
  EstimateTally estimates;
  PowerTally power;
  std::vector<StreamTally> streams;                // There is one for each client, including the stages.
  std::map<std::size_t, PipelineTally> pipelines;  // The key is a position in `streams`.
  std::vector<StageLink> stages;  // The index is a ClientIndex. It is empty if there are no pipelines.
  Scenario settings;              // Holds only the name, deadline and expectations of each client.
  std::vector<DeviceTally> devices;
  std::vector<DeviceIndex> fault_devices;
  std::vector<KeptCall> calls;
  Deaths deaths;
  ExecutionFold executions{ExecutionDetail::kTotals};
  RunEnded ending;
  std::size_t listed_clients = std::numeric_limits<std::size_t>::max();
  // A compilation that has expectations but no stream of its own is tallied here until it is freed.
  std::map<ClientIndex, StreamTally> unlisted;
  std::vector<ExpectationReport> unlisted_failures;
};

Recorder::Recorder(const Scenario& scenario, Clients clients, Detail detail)
    : state_(
          std::make_unique<State>(State{.clients = clients,
                                        .detail = detail,
                                        .outline = {.name = scenario.name,
                                                    .seed = scenario.seed,
                                                    .clock = scenario.clock,
                                                    .values = scenario.values,
                                                    .cpu = describe_cpu(scenario),
                                                    .phone = scenario.phone.name},
                                        .estimates = EstimateTally(scenario, clients == Clients::kWorkload),
                                        .power = PowerTally(scenario)})) {
  if (clients == Clients::kProgram) {
    state_->listed_clients = std::max(kProgramStreamsListed, scenario.workload.size());
    state_->executions = ExecutionFold(ExecutionDetail::kTotals, state_->listed_clients);
  }
  for (std::size_t at = 0; at < scenario.device_count(); ++at)
    state_->devices.emplace_back(scenario.device(static_cast<DeviceIndex>(at)), scenario.phone);
  for (const FaultSpec& fault : scenario.faults) {
    state_->outline.faults.push_back({.name = fault.name,
                                      .device = fault.device,
                                      .call = fault.call,
                                      .effect = to_string(fault.effect),
                                      .where = fault.where});
    const auto device = std::ranges::find(scenario.devices, fault.device, &DeviceSpec::name);
    state_->fault_devices.push_back(static_cast<DeviceIndex>(device - scenario.devices.begin()));
  }
  for (const WorkloadClient& client : clients_of(scenario)) {
    const StreamSpec& stream = *client.spec;
    // A program's compilations take their settings from the streams, and never from a stage.
    if (clients == Clients::kProgram && client.stage) break;
    state_->settings.workload.push_back(
        {.name = client.name, .deadline = stream.deadline, .expect = stream.expect});
    if (clients == Clients::kWorkload) state_->add_client(scenario, client);
  }
}

Recorder::~Recorder() = default;

void Recorder::subscribe(EventSource& events) {
  events.subscribe<&Recorder::client_started, &Recorder::client_ended, &Recorder::support_denied,
                   &Recorder::call_ended, &Recorder::compilation_ended, &Recorder::execution_began,
                   &Recorder::step_ran, &Recorder::fell_back, &Recorder::fault_fired,
                   &Recorder::device_incident, &Recorder::execution_ended, &Recorder::execution_dropped,
                   &Recorder::temperature_sampled, &Recorder::run_ended>(*this);
  if (state_->detail == Detail::kFull) events.subscribe<&Recorder::values_mismatched>(*this);
}

void Recorder::client_started(const ClientStarted& event) {
  const StreamSpec* settings = state_->settings.stream_for(event.client);
  const auto tally_called = [&](std::string_view name) {
    return StreamTally({.name = std::string(name),
                        .input_source = InputSource::kProgram,
                        .deadline = settings ? settings->deadline : std::nullopt},
                       event.time);
  };
  const bool is_listed = position(event.client) < state_->listed_clients;
  while (!state_->stream(event.client))
    state_->streams.push_back(tally_called(is_listed ? event.name : fmt::format("{} and later", event.name)));
  if (!is_listed && settings != nullptr && !settings->expect.empty())
    state_->unlisted.emplace(event.client, tally_called(event.name));
}

void Recorder::client_ended(const ClientEnded& event) {
  if (const auto own = state_->unlisted.extract(event.client))
    state_->add_failures(own.mapped().report({}), state_->unlisted_failures);
}

void Recorder::support_denied(const SupportDenied& event) {
  std::vector<Finding>& findings = state_->outline.findings;
  for (Finding& found : findings) {
    auto* known = std::get_if<finding::UnsupportedInQuery>(&found);
    if (known == nullptr || !has_same_answer(*known, event)) continue;
    ++known->count;
    return;
  }
  if (findings.size() < kQueriesKept)
    findings.emplace_back(finding::UnsupportedInQuery{event.operation_count, event.unsupported});
}

void Recorder::call_ended(const CallEnded& event) {
  state_->devices[position(event.device)].add(event);
  if (++state_->outline.call_count > kCallsKept || state_->detail == Detail::kTotals) return;
  state_->calls.push_back({event.device, event.call, event.status, event.origin, event.began, event.ended});
}

void Recorder::compilation_ended(const CompilationEnded& event) {
  state_->tally(event.client, [&](StreamTally& tally) { tally.add(event, state_->deaths); });
  const StreamTally* stream = state_->stream(event.client);
  if (stream != nullptr) state_->estimates.add(state_->position_of(event.client), event);
  if (state_->detail == Detail::kTotals || (stream != nullptr && stream->compilations() > kCompilationsKept))
    return;
  state_->outline.compilations.push_back({.stream = stream != nullptr ? stream->name() : "",
                                          .status = event.status.code(),
                                          .began = event.began,
                                          .took = event.ended - event.began,
                                          .steps = event.steps});
}

void Recorder::execution_began(const ExecutionBegan& event) { state_->executions.begin(event); }

void Recorder::fell_back(const FellBack& event) {
  if (StreamTally* stream = state_->stream(event.origin.client)) stream->add(event);
}

void Recorder::step_ran(const StepRan& event) {
  DeviceTally& device = state_->devices[position(event.device)];
  device.add(event);
  state_->tally(event.origin.client, [&](StreamTally& stream) { stream.add(event, device); });
  if (const State::StageLink* stage = state_->stage(event.origin.client))
    state_->streams[stage->pipeline].add(event, device);
  state_->estimates.add(state_->position_of(event.origin.client), event);
  state_->power.add(event);
  state_->executions.add_step(event);
}

void Recorder::temperature_sampled(const TemperatureSampled& event) { state_->power.add(event); }

void Recorder::fault_fired(const FaultFired& event) {
  FaultReport& fault = state_->outline.faults[position(event.fault)];
  if (fault.fired++ > 0) return;
  fault.first_time = event.time;
  fault.first_match = event.match;
}

void Recorder::device_incident(const DeviceIncident& event) {
  DeviceTally& device = state_->devices[position(event.device)];
  device.add(event);
  if (event.kind != DeviceIncident::Kind::kDied) return;
  state_->deaths.add(device.name(), event.time);
  if (StreamTally* stream = state_->stream(event.origin.client)) stream->driver_died(event.time);
}

void Recorder::execution_ended(const ExecutionEnded& event) {
  state_->ending.time = std::max(state_->ending.time, event.ended);
  ExecutionRecord* record = state_->executions.finish(event);
  if (const State::StageLink* stage = state_->stage(event.origin.client)) {
    stage->tally->add_run(event, *record);
  } else if (const auto pipeline = state_->pipelines.find(position(event.origin.client));
             pipeline != state_->pipelines.end()) {
    pipeline->second.end_frame(event, *record);
  }
  state_->tally(event.origin.client, [&](StreamTally& stream) { stream.add(event, record, state_->deaths); });
}

void Recorder::execution_dropped(const ExecutionDropped& event) {
  if (StreamTally* stream = state_->stream(event.origin.client)) stream->add(event);
}

void Recorder::values_mismatched(const ValuesMismatched& event) {
  state_->tally(event.origin.client, [&](StreamTally& stream) {
    if (event.revises_outcome) stream.revise_to_wrong(event.error);
    stream.add({event.origin.execution, event.tensor, event.operation,
                state_->devices[position(event.device)].name(), event.detail});
  });
}

void Recorder::run_ended(const RunEnded& event) { state_->ending = event; }

Report Recorder::report() const { return snapshot(state_->ending); }

Report Recorder::snapshot(const RunEnded& ending) const {
  const State& state = *state_;
  Report report = state.outline;
  report.virtual_time = ending.time.time_since_epoch();
  report.hang = ending.hang;
  report.leaked_objects = ending.leaks;
  for (const LeakedObjects& leak : ending.leaks) report.leaks.push_back(describe(leak));

  report.streams = state.report_clients(ending);
  for (std::size_t at = 0; at < state.devices.size(); ++at) {
    report.devices.push_back(state.devices[at].report(
        report.virtual_time, at < ending.devices.size() ? ending.devices[at] : DeviceTotals()));
  }
  report.power = state.power.report(report.virtual_time, report.devices);
  for (StreamReport& stream : report.streams) {
    if (report.power.battery) stream.battery_percent_per_hour = 100 * report.power.battery->drain_per_hour;
  }
  for (std::size_t at = 0; at < report.faults.size(); ++at) {
    report.faults[at].calls = state.devices[position(state.fault_devices[at])].calls(report.faults[at].call);
  }
  report.calls.reserve(state.calls.size());
  for (const auto& [device, call, status, origin, began, ended] : state.calls) {
    const std::size_t at = state.position_of(origin.client);
    const std::string stream = at < state.streams.size() ? state.streams[at].name() : "";
    report.calls.push_back(
        {state.devices[position(device)].name(), call, status, stream, origin.execution, began, ended});
  }

  report.expectations = state.clients == Clients::kProgram ? judge_program(report.streams, state.settings)
                                                           : judge_workload(report.streams, state.settings);
  state.judge_unlisted(report, ending);
  const auto all_judged = [](const StreamReport& stream) {
    return stream.verified == stream.ok + stream.wrong;
  };
  report.values_verified = report.values != Values::kNever && std::ranges::all_of(report.streams, all_judged);
  // A hang that left executions stuck is judged by their streams' expectations. Any other hang fails the run.
  report.passed = std::ranges::all_of(report.expectations, &ExpectationReport::held) &&
                  (ending.hang.empty() || !ending.stuck.empty());
  state.nest_stages(report.streams);
  add_findings(report);
  return report;
}

Report record_run(const Scenario& scenario, ResultCache* result_cache) {
  Recorder recorder(scenario);
  run_scenario(scenario, {.readers = {&recorder}, .result_cache = result_cache});
  return recorder.report();
}

}  // namespace nnemu
