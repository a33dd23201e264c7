#include "emulator/simulation/world.h"

#include <algorithm>
#include <map>
#include <utility>

#include "emulator/base/output_file.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "emulator/simulation/devices/timing/latency_model.h"
#include "emulator/simulation/devices/timing/memory_bus.h"
#include "emulator/simulation/devices/timing/phone_temperature.h"
#include "emulator/simulation/faults/faulty_device.h"
#include "emulator/simulation/program_values.h"
#include "emulator/simulation/runtime_events.h"
#include "emulator/simulation/workload/workload.h"
#include "runtime/core/format.h"
#include "runtime/partition/cost_model.h"

namespace nnemu {

namespace {

// Returns the power that a device draws while it works, beyond its idle power. If the scenario gives none,
// this derives it from the reported performance, which compares the device's energy and time with the CPU's.
double working_watts(const DeviceSpec& device, const DeviceSpec& cpu) {
  if (device.power) return device.power->active.watts - device.power->idle.watts;
  const PerformanceInfo reported = device.performance.of(OperandCode::kTensorFloat32);
  return (cpu.power ? cpu.power->active.watts : 1.0) * reported.power / reported.time;
}

// Returns lines that say who waits on the device and what it is doing instead, or none if nobody waits.
std::vector<std::string> describe_waiters(const Connection& connection, const VirtualDevice& device,
                                          const std::map<ClientIndex, std::string>& client_names) {
  const auto describe_origin = [&](const Origin& origin) {
    const auto named = client_names.find(origin.client);
    const std::string client = named != client_names.end() ? named->second : "the application";
    return origin.execution == 0 ? client : fmt::format("execution {} of {}", origin.execution, client);
  };

  struct Group {
    PendingCall oldest;
    std::size_t count = 0;
  };
  std::map<std::pair<ClientIndex, Call>, Group> groups;
  for (const PendingCall& call : connection.pending_calls()) {
    ++groups.try_emplace({call.origin.client, call.call}, Group{call}).first->second.count;
  }

  std::vector<std::string> lines;
  for (const auto& [key, group] : groups) {
    lines.push_back(fmt::format(
        "{} waits on {} of {} since {}{}", describe_origin(group.oldest.origin), name_of(group.oldest.call),
        connection.name(), to_string(group.oldest.began.time_since_epoch()),
        group.count > 1 ? fmt::format(", with {} more behind it", group.count - 1) : ""));
  }
  if (const std::string work = device.describe_work(describe_origin); !lines.empty() && !work.empty()) {
    lines.push_back(fmt::format("{}: {}", connection.name(), work));
  }
  return lines;
}

}  // namespace

// Gives the `fastest` partitioner the scenario's latency and power figures, as means for a device that is
// idle, awake and cold.
class ScenarioCosts final : public CostModel {
 public:
  explicit ScenarioCosts(const Scenario& scenario) : scenario_(scenario) {}

  // Costs are in nanoseconds, or in nanojoules if the preference is low power.
  DeviceCosts costs(DeviceIndex device, const Model& model, Preference preference) const override;

 private:
  const Scenario& scenario_;
};

DeviceCosts ScenarioCosts::costs(DeviceIndex device, const Model& model, Preference preference) const {
  const DeviceSpec& spec = scenario_.device(device);
  const LatencyModel latency(spec, scenario_.cpu);
  DeviceCosts costs{latency.expected_times(model),
                    static_cast<double>(latency.dispatch(false).mean().count()),
                    time_to_move(1, spec.latency.transfer)};
  if (preference != Preference::kLowPower) return costs;

  // Every device idles for as long as the plan runs. Idle power is never 0, so that time breaks ties.
  const double idle = std::max(idle_power_of(scenario_).watts, 1e-9);
  const double working = idle + working_watts(spec, scenario_.cpu);
  for (double& operation : costs.operations) operation *= working;
  costs.per_step *= idle;
  costs.per_byte *= idle;
  return costs;
}

// Members are destroyed in reverse order, so each is declared after those that it refers to.
class World::State {
 public:
  State(Scenario given, const WorldOptions& options)
      : scenario(std::move(given)),
        loop(scenario.clock, scenario.ties == Ties::kShuffled ? std::optional(scenario.seed) : std::nullopt),
        world_context{scenario,
                      loop,
                      events,
                      options.result_cache,
                      &taints,
                      max_inputs_per_stream(scenario),
                      options.hosts_program},
        program_values(scenario, devices, judge, options.driver_for != nullptr) {
    for (EventReader* reader : options.readers) events.add(*reader);
    if (scenario.phone.thermal) world_context.temperature = &temperature.emplace(scenario, events);
    if (const auto& bandwidth = scenario.phone.memory_bandwidth)
      world_context.memory_bus = &memory_bus.emplace(*bandwidth);

    std::vector<std::shared_ptr<Device>> drivers;
    std::vector<DeviceIndex> unlisted;
    for (std::size_t at = 0; at < scenario.device_count(); ++at) {
      const auto index = static_cast<DeviceIndex>(at);
      const std::shared_ptr<VirtualDevice> device =
          devices.emplace_back(make_virtual_device(world_context, index));
      drivers.push_back(with_faults(world_context, index, device, options.driver_for));
      if (!scenario.device(index).access.nnapi) unlisted.push_back(index);
      // The scenario's last device is the CPU, which the runtime takes separately.
    }
    std::shared_ptr<Device> cpu = std::move(drivers.back());
    drivers.pop_back();
    runtime.emplace(loop, runtime_events, drivers, std::move(cpu),
                    RuntimeOptions{scenario.partitioning,
                                   scenario.partitioner == Partitioner::kFastest ? &costs : nullptr,
                                   [this](DeviceIndex index, const Model& model) {
                                     const DeviceSpec& spec = scenario.device(index);
                                     return Candidate{index, &spec.performance, spec.feature_level,
                                                      &spec == &scenario.cpu, supported_by(spec, model)};
                                   },
                                   std::move(unlisted)});
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  // Pending actions and unfinished tasks hold objects of the runtime and the devices, so they are destroyed
  // first.
  ~State() {
    loop.clear();
    runtime->background().clear();
    workload.reset();
    loop.clear();
  }

  const Scenario scenario;
  Loop loop;
  EventStream events;
  RuntimeEvents runtime_events{scenario, events};
  ValueTaints taints{scenario};
  std::optional<PhoneTemperature> temperature;
  std::optional<MemoryBus> memory_bus;
  WorldContext world_context;
  ScenarioCosts costs{scenario};
  Judge judge{world_context};
  VirtualDevices devices;
  ProgramValues program_values;
  std::optional<Runtime> runtime;
  std::map<ClientIndex, std::string> client_names;  // It has only the clients that have not ended.
  std::uint32_t client_count = 0;
  std::optional<Workload> workload;
};

World::World(Scenario scenario, WorldOptions options)
    : state_(std::make_unique<State>(std::move(scenario), options)) {}

World::~World() = default;

const Scenario& World::scenario() const { return state_->scenario; }
Loop& World::loop() { return state_->loop; }
Runtime& World::runtime() { return *state_->runtime; }
EventStream& World::events() { return state_->events; }
VirtualDevice& World::device(DeviceIndex index) { return *state_->devices[index]; }

ClientIndex World::add_client(std::string name) {
  const auto client = static_cast<ClientIndex>(state_->client_count++);
  events().send(ClientStarted{client, state_->client_names[client] = std::move(name), loop().now()});
  return client;
}

void World::end_client(ClientIndex client) {
  state_->client_names.erase(client);
  events().send(ClientEnded{client});
}

void World::start_workload() {
  NNEMU_ASSERT(state_->client_count == 0);
  for (WorkloadClient& client : clients_of(scenario())) add_client(std::move(client.name));
  state_->workload.emplace(StreamServices{state_->world_context, runtime(), state_->judge, state_->devices});
}

void World::report_execution(const Execution& execution, Origin origin, Status status, Time arrived,
                             std::optional<Origin> after) {
  ExecutionEnded ended{.origin = origin,
                       .status = std::move(status),
                       .arrived = arrived,
                       .ended = loop().now(),
                       .fell_back = execution.fell_back(),
                       .after = after};
  state_->program_values.judge(execution, ended);
  events().send(ended);
}

void World::judge_execution(const Execution& execution, ExecutionEnded& ended) {
  state_->program_values.judge(execution, ended);
}

Task<Status> World::copy_memory(std::shared_ptr<Memory> source, std::shared_ptr<Memory> destination) {
  return state_->program_values.copy(std::move(source), std::move(destination));
}

std::vector<std::string> World::diagnose_hang() {
  std::vector<std::string> lines;
  for (const std::unique_ptr<Connection>& connection : runtime().all_connections()) {
    for (std::string& line :
         describe_waiters(*connection, device(connection->index()), state_->client_names)) {
      lines.push_back(std::move(line));
    }
  }
  if (state_->workload) {
    for (std::string& line : state_->workload->describe_waits()) lines.push_back(std::move(line));
  }
  return lines;
}

RunEnded World::closing_event() {
  RunEnded ended{.time = loop().now()};
  if (state_->temperature) state_->temperature->sample(ended.time);
  if (state_->workload) ended.stuck = state_->workload->unfinished();
  if (!ended.stuck.empty()) ended.hang = diagnose_hang();
  for (const std::shared_ptr<VirtualDevice>& device : state_->devices)
    ended.devices.push_back(device->totals());
  return ended;
}

void CacheWriteCheck::subscribe(EventSource& events) {
  events.subscribe<&CacheWriteCheck::device_incident>(*this);
}

void CacheWriteCheck::device_incident(const DeviceIncident& event) {
  if (event.kind == DeviceIncident::Kind::kUnwrittenCache && !error_) error_ = event.detail;
}

void CacheWriteCheck::throw_if_failed(const Scenario& scenario) const {
  if (!error_) return;
  throw WriteError({scenario.file}, "a compilation cache cannot be written: " + *error_,
                   "Free some disk space, or choose another disk with cache_directory or TMPDIR.");
}

void run_scenario(Scenario scenario, WorldOptions options) {
  CacheWriteCheck cache_writes;
  options.readers.push_back(&cache_writes);
  World world(std::move(scenario), std::move(options));
  world.start_workload();
  world.loop().run();
  cache_writes.throw_if_failed(world.scenario());
  world.events().send(world.closing_event());
}

}  // namespace nnemu
