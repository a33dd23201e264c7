#include "mock_devices/mocks/response_applier.h"

#include <utility>

#include "emulator/simulation/faults/faulty_device.h"

namespace nnemu::mock {
namespace {

void fail_as_impossible(const ResponseBase& response, std::string_view what, std::string_view call) {
  ADD_FAILURE_AT(response.where.file_name(), static_cast<int>(response.where.line()))
      << "'" << what << "' cannot happen to " << call;
}

}  // namespace

MockResponseApplier::MockResponseApplier(ProgramHost& host, DeviceIndex index, MockDevice& mocks,
                                         std::shared_ptr<Injector> injector)
    : host_(host),
      mocks_(mocks),
      random_(host.world().scenario().seed, "mock", host.world().scenario().device(index).name),
      injector_(std::move(injector)) {
  FaultSchedule& schedule = injector_->add_schedule();
  schedule.follow([this](const FaultSite& site) { return consult(site); });
  device_ = with_faults(injector_, schedule, injector_->hardware());
}

FiredFaults MockResponseApplier::faults_of(const ResponseBase& response, std::string_view call,
                                           const EffectFilter& possible) {
  FiredFaults fired_faults{.random = &random_};
  for (const Effect& effect : response.effects) {
    if (!possible(effect)) {
      fail_as_impossible(response, to_string(effect), fmt::format("this {} call", call));
    } else if (const auto* delay = std::get_if<Delay>(&effect)) {
      fired_faults.add_delay(delay->duration.draw(random_));
    } else if (fired_faults.effect == nullptr) {
      fired_faults.effect = &effects_.emplace_back(effect);
    } else {
      fail_as_impossible(
          response, to_string(effect),
          fmt::format("a call that already has the effect '{}'", to_string(*fired_faults.effect)));
    }
  }
  return fired_faults;
}

FiredFaults MockResponseApplier::faults_of_immediate_call(const ResponseBase& response,
                                                          Malformed particular) {
  if (response.latch) fail_as_impossible(response, "hold", "this instant call");
  return faults_of(response, "instant", [particular](const Effect& effect) {
    const FiredFaults fired_faults{.effect = &effect};
    return fired_faults.as<Fail>() != nullptr || fired_faults.as<Crash>() != nullptr ||
           fired_faults.is(Malformed::kBadStatus) || fired_faults.is(particular);
  });
}

DriverStatus MockResponseApplier::refuse_at_launch(const ResponseBase& response) {
  constexpr std::string_view kRefused =
      "a call that is refused at launch; to fail it later, use fail_on_return";
  for (const Effect& effect : response.effects) {
    if (!std::holds_alternative<Fail>(effect)) fail_as_impossible(response, to_string(effect), kRefused);
  }
  if (response.latch) fail_as_impossible(response, "hold", kRefused);
  return *response.launch_error;
}

void MockResponseApplier::expect_fence(const Origin& origin, std::shared_ptr<Response<Nothing>> response) {
  fences_[{origin.client, origin.execution}] = std::move(response);
}

FiredFaults MockResponseApplier::consult(const FaultSite& site) {
  if (site.call != Call::kFence) return std::exchange(next_, {});
  const auto entry = fences_.extract({site.origin.client, site.origin.execution});
  NNEMU_ASSERT(!entry.empty());
  Response<Nothing>& response = *entry.mapped();
  mocks_.model.fence(response);
  // A fence has only one answer, so an error at launch and an error on return are the same.
  if (response.launch_error) response.effects.emplace_back(Fail{*response.launch_error});
  if (!response.edits.empty())
    fail_as_impossible(response, "tamper", "a fence; use tamper on query_fence instead");
  return faults_of(response, "fence", [](const Effect& effect) { return can_happen(Call::kFence, effect); });
}

void MockResponseApplier::deliver_when_released(const ResponseBase& response, std::function<void()> deliver) {
  if (!response.latch) return deliver();
  // The latch may outlive the phone, so the answer is kept here, and the latch gets only a weak reference.
  const auto entry_position = held_.insert(held_.end(), std::move(deliver));
  ++host_.held_answers().count;
  response.latch->when_released([owner = weak_from_this(), entry_position] {
    const std::shared_ptr<MockResponseApplier> self = owner.lock();
    if (!self || self->host_.retired()) return;
    ProgramHost& host = self->host_;
    host.locked([&] {
      host.world().loop().schedule({}, std::move(*entry_position));
      self->held_.erase(entry_position);
      --host.held_answers().count;
    });
  });
}

}  // namespace nnemu::mock
