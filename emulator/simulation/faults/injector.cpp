#include "emulator/simulation/faults/injector.h"

#include <utility>

#include "emulator/simulation/loop/loop.h"

namespace nnemu {

Injector::Injector(const WorldContext& world_context, DeviceIndex index,
                   std::shared_ptr<VirtualDevice> hardware)
    : device_(world_context, index), hardware_(std::move(hardware)) {}

void Injector::after(std::optional<Duration> delay, std::function<void()> action) {
  if (!delay) return action();
  delay = checked_duration(*delay, "a delay on", device_.spec);
  device_.scheduler.schedule(*delay, [this, generation = generation_, action = std::move(action)] {
    if (generation == generation_) action();
  });
}

void Injector::crash(const Crash& crash, const Origin& origin) {
  restart_if_due();
  generation_ = Generation{position(generation_) + 1};
  connected_ = false;
  running_ = false;
  hardware_->kill();
  if (crash.version) version_ = crash.version;
  restarts_at_.reset();
  if (crash.restart) restarts_at_ = saturating_add(device_.now(), *crash.restart);
  device_.report(DeviceIncident::Kind::kDied, origin,
                 crash.restart ? "it restarts after " + to_string(*crash.restart) : "it never restarts");

  // The runtime is still inside the call that crashed, so it is notified later, from the loop. The driver
  // stays down until then, because otherwise the notification would fail calls made after the restart.
  if (std::exchange(dying_, true)) return;
  device_.scheduler.schedule(Duration::zero(), [this] {
    dying_ = false;
    if (const std::function<void()> on_death = on_death_) on_death();
    wake_waiters();
  });
}

// Restarts are applied lazily, because a timer would keep the clock running after the work has ended.
void Injector::restart_if_due() {
  if (dying_ || !restarts_at_ || device_.now() < *restarts_at_) return;
  running_ = true;
  const std::string detail = version_ ? "as version " + *version_ : "";
  device_.events.send(DeviceIncident{
      DeviceIncident::Kind::kRestarted, device_.index, {}, detail, *std::exchange(restarts_at_, {})});
}

void Injector::when_running(std::function<void()> callback) {
  waiters_.push_back(std::move(callback));
  wake_waiters();
}

// A later crash may move or cancel the restart, so the timer only checks again.
void Injector::wake_waiters() {
  if (waiters_.empty()) return;
  restart_if_due();
  if (running_) {
    for (const std::function<void()>& callback : std::exchange(waiters_, {})) callback();
  } else if (!dying_ && restarts_at_) {
    device_.scheduler.schedule(*restarts_at_ - device_.now(), [this] { wake_waiters(); });
  }
}

Answer<DeviceProperties> Injector::connect(FaultSchedule& schedule, Device& driver,
                                           std::function<void()> on_death) {
  restart_if_due();
  if (!running_) {
    schedule.skip(Call::kConnect);
    // A program that sleeps until the driver is back never sees it return in virtual time, although it would
    // on a phone. The report has to say why.
    if (restarts_at_ && device_.hosts_program && device_.scenario.clock == Clock::kVirtual) {
      device_.report(DeviceIncident::Kind::kStillDown, {},
                     "a program's own sleep does not move virtual time; call ANeuralNetworksDevice_wait, or "
                     "set clock: real");
    }
    return {DriverStatus::kDeadObject, {}, "its process is not running"};
  }
  CallTarget nothing;
  const FiredFaults fired_faults = schedule.consult({Call::kConnect, nothing});
  if (const Crash* death = fired_faults.as<Crash>()) {
    crash(*death, {});
    return {DriverStatus::kDeadObject, {}, "it crashed"};
  }
  if (auto injected = refusal<DeviceProperties>(fired_faults)) return std::move(*injected);

  on_death_ = std::move(on_death);
  Answer<DeviceProperties> answer = driver.connect(on_death_);
  if (answer.status != DriverStatus::kNone) return answer;
  connected_ = true;
  if (version_) answer.value.version = *version_;
  if (fired_faults.is(Malformed::kBadProperties)) answer.value.performance = Performance::uniform({0, 0});
  return answer;
}

}  // namespace nnemu
