#pragma once

// emulator/scenario turns YAML into a validated Scenario, which is plain data. Start with load.h.
//
// - document/ parses YAML into nodes that record their source lines, and applies --set overrides.
// - syntax/ reads single values, such as durations and names, and generates the JSON Schema.
// - sections/ has one table of keys for each section of a scenario.
// - models/ loads the models and input tensors that a scenario names.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/scenario/clock.h"
#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/fault_spec.h"
#include "emulator/scenario/stream_spec.h"
#include "runtime/partition/partitioning.h"

namespace nnemu {

// Says whether output values are computed and checked. kAuto reuses the results for inputs that repeat,
// kAlways computes every execution again, and kNever simulates only the timing.
enum class Values { kAuto, kAlways, kNever };
Names<Values> names_of(Values);

// Says in which order events that are due at the same virtual time run: in the order in which they were
// scheduled, or in a seeded random order.
enum class Ties { kInOrder, kShuffled };
Names<Ties> names_of(Ties);

// Where the CPU's speed comes from.
enum class CpuOrigin {
  kGeneric,     // The scenario says nothing about the CPU, so it has kDefaultCpuRate.
  kPhone,       // A device uses a phone profile, so the CPU uses kPhoneCpuProfile.
  kScenario,    // The scenario gives a profile or a compute rate.
  kWholePhone,  // The scenario's `phone` describes it.
};
inline constexpr std::string_view kPhoneCpuProfile = "phone-cpu";

// A validated scenario. Copies are cheap because they share their models. A World never modifies its
// scenario.
struct Scenario {
  std::string name;
  std::string file;
  std::uint64_t seed = 0;
  Clock clock = Clock::kVirtual;
  Values values = Values::kAuto;
  Ties ties = Ties::kInOrder;
  // The algorithm that chooses a device for each operation: Android's, which goes by the performance that
  // drivers report, or `fastest`, which goes by the latency model.
  Partitioner partitioner = Partitioner::kAndroid;
  // Whether models are split across devices at all, and whether a failure falls back to the CPU. It applies
  // only to compilations that do not name their devices.
  Partitioning partitioning = Partitioning::kWithFallback;
  // Holds the caches of streams with `cache`. If it is empty, each run uses a new temporary folder.
  std::string cache_directory;
  PhoneSpec phone;
  // The CPU is not in `devices`. Its DeviceIndex follows those of the other devices.
  DeviceSpec cpu = default_cpu_spec();
  CpuOrigin cpu_origin = CpuOrigin::kGeneric;
  std::vector<DeviceSpec> devices;
  IndexedVector<FaultIndex, FaultSpec> faults;
  std::map<std::string, std::shared_ptr<const LoadedModel>> models;
  std::vector<StreamSpec> workload;

  std::size_t device_count() const { return devices.size() + 1; }
  DeviceIndex cpu_index() const { return static_cast<DeviceIndex>(devices.size()); }
  const DeviceSpec& device(DeviceIndex index) const {
    return position(index) < devices.size() ? devices[position(index)] : cpu;
  }

  // Returns the stream whose settings, such as `tolerance` and `expect`, apply to a client. A client is one
  // of the scenario's streams or, if a program is running, one of its compilations. Client n gets stream n,
  // but if the workload has exactly one stream, every client gets that one. Returns null if there is no such
  // stream.
  const StreamSpec* stream_for(ClientIndex client) const;
};

// A stream of the workload, or a stage of one of its pipelines. It points into its Scenario.
struct WorkloadClient {
  const StreamSpec* spec = nullptr;
  std::size_t stream = 0;  // The position in the workload of the stream, or of the stage's pipeline.
  std::optional<std::size_t> stage;  // The stage's position in its pipeline.
  std::string name;                  // A stage is called "PIPELINE/STAGE".
};
// Returns the workload's clients in the order of their ClientIndex: every stream, and then the stages of each
// pipeline in turn. Loop over these to reach every model, and skip those that have none.
std::vector<WorkloadClient> clients_of(const Scenario& scenario);

// Says where the CPU's speed comes from, for example "the profile phone-cpu". Reports show this because they
// compare the devices' latencies with the CPU's.
std::string describe_cpu(const Scenario& scenario);

}  // namespace nnemu
