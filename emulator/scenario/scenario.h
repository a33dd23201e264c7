#pragma once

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

enum class Values { kAuto, kAlways, kNever };
Names<Values> names_of(Values);

// The order of things that happen at the same moment.
enum class Ties { kInOrder, kShuffled };
Names<Ties> names_of(Ties);

// Where the CPU's speed comes from.
enum class CpuOrigin {
  kGeneric,   // Nothing is known of the machine, so the CPU has kDefaultCpuRate.
  kPhone,     // A device is built on a phone's profile, so the CPU is kPhoneCpuProfile.
  kScenario,  // The scenario gives a profile or a compute rate.
};
inline constexpr std::string_view kPhoneCpuProfile = "phone-cpu";

// Plain, checked data. Copies are cheap and share their models, and a World never changes it.
struct Scenario {
  std::string name;
  std::string file;
  std::uint64_t seed = 0;
  Clock clock = Clock::kVirtual;
  Values values = Values::kAuto;
  Ties ties = Ties::kInOrder;
  Partitioner partitioner = Partitioner::kAndroid;
  Partitioning partitioning = Partitioning::kWithFallback;
  std::string cache_directory;  // For streams with `cache`. Empty: a fresh one for each run.
  DeviceSpec cpu = default_cpu_spec();
  CpuOrigin cpu_origin = CpuOrigin::kGeneric;
  std::vector<DeviceSpec> devices;
  IndexedVector<FaultIndex, FaultSpec> faults;
  std::map<std::string, std::shared_ptr<const LoadedModel>> models;
  std::vector<StreamSpec> workload;

  std::size_t device_count() const { return devices.size() + 1; }
  const DeviceSpec& device(DeviceIndex index) const {
    return position(index) < devices.size() ? devices[position(index)] : cpu;
  }

  // The stream whose settings apply to a client. A program's nth compilation takes the nth stream, and a
  // single stream applies to all of them. Returns null if there is none.
  const StreamSpec* stream_for(ClientIndex client) const;
};

// Says which CPU a comparison was made with, as in "the profile phone-cpu".
std::string describe_cpu(const Scenario& scenario);

}  // namespace nnemu
