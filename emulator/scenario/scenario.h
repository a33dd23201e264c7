#pragma once

// emulator/scenario turns YAML into a validated Scenario, which is plain data. Start with load.h.
//
// - document/ parses YAML into nodes that record their source lines, and applies --set overrides.
// - syntax/ reads single values, such as durations and names, and generates the JSON Schema.
// - sections/ has one table of keys for each section of a scenario.
// - models/ loads the models and input tensors that a scenario names.

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/scenario/clock.h"
#include "emulator/scenario/device_spec.h"
#include "emulator/scenario/fault_spec.h"
#include "emulator/scenario/stream_spec.h"
#include "runtime/partition/partitioning.h"

namespace nnemu {

// Says when output values are computed and checked.
enum class Values { kAuto, kAlways, kNever };
Names<Values> names_of(Values);

// Says in which order events that are due at the same virtual time run.
enum class Ties { kInOrder, kShuffled };
Names<Ties> names_of(Ties);

// Where the CPU's speed comes from.
enum class CpuOrigin {
  kGeneric,   // The scenario says nothing about the CPU, so it has kDefaultCpuRate.
  kPhone,     // A device uses a phone profile, so the CPU uses kPhoneCpuProfile.
  kScenario,  // The scenario gives a profile or a compute rate.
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
  Partitioner partitioner = Partitioner::kAndroid;
  Partitioning partitioning = Partitioning::kWithFallback;
  // Holds the caches of streams with `cache`. If it is empty, each run uses a new temporary folder.
  std::string cache_directory;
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

  // The stream whose settings apply to a client. A program's nth compilation takes the nth stream, and a
  // single stream applies to all of them. Returns null if there is none.
  const StreamSpec* stream_for(ClientIndex client) const;
};

// Describes the CPU that results are compared with, for example "the profile phone-cpu".
std::string describe_cpu(const Scenario& scenario);

}  // namespace nnemu
