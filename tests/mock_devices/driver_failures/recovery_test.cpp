// After a driver crash, each of the five calls on a device reconnects once and is retried once.

#include "emulator/host/program_host.h"
#include "tests/mock_devices/driver_failures/sites.h"

namespace nnemu::mock {
namespace {

using testing::DoAll;
using testing::ElementsAre;
using Statuses = std::vector<DriverStatus>;

class Recovery : public SiteTest, public testing::WithParamInterface<Site> {
 protected:
  // The call finds the driver dead, and `prepare_return` says how it comes back.
  void expect_after_death(const std::function<void()>& prepare_return, const Statuses& statuses, int mapped) {
    const int code = reach(GetParam(), Devices::kNamed, [&] {
      prepare_return();
      arm_once(GetParam(), dead_object());
    });
    EXPECT_EQ(code, application_sees(GetParam(), Devices::kNamed, mapped));
    EXPECT_EQ(reported(facts_of(GetParam()).call), statuses);
  }
};

TEST_P(Recovery, IsNotTriedAfterSuccess) {
  EXPECT_EQ(reach(GetParam(), Devices::kNamed, [&] { EXPECT_CALL(npu(), connect).Times(0); }), kOk);
  EXPECT_EQ(reported(facts_of(GetParam()).call), Statuses{DriverStatus::kNone});
}

TEST_P(Recovery, GivesTheSecondResultOfAnIdenticalDriver) {
  expect_after_death([&] { EXPECT_CALL(npu(), connect).Times(1); },
                     {DriverStatus::kDeadObject, DriverStatus::kNone}, kOk);
}

TEST_P(Recovery, ThatFailsReturnsDeadObjectAndNotItsOwnError) {
  expect_after_death(
      [&] { EXPECT_CALL(npu(), connect).WillOnce(fail_at_launch(DriverStatus::kDeviceUnavailable)); },
      {DriverStatus::kDeadObject}, ANEURALNETWORKS_DEAD_OBJECT);
}

TEST_P(Recovery, DisablesADriverThatCameBackDifferent) {
  using Said = Answer<DeviceProperties>&;
  const std::function<void(Said)> changes[] = {
      [](Said said) { said.value.name = "other"; },
      [](Said said) { said.value.version = "2"; },
      [](Said said) { said.value.feature_level = FeatureLevel::k5; },
      [](Said said) { said.value.type = DeviceType::kGpu; },
      [](Said said) { said.value.extensions = {{"com.acme"}}; },
      [](Said said) { said.value.performance.relaxed.power = 3; },
  };
  for (const auto& change : changes) {
    SCOPED_TRACE(&change - changes);
    expect_after_death([&] { EXPECT_CALL(npu(), connect).WillOnce(tamper<DeviceProperties>(change)); },
                       {DriverStatus::kDeadObject}, ANEURALNETWORKS_OP_FAILED);
    EXPECT_EQ(ANeuralNetworksDevice_wait(find_device("npu")), ANEURALNETWORKS_OP_FAILED);
    EXPECT_EQ(compile(rectifier(), {"npu"}), nullptr);
    EXPECT_THAT(last_compilation(), failed_with(ANEURALNETWORKS_BAD_DATA));
    job.reset();
    compilation.reset();
  }
}

INSTANTIATE_TEST_SUITE_P(, Recovery,
                         testing::Values(Site::kWait, Site::kSupportQuery, Site::kPrepare,
                                         Site::kPrepareFromCache, Site::kAllocate),
                         [](const auto& test) { return facts_of(test.param).name; });

// These tests call the runtime directly, to reach states that no sequence of NNAPI calls on one thread can.
class DirectCall : public SiteTest {
 protected:
  Connection& connection() {
    return *host().locked([&] { return host().runtime().find_device("npu"); });
  }
  template <class T>
  T finish(Task<T> task) {
    return host().locked([&] { return host().block_on(std::move(task)); });
  }
  void disable() {
    connection();
    EXPECT_CALL(npu(), wait).WillOnce(inject(Crash{0ms, "2"}));
    EXPECT_EQ(finish(connection().wait()).code(), ResultCode::kOpFailed);
  }
};

TEST_F(DirectCall, CallsThatSeeOneCrashShareOneReconnection) {
  Connection& driver = connection();
  EXPECT_CALL(npu(), connect).Times(1);
  EXPECT_CALL(npu(), prepare).Times(3).WillOnce(DoAll(delay(1ms), crash(0ms))).WillRepeatedly(work());
  EXPECT_CALL(npu(), wait).WillOnce(hang()).WillOnce(work());
  auto preparing = driver.prepare({rectifier()});
  auto waiting = driver.wait();
  preparing.start();
  waiting.start();
  run_until_idle();
  ASSERT_TRUE(preparing.done() && waiting.done());
  EXPECT_TRUE(preparing.result().ok());
  EXPECT_TRUE(waiting.result().ok());
  EXPECT_TRUE(finish(driver.prepare({rectifier()})).ok());
}

TEST_F(DirectCall, ADisabledDeviceMakesObjectsWhoseEveryUseFails) {
  disable();
  for (const auto& made : {finish(connection().prepare({rectifier()})),
                           finish(connection().prepare_from_cache({rectifier()}))}) {
    ASSERT_TRUE(made.ok());
    PreparedModel& prepared = **made;
    EXPECT_EQ((Statuses{prepared.execute({}, nullptr), prepared.execute_fenced({}, nullptr),
                        prepared.create_burst().status, prepared.create_reusable({}).status}),
              Statuses(4, DriverStatus::kGeneralFailure));
  }
  const auto buffer = finish(connection().allocate({float32({4})}));
  ASSERT_TRUE(buffer.ok());
  EXPECT_EQ(finish(connection().copy_to(**buffer, {})).code(), ResultCode::kOpFailed);
  EXPECT_EQ(finish(connection().copy_from(**buffer, {}, {})).code(), ResultCode::kOpFailed);
}

TEST_F(DirectCall, WhatIsInvalidOrAboveTheLevelNeverReachesTheDriver) {
  use_level(2);
  EXPECT_CALL(npu(), prepare).Times(0);
  EXPECT_CALL(npu(), prepare_from_cache).Times(0);
  EXPECT_CALL(npu(), allocate).Times(0);
  EXPECT_CALL(npu(), supported_operations).Times(0);
  EXPECT_EQ(finish(connection().prepare_from_cache({rectifier()})).status().code(), ResultCode::kOpFailed);
  EXPECT_EQ(finish(connection().allocate({float32({4})})).status().code(), ResultCode::kOpFailed);
  EXPECT_EQ(finish(connection().prepare({rectifier(), static_cast<Preference>(-1)})).status().code(),
            ResultCode::kOpFailed);
  EXPECT_EQ(compile(chain(float32({4}), {Op::kAbs}), {"npu"}), nullptr);
}

TEST_F(DirectCall, AMissingDriverIsAnInvalidArgument) {
  host().locked([&] {
    Connection missing({}, nullptr, false, host().world().loop(), host().runtime().observer());
    EXPECT_FALSE(missing.connect().ok());
  });
  EXPECT_THAT(calls(), ElementsAre(is_call("npu", Call::kConnect, DriverStatus::kInvalidArgument)));
}

}  // namespace
}  // namespace nnemu::mock
