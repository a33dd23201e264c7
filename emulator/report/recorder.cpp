#include "emulator/report/recorder.h"

#include <algorithm>

#include "emulator/report/expectations.h"
#include "emulator/report/tally/device_tally.h"
#include "emulator/report/tally/stream_tally.h"
#include "emulator/simulation/world.h"

namespace nnemu {
namespace {

constexpr std::size_t kCallsKept = 10'000;
constexpr std::uint64_t kCompilationsKept = 1'000;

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

  StreamTally* stream(ClientIndex client) {
    return position(client) < streams.size() ? &streams[position(client)] : nullptr;
  }

  Clients clients;
  Report outline;  // Holds the parts of the report that need no tally.
  std::vector<StreamTally> streams;
  Scenario settings;  // Holds only the name, deadline and expectations of each stream.
  std::vector<DeviceTally> devices;
  std::vector<DeviceIndex> fault_devices;
  std::vector<KeptCall> calls;
  Deaths deaths;
  ExecutionFold executions{ExecutionDetail::kTotals};
  RunEnded ending;
};

Recorder::Recorder(const Scenario& scenario, Clients clients)
    : state_(std::make_unique<State>(State{.clients = clients,
                                           .outline = {.name = scenario.name,
                                                       .seed = scenario.seed,
                                                       .clock = scenario.clock,
                                                       .values = scenario.values,
                                                       .cpu = describe_cpu(scenario)}})) {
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
  events.subscribe<&Recorder::client_started, &Recorder::call_ended, &Recorder::compilation_ended,
                   &Recorder::execution_began, &Recorder::step_ran, &Recorder::fell_back,
                   &Recorder::fault_fired, &Recorder::device_incident, &Recorder::values_mismatched,
                   &Recorder::execution_ended, &Recorder::run_ended>(*this);
}

void Recorder::client_started(const ClientStarted& event) {
  const StreamSpec* settings = state_->settings.stream_for(event.client);
  while (!state_->stream(event.client)) {
    state_->streams.emplace_back(StreamReport{.name = std::string(event.name),
                                              .input_source = InputSource::kProgram,
                                              .deadline = settings ? settings->deadline : std::nullopt},
                                 event.time);
  }
}

void Recorder::call_ended(const CallEnded& event) {
  state_->devices[position(event.device)].add(event);
  if (++state_->outline.call_count > kCallsKept) return;
  state_->calls.push_back({event.device, event.call, event.status, event.origin, event.began, event.ended});
}

void Recorder::compilation_ended(const CompilationEnded& event) {
  StreamTally* stream = state_->stream(event.client);
  if (stream != nullptr) {
    stream->add(event, state_->deaths);
    if (state_->clients == Clients::kWorkload && stream->compilations() > kCompilationsKept) return;
  }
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
  if (StreamTally* stream = state_->stream(event.origin.client)) stream->add(event, device.slot_watts());
  state_->executions.add_step(event);
}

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
  if (StreamTally* stream = state_->stream(event.origin.client)) stream->add(event, record, state_->deaths);
}

void Recorder::values_mismatched(const ValuesMismatched& event) {
  if (StreamTally* stream = state_->stream(event.origin.client)) {
    if (event.revises_outcome) stream->revise_to_wrong(event.error);
    stream->add({event.origin.execution, event.tensor, event.operation,
                 state_->devices[position(event.device)].name(), event.detail});
  }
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
  for (const auto& [client, executions] : ending.stuck) {
    if (position(client) >= report.streams.size()) continue;
    StreamReport& stream = report.streams[position(client)];
    stream.stuck += executions;
    stream.executions += executions;
    if (stream.deadline) stream.late += executions;
  }
  for (std::size_t at = 0; at < state.devices.size(); ++at) {
    report.devices.push_back(state.devices[at].report(
        report.virtual_time, at < ending.devices.size() ? ending.devices[at] : DeviceTotals()));
  }
  for (std::size_t at = 0; at < report.faults.size(); ++at) {
    report.faults[at].calls = state.devices[position(state.fault_devices[at])].calls(report.faults[at].call);
  }
  report.calls.reserve(state.calls.size());
  for (const auto& [device, call, status, origin, began, ended] : state.calls) {
    const std::string stream =
        position(origin.client) < state.streams.size() ? state.streams[position(origin.client)].name() : "";
    report.calls.push_back(
        {state.devices[position(device)].name(), call, status, stream, origin.execution, began, ended});
  }

  report.expectations = state.clients == Clients::kProgram ? judge_program(report.streams, state.settings)
                                                           : judge_workload(report.streams, state.settings);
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
