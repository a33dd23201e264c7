#include "tests/mock_devices/driver_failures/sites.h"

namespace nnemu::mock {
namespace {

// Calls `use` with the expectation of any call at the site.
void expect_at(MockDevice& npu, Site site, const auto& use) {
  switch (site) {
    case Site::kWait:
      return use(EXPECT_CALL(npu, wait));
    case Site::kSupportQuery:
      return use(EXPECT_CALL(npu, supported_operations));
    case Site::kPrepare:
      return use(EXPECT_CALL(npu, prepare));
    case Site::kPrepareFromCache:
      return use(EXPECT_CALL(npu, prepare_from_cache));
    case Site::kAllocate:
      return use(EXPECT_CALL(npu, allocate));
    case Site::kExecute:
    case Site::kExecuteAtLevel2:
    case Site::kStartCompute:
    case Site::kComputeReusable:
      return use(EXPECT_CALL(npu.model, execute));
    case Site::kFencedLaunch:
      return use(EXPECT_CALL(npu.model, execute_fenced));
    case Site::kFence:
      return use(EXPECT_CALL(npu.model, fence));
    case Site::kCreateReusable:
      return use(EXPECT_CALL(npu.model, create_reusable));
    case Site::kCreateBurst:
      return use(EXPECT_CALL(npu.model, create_burst));
    case Site::kBurstAtLevel4:
    case Site::kBurst:
      return use(EXPECT_CALL(npu.burst, execute));
    case Site::kCopyIn:
      return use(EXPECT_CALL(npu.buffer, copy_from));
    case Site::kCopyOut:
      return use(EXPECT_CALL(npu.buffer, copy_to));
  }
}

}  // namespace

const SiteFacts& facts_of(Site site) {
  static constexpr SiteFacts kFacts[] = {{"Wait", Call::kWait},
                                         {"SupportQuery", Call::kSupportedOperations},
                                         {"Prepare", Call::kPrepare},
                                         {"PrepareFromCache", Call::kPrepareFromCache},
                                         {"Allocate", Call::kAllocate},
                                         {"Execute", Call::kExecute},
                                         {"ExecuteAtLevel2", Call::kExecute, 2},
                                         {"StartCompute", Call::kExecute},
                                         {"FencedLaunch", Call::kExecute},
                                         {"Fence", Call::kFence},
                                         {"CreateReusable", Call::kExecute},
                                         {"ComputeReusable", Call::kExecute},
                                         {"CreateBurst", Call::kExecute},
                                         {"BurstAtLevel4", Call::kExecute, 4},
                                         {"Burst", Call::kExecute},
                                         {"CopyIn", Call::kCopy},
                                         {"CopyOut", Call::kCopy}};
  return kFacts[position(site)];
}

int application_sees(Site site, Devices devices, int mapped) {
  const bool named = devices == Devices::kNamed;
  const int through_event = mapped == ANEURALNETWORKS_DEAD_OBJECT ? ANEURALNETWORKS_OP_FAILED : mapped;
  switch (site) {
    case Site::kWait:
    case Site::kCopyIn:
    case Site::kCopyOut:
      return mapped;
    case Site::kSupportQuery:
      return named && mapped != kOk ? ANEURALNETWORKS_BAD_DATA : kOk;
    case Site::kPrepareFromCache:
    case Site::kCreateBurst:
      return kOk;
    case Site::kPrepare:
      return named || mapped == ANEURALNETWORKS_BAD_DATA ? mapped : kOk;
    case Site::kStartCompute:
      return named ? through_event : kOk;
    case Site::kFence:
      return through_event;
    default:
      return named ? mapped : kOk;
  }
}

void SiteTest::use_level(int feature_level) {
  use_devices({{.name = "npu", .feature_level = static_cast<FeatureLevel>(feature_level)}});
}

void SiteTest::arm(Site site, const Fault& fault) {
  expect_at(npu(), site, [&](auto& expectation) { expectation.WillRepeatedly(fault); });
}

void SiteTest::arm_once(Site site, const Fault& fault) {
  expect_at(npu(), site, [&](auto& expectation) { expectation.WillOnce(fault).WillRepeatedly(work()); });
}

int SiteTest::finish(Devices devices, bool cached) {
  compilation =
      devices == Devices::kNamed ? create_compilation(rectifier(), {"npu"}) : create_compilation(rectifier());
  constexpr std::uint8_t kToken[32] = {};
  if (cached) ANeuralNetworksCompilation_setCaching(compilation.get(), cache_.path().c_str(), kToken);
  return ANeuralNetworksCompilation_finish(compilation.get());
}

int SiteTest::reach(Site site, Devices devices, const std::function<void()>& prepare_failure) {
  use_level(facts_of(site).feature_level);
  EXPECT_EQ(finish(devices, site == Site::kPrepareFromCache), kOk);
  if (site >= Site::kAllocate) job.emplace(compilation);
  if (site >= Site::kCopyIn) {
    EXPECT_EQ(job->allocate(allocated), kOk);
    EXPECT_EQ(ANeuralNetworksMemory_copy(job->memory.get(), allocated.get()), kOk);
  }
  calls_before_ = calls().size();
  prepare_failure();
  return make_call(site, devices);
}

int SiteTest::make_call(Site site, Devices devices) {
  switch (site) {
    case Site::kWait:
      return ANeuralNetworksDevice_wait(find_device("npu"));
    case Site::kSupportQuery:
    case Site::kPrepare:
    case Site::kPrepareFromCache:
      return finish(devices, site == Site::kPrepareFromCache);
    case Site::kAllocate:
      return job->allocate(allocated);
    case Site::kCreateReusable:
    case Site::kComputeReusable:
      ANeuralNetworksExecution_setReusable(job->execution.get(), true);
      return job->compute();
    case Site::kExecute:
    case Site::kExecuteAtLevel2:
      return job->compute();
    case Site::kStartCompute:
      EXPECT_EQ(job->start(), kOk);
      return job->wait();
    case Site::kFencedLaunch:
      return job->launch();
    case Site::kFence:
      EXPECT_EQ(job->launch(), kOk);
      return job->wait();
    case Site::kCreateBurst:
    case Site::kBurstAtLevel4:
    case Site::kBurst:
      return job->compute_in_burst();
    case Site::kCopyIn:
      return ANeuralNetworksMemory_copy(job->memory.get(), allocated.get());
    case Site::kCopyOut:
      return ANeuralNetworksMemory_copy(allocated.get(), job->memory.get());
  }
  return -1;
}

std::vector<DriverStatus> SiteTest::reported(Call call) {
  const std::vector<CallRecord> all = calls();
  std::vector<DriverStatus> statuses;
  for (const CallRecord& made : std::span(all).subspan(calls_before_)) {
    if (made.device == "npu" && made.call == call) statuses.push_back(made.status);
  }
  return statuses;
}

}  // namespace nnemu::mock
