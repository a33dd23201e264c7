#include "tools/neuralnetworks/calls.h"
#include "tools/neuralnetworks/conversions.h"
#include "tools/neuralnetworks/handles.h"

using namespace nnemu;
using namespace nnemu::c_api;

namespace {

Status add_role(ANeuralNetworksMemoryDesc& descriptor, const ANeuralNetworksCompilation* compilation,
                Direction direction, uint32_t index, float frequency) {
  NNEMU_TRY(require(compilation));
  NNEMU_TRY(require_same_session(descriptor, *compilation));
  return descriptor.object->add_role({compilation->object, direction, index}, frequency);
}

}  // namespace

int ANeuralNetworksMemory_createFromFd(size_t size, int protection, int fd, size_t offset,
                                       ANeuralNetworksMemory** memory) {
  return answer([&]() -> Status {
    clear(memory);
    NNEMU_TRY(require(memory));
    NNEMU_TRY_VALUE(session, current_session());
    NNEMU_TRY_VALUE(mapped, Memory::from_fd(size, protection, fd, offset));
    *memory = new ANeuralNetworksMemory(*session, std::move(mapped));
    return {};
  });
}

int ANeuralNetworksMemory_createFromAHardwareBuffer(const AHardwareBuffer* buffer,
                                                    ANeuralNetworksMemory** memory) {
  return answer([&] {
    clear(memory);
    NNEMU_TRY(require(buffer, memory));
    return Status(nnemu::ResultCode::kUnmappable,
                  "Linux has no hardware buffers; use ANeuralNetworksMemory_createFromFd");
  });
}

int ANeuralNetworksMemory_createFromDesc(const ANeuralNetworksMemoryDesc* descriptor,
                                         ANeuralNetworksMemory** memory) {
  clear(memory);
  return answer_inside(descriptor, [&]() -> Status {
    NNEMU_TRY(require(memory));
    NNEMU_TRY_VALUE(allocated,
                    descriptor->session.block_on(descriptor->object->allocate(), descriptor->object));
    *memory = new ANeuralNetworksMemory(descriptor->session, std::move(allocated));
    return {};
  });
}

int ANeuralNetworksMemory_copy(const ANeuralNetworksMemory* source,
                               const ANeuralNetworksMemory* destination) {
  return answer_inside(source, [&] {
    NNEMU_TRY(require(destination));
    NNEMU_TRY(require_same_session(*source, *destination));
    return source->session.block_on(source->session.world().copy_memory(source->object, destination->object));
  });
}

void ANeuralNetworksMemory_free(ANeuralNetworksMemory* memory) { free_inside(memory); }

int ANeuralNetworksMemoryDesc_create(ANeuralNetworksMemoryDesc** descriptor) {
  return answer([&]() -> Status {
    clear(descriptor);
    NNEMU_TRY(require(descriptor));
    NNEMU_TRY_VALUE(session, current_session());
    *descriptor = new ANeuralNetworksMemoryDesc(*session, std::make_shared<MemoryDescriptor>());
    return {};
  });
}

int ANeuralNetworksMemoryDesc_addInputRole(ANeuralNetworksMemoryDesc* descriptor,
                                           const ANeuralNetworksCompilation* compilation, uint32_t index,
                                           float frequency) {
  return answer_inside(
      descriptor, [&] { return add_role(*descriptor, compilation, Direction::kInput, index, frequency); });
}

int ANeuralNetworksMemoryDesc_addOutputRole(ANeuralNetworksMemoryDesc* descriptor,
                                            const ANeuralNetworksCompilation* compilation, uint32_t index,
                                            float frequency) {
  return answer_inside(
      descriptor, [&] { return add_role(*descriptor, compilation, Direction::kOutput, index, frequency); });
}

int ANeuralNetworksMemoryDesc_setDimensions(ANeuralNetworksMemoryDesc* descriptor, uint32_t rank,
                                            const uint32_t* dimensions) {
  return answer_inside(descriptor, [&] {
    NNEMU_TRY(require_unless_empty(dimensions, rank));
    return descriptor->object->set_dimensions(Dimensions(dimensions, dimensions + rank));
  });
}

int ANeuralNetworksMemoryDesc_finish(ANeuralNetworksMemoryDesc* descriptor) {
  return answer_inside(descriptor, [&] { return descriptor->object->finish(); });
}

void ANeuralNetworksMemoryDesc_free(ANeuralNetworksMemoryDesc* descriptor) { free_inside(descriptor); }
