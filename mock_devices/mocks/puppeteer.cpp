#include "mock_devices/mocks/puppeteer.h"

#include <utility>

#include "emulator/simulation/faults/faulty_device.h"

namespace nnemu::mock {
namespace {

void fail_as_impossible(const Deviation& deviation, std::string_view what, std::string_view call) {
  ADD_FAILURE_AT(deviation.where.file_name(), static_cast<int>(deviation.where.line()))
      << "'" << what << "' cannot happen to " << call;
}

}  // namespace

Puppeteer::Puppeteer(Session& session, DeviceIndex index, MockDevice& mocks,
                     std::shared_ptr<Injector> injector)
    : session_(session),
      mocks_(mocks),
      random_(session.world().scenario().seed, "mock", session.world().scenario().device(index).name),
      injector_(std::move(injector)) {
  FaultSchedule& schedule = injector_->add_schedule();
  schedule.follow([this](const FaultSite& site) { return consult(site); });
  device_ = with_faults(injector_, schedule, injector_->hardware());
}

FiredFaults Puppeteer::mishap_of(const Deviation& deviation, std::string_view call,
                                 const Possible& possible) {
  FiredFaults fired_faults{.random = &random_};
  for (const Effect& effect : deviation.effects) {
    if (!possible(effect)) {
      fail_as_impossible(deviation, to_string(effect), fmt::format("this {} call", call));
    } else if (const auto* delay = std::get_if<Delay>(&effect)) {
      fired_faults.add_delay(delay->duration.draw(random_));
    } else if (fired_faults.effect == nullptr) {
      fired_faults.effect = &effects_.emplace_back(effect);
    } else {
      fail_as_impossible(deviation, to_string(effect),
                         fmt::format("a call that already meets '{}'", to_string(*fired_faults.effect)));
    }
  }
  return fired_faults;
}

FiredFaults Puppeteer::mishap_at_once(const Deviation& deviation, Malformed particular) {
  if (deviation.latch) fail_as_impossible(deviation, "hold", "this instant call");
  return mishap_of(deviation, "instant", [particular](const Effect& effect) {
    const FiredFaults fired_faults{.effect = &effect};
    return fired_faults.as<Fail>() != nullptr || fired_faults.as<Crash>() != nullptr ||
           fired_faults.is(Malformed::kBadStatus) || fired_faults.is(particular);
  });
}

DriverStatus Puppeteer::refuse_at_launch(const Deviation& deviation) {
  constexpr std::string_view kRefused = "a call that is refused at launch; fail_on_return comes later";
  for (const Effect& effect : deviation.effects) {
    if (!std::holds_alternative<Fail>(effect)) fail_as_impossible(deviation, to_string(effect), kRefused);
  }
  if (deviation.latch) fail_as_impossible(deviation, "hold", kRefused);
  return *deviation.launch_error;
}

void Puppeteer::expect_fence(const Origin& origin, std::shared_ptr<Response<Nothing>> response) {
  fences_[{origin.client, origin.execution}] = std::move(response);
}

FiredFaults Puppeteer::consult(const FaultSite& site) {
  if (site.call != Call::kFence) return std::exchange(next_, {});
  const auto entry = fences_.extract({site.origin.client, site.origin.execution});
  NNEMU_ASSERT(!entry.empty());
  Response<Nothing>& response = *entry.mapped();
  mocks_.model.fence(response);
  // A fence has one answer, so an error is the same whenever it is meant to come.
  if (response.launch_error) response.effects.emplace_back(Fail{*response.launch_error});
  if (!response.edits.empty()) fail_as_impossible(response, "tamper", "a fence; tamper with query_fence");
  return mishap_of(response, "fence", [](const Effect& effect) { return can_happen(Call::kFence, effect); });
}

void Puppeteer::pass(const Deviation& deviation, std::function<void()> deliver) {
  if (!deviation.latch) return deliver();
  // The latch may outlive the world, so it does not get the answer itself.
  const auto place = held_.insert(held_.end(), std::move(deliver));
  ++session_.withheld().answers;
  deviation.latch->when_released([owner = weak_from_this(), place] {
    const std::shared_ptr<Puppeteer> self = owner.lock();
    if (!self || self->session_.retired()) return;
    Session& session = self->session_;
    session.locked([&] {
      session.world().loop().schedule({}, std::move(*place));
      self->held_.erase(place);
      --session.withheld().answers;
    });
  });
}

}  // namespace nnemu::mock
