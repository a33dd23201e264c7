#pragma once

#include <functional>
#include <string>

#include "tests/support/files.h"
#include "tests/support/kit_job.h"

namespace nnemu::mock {

// A site is a driver call together with a way for an application to cause it.
enum class Site {
  kWait,
  kSupportQuery,
  kPrepare,
  kPrepareFromCache,
  kAllocate,
  kExecute,
  kExecuteAtLevel2,
  kStartCompute,
  kFencedLaunch,
  kFence,
  kCreateReusable,
  kComputeReusable,
  kCreateBurst,
  kBurstAtLevel4,
  kBurst,
  kCopyIn,
  kCopyOut,
};

struct SiteFacts {
  const char* name;
  Call call;  // This is the call's name in reports.
  int feature_level = 8;
};
const SiteFacts& facts_of(Site site);

// Whether the application lets the runtime choose, or names the device and so turns fallback off.
enum class Devices { kAny, kNamed };

// Returns the code that the application gets when the call at `site` fails with a status that maps to
// `mapped`.
int application_sees(Site site, Devices devices, int mapped);

class SiteTest : public NnapiTest {
 protected:
  void use_level(int feature_level);
  // These apply the fault to every call at the site, or only to the first.
  void arm(Site site, const Fault& fault);
  void arm_once(Site site, const Fault& fault);

  // Does the set-up that the call needs, runs `prepare_failure`, and then makes the call. Returns its result
  // code.
  int reach(Site site, Devices devices, const std::function<void()>& prepare_failure);

  // Returns how the runtime recorded each call of that kind to the npu since `prepare_failure`.
  std::vector<DriverStatus> reported(Call call);

  MockDevice& npu() { return device("npu"); }

  Owned<ANeuralNetworksCompilation> compilation;
  std::optional<Job> job;
  Owned<ANeuralNetworksMemory> allocated;

 private:
  int finish(Devices devices, bool cached);
  int make_call(Site site, Devices devices);

  test::ScratchFolder cache_;
  std::size_t calls_before_ = 0;
};

}  // namespace nnemu::mock
