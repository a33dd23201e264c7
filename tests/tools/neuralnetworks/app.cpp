#include "tests/tools/neuralnetworks/app.h"

#include <nnemu_hook.h>
#include <sys/mman.h>
#include <unistd.h>

#include "emulator/host/program_host.h"
#include "emulator/host/session.h"
#include "emulator/scenario/load.h"

namespace nnemu::test {

App::App() = default;

App::~App() {
  if (!session) return;
  nnemu_use_session(session_build(), nullptr);
  session.reset();
}

void App::start(const std::string& scenario) {
  session = std::make_unique<Session>(
      std::make_unique<ProgramHost>(load_scenario({scenario, "test.yaml"}), WorldOptions{.readers = {this}}));
  ASSERT_TRUE(nnemu_use_session(session_build(), session.get()));
}

const RunEnded& App::finish() {
  for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
  if (!ended_) session->host().end_run();
  return *ended_;
}

void App::call_ended(const CallEnded& event) {
  calls.push_back(fmt::format("{} {}", session->host().world().scenario().device(event.device).name,
                              name_of(event.call)));
}

ANeuralNetworksDevice* App::device(std::string_view name) {
  ANeuralNetworksDevice* found = nullptr;
  for (std::uint32_t index = 0; ANeuralNetworks_getDevice(index, &found) == kOk; ++index) {
    const char* its_name = "";
    EXPECT_EQ(ANeuralNetworksDevice_getName(found, &its_name), kOk);
    if (its_name == name) return found;
  }
  return nullptr;
}

ANeuralNetworksModel* App::empty_model() {
  ANeuralNetworksModel* model = nullptr;
  EXPECT_EQ(ANeuralNetworksModel_create(&model), kOk);
  return own(model, ANeuralNetworksModel_free);
}

ANeuralNetworksModel* App::unfinished_model(const ANeuralNetworksOperandType& output) {
  ANeuralNetworksModel* model = empty_model();
  const ANeuralNetworksOperandType scalar = {ANEURALNETWORKS_INT32, 0, nullptr, 0, 0};
  for (const auto* type : {&kFourFloats, &scalar, &output})
    EXPECT_EQ(ANeuralNetworksModel_addOperand(model, type), kOk);
  const std::int32_t activation = ANEURALNETWORKS_FUSED_NONE;
  const std::uint32_t inputs[] = {0, 0, 1};
  const std::uint32_t result = 2;
  EXPECT_EQ(ANeuralNetworksModel_setOperandValue(model, 1, &activation, sizeof activation), kOk);
  EXPECT_EQ(ANeuralNetworksModel_addOperation(model, ANEURALNETWORKS_ADD, 3, inputs, 1, &result), kOk);
  EXPECT_EQ(ANeuralNetworksModel_identifyInputsAndOutputs(model, 1, inputs, 1, &result), kOk);
  return model;
}

ANeuralNetworksModel* App::doubling_model(const ANeuralNetworksOperandType& output) {
  ANeuralNetworksModel* model = unfinished_model(output);
  EXPECT_EQ(ANeuralNetworksModel_finish(model), kOk);
  return model;
}

ANeuralNetworksCompilation* App::unfinished_compilation(std::string_view device_name,
                                                        ANeuralNetworksModel* model) {
  if (model == nullptr) model = doubling_model();
  ANeuralNetworksCompilation* compilation = nullptr;
  if (device_name.empty()) {
    EXPECT_EQ(ANeuralNetworksCompilation_create(model, &compilation), kOk);
  } else {
    const ANeuralNetworksDevice* chosen = device(device_name);
    EXPECT_EQ(ANeuralNetworksCompilation_createForDevices(model, &chosen, 1, &compilation), kOk);
  }
  return own(compilation, ANeuralNetworksCompilation_free);
}

ANeuralNetworksCompilation* App::compile(std::string_view device_name, ANeuralNetworksModel* model) {
  ANeuralNetworksCompilation* compilation = unfinished_compilation(device_name, model);
  EXPECT_EQ(ANeuralNetworksCompilation_finish(compilation), kOk);
  return compilation;
}

ANeuralNetworksExecution* App::bare_execution(ANeuralNetworksCompilation* compilation) {
  ANeuralNetworksExecution* execution = nullptr;
  EXPECT_EQ(ANeuralNetworksExecution_create(compilation, &execution), kOk);
  return own(execution, ANeuralNetworksExecution_free);
}

ANeuralNetworksExecution* App::execution_into(Four& output, ANeuralNetworksCompilation* compilation) {
  ANeuralNetworksExecution* execution = bare_execution(compilation);
  static constexpr Four kLastingInput = kInput;
  EXPECT_EQ(ANeuralNetworksExecution_setInput(execution, 0, nullptr, &kLastingInput, sizeof(Four)), kOk);
  EXPECT_EQ(ANeuralNetworksExecution_setOutput(execution, 0, nullptr, &output, sizeof(Four)), kOk);
  return execution;
}

ANeuralNetworksExecution* App::execution_between(ANeuralNetworksMemory* input, ANeuralNetworksMemory* output,
                                                 ANeuralNetworksCompilation* compilation) {
  ANeuralNetworksExecution* execution = bare_execution(compilation);
  EXPECT_EQ(ANeuralNetworksExecution_setInputFromMemory(execution, 0, nullptr, input, 0, sizeof(Four)), kOk);
  EXPECT_EQ(ANeuralNetworksExecution_setOutputFromMemory(execution, 0, nullptr, output, 0, sizeof(Four)),
            kOk);
  return execution;
}

ANeuralNetworksBurst* App::burst_for(ANeuralNetworksCompilation* compilation) {
  ANeuralNetworksBurst* burst = nullptr;
  EXPECT_EQ(ANeuralNetworksBurst_create(compilation, &burst), kOk);
  return own(burst, ANeuralNetworksBurst_free);
}

SharedFour App::shared_four(Four values) {
  constexpr int kAccess = PROT_READ | PROT_WRITE;
  const FileDescriptor file(memfd_create("four", 0));
  EXPECT_EQ(write(file.number(), &values, sizeof values), sizeof values);
  SharedFour shared{
      .values = static_cast<Four*>(mmap(nullptr, sizeof values, kAccess, MAP_SHARED, file.number(), 0))};
  own<Four>(shared.values, [](Four* mapped) { munmap(mapped, sizeof(Four)); });
  EXPECT_EQ(ANeuralNetworksMemory_createFromFd(sizeof values, kAccess, file.number(), 0, &shared.memory),
            kOk);
  own(shared.memory, ANeuralNetworksMemory_free);
  return shared;
}

ANeuralNetworksEvent* App::launch(ANeuralNetworksExecution* execution,
                                  const std::vector<ANeuralNetworksEvent*>& after) {
  ANeuralNetworksEvent* event = nullptr;
  EXPECT_EQ(
      ANeuralNetworksExecution_startComputeWithDependencies(execution, after.data(), after.size(), 0, &event),
      kOk);
  return own(event, ANeuralNetworksEvent_free);
}

}  // namespace nnemu::test
