#include <algorithm>

#include "emulator/host/support_query.h"
#include "tools/neuralnetworks/calls.h"
#include "tools/neuralnetworks/conversions.h"
#include "tools/neuralnetworks/handles.h"

using namespace nnemu;
using namespace nnemu::c_api;

namespace {

// Runs `work`, and takes the host's lock only if the model uses extensions, whose registry is shared. Threads
// that build other models therefore do not wait for each other, or for computations. `brings_extension` says
// that this call adds an extension to the model.
template <class Work>
Status build(ANeuralNetworksModel& model, bool brings_extension, Work&& work) {
  model.uses_extensions = model.uses_extensions || brings_extension;
  return model.uses_extensions ? with_lock(model.host, work) : work();
}

OperandIndex to_operand(int32_t index) { return static_cast<OperandIndex>(to_index(index)); }

std::vector<OperandIndex> to_operands(const uint32_t* indices, uint32_t count) {
  std::vector<OperandIndex> operands(count);
  std::transform(indices, indices + count, operands.begin(),
                 [](uint32_t index) { return static_cast<OperandIndex>(index); });
  return operands;
}

Status look_up_extension_code(ANeuralNetworksModel& model, const char* extension, uint16_t code,
                              int32_t* type) {
  NNEMU_TRY(require_non_null(extension, type));
  NNEMU_TRY_VALUE(full_code, model.host.runtime().extensions().code_for(extension, code));
  *type = full_code;
  return {};
}

}  // namespace

int ANeuralNetworksModel_create(ANeuralNetworksModel** model) {
  return guarded_call([&]() -> Status {
    clear_result(model);
    NNEMU_TRY(require_non_null(model));
    NNEMU_TRY_VALUE(host, process::current_host());
    *model = new ANeuralNetworksModel(*host, host->extensions());
    return {};
  });
}

void ANeuralNetworksModel_free(ANeuralNetworksModel* model) { delete model; }

int ANeuralNetworksModel_addOperand(ANeuralNetworksModel* model, const ANeuralNetworksOperandType* type) {
  return guarded_call([&]() -> Status {
    NNEMU_TRY(require_non_null(model, type));
    NNEMU_TRY(model->builder.check_changeable());
    NNEMU_TRY_VALUE(converted, to_operand_type(*type));
    return build(*model, is_extension(converted.code),
                 [&] { return model->builder.add_operand(std::move(converted)).status(); });
  });
}

int ANeuralNetworksModel_setOperandValue(ANeuralNetworksModel* model, int32_t index, const void* buffer,
                                         size_t length) {
  return guarded_call([&] {
    NNEMU_TRY(require_non_null(model));
    NNEMU_TRY(require_non_null_unless_empty(buffer, length));
    return model->builder.set_value(to_operand(index), buffer, length);
  });
}

int ANeuralNetworksModel_setOperandValueFromMemory(ANeuralNetworksModel* model, int32_t index,
                                                   const ANeuralNetworksMemory* memory, size_t offset,
                                                   size_t length) {
  return guarded_call([&]() -> Status {
    NNEMU_TRY(require_non_null(model, memory));
    NNEMU_TRY(model->builder.check_changeable());
    NNEMU_TRY_VALUE(value, memory->object->constant(offset, length));
    return model->builder.set_value_from_memory(to_operand(index), std::move(value), length);
  });
}

int ANeuralNetworksModel_setOperandValueFromModel(ANeuralNetworksModel* model, int32_t index,
                                                  const ANeuralNetworksModel* value) {
  return guarded_call([&] {
    NNEMU_TRY(require_non_null(model, value));
    return build(*model, value->uses_extensions, [&] {
      return model->builder.set_value_from_model(to_operand(index), value->builder.model());
    });
  });
}

int ANeuralNetworksModel_setOperandSymmPerChannelQuantParams(
    ANeuralNetworksModel* model, int32_t index, const ANeuralNetworksSymmPerChannelQuantParams* channels) {
  return guarded_call([&] {
    NNEMU_TRY(require_non_null(model, channels));
    NNEMU_TRY(model->builder.check_changeable());
    if (channels->scales == nullptr) return bad_data("the per-channel scales are null");
    return model->builder.set_channel_scales(
        to_operand(index),
        {channels->channelDim, {channels->scales, channels->scales + channels->scaleCount}});
  });
}

int ANeuralNetworksModel_setOperandExtensionData(ANeuralNetworksModel* model, int32_t index, const void* data,
                                                 size_t length) {
  return guarded_call([&] {
    NNEMU_TRY(require_non_null(model));
    NNEMU_TRY(require_non_null_unless_empty(data, length));
    return model->builder.set_extension_data(to_operand(index), to_bytes(data, length));
  });
}

int ANeuralNetworksModel_addOperation(ANeuralNetworksModel* model, ANeuralNetworksOperationType type,
                                      uint32_t input_count, const uint32_t* inputs, uint32_t output_count,
                                      const uint32_t* outputs) {
  return guarded_call([&] {
    NNEMU_TRY(require_non_null(model, inputs, outputs));
    NNEMU_TRY(model->builder.check_changeable());
    const auto code = static_cast<nnemu::OperationCode>(type);
    if (code == nnemu::OperationCode::kCustom) return bad_data("{} is not an operation code", type);
    return build(*model, is_extension(code), [&] {
      return model->builder.add_operation(code, to_operands(inputs, input_count),
                                          to_operands(outputs, output_count));
    });
  });
}

int ANeuralNetworksModel_identifyInputsAndOutputs(ANeuralNetworksModel* model, uint32_t input_count,
                                                  const uint32_t* inputs, uint32_t output_count,
                                                  const uint32_t* outputs) {
  return guarded_call([&] {
    NNEMU_TRY(require_non_null(model, inputs, outputs));
    return model->builder.identify_inputs_and_outputs(to_operands(inputs, input_count),
                                                      to_operands(outputs, output_count));
  });
}

int ANeuralNetworksModel_relaxComputationFloat32toFloat16(ANeuralNetworksModel* model, bool allow) {
  return guarded_call([&] {
    NNEMU_TRY(require_non_null(model));
    return model->builder.relax_float32(allow);
  });
}

int ANeuralNetworksModel_finish(ANeuralNetworksModel* model) {
  return guarded_call([&] {
    NNEMU_TRY(require_non_null(model));
    return build(*model, false, [&] { return model->builder.finish().status(); });
  });
}

int ANeuralNetworksModel_getExtensionOperandType(ANeuralNetworksModel* model, const char* extension,
                                                 uint16_t code, int32_t* type) {
  return call_locked(model, [&] { return look_up_extension_code(*model, extension, code, type); });
}

int ANeuralNetworksModel_getExtensionOperationType(ANeuralNetworksModel* model, const char* extension,
                                                   uint16_t code, ANeuralNetworksOperationType* type) {
  return call_locked(model, [&] { return look_up_extension_code(*model, extension, code, type); });
}

int ANeuralNetworksModel_getSupportedOperationsForDevices(const ANeuralNetworksModel* model,
                                                          const ANeuralNetworksDevice* const* devices,
                                                          uint32_t device_count, bool* supported) {
  return call_locked(model, [&]() -> Status {
    NNEMU_TRY(require_non_null(devices, supported));
    if (device_count > 0) NNEMU_TRY(model->finished());
    World& world = model->host.world();
    NNEMU_TRY_VALUE(connections, to_connections(world.runtime(), {devices, device_count}));
    NNEMU_TRY_VALUE(
        answers, model->host.block_on(query_support(world, model->builder.model(), std::move(connections))));
    std::copy(answers.begin(), answers.end(), supported);
    return {};
  });
}
