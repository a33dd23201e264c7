#include "emulator/simulation/faults/faulty_device.h"

#include <algorithm>

#include "emulator/simulation/faults/corruption.h"
#include "emulator/simulation/faults/faulty_model.h"

namespace nnemu {
namespace {

class FaultyBuffer final : public DeviceBuffer {
 public:
  FaultyBuffer(std::shared_ptr<Injector> injector, FaultSchedule& schedule, CallTarget roles,
               OperandType type, BufferToken token, std::shared_ptr<DeviceBuffer> inner)
      : injector_(std::move(injector)),
        schedule_(schedule),
        generation_(injector_->generation()),
        roles_(std::move(roles)),
        type_(std::move(type)),
        token_(token),
        inner_(std::move(inner)) {}

  BufferToken token() const override { return token_; }

  DriverStatus copy_to(std::span<std::byte> destination, Reply<Answer<Nothing>> reply) override {
    return copy(
        std::move(reply), [&](auto relay) { return inner_->copy_to(destination, std::move(relay)); },
        [destination] { return destination; });
  }

  DriverStatus copy_from(std::span<const std::byte> source, const Dimensions& dimensions,
                         Reply<Answer<Nothing>> reply) override {
    return copy(
        std::move(reply), [&](auto relay) { return inner_->copy_from(source, dimensions, std::move(relay)); },
        [this] { return injector_->hardware()->buffer_bytes(token_); });
  }

 private:
  // `launch` starts the real copy, and `written` returns the bytes of its destination once it has ended.
  DriverStatus copy(Reply<Answer<Nothing>> reply, std::function<DriverStatus(Reply<Answer<Nothing>>)> launch,
                    std::function<std::span<std::byte>()> written) {
    const std::optional<FiredFaults> fired_faults =
        injector_->begin_call(schedule_, generation_, {Call::kCopy, roles_});
    if (!fired_faults) return DriverStatus::kDeadObject;
    if (!*fired_faults && !schedule_.serves_stale_outputs()) return launch(std::move(reply));
    const auto modify = [this, fired_faults = *fired_faults, written = std::move(written)](Answer<Nothing>&) {
      const Corrupt* kind = fired_faults.as<Corrupt>();
      const std::span<std::byte> bytes = written();
      const std::vector<std::byte> previous = std::exchange(last_copied_, {bytes.begin(), bytes.end()});
      if (kind != nullptr) corrupt(*kind, type_, bytes, *fired_faults.random, previous);
    };
    return injector_->intercept<Nothing>(*fired_faults, {}, std::move(reply), {std::move(launch), modify});
  }

  std::shared_ptr<Injector> injector_;
  FaultSchedule& schedule_;
  Injector::Generation generation_;
  // The models that the buffer was allocated for, which a fault's `matching` is tested against.
  CallTarget roles_;
  OperandType type_;
  BufferToken token_;
  std::shared_ptr<DeviceBuffer> inner_;
  // The uncorrupted bytes of the previous copy, which `corrupt: stale` returns.
  std::vector<std::byte> last_copied_;
};

class FaultyDevice final : public Device {
 public:
  using Prepared = std::shared_ptr<PreparedModel>;
  using Buffer = std::shared_ptr<DeviceBuffer>;

  FaultyDevice(std::shared_ptr<Injector> injector, FaultSchedule& schedule, std::shared_ptr<Device> driver)
      : injector_(std::move(injector)), schedule_(schedule), driver_(std::move(driver)) {}

  Answer<DeviceProperties> connect(std::function<void()> on_death) override {
    return injector_->connect(schedule_, *driver_, std::move(on_death));
  }

  void when_running(std::function<void()> callback) override {
    injector_->when_running([this, callback = std::move(callback)] { driver_->when_running(callback); });
  }

  DriverStatus wait(Reply<Answer<Nothing>> reply) override {
    CallTarget nothing;
    return call<Nothing>(
        {Call::kWait, nothing}, std::move(reply), [&](auto relay) { return driver_->wait(std::move(relay)); },
        [](const FiredFaults&, Nothing&) {});
  }

  DriverStatus supported_operations(const SharedModel& model,
                                    Reply<Answer<std::vector<bool>>> reply) override {
    CallTarget call_target({model});
    return call<std::vector<bool>>(
        {Call::kSupportedOperations, call_target}, std::move(reply),
        [&](auto relay) { return driver_->supported_operations(model, std::move(relay)); },
        [](const FiredFaults& fired_faults, std::vector<bool>& supported) {
          if (fired_faults.is(Malformed::kWrongLength)) supported.push_back(true);
        });
  }

  DriverStatus prepare(const PrepareRequest& request, Reply<Answer<Prepared>> reply) override {
    return prepare(Call::kPrepare, &Device::prepare, request, std::move(reply));
  }

  DriverStatus prepare_from_cache(const PrepareRequest& request, Reply<Answer<Prepared>> reply) override {
    return prepare(Call::kPrepareFromCache, &Device::prepare_from_cache, request, std::move(reply));
  }

  DriverStatus allocate(const AllocateRequest& request, Reply<Answer<Buffer>> reply) override {
    // The wrapped driver must be given its own prepared models, not the wrappers.
    const auto unwrapped = std::make_shared<AllocateRequest>(request);
    std::vector<SharedModel> models;
    for (BufferRole& role : unwrapped->roles) {
      const auto wrapper = std::dynamic_pointer_cast<FaultyModel>(role.model);
      if (!wrapper) continue;
      models.push_back(wrapper->model());
      role.model = wrapper->inner();
    }
    CallTarget roles(std::move(models));
    return call<Buffer>(
        {Call::kAllocate, roles, request.origin}, std::move(reply),
        [&](auto relay) { return driver_->allocate(*unwrapped, std::move(relay)); },
        [this, roles, unwrapped](const FiredFaults& fired_faults, Buffer& buffer) {
          if (!buffer) return;
          const BufferToken token =
              fired_faults.is(Malformed::kZeroToken) ? BufferToken::kNone : buffer->token();
          buffer =
              std::make_shared<FaultyBuffer>(injector_, schedule_, roles, unwrapped->type, token, buffer);
        });
  }

 private:
  template <class T>
  DriverStatus call(const FaultSite& site, Reply<Answer<T>> reply,
                    std::function<DriverStatus(Reply<Answer<T>>)> launch,
                    std::function<void(const FiredFaults&, T&)> modify) {
    const std::optional<FiredFaults> fired_faults =
        injector_->begin_call(schedule_, injector_->generation(), site);
    if (!fired_faults) return DriverStatus::kDeadObject;
    return injector_->intercept<T>(
        *fired_faults, site.origin, std::move(reply),
        {std::move(launch), [fired_faults = *fired_faults, modify = std::move(modify)](Answer<T>& answer) {
           modify(fired_faults, answer.value);
         }});
  }

  DriverStatus prepare(Call kind, decltype(&Device::prepare) method, const PrepareRequest& request,
                       Reply<Answer<Prepared>> reply) {
    CallTarget call_target({request.model});
    return call<Prepared>(
        {kind, call_target, request.origin}, std::move(reply),
        [&](auto relay) { return (*driver_.*method)(request, std::move(relay)); },
        [this, &request](const FiredFaults&, Prepared& prepared) {
          if (prepared) prepared = std::make_shared<FaultyModel>(injector_, schedule_, request, prepared);
        });
  }

  std::shared_ptr<Injector> injector_;
  FaultSchedule& schedule_;
  std::shared_ptr<Device> driver_;
};

}  // namespace

std::shared_ptr<Device> with_faults(const WorldContext& world_context, DeviceIndex index,
                                    std::shared_ptr<VirtualDevice> hardware,
                                    const DriverFactory& driver_for) {
  const Scenario& scenario = world_context.scenario;
  const bool has_faults =
      std::ranges::count(scenario.faults, scenario.device(index).name, &FaultSpec::device) > 0;
  if (!has_faults && !driver_for) return hardware;
  const auto injector = std::make_shared<Injector>(world_context, index, std::move(hardware));
  std::shared_ptr<Device> driver = driver_for ? driver_for(index, injector) : injector->hardware();
  if (!has_faults) return driver;
  return with_faults(injector, injector->add_schedule(), std::move(driver));
}

std::shared_ptr<Device> with_faults(std::shared_ptr<Injector> injector, FaultSchedule& schedule,
                                    std::shared_ptr<Device> driver) {
  return std::make_shared<FaultyDevice>(std::move(injector), schedule, std::move(driver));
}

}  // namespace nnemu
