#include <algorithm>
#include <limits>

#include "tools/neuralnetworks/calls.h"
#include "tools/neuralnetworks/conversions.h"
#include "tools/neuralnetworks/handles.h"

using namespace nnemu;
using namespace nnemu::c_api;

namespace {

// `location` is a pointer and a length, or a memory, an offset and a length.
Status set_argument(ANeuralNetworksExecution& execution, Direction direction, int32_t index,
                    const ANeuralNetworksOperandType* type, const auto&... location) {
  if (type == nullptr)
    return execution.object->set_argument(direction, to_index(index), nullptr, location...);
  // The state is checked before the type is converted, so that BAD_STATE takes precedence over BAD_DATA.
  NNEMU_TRY(execution.object->check_preparing());
  NNEMU_TRY_VALUE(converted, to_operand_type(*type));
  return execution.object->set_argument(direction, to_index(index), &converted, location...);
}

Status set_pointer(ANeuralNetworksExecution& execution, Direction direction, int32_t index,
                   const ANeuralNetworksOperandType* type, const void* buffer, size_t length) {
  NNEMU_TRY(require_non_null_unless_empty(buffer, length));
  return set_argument(execution, direction, index, type, buffer, length);
}

Status set_memory(ANeuralNetworksExecution& execution, Direction direction, int32_t index,
                  const ANeuralNetworksOperandType* type, const ANeuralNetworksMemory* memory, size_t offset,
                  size_t length) {
  NNEMU_TRY(require_non_null(memory));
  NNEMU_TRY(require_same_session(execution, *memory));
  return set_argument(execution, direction, index, type, memory->object, offset, length);
}

Status check_buffer_was_large_enough(const OutputShape& shape, int32_t index) {
  if (shape.sufficient) return {};
  return failure(nnemu::ResultCode::kOutputInsufficientSize,
                 "output {} is {}, which does not fit in its buffer", index, to_string(shape.dimensions));
}

}  // namespace

int ANeuralNetworksExecution_create(ANeuralNetworksCompilation* compilation,
                                    ANeuralNetworksExecution** execution) {
  return call_locked(compilation, [&] { return create_from(*compilation, execution); });
}

void ANeuralNetworksExecution_free(ANeuralNetworksExecution* execution) { free_locked(execution); }

int ANeuralNetworksExecution_setInput(ANeuralNetworksExecution* execution, int32_t index,
                                      const ANeuralNetworksOperandType* type, const void* buffer,
                                      size_t length) {
  return call_locked(execution,
                     [&] { return set_pointer(*execution, Direction::kInput, index, type, buffer, length); });
}

int ANeuralNetworksExecution_setOutput(ANeuralNetworksExecution* execution, int32_t index,
                                       const ANeuralNetworksOperandType* type, void* buffer, size_t length) {
  return call_locked(
      execution, [&] { return set_pointer(*execution, Direction::kOutput, index, type, buffer, length); });
}

int ANeuralNetworksExecution_setInputFromMemory(ANeuralNetworksExecution* execution, int32_t index,
                                                const ANeuralNetworksOperandType* type,
                                                const ANeuralNetworksMemory* memory, size_t offset,
                                                size_t length) {
  return call_locked(execution, [&] {
    return set_memory(*execution, Direction::kInput, index, type, memory, offset, length);
  });
}

int ANeuralNetworksExecution_setOutputFromMemory(ANeuralNetworksExecution* execution, int32_t index,
                                                 const ANeuralNetworksOperandType* type,
                                                 const ANeuralNetworksMemory* memory, size_t offset,
                                                 size_t length) {
  return call_locked(execution, [&] {
    return set_memory(*execution, Direction::kOutput, index, type, memory, offset, length);
  });
}

int ANeuralNetworksExecution_enableInputAndOutputPadding(ANeuralNetworksExecution* execution, bool enable) {
  return call_locked(execution, [&] { return execution->object->enable_padding(enable); });
}

int ANeuralNetworksExecution_setReusable(ANeuralNetworksExecution* execution, bool reusable) {
  return call_locked(execution, [&] { return execution->object->set_reusable(reusable); });
}

int ANeuralNetworksExecution_setMeasureTiming(ANeuralNetworksExecution* execution, bool measure) {
  return call_locked(execution, [&] { return execution->object->set_measure_timing(measure); });
}

int ANeuralNetworksExecution_setTimeout(ANeuralNetworksExecution* execution, uint64_t duration) {
  return call_locked(execution, [&] { return execution->object->set_timeout(to_duration(duration)); });
}

int ANeuralNetworksExecution_setLoopTimeout(ANeuralNetworksExecution* execution, uint64_t duration) {
  return call_locked(execution, [&] { return execution->object->set_loop_timeout(to_duration(duration)); });
}

int ANeuralNetworksExecution_addExtensionAttribute(ANeuralNetworksExecution* execution, const char* extension,
                                                   uint16_t code, const void* data, size_t length) {
  return call_locked(execution, [&]() -> Status {
    NNEMU_TRY_VALUE(attribute, to_attribute(extension, code, data, length));
    return execution->object->add_extension_attribute(std::move(attribute));
  });
}

int ANeuralNetworksExecution_compute(ANeuralNetworksExecution* execution) {
  return call_locked(execution, [&] { return execution->host.compute(execution->object); });
}

int ANeuralNetworksExecution_burstCompute(ANeuralNetworksExecution* execution, ANeuralNetworksBurst* burst) {
  return call_locked(execution, [&] {
    NNEMU_TRY(require_non_null(burst));
    return execution->host.compute(execution->object, burst->object);
  });
}

int ANeuralNetworksExecution_getOutputOperandRank(ANeuralNetworksExecution* execution, int32_t index,
                                                  uint32_t* rank) {
  return call_locked(execution, [&]() -> Status {
    NNEMU_TRY(require_non_null(rank));
    NNEMU_TRY_VALUE(shape, execution->object->output_shape(to_index(index)));
    *rank = static_cast<uint32_t>(shape.dimensions.size());
    return check_buffer_was_large_enough(shape, index);
  });
}

int ANeuralNetworksExecution_getOutputOperandDimensions(ANeuralNetworksExecution* execution, int32_t index,
                                                        uint32_t* dimensions) {
  return call_locked(execution, [&]() -> Status {
    NNEMU_TRY(require_non_null(dimensions));
    NNEMU_TRY_VALUE(shape, execution->object->output_shape(to_index(index)));
    if (shape.dimensions.empty()) return bad_data("output {} has no dimensions", index);
    std::ranges::copy(shape.dimensions, dimensions);
    return check_buffer_was_large_enough(shape, index);
  });
}

int ANeuralNetworksExecution_getDuration(const ANeuralNetworksExecution* execution, int32_t code,
                                         uint64_t* duration) {
  return call_locked(execution, [&]() -> Status {
    NNEMU_TRY(require_non_null(duration));
    *duration = std::numeric_limits<uint64_t>::max();
    NNEMU_TRY_VALUE(measured, execution->object->duration(static_cast<nnemu::DurationCode>(code)));
    if (measured) *duration = measured->count();
    return {};
  });
}
