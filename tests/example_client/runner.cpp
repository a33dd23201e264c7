#include "runner.h"

namespace {

constexpr int kOk = ANEURALNETWORKS_NO_ERROR;

const ANeuralNetworksDevice* first_device_of(std::int32_t wanted_type) {
  std::uint32_t count = 0;
  ANeuralNetworks_getDeviceCount(&count);
  for (std::uint32_t index = 0; index < count; ++index) {
    ANeuralNetworksDevice* device = nullptr;
    std::int32_t type = ANEURALNETWORKS_DEVICE_UNKNOWN;
    ANeuralNetworks_getDevice(index, &device);
    ANeuralNetworksDevice_getType(device, &type);
    if (type == wanted_type) return device;
  }
  return nullptr;
}

bool is_worth_retrying(int code) {
  return code == ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT ||
         code == ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT || code == ANEURALNETWORKS_DEAD_OBJECT;
}

}  // namespace

int Runner::run(std::span<const float> input, std::span<float> output) {
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const int code = run_on(ANEURALNETWORKS_DEVICE_ACCELERATOR, on_accelerator_, input, output);
    if (code == kOk) return kOk;
    // A compilation dies with its driver, and stays dead when the driver is back.
    if (code == ANEURALNETWORKS_DEAD_OBJECT) on_accelerator_.reset();
    if (!is_worth_retrying(code)) break;
  }
  return run_on(ANEURALNETWORKS_DEVICE_CPU, on_cpu_, input, output);
}

int Runner::compile(std::int32_t device_type, Compilation& compilation) const {
  const ANeuralNetworksDevice* device = first_device_of(device_type);
  if (device == nullptr) return ANEURALNETWORKS_UNAVAILABLE_DEVICE;
  ANeuralNetworksCompilation* created = nullptr;
  int code = ANeuralNetworksCompilation_createForDevices(model_, &device, 1, &created);
  compilation.reset(created);
  if (code == kOk) code = ANeuralNetworksCompilation_finish(created);
  if (code != kOk) compilation.reset();
  return code;
}

int Runner::run_on(std::int32_t device_type, Compilation& compilation, std::span<const float> input,
                   std::span<float> output) const {
  int code = compilation ? kOk : compile(device_type, compilation);
  ANeuralNetworksExecution* execution = nullptr;
  if (code == kOk) code = ANeuralNetworksExecution_create(compilation.get(), &execution);
  if (code == kOk)
    code = ANeuralNetworksExecution_setInput(execution, 0, nullptr, input.data(), input.size_bytes());
  if (code == kOk)
    code = ANeuralNetworksExecution_setOutput(execution, 0, nullptr, output.data(), output.size_bytes());
  if (code == kOk) code = ANeuralNetworksExecution_compute(execution);
  ANeuralNetworksExecution_free(execution);
  return code;
}
