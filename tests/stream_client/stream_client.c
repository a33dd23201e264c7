#include "stream_client.h"

#include <android/NeuralNetworks.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static const float input[4] = {1, 2, 3, 4};

/* Everything that a run creates, so that it can be freed wherever the run stops. */
struct Objects {
  ANeuralNetworksModel* model;
  ANeuralNetworksCompilation* compilation;
  ANeuralNetworksBurst* burst;
  ANeuralNetworksExecution* execution;
  ANeuralNetworksEvent* event;
  ANeuralNetworksMemory* host_input;
  ANeuralNetworksMemory* host_output;
  ANeuralNetworksMemory* device_input;
  ANeuralNetworksMemory* device_output;
};

static bool compile(struct Objects* objects, bool on_first_device) {
  const uint32_t four = 4;
  const uint32_t operands[] = {0, 1};
  const ANeuralNetworksOperandType tensor = {ANEURALNETWORKS_TENSOR_FLOAT32, 1, &four, 0, 0};
  ANeuralNetworksModel_create(&objects->model);
  ANeuralNetworksModel_addOperand(objects->model, &tensor);
  ANeuralNetworksModel_addOperand(objects->model, &tensor);
  ANeuralNetworksModel_addOperation(objects->model, ANEURALNETWORKS_RELU, 1, &operands[0], 1, &operands[1]);
  ANeuralNetworksModel_identifyInputsAndOutputs(objects->model, 1, &operands[0], 1, &operands[1]);
  ANeuralNetworksModel_finish(objects->model);
  if (on_first_device) {
    ANeuralNetworksDevice* device = NULL;
    const char* name = NULL;
    ANeuralNetworks_getDevice(0, &device);
    ANeuralNetworksDevice_getName(device, &name);
    if (strcmp(name, "npu") != 0) return false;
    const ANeuralNetworksDevice* const devices[] = {device};
    ANeuralNetworksCompilation_createForDevices(objects->model, devices, 1, &objects->compilation);
  } else {
    ANeuralNetworksCompilation_create(objects->model, &objects->compilation);
  }
  return ANeuralNetworksCompilation_finish(objects->compilation) == 0;
}

static ANeuralNetworksMemory* host_memory(const float* values) {
  ANeuralNetworksMemory* memory = NULL;
  FILE* file = tmpfile();
  fwrite(values, sizeof input, 1, file);
  fflush(file);
  ANeuralNetworksMemory_createFromFd(sizeof input, PROT_READ | PROT_WRITE, fileno(file), 0, &memory);
  fclose(file);
  return memory;
}

static bool allocate(const ANeuralNetworksCompilation* compilation, bool for_input,
                     ANeuralNetworksMemory** memory) {
  ANeuralNetworksMemoryDesc* descriptor = NULL;
  ANeuralNetworksMemoryDesc_create(&descriptor);
  (for_input ? ANeuralNetworksMemoryDesc_addInputRole : ANeuralNetworksMemoryDesc_addOutputRole)(
      descriptor, compilation, 0, 1);
  ANeuralNetworksMemoryDesc_finish(descriptor);
  const int code = ANeuralNetworksMemory_createFromDesc(descriptor, memory);
  ANeuralNetworksMemoryDesc_free(descriptor);
  return code == 0;
}

static bool set_arguments(struct Objects* objects, bool in_device_memory) {
  const float zeros[4] = {0};
  ANeuralNetworksExecution_create(objects->compilation, &objects->execution);
  ANeuralNetworksExecution* execution = objects->execution;
  ANeuralNetworksExecution_setReusable(execution, true);
  objects->host_output = host_memory(zeros);
  if (!in_device_memory) {
    return ANeuralNetworksExecution_setInput(execution, 0, NULL, input, sizeof input) == 0 &&
           ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL, objects->host_output, 0,
                                                        sizeof input) == 0;
  }
  objects->host_input = host_memory(input);
  return allocate(objects->compilation, true, &objects->device_input) &&
         ANeuralNetworksMemory_copy(objects->host_input, objects->device_input) == 0 &&
         allocate(objects->compilation, false, &objects->device_output) &&
         ANeuralNetworksExecution_setInputFromMemory(execution, 0, NULL, objects->device_input, 0, 0) == 0 &&
         ANeuralNetworksExecution_setOutputFromMemory(execution, 0, NULL, objects->device_output, 0, 0) == 0;
}

static bool compute(struct Objects* objects, const char* style) {
  if (strstr(style, "fenced") != NULL) {
    return ANeuralNetworksExecution_startComputeWithDependencies(objects->execution, NULL, 0, 0,
                                                                 &objects->event) == 0 &&
           ANeuralNetworksEvent_wait(objects->event) == 0;
  }
  if (strstr(style, "burst") != NULL) {
    return ANeuralNetworksBurst_create(objects->compilation, &objects->burst) == 0 &&
           ANeuralNetworksExecution_burstCompute(objects->execution, objects->burst) == 0;
  }
  return ANeuralNetworksExecution_compute(objects->execution) == 0;
}

int act_as_a_stream(const char* style) {
  struct Objects objects = {0};
  const bool in_device_memory = strstr(style, "device") != NULL;
  const bool got_result =
      compile(&objects, strstr(style, "npu") != NULL) && set_arguments(&objects, in_device_memory) &&
      compute(&objects, style) &&
      (!in_device_memory || ANeuralNetworksMemory_copy(objects.device_output, objects.host_output) == 0);
  ANeuralNetworksEvent_free(objects.event);
  ANeuralNetworksExecution_free(objects.execution);
  ANeuralNetworksBurst_free(objects.burst);
  ANeuralNetworksMemory_free(objects.host_input);
  ANeuralNetworksMemory_free(objects.host_output);
  ANeuralNetworksMemory_free(objects.device_input);
  ANeuralNetworksMemory_free(objects.device_output);
  ANeuralNetworksCompilation_free(objects.compilation);
  ANeuralNetworksModel_free(objects.model);
  return got_result ? 1 : 0;
}
