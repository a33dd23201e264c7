#include "emulator/scenario/stream_spec.h"

namespace nnemu {

Names<Mode> names_of(Mode) {
  using enum Mode;
  static constexpr Named<Mode> kNames[] = {
      {kSync, "sync"}, {kAsync, "async"}, {kBurst, "burst"}, {kFenced, "fenced"}};
  return kNames;
}

Names<Framework> names_of(Framework) {
  static constexpr Named<Framework> kNames[] = {
      {Framework::kNnapi, "nnapi"}, {Framework::kTflite, "tflite"}, {Framework::kOnnxRuntime, "onnxruntime"}};
  return kNames;
}

Names<MemoryPlace> names_of(MemoryPlace) {
  static constexpr Named<MemoryPlace> kNames[] = {{MemoryPlace::kHost, "host"},
                                                  {MemoryPlace::kDevice, "device"}};
  return kNames;
}

Names<Drop> names_of(Drop) {
  static constexpr Named<Drop> kNames[] = {{Drop::kNever, "never"}, {Drop::kOldest, "oldest"}};
  return kNames;
}

Names<Metric> names_of(Metric) {
  using enum Metric;
  static constexpr Named<Metric> kNames[] = {
      {kExecutions, "executions"},
      {kOk, "ok"},
      {kWrong, "wrong"},
      {kFailed, "failed"},
      {kStuck, "stuck"},
      {kDropped, "dropped"},
      {kFallbacks, "fallbacks"},
      {kLate, "late"},
      {kRetries, "retries"},
      {kSteps, "steps"},
      {kCpuOperations, "cpu_operations"},
      {kFps, "fps"},
      {kMinFps, "min_fps"},
      {kTokensPerSecond, "tokens_per_second"},
      {kDeviceLoad, "device_load"},
      {kEnergyPerFrame, "energy_per_frame"},
      {kBatteryPerHour, "battery_per_hour"},
      {kMean, "mean"},
      {kMin, "min"},
      {kP50, "p50"},
      {kP90, "p90"},
      {kP95, "p95"},
      {kP99, "p99"},
      {kMax, "max"},
      {kFirstResult, "first_result"},
      {kFirstToken, "first_token"},
      {kFirstTokenP99, "first_token_p99"},
      {kTimeToThrottle, "time_to_throttle"},
  };
  return kNames;
}

}  // namespace nnemu
