#include "emulator/simulation/world.h"

#include <fmt/core.h>

#include "emulator/simulation/cache_write_check.h"
#include "emulator/simulation/device_costs.h"
#include "emulator/simulation/devices/support/support_rules.h"
#include "emulator/simulation/faults/faulty_device.h"
#include "emulator/simulation/hang.h"
#include "emulator/simulation/program_values.h"
#include "emulator/simulation/workload/workload.h"

namespace nnemu {

// Members go in reverse order, so each part ends before what it refers to.
class World::State {
 public:
  State(Scenario given, const WorldOptions& options)
      : scenario(std::move(given)),
        loop(scenario.clock, scenario.ties == Ties::kShuffled ? std::optional(scenario.seed) : std::nullopt),
        world_context{scenario, loop, events, options.result_cache, &taints, max_inputs_per_stream(scenario)},
        program_values(scenario, devices, judge, options.driver_for != nullptr) {
    for (EventReader* reader : options.readers) events.add(*reader);

    std::vector<std::shared_ptr<Device>> drivers;
    for (std::size_t at = 0; at < scenario.device_count(); ++at) {
      const auto index = static_cast<DeviceIndex>(at);
      const std::shared_ptr<VirtualDevice> device =
          devices.emplace_back(make_virtual_device(world_context, index));
      drivers.push_back(with_faults(world_context, index, device, options.driver_for));
    }
    std::shared_ptr<Device> cpu = std::move(drivers.back());
    drivers.pop_back();
    runtime.emplace(loop, events, drivers, std::move(cpu),
                    RuntimeOptions{scenario.partitioning,
                                   scenario.partitioner == Partitioner::kFastest ? &costs : nullptr,
                                   [this](DeviceIndex index, const Model& model) {
                                     const DeviceSpec& spec = scenario.device(index);
                                     return Candidate{index, &spec.performance, spec.feature_level,
                                                      &spec == &scenario.cpu, supported_by(spec, model)};
                                   }});
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  // Pending actions and unfinished tasks hold objects of the runtime and the devices, so they go first.
  ~State() {
    loop.clear();
    runtime->background().clear();
    workload.reset();
    loop.clear();
  }

  const Scenario scenario;
  Loop loop;
  EventStream events;
  ValueTaints taints{scenario};
  WorldContext world_context;
  ScenarioCosts costs{scenario};
  Judge judge{world_context};
  VirtualDevices devices;
  ProgramValues program_values;
  std::optional<Runtime> runtime;
  std::vector<std::string> client_names;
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
  const auto client = static_cast<ClientIndex>(state_->client_names.size());
  events().client_started({client, state_->client_names.emplace_back(std::move(name)), loop().now()});
  return client;
}

void World::start_workload() {
  NNEMU_ASSERT(state_->client_names.empty());
  for (const StreamSpec& stream : scenario().workload) add_client(stream.name);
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
  events().execution_ended(ended);
}

Task<Status> World::copy_memory(std::shared_ptr<Memory> source, std::shared_ptr<Memory> destination) {
  return state_->program_values.copy(std::move(source), std::move(destination));
}

std::vector<std::string> World::diagnose_hang() {
  std::vector<std::string> lines;
  for (const Connection* connection : runtime().devices()) {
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
  if (state_->workload) ended.stuck = state_->workload->unfinished();
  if (!ended.stuck.empty()) ended.hang = diagnose_hang();
  for (const std::shared_ptr<VirtualDevice>& device : state_->devices)
    ended.devices.push_back(device->totals());
  return ended;
}

void run_scenario(Scenario scenario, WorldOptions options) {
  CacheWriteCheck cache_writes;
  options.readers.push_back(&cache_writes);
  World world(std::move(scenario), std::move(options));
  world.start_workload();
  world.loop().run();
  cache_writes.throw_if_failed(world.scenario());
  world.events().run_ended(world.closing_event());
}

}  // namespace nnemu
