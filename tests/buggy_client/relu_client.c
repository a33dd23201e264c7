/* An NNAPI program that runs RELU five times on the first device and survives every error code. Each argument
 * switches on one habit for `nnemu explore` to judge:
 *
 *   leak      does not free an execution that failed
 *   untidy    never frees its model or its compilation
 *   strict    exits with 3 after an error code
 *   check     exits with 3 after wrong values
 *   assert    aborts after wrong values
 *   segfault  crashes after wrong values
 *   watchdog  gives up, and exits with 0, if the work takes a second
 *   list      only counts the devices */
#define _POSIX_C_SOURCE 200809L

#include <android/NeuralNetworks.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { kExecutions = 5, kWidth = 4 };

static char** habits;

static bool has(const char* habit) {
  for (char** each = habits; *each != NULL; ++each) {
    if (strcmp(*each, habit) == 0) return true;
  }
  return false;
}

static void give_up(int signal_number) {
  (void)signal_number;
  _exit(EXIT_SUCCESS);
}

static ANeuralNetworksModel* build_relu(void) {
  const uint32_t width = kWidth;
  const ANeuralNetworksOperandType tensor = {ANEURALNETWORKS_TENSOR_FLOAT32, 1, &width, 0, 0};
  const uint32_t operands[] = {0, 1};
  ANeuralNetworksModel* model = NULL;
  ANeuralNetworksModel_create(&model);
  ANeuralNetworksModel_addOperand(model, &tensor);
  ANeuralNetworksModel_addOperand(model, &tensor);
  ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_RELU, 1, &operands[0], 1, &operands[1]);
  ANeuralNetworksModel_identifyInputsAndOutputs(model, 1, &operands[0], 1, &operands[1]);
  ANeuralNetworksModel_finish(model);
  return model;
}

static void execute(ANeuralNetworksCompilation* compilation) {
  const float given[kWidth] = {1, 2, 3, 4};
  float got[kWidth] = {0};
  ANeuralNetworksExecution* execution = NULL;
  ANeuralNetworksExecution_create(compilation, &execution);
  ANeuralNetworksExecution_setInput(execution, 0, NULL, given, sizeof given);
  ANeuralNetworksExecution_setOutput(execution, 0, NULL, got, sizeof got);
  const bool failed = ANeuralNetworksExecution_compute(execution) != ANEURALNETWORKS_NO_ERROR;
  if (!failed || !has("leak")) ANeuralNetworksExecution_free(execution);
  if (failed && has("strict")) exit(3);
  for (int at = 0; at < kWidth && !failed; ++at) {
    if (got[at] == given[at]) continue;
    if (has("check")) exit(3);
    if (has("assert")) abort();
    if (has("segfault")) raise(SIGSEGV);
  }
}

int main(int count, char** arguments) {
  (void)count;
  habits = arguments;
  if (has("watchdog")) {
    signal(SIGALRM, give_up);
    alarm(1);
  }
  ANeuralNetworksDevice* device = NULL;
  ANeuralNetworks_getDevice(0, &device);
  if (has("list")) return EXIT_SUCCESS;

  const ANeuralNetworksDevice* const devices[] = {device};
  ANeuralNetworksModel* model = build_relu();
  ANeuralNetworksCompilation* compilation = NULL;
  ANeuralNetworksCompilation_createForDevices(model, devices, 1, &compilation);
  if (ANeuralNetworksCompilation_finish(compilation) == ANEURALNETWORKS_NO_ERROR) {
    for (int done = 0; done < kExecutions; ++done) execute(compilation);
  }
  if (has("untidy")) return EXIT_SUCCESS;
  ANeuralNetworksCompilation_free(compilation);
  ANeuralNetworksModel_free(model);
  return EXIT_SUCCESS;
}
