/* An NNAPI program with three planted bugs, for `nnemu explore` to find:
 *
 *   nnemu explore phone.yaml --output found.yaml -- buggy_client
 *
 * It doubles a few frames on the first device that takes its model, and moves on to the next device when one
 * fails. While no driver misbehaves it is flawless. Each bug is marked BUG. */
#include <android/NeuralNetworks.h>
#include <stdio.h>
#include <stdlib.h>

enum { kFrames = 8, kWidth = 4 };

typedef struct {
  ANeuralNetworksCompilation* compilation;
  uint32_t device;
} Backend;

static ANeuralNetworksModel* build_model(void) {
  const uint32_t width = kWidth;
  const ANeuralNetworksOperandType tensor = {ANEURALNETWORKS_TENSOR_FLOAT32, 1, &width, 0, 0};
  const ANeuralNetworksOperandType scalar = {ANEURALNETWORKS_INT32, 0, NULL, 0, 0};
  const int32_t activation = ANEURALNETWORKS_FUSED_NONE;
  const uint32_t inputs[] = {0, 0, 1};
  const uint32_t output = 2;
  ANeuralNetworksModel* model = NULL;
  ANeuralNetworksModel_create(&model);
  ANeuralNetworksModel_addOperand(model, &tensor);
  ANeuralNetworksModel_addOperand(model, &scalar);
  ANeuralNetworksModel_addOperand(model, &tensor);
  ANeuralNetworksModel_setOperandValue(model, 1, &activation, sizeof activation);
  ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_ADD, 3, inputs, 1, &output);
  ANeuralNetworksModel_identifyInputsAndOutputs(model, 1, inputs, 1, &output);
  ANeuralNetworksModel_finish(model);
  return model;
}

static void close_backend(Backend* backend) {
  ANeuralNetworksCompilation_free(backend->compilation);
  free(backend);
}

/* Null if the device cannot compile the model. */
static Backend* open_backend(ANeuralNetworksModel* model, uint32_t index) {
  ANeuralNetworksDevice* device = NULL;
  ANeuralNetworks_getDevice(index, &device);
  const ANeuralNetworksDevice* const devices[] = {device};
  Backend* backend = calloc(1, sizeof *backend);
  backend->device = index;
  if (ANeuralNetworksCompilation_createForDevices(model, devices, 1, &backend->compilation) ==
          ANEURALNETWORKS_NO_ERROR &&
      ANeuralNetworksCompilation_finish(backend->compilation) == ANEURALNETWORKS_NO_ERROR)
    return backend;
  close_backend(backend);
  return NULL;
}

/* The last device is the CPU, which takes any model. */
static Backend* open_next_backend(ANeuralNetworksModel* model, uint32_t after) {
  uint32_t count = 0;
  ANeuralNetworks_getDeviceCount(&count);
  Backend* backend = NULL;
  for (uint32_t index = after + 1; backend == NULL && index < count; ++index)
    backend = open_backend(model, index);
  return backend;
}

static int compute(const Backend* backend, const float* input, float* output) {
  ANeuralNetworksExecution* execution = NULL;
  ANeuralNetworksExecution_create(backend->compilation, &execution);
  ANeuralNetworksExecution_setInput(execution, 0, NULL, input, kWidth * sizeof *input);
  ANeuralNetworksExecution_setOutput(execution, 0, NULL, output, kWidth * sizeof *output);
  const int code = ANeuralNetworksExecution_compute(execution);
  ANeuralNetworksExecution_free(execution);
  return code;
}

int main(void) {
  ANeuralNetworksModel* model = build_model();
  /* BUG 1: it never asks whether this worked. It is volatile so that the compiler leaves the crash alone. */
  Backend* volatile backend = open_backend(model, 0);
  int moves = 0;
  int shown = 0;

  for (int frame = 1; frame <= kFrames; ++frame) {
    const float input[kWidth] = {(float)frame, 2, 3, 4};
    float output[kWidth];
    int code = compute(backend, input, output);
    /* BUG 2: this means to try the frame again, but skips it. */
    if (code == ANEURALNETWORKS_RESOURCE_EXHAUSTED_TRANSIENT ||
        code == ANEURALNETWORKS_MISSED_DEADLINE_TRANSIENT)
      continue;
    while (code != ANEURALNETWORKS_NO_ERROR) {
      /* BUG 3: it takes for granted that the second device never fails. */
      if (++moves > 1) {
        fputs("cannot happen: the spare device failed too\n", stderr);
        abort();
      }
      const uint32_t failed = backend->device;
      close_backend(backend);
      backend = open_next_backend(model, failed);
      code = compute(backend, input, output);
    }
    ++shown;
  }

  close_backend(backend);
  ANeuralNetworksModel_free(model);
  printf("showed %d of %d frames\n", shown, kFrames);
  return shown == kFrames ? EXIT_SUCCESS : EXIT_FAILURE;
}
