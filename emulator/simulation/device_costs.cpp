#include "emulator/simulation/device_costs.h"

#include "emulator/simulation/devices/timing/latency_model.h"

namespace nnemu {
namespace {

// What a device draws while it works, beyond what it draws anyway. With no figure its claim is believed,
// which compares its energy and its time with the CPU's.
double working_watts(const DeviceSpec& device, const DeviceSpec& cpu) {
  if (device.power) return device.power->active.watts - device.power->idle.watts;
  const PerformanceInfo claim = device.performance.of(OperandCode::kTensorFloat32);
  return (cpu.power ? cpu.power->active.watts : 1.0) * claim.power / claim.time;
}

double idle_watts(const Scenario& scenario) {
  double total = 0;
  for (std::size_t at = 0; at < scenario.device_count(); ++at) {
    if (const auto& power = scenario.device(static_cast<DeviceIndex>(at)).power) total += power->idle.watts;
  }
  return total;
}

}  // namespace

DeviceCosts ScenarioCosts::costs(DeviceIndex device, const Model& model, Preference preference) const {
  const DeviceSpec& spec = scenario_.device(device);
  const LatencyModel latency(spec, scenario_.cpu);
  DeviceCosts costs{latency.expected_times(model),
                    static_cast<double>(latency.dispatch(false).mean().count()),
                    time_to_move(1, spec.latency.transfer)};
  if (preference != Preference::kLowPower) return costs;

  // Every device idles for as long as the plan runs. The least bit of power makes time break ties.
  const double idle = std::max(idle_watts(scenario_), 1e-9);
  const double working = idle + working_watts(spec, scenario_.cpu);
  for (double& operation : costs.operations) operation *= working;
  costs.per_step *= idle;
  costs.per_byte *= idle;
  return costs;
}

}  // namespace nnemu
