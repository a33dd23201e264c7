#include "emulator/scenario/device_spec.h"

namespace nnemu {

Names<CompileAt> names_of(CompileAt) {
  static constexpr Named<CompileAt> kNames[] = {{CompileAt::kPrepare, "prepare"},
                                                {CompileAt::kFirstExecution, "first_execution"}};
  return kNames;
}

Names<Caching> names_of(Caching) {
  using enum Caching;
  static constexpr Named<Caching> kNames[] = {
      {kOff, "off"}, {kTrustsToken, "trusts_token"}, {kChecksModel, "checks_model"}};
  return kNames;
}

Names<DelegateRules> names_of(DelegateRules) {
  static constexpr Named<DelegateRules> kNames[] = {{DelegateRules::kTfliteGpu, "tflite-gpu"}};
  return kNames;
}

DeviceSpec default_cpu_spec() {
  DeviceSpec cpu;
  cpu.name = kCpuDeviceName;
  cpu.type = DeviceType::kCpu;
  cpu.access.direct = true;
  cpu.performance = Performance::uniform({1, 1});
  cpu.latency.compute.fallback = kDefaultCpuRate;
  cpu.caching = Caching::kOff;
  return cpu;
}

}  // namespace nnemu
