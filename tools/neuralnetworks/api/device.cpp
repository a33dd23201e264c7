#include <algorithm>

#include "tools/neuralnetworks/calls.h"
#include "tools/neuralnetworks/conversions.h"
#include "tools/neuralnetworks/handles.h"

using namespace nnemu;
using namespace nnemu::c_api;

namespace {

template <class Answer, class Read>
Status read_property(const ANeuralNetworksDevice* device, Answer* result, Read&& read) {
  NNEMU_TRY(require_non_null(device, result));
  return with_current_host([&](ProgramHost& host) -> Status {
    NNEMU_TRY_VALUE(connection, to_connection(host.runtime(), device));
    *result = read(connection->properties());
    return {};
  });
}

}  // namespace

int64_t ANeuralNetworks_getRuntimeFeatureLevel() { return to_api_level(kRuntimeFeatureLevel); }
uint64_t ANeuralNetworks_getDefaultLoopTimeout() { return kDefaultLoopTimeout.count(); }
uint64_t ANeuralNetworks_getMaximumLoopTimeout() { return kMaximumLoopTimeout.count(); }

int ANeuralNetworks_getDeviceCount(uint32_t* count) {
  return guarded_call([&] {
    NNEMU_TRY(require_non_null(count));
    *count = 0;
    return with_current_host([&](ProgramHost& host) {
      *count = static_cast<uint32_t>(host.runtime().devices().size());
      return Status();
    });
  });
}

int ANeuralNetworks_getDevice(uint32_t index, ANeuralNetworksDevice** device) {
  return guarded_call([&] {
    NNEMU_TRY(require_non_null(device));
    return with_current_host([&](ProgramHost& host) {
      const std::span<Connection* const> devices = host.runtime().devices();
      if (index >= devices.size())
        return bad_data("there is no device {}; there are {}", index, devices.size());
      *device = reinterpret_cast<ANeuralNetworksDevice*>(devices[index]);
      return Status();
    });
  });
}

int ANeuralNetworksDevice_getName(const ANeuralNetworksDevice* device, const char** name) {
  return guarded_call([&] {
    return read_property(device, name, [](const DeviceProperties& all) { return all.name.c_str(); });
  });
}

int ANeuralNetworksDevice_getVersion(const ANeuralNetworksDevice* device, const char** version) {
  return guarded_call([&] {
    return read_property(device, version, [](const DeviceProperties& all) { return all.version.c_str(); });
  });
}

int ANeuralNetworksDevice_getType(const ANeuralNetworksDevice* device, int32_t* type) {
  return guarded_call([&] {
    return read_property(device, type,
                         [](const DeviceProperties& all) { return static_cast<int32_t>(all.type); });
  });
}

int ANeuralNetworksDevice_getFeatureLevel(const ANeuralNetworksDevice* device, int64_t* level) {
  return guarded_call([&] {
    return read_property(device, level,
                         [](const DeviceProperties& all) { return to_api_level(all.feature_level); });
  });
}

int ANeuralNetworksDevice_getExtensionSupport(const ANeuralNetworksDevice* device, const char* extension,
                                              bool* supported) {
  return guarded_call([&] {
    NNEMU_TRY(require_non_null(extension));
    return read_property(device, supported, [&](const DeviceProperties& all) {
      return std::ranges::find(all.extensions, extension, &Extension::name) != all.extensions.end();
    });
  });
}

int ANeuralNetworksDevice_wait(const ANeuralNetworksDevice* device) {
  return guarded_call([&] {
    NNEMU_TRY(require_non_null(device));
    return with_current_host([&](ProgramHost& host) -> Status {
      NNEMU_TRY_VALUE(connection, to_connection(host.runtime(), device));
      return host.block_on(connection->wait());
    });
  });
}
