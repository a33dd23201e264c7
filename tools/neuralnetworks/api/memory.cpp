#include "tools/neuralnetworks/calls.h"
#include "tools/neuralnetworks/conversions.h"
#include "tools/neuralnetworks/handles.h"

using namespace nnemu;
using namespace nnemu::c_api;

namespace {

Status add_role(ANeuralNetworksMemoryDesc& descriptor, const ANeuralNetworksCompilation* compilation,
                Direction direction, uint32_t index, float frequency) {
  NNEMU_TRY(require_non_null(compilation));
  NNEMU_TRY(require_same_session(descriptor, *compilation));
  return descriptor.object->add_role({compilation->object, direction, index}, frequency);
}

}  // namespace

int ANeuralNetworksMemory_createFromFd(size_t size, int protection, int fd, size_t offset,
                                       ANeuralNetworksMemory** memory) {
  return guarded_call([&]() -> Status {
    clear_result(memory);
    NNEMU_TRY(require_non_null(memory));
    NNEMU_TRY_VALUE(host, process::current_host());
    NNEMU_TRY_VALUE(mapped, Memory::from_fd(size, protection, fd, offset));
    *memory = new ANeuralNetworksMemory(*host, std::move(mapped));
    return {};
  });
}

int ANeuralNetworksMemory_createFromAHardwareBuffer(const AHardwareBuffer* buffer,
                                                    ANeuralNetworksMemory** memory) {
  return guarded_call([&] {
    clear_result(memory);
    NNEMU_TRY(require_non_null(buffer, memory));
    return Status(nnemu::ResultCode::kUnmappable,
                  "Linux has no hardware buffers; use ANeuralNetworksMemory_createFromFd");
  });
}

int ANeuralNetworksMemory_createFromDesc(const ANeuralNetworksMemoryDesc* descriptor,
                                         ANeuralNetworksMemory** memory) {
  clear_result(memory);
  return call_locked(descriptor, [&]() -> Status {
    NNEMU_TRY(require_non_null(memory));
    NNEMU_TRY_VALUE(allocated, descriptor->host.block_on(descriptor->object->allocate(), descriptor->object));
    *memory = new ANeuralNetworksMemory(descriptor->host, std::move(allocated));
    return {};
  });
}

int ANeuralNetworksMemory_copy(const ANeuralNetworksMemory* source,
                               const ANeuralNetworksMemory* destination) {
  return call_locked(source, [&] {
    NNEMU_TRY(require_non_null(destination));
    NNEMU_TRY(require_same_session(*source, *destination));
    return source->host.block_on(source->host.world().copy_memory(source->object, destination->object));
  });
}

void ANeuralNetworksMemory_free(ANeuralNetworksMemory* memory) { free_locked(memory); }

int ANeuralNetworksMemoryDesc_create(ANeuralNetworksMemoryDesc** descriptor) {
  return guarded_call([&]() -> Status {
    clear_result(descriptor);
    NNEMU_TRY(require_non_null(descriptor));
    NNEMU_TRY_VALUE(host, process::current_host());
    *descriptor = new ANeuralNetworksMemoryDesc(*host, std::make_shared<MemoryDescriptor>());
    return {};
  });
}

int ANeuralNetworksMemoryDesc_addInputRole(ANeuralNetworksMemoryDesc* descriptor,
                                           const ANeuralNetworksCompilation* compilation, uint32_t index,
                                           float frequency) {
  return call_locked(descriptor,
                     [&] { return add_role(*descriptor, compilation, Direction::kInput, index, frequency); });
}

int ANeuralNetworksMemoryDesc_addOutputRole(ANeuralNetworksMemoryDesc* descriptor,
                                            const ANeuralNetworksCompilation* compilation, uint32_t index,
                                            float frequency) {
  return call_locked(
      descriptor, [&] { return add_role(*descriptor, compilation, Direction::kOutput, index, frequency); });
}

int ANeuralNetworksMemoryDesc_setDimensions(ANeuralNetworksMemoryDesc* descriptor, uint32_t rank,
                                            const uint32_t* dimensions) {
  return call_locked(descriptor, [&] {
    NNEMU_TRY(require_non_null_unless_empty(dimensions, rank));
    return descriptor->object->set_dimensions(Dimensions(dimensions, dimensions + rank));
  });
}

int ANeuralNetworksMemoryDesc_finish(ANeuralNetworksMemoryDesc* descriptor) {
  return call_locked(descriptor, [&] { return descriptor->object->finish(); });
}

void ANeuralNetworksMemoryDesc_free(ANeuralNetworksMemoryDesc* descriptor) { free_locked(descriptor); }
