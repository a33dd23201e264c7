/* An NNAPI program for tests to run, in C. It compiles y = x + x, then does what each argument says:
 *
 *   compute  computes, and prints the result code and the last value
 *   start    starts a computation, and never waits for it or frees it
 *   chain    computes twice, the second time after the first's fence
 *   fork     does the remaining arguments in a child, and waits for it
 *   idle     forks a child that exits at once
 *   again    frees the compilation, and compiles anew
 *   second   makes a second compilation, and keeps the first
 *   swap     goes on with the other of those two compilations
 *   ask      asks whether the accelerators support the model
 *   misuse   finishes the compilation a second time
 *   daemon   closes every descriptor above standard error, and opens the empty file `mine`
 *   starve   lowers its limit on descriptors, so that it can open no file
 *   async    starts a computation, and waits for it
 *   worker   starts a thread that computes for ever, and waits for its first result
 *   leave    ends the main thread with pthread_exit
 *   kill     dies by SIGKILL
 *   fail     exits with status 7
 *   late     computes once more from an exit handler that was registered before the first NNAPI call
 */
#include <android/NeuralNetworks.h>
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const float input[4] = {1, 2, 3, 4};
static float output[4];
static ANeuralNetworksCompilation* compilation;
static ANeuralNetworksCompilation* other_compilation;
static bool compute_at_exit;
static bool idle;
static sem_t worker_results;

static ANeuralNetworksModel* new_model(void) {
  const uint32_t four = 4;
  const ANeuralNetworksOperandType tensor = {ANEURALNETWORKS_TENSOR_FLOAT32, 1, &four, 0, 0};
  const ANeuralNetworksOperandType scalar = {ANEURALNETWORKS_INT32, 0, NULL, 0, 0};
  const int32_t activation = ANEURALNETWORKS_FUSED_NONE;
  const uint32_t inputs[] = {0, 0, 1};
  const uint32_t result = 2;
  ANeuralNetworksModel* model = NULL;
  ANeuralNetworksModel_create(&model);
  ANeuralNetworksModel_addOperand(model, &tensor);
  ANeuralNetworksModel_addOperand(model, &scalar);
  ANeuralNetworksModel_addOperand(model, &tensor);
  ANeuralNetworksModel_setOperandValue(model, 1, &activation, sizeof activation);
  ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_ADD, 3, inputs, 1, &result);
  ANeuralNetworksModel_identifyInputsAndOutputs(model, 1, inputs, 1, &result);
  ANeuralNetworksModel_finish(model);
  return model;
}

static void compile(void) {
  ANeuralNetworksModel* model = new_model();
  ANeuralNetworksCompilation_create(model, &compilation);
  ANeuralNetworksCompilation_finish(compilation);
  ANeuralNetworksModel_free(model);
}

static ANeuralNetworksExecution* new_execution(void) {
  ANeuralNetworksExecution* execution = NULL;
  ANeuralNetworksExecution_create(compilation, &execution);
  ANeuralNetworksExecution_setInput(execution, 0, NULL, input, sizeof input);
  ANeuralNetworksExecution_setOutput(execution, 0, NULL, output, sizeof output);
  return execution;
}

static void compute(void) {
  ANeuralNetworksExecution* execution = new_execution();
  output[3] = 0;
  const int code = ANeuralNetworksExecution_compute(execution);
  printf("%d %g\n", code, output[3]);
  fflush(stdout);
  ANeuralNetworksExecution_free(execution);
}

static void start(void) {
  static ANeuralNetworksExecution* volatile execution;
  static ANeuralNetworksEvent* event;
  execution = new_execution();
  ANeuralNetworksExecution_startCompute(execution, &event);
}

static void compute_asynchronously(void) {
  ANeuralNetworksExecution* execution = new_execution();
  ANeuralNetworksEvent* event = NULL;
  ANeuralNetworksExecution_startCompute(execution, &event);
  ANeuralNetworksEvent_free(event);
  ANeuralNetworksExecution_free(execution);
}

static void* compute_for_ever(void* execution) {
  while (ANeuralNetworksExecution_compute(execution) == ANEURALNETWORKS_NO_ERROR) sem_post(&worker_results);
  return NULL;
}

static void start_worker(void) {
  ANeuralNetworksExecution* execution = new_execution();
  ANeuralNetworksExecution_setReusable(execution, true);
  sem_init(&worker_results, 0, 0);
  pthread_t thread;
  pthread_create(&thread, NULL, compute_for_ever, execution);
  pthread_detach(thread);
  sem_wait(&worker_results);
}

static void chain(void) {
  ANeuralNetworksExecution* executions[2] = {new_execution(), new_execution()};
  ANeuralNetworksEvent* events[2] = {NULL, NULL};
  ANeuralNetworksExecution_startComputeWithDependencies(executions[0], NULL, 0, 0, &events[0]);
  const ANeuralNetworksEvent* first = events[0];
  ANeuralNetworksExecution_startComputeWithDependencies(executions[1], &first, 1, 0, &events[1]);
  for (int i = 0; i < 2; ++i) {
    ANeuralNetworksEvent_free(events[i]);
    ANeuralNetworksExecution_free(executions[i]);
  }
}

static void compile_again(void) {
  ANeuralNetworksCompilation_free(compilation);
  compile();
}

static void swap_compilations(void) {
  ANeuralNetworksCompilation* const current = compilation;
  compilation = other_compilation;
  other_compilation = current;
}

static void compile_second(void) {
  swap_compilations();
  compile();
  swap_compilations();
}

/* The last device is the CPU. */
static void ask_accelerators(void) {
  ANeuralNetworksDevice* devices[8];
  uint32_t count = 0;
  ANeuralNetworks_getDeviceCount(&count);
  for (uint32_t i = 0; i + 1 < count; ++i) ANeuralNetworks_getDevice(i, &devices[i]);
  ANeuralNetworksModel* model = new_model();
  bool supported = false;
  ANeuralNetworksModel_getSupportedOperationsForDevices(model, (const ANeuralNetworksDevice* const*)devices,
                                                        count - 1, &supported);
  ANeuralNetworksModel_free(model);
}

static void act_as_a_daemon(void) {
  for (int descriptor = STDERR_FILENO + 1; descriptor < 100; ++descriptor) close(descriptor);
  for (int copy = 0; copy < 10; ++copy) open("mine", O_RDWR | O_CREAT, 0600);
}

static void tidy_up(void) {
  if (idle) return;
  if (compute_at_exit) compute();
  ANeuralNetworksCompilation_free(compilation);
  ANeuralNetworksCompilation_free(other_compilation);
}

int main(int count, char** words) {
  atexit(tidy_up);
  compile();
  for (int i = 1; i < count; ++i) {
    if (strcmp(words[i], "compute") == 0) compute();
    if (strcmp(words[i], "start") == 0) start();
    if (strcmp(words[i], "chain") == 0) chain();
    if (strcmp(words[i], "fork") == 0 && fork() != 0) return wait(NULL) < 0;
    if (strcmp(words[i], "idle") == 0) {
      idle = fork() == 0;
      if (idle) return 0;
      wait(NULL);
    }
    if (strcmp(words[i], "again") == 0) compile_again();
    if (strcmp(words[i], "second") == 0) compile_second();
    if (strcmp(words[i], "swap") == 0) swap_compilations();
    if (strcmp(words[i], "ask") == 0) ask_accelerators();
    if (strcmp(words[i], "misuse") == 0) ANeuralNetworksCompilation_finish(compilation);
    if (strcmp(words[i], "daemon") == 0) act_as_a_daemon();
    if (strcmp(words[i], "starve") == 0) setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0});
    if (strcmp(words[i], "async") == 0) compute_asynchronously();
    if (strcmp(words[i], "worker") == 0) start_worker();
    if (strcmp(words[i], "leave") == 0) pthread_exit(NULL);
    if (strcmp(words[i], "kill") == 0) raise(SIGKILL);
    if (strcmp(words[i], "fail") == 0) return 7;
    if (strcmp(words[i], "late") == 0) compute_at_exit = true;
  }
  return 0;
}
