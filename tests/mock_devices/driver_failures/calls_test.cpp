// These tests apply every kind of failure to every driver call, and check what the runtime records and what
// the application sees.

#include "tests/mock_devices/driver_failures/sites.h"

namespace nnemu::mock {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::IsEmpty;
using testing::Not;

struct Failure {
  std::string name;
  Fault fault;
  DriverStatus reported = DriverStatus::kGeneralFailure;
  int mapped = ANEURALNETWORKS_OP_FAILED;
};

std::vector<Failure> error_statuses() {
  using enum DriverStatus;
  const std::pair<DriverStatus, int> mapping[] = {
      {kDeviceUnavailable, ANEURALNETWORKS_UNAVAILABLE_DEVICE},
      {kGeneralFailure, ANEURALNETWORKS_OP_FAILED},
      {kInvalidArgument, ANEURALNETWORKS_BAD_DATA},
      {kMissedDeadlineTransient, ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT},
      {kMissedDeadlinePersistent, ANEURALNETWORKS_MISSED_DEADLINE_PERSISTENT},
      {kResourceExhaustedTransient, ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT},
      {kResourceExhaustedPersistent, ANEURALNETWORKS_RESOURCE_EXHAUSTED_PERSISTENT}};
  std::vector<Failure> failures;
  for (const auto& [status, mapped] : mapping) {
    failures.push_back({fmt::format("{}_AtLaunch", name_of(status)), fail_at_launch(status), status, mapped});
    failures.push_back({fmt::format("{}_OnReturn", name_of(status)), fail_on_return(status), status, mapped});
  }
  return failures;
}

std::vector<Failure> failures_at(Site site) {
  std::vector<Failure> failures = error_statuses();
  failures.push_back({"StatusOutsideEnum", malformed(Malformed::kBadStatus)});
  failures.push_back({"DeadObject", dead_object(), DriverStatus::kDeadObject, ANEURALNETWORKS_DEAD_OBJECT});
  if (site == Site::kBurstAtLevel4) {
    failures.push_back({"Crash", crash(0ms)});
    return failures;
  }
  failures.push_back({"Transport", transport_failure()});
  if (site != Site::kCreateBurst)
    failures.push_back({"Crash", crash(0ms), DriverStatus::kDeadObject, ANEURALNETWORKS_DEAD_OBJECT});
  for (const Site makes_object : {Site::kPrepare, Site::kPrepareFromCache, Site::kAllocate,
                                  Site::kFencedLaunch, Site::kCreateReusable, Site::kCreateBurst}) {
    if (site == makes_object) failures.push_back({"NullResult", null_result()});
  }
  if (site == Site::kSupportQuery) failures.push_back({"WrongLength", malformed(Malformed::kWrongLength)});
  if (site == Site::kAllocate) failures.push_back({"ZeroToken", malformed(Malformed::kZeroToken)});
  if (site == Site::kExecute || site == Site::kBurst)
    failures.push_back({"BadTiming", malformed(Malformed::kBadTiming)});
  return failures;
}

struct Cell {
  Site site;
  Devices devices;
  Failure failure;
};

void PrintTo(const Cell& cell, std::ostream* out) {
  *out << facts_of(cell.site).name << "_" << cell.failure.name
       << (cell.devices == Devices::kNamed ? "_NamedDevice" : "_AnyDevice");
}

std::vector<Cell> all_cells() {
  std::vector<Cell> cells;
  for (std::size_t at = 0; at <= position(Site::kCopyOut); ++at) {
    const auto site = static_cast<Site>(at);
    for (const Failure& failure : failures_at(site)) {
      for (const Devices devices : {Devices::kAny, Devices::kNamed})
        cells.push_back({site, devices, failure});
    }
  }
  return cells;
}

class FailingCall : public SiteTest, public testing::WithParamInterface<Cell> {
 protected:
  // The call succeeded although the driver failed.
  void expect_mended(Site site) {
    switch (site) {
      case Site::kSupportQuery:
      case Site::kPrepare:
        return expect_record(last_compilation(), AllOf(ran_on(kCpu), fell_back()));
      case Site::kPrepareFromCache:
        EXPECT_THAT(reported(Call::kPrepare), Contains(DriverStatus::kNone));
        return expect_record(last_compilation(), ran_on("npu"));
      case Site::kAllocate:
        EXPECT_EQ(ANeuralNetworksMemory_copy(job->memory.get(), allocated.get()), kOk);
        EXPECT_THAT(reported(Call::kCopy), IsEmpty()) << "it should be shared memory";
        return;
      case Site::kCreateBurst:
        EXPECT_EQ(job->output(), kRectified);
        return expect_record(last_execution(), AllOf(ran_on("npu"), Not(fell_back())));
      default:
        EXPECT_EQ(job->output(), kRectified);
        return expect_record(last_execution(), AllOf(ran_on(kCpu), fell_back()));
    }
  }

  void expect_aftermath_of_error(Site site) {
    if (site == Site::kFencedLaunch) {
      EXPECT_EQ(job->event, nullptr);
    } else if (site == Site::kFence) {
      expect_record(last_execution(), Not(fell_back()));
    } else if (site == Site::kCopyIn) {
      EXPECT_EQ(ANeuralNetworksMemory_copy(allocated.get(), job->memory.get()), ANEURALNETWORKS_BAD_DATA)
          << "the destination should be uninitialised";
    }
  }

 private:
  static void expect_record(const Record& record, const RecordMatcher& matcher) {
    EXPECT_THAT(record, matcher);
  }
};

TEST_P(FailingCall, IsReportedAndRecoveredFromAsOnAndroid) {
  const Site site = GetParam().site;
  const Failure& failure = GetParam().failure;
  const int code = reach(site, GetParam().devices, [&] {
    arm(site, failure.fault);
    if (site == Site::kCreateBurst) EXPECT_CALL(npu().burst, execute).Times(0);
  });

  EXPECT_EQ(code, application_sees(site, GetParam().devices, failure.mapped));
  // The reason why a burst could not be created is not reported.
  if (site != Site::kCreateBurst) {
    EXPECT_THAT(reported(facts_of(site).call), AllOf(Not(IsEmpty()), Each(failure.reported)));
  }
  if (code == kOk) {
    expect_mended(site);
  } else {
    expect_aftermath_of_error(site);
  }
  // Only calls on the device itself are retried, and only after a crash.
  const bool recovers = site <= Site::kAllocate && failure.reported == DriverStatus::kDeadObject;
  EXPECT_EQ(reported(facts_of(site).call).size(), recovers ? 2 : 1);
  EXPECT_EQ(!reported(Call::kConnect).empty(), recovers);
}

INSTANTIATE_TEST_SUITE_P(, FailingCall, testing::ValuesIn(all_cells()), testing::PrintToStringParamName());

}  // namespace
}  // namespace nnemu::mock
