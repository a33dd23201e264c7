#include "emulator/scenario/scenario.h"

#include "runtime/core/format.h"

namespace nnemu {

Names<Values> names_of(Values) {
  using enum Values;
  static constexpr Named<Values> kNames[] = {{kAuto, "auto"}, {kAlways, "always"}, {kNever, "never"}};
  return kNames;
}

Names<Ties> names_of(Ties) {
  static constexpr Named<Ties> kNames[] = {{Ties::kInOrder, "in_order"}, {Ties::kShuffled, "shuffled"}};
  return kNames;
}

const StreamSpec* Scenario::stream_for(ClientIndex client) const {
  if (client == ClientIndex::kNobody) return nullptr;
  if (workload.size() == 1) return &workload.front();
  return position(client) < workload.size() ? &workload[position(client)] : nullptr;
}

std::vector<WorkloadClient> clients_of(const Scenario& scenario) {
  std::vector<WorkloadClient> clients;
  clients.reserve(scenario.workload.size());
  for (const StreamSpec& stream : scenario.workload)
    clients.push_back({&stream, clients.size(), std::nullopt, stream.name});
  for (std::size_t at = 0; at < scenario.workload.size(); ++at) {
    const StreamSpec& stream = scenario.workload[at];
    for (std::size_t stage = 0; stage < stream.stages.size(); ++stage)
      clients.push_back({&stream.stages[stage], at, stage, stream.name + '/' + stream.stages[stage].name});
  }
  return clients;
}

std::string describe_cpu(const Scenario& scenario) {
  const DeviceSpec& cpu = scenario.cpu;
  const std::string_view changes = cpu.changes_latency ? ", with the scenario's changes" : "";
  if (scenario.cpu_origin == CpuOrigin::kWholePhone)
    return fmt::format("that of {}{}", scenario.phone.name, changes);
  if (!cpu.profile.empty()) return fmt::format("the profile {}{}", cpu.profile, changes);
  if (scenario.cpu_origin == CpuOrigin::kScenario) return "the one that the scenario describes";
  return fmt::format("nnemu's generic {:g} GFLOPS CPU{}", kDefaultCpuRate.per_second / 1e9, changes);
}

}  // namespace nnemu
