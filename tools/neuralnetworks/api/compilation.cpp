#include <algorithm>

#include "tools/neuralnetworks/calls.h"
#include "tools/neuralnetworks/conversions.h"
#include "tools/neuralnetworks/handles.h"

using namespace nnemu;
using namespace nnemu::c_api;

namespace {

Status create_compilation(const ANeuralNetworksModel& model, std::vector<Connection*> devices,
                          ANeuralNetworksCompilation*& result) {
  result = nullptr;
  NNEMU_TRY(model.finished());
  const std::shared_ptr<Compilation> made =
      model.host.add_compilation(model.builder.model(), std::move(devices));
  result = new ANeuralNetworksCompilation(model.host, made, made->client());
  return {};
}

Status read_preference(const Compilation& compilation, Direction direction, uint32_t index,
                       uint32_t Compilation::MemoryPreference::* part, uint32_t* result) {
  NNEMU_TRY(require_non_null(result));
  NNEMU_TRY_VALUE(preference, compilation.memory_preference(direction, index));
  *result = preference.*part;
  return {};
}

constexpr auto kAlignment = &Compilation::MemoryPreference::alignment;
constexpr auto kPadding = &Compilation::MemoryPreference::padding;

}  // namespace

int ANeuralNetworksCompilation_create(ANeuralNetworksModel* model, ANeuralNetworksCompilation** compilation) {
  return call_locked(model, [&] {
    NNEMU_TRY(require_non_null(compilation));
    return create_compilation(*model, {}, *compilation);
  });
}

int ANeuralNetworksCompilation_createForDevices(ANeuralNetworksModel* model,
                                                const ANeuralNetworksDevice* const* devices,
                                                uint32_t device_count,
                                                ANeuralNetworksCompilation** compilation) {
  return call_locked(model, [&]() -> Status {
    NNEMU_TRY(require_non_null(devices, compilation));
    NNEMU_TRY_VALUE(connections, to_connections(model->host.runtime(), {devices, device_count}));
    return create_compilation(*model, std::move(connections), *compilation);
  });
}

void ANeuralNetworksCompilation_free(ANeuralNetworksCompilation* compilation) { free_locked(compilation); }

int ANeuralNetworksCompilation_setPreference(ANeuralNetworksCompilation* compilation, int32_t preference) {
  return call_locked(
      compilation, [&] { return compilation->object->set_preference(static_cast<Preference>(preference)); });
}

int ANeuralNetworksCompilation_setPriority(ANeuralNetworksCompilation* compilation, int priority) {
  return call_locked(compilation,
                     [&] { return compilation->object->set_priority(static_cast<Priority>(priority)); });
}

int ANeuralNetworksCompilation_setCaching(ANeuralNetworksCompilation* compilation, const char* directory,
                                          const uint8_t* token) {
  return call_locked(compilation, [&] {
    NNEMU_TRY(require_non_null(directory, token));
    CacheSettings cache{directory};
    std::copy_n(token, cache.token.size(), cache.token.begin());
    return compilation->object->set_caching(std::move(cache));
  });
}

int ANeuralNetworksCompilation_setTimeout(ANeuralNetworksCompilation* compilation, uint64_t duration) {
  return call_locked(compilation, [&] { return compilation->object->set_timeout(to_duration(duration)); });
}

int ANeuralNetworksCompilation_addExtensionAttribute(ANeuralNetworksCompilation* compilation,
                                                     const char* extension, uint16_t code, const void* data,
                                                     size_t length) {
  return call_locked(compilation, [&]() -> Status {
    NNEMU_TRY_VALUE(attribute, to_attribute(extension, code, data, length));
    return compilation->object->add_extension_attribute(std::move(attribute));
  });
}

int ANeuralNetworksCompilation_finish(ANeuralNetworksCompilation* compilation) {
  return call_locked(compilation, [&] {
    return compilation->host.block_on(compilation->object->finish(), compilation->object);
  });
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForInput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* alignment) {
  return call_locked(compilation, [&] {
    return read_preference(*compilation->object, Direction::kInput, index, kAlignment, alignment);
  });
}

int ANeuralNetworksCompilation_getPreferredMemoryAlignmentForOutput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* alignment) {
  return call_locked(compilation, [&] {
    return read_preference(*compilation->object, Direction::kOutput, index, kAlignment, alignment);
  });
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForInput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* padding) {
  return call_locked(compilation, [&] {
    return read_preference(*compilation->object, Direction::kInput, index, kPadding, padding);
  });
}

int ANeuralNetworksCompilation_getPreferredMemoryPaddingForOutput(
    const ANeuralNetworksCompilation* compilation, uint32_t index, uint32_t* padding) {
  return call_locked(compilation, [&] {
    return read_preference(*compilation->object, Direction::kOutput, index, kPadding, padding);
  });
}

int ANeuralNetworksBurst_create(ANeuralNetworksCompilation* compilation, ANeuralNetworksBurst** burst) {
  return call_locked(compilation, [&] { return create_from(*compilation, burst); });
}

void ANeuralNetworksBurst_free(ANeuralNetworksBurst* burst) { free_locked(burst); }
