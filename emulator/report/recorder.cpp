#include "emulator/report/recorder.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "emulator/report/expectations.h"
#include "emulator/report/tally/device_tally.h"
#include "emulator/report/tally/estimate_tally.h"
#include "emulator/report/tally/power_tally.h"
#include "emulator/report/tally/stream_tally.h"
#include "emulator/simulation/world.h"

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

void add_stuck(StreamReport& stream, std::uint64_t executions) {
  stream.stuck += executions;
  stream.executions += executions;
  if (stream.deadline) stream.late += executions;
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
      StreamReport compilation = own.report({});
      const auto stuck = std::ranges::find(ended.stuck, client, &Unfinished::client);
      if (stuck != ended.stuck.end()) add_stuck(compilation, stuck->executions);
      add_failures(compilation, failures);
    }
    report.expectations.insert(report.expectations.end(), failures.begin(), failures.end());
  }

  Clients clients;
  Report outline;  // Holds the parts of the report that need no tally.
  EstimateTally estimates;
  PowerTally power;
  std::vector<StreamTally> streams;
  Scenario settings;  // Holds only the name, deadline and expectations of each stream.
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

Recorder::Recorder(const Scenario& scenario, Clients clients)
    : state_(
          std::make_unique<State>(State{.clients = clients,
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
    state_->devices.emplace_back(scenario.device(static_cast<DeviceIndex>(at)));
  for (const FaultSpec& fault : scenario.faults) {
    state_->outline.faults.push_back({.name = fault.name,
                                      .device = fault.device,
                                      .call = fault.call,
                                      .effect = to_string(fault.effect),
                                      .where = fault.where});
    const auto device = std::ranges::find(scenario.devices, fault.device, &DeviceSpec::name);
    state_->fault_devices.push_back(static_cast<DeviceIndex>(device - scenario.devices.begin()));
  }
  for (const StreamSpec& stream : scenario.workload) {
    state_->settings.workload.push_back(
        {.name = stream.name, .deadline = stream.deadline, .expect = stream.expect});
    if (clients == Clients::kProgram) continue;
    state_->streams.emplace_back(
        StreamReport{.name = stream.name,
                     .model = stream.model_name,
                     .input_source = stream.inputs ? InputSource::kGiven : InputSource::kRandom,
                     .deadline = stream.deadline,
                     .framework = stream.framework},
        Time(stream.start));
  }
}

Recorder::~Recorder() = default;

void Recorder::subscribe(EventSource& events) {
  events.subscribe<&Recorder::client_started, &Recorder::client_ended, &Recorder::support_denied,
                   &Recorder::call_ended, &Recorder::compilation_ended, &Recorder::execution_began,
                   &Recorder::step_ran, &Recorder::fell_back, &Recorder::fault_fired,
                   &Recorder::device_incident, &Recorder::values_mismatched, &Recorder::execution_ended,
                   &Recorder::temperature_sampled, &Recorder::run_ended>(*this);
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
  if (++state_->outline.call_count > kCallsKept) return;
  state_->calls.push_back({event.device, event.call, event.status, event.origin, event.began, event.ended});
}

void Recorder::compilation_ended(const CompilationEnded& event) {
  state_->tally(event.client, [&](StreamTally& tally) { tally.add(event, state_->deaths); });
  const StreamTally* stream = state_->stream(event.client);
  if (stream != nullptr) state_->estimates.add(state_->position_of(event.client), event);
  if (stream != nullptr && stream->compilations() > kCompilationsKept) return;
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
  state_->tally(event.origin.client, [&](StreamTally& stream) { stream.add(event, device.slot_watts()); });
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
  const ExecutionRecord* record = state_->executions.finish(event);
  state_->tally(event.origin.client, [&](StreamTally& stream) { stream.add(event, record, state_->deaths); });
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

  for (const StreamTally& stream : state.streams) report.streams.push_back(stream.report(state.streams));
  for (std::size_t at = 0; at < report.streams.size(); ++at) state.estimates.finish(at, report.streams[at]);
  for (const auto& [client, executions] : ending.stuck) {
    if (const std::size_t at = state.position_of(client); at < report.streams.size())
      add_stuck(report.streams[at], executions);
  }
  for (std::size_t at = 0; at < state.devices.size(); ++at) {
    report.devices.push_back(state.devices[at].report(
        report.virtual_time, at < ending.devices.size() ? ending.devices[at] : DeviceTotals()));
  }
  report.power = state.power.report(report.virtual_time, report.devices);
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
  add_findings(report);
  return report;
}

Report record_run(const Scenario& scenario, ResultCache* result_cache) {
  Recorder recorder(scenario);
  run_scenario(scenario, {.readers = {&recorder}, .result_cache = result_cache});
  return recorder.report();
}

}  // namespace nnemu
