#include <sys/mman.h>
#include <unistd.h>

#include <bit>

#include "emulator/base/file_descriptor.h"
#include "tests/tools/neuralnetworks/app.h"

namespace nnemu::test {
namespace {

class Memories : public App {
 protected:
  ANeuralNetworksMemoryDesc* descriptor() {
    ANeuralNetworksMemoryDesc* made = nullptr;
    EXPECT_EQ(ANeuralNetworksMemoryDesc_create(&made), kOk);
    return own(made, ANeuralNetworksMemoryDesc_free);
  }

  // The memory can be both the compilation's input and its output.
  ANeuralNetworksMemory* device_memory(ANeuralNetworksCompilation* compilation) {
    ANeuralNetworksMemoryDesc* roles = descriptor();
    EXPECT_EQ(ANeuralNetworksMemoryDesc_addInputRole(roles, compilation, 0, 1), kOk);
    EXPECT_EQ(ANeuralNetworksMemoryDesc_addOutputRole(roles, compilation, 0, 1), kOk);
    EXPECT_EQ(ANeuralNetworksMemoryDesc_finish(roles), kOk);
    ANeuralNetworksMemory* memory = nullptr;
    EXPECT_EQ(ANeuralNetworksMemory_createFromDesc(roles, &memory), kOk);
    return own(memory, ANeuralNetworksMemory_free);
  }

  int compute_between(ANeuralNetworksMemory* input, ANeuralNetworksMemory* output,
                      ANeuralNetworksCompilation* compilation) {
    ANeuralNetworksExecution* execution = bare_execution(compilation);
    EXPECT_EQ(ANeuralNetworksExecution_setInputFromMemory(execution, 0, nullptr, input, 0, 0), kOk);
    EXPECT_EQ(ANeuralNetworksExecution_setOutputFromMemory(execution, 0, nullptr, output, 0, 0), kOk);
    return ANeuralNetworksExecution_compute(execution);
  }
};

TEST_F(Memories, RejectNullBadDescriptorsAndHardwareBuffers) {
  start();
  ANeuralNetworksMemory* memory = shared_four().memory;
  EXPECT_EQ(ANeuralNetworksMemory_copy(memory, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksMemory_copy(nullptr, memory), kNull);
  EXPECT_EQ(ANeuralNetworksMemory_createFromFd(16, PROT_READ, 0, 0, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksMemory_createFromFd(16, PROT_READ, -1, 0, &memory), kFailed);
  EXPECT_EQ(memory, nullptr);
  EXPECT_EQ(ANeuralNetworksMemory_createFromDesc(nullptr, &memory), kNull);
  EXPECT_EQ(ANeuralNetworksMemory_createFromAHardwareBuffer(nullptr, &memory), kNull);
  EXPECT_EQ(
      ANeuralNetworksMemory_createFromAHardwareBuffer(reinterpret_cast<AHardwareBuffer*>(this), &memory),
      ANEURALNETWORKS_UNMAPPABLE);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_create(nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_addInputRole(descriptor(), nullptr, 0, 1), kNull);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_setDimensions(descriptor(), 1, nullptr), kNull);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_finish(nullptr), kNull);
  ANeuralNetworksMemory_free(nullptr);
  ANeuralNetworksMemoryDesc_free(nullptr);
}

TEST_F(Memories, AReusableExecutionReadsThemAnewEvenAfterTheyAreFreed) {
  start();
  const FileDescriptor file(memfd_create("input", 0));
  ASSERT_EQ(ftruncate(file.number(), sizeof(Four)), 0);
  ANeuralNetworksMemory* input = nullptr;
  ASSERT_EQ(ANeuralNetworksMemory_createFromFd(sizeof(Four), PROT_READ, file.number(), 0, &input), kOk);
  const SharedFour output = shared_four();
  ANeuralNetworksExecution* execution = execution_between(input, output.memory, compile());
  EXPECT_EQ(ANeuralNetworksExecution_setReusable(execution, true), kOk);
  ANeuralNetworksMemory_free(input);
  for (const float value : {1.0F, 5.0F}) {
    ASSERT_EQ(pwrite(file.number(), &value, sizeof value, 0), sizeof value);
    EXPECT_EQ(ANeuralNetworksExecution_compute(execution), kOk);
    EXPECT_EQ(*output.values, (Four{2 * value}));
  }
}

TEST_F(Memories, HoldConstants) {
  start();
  ANeuralNetworksModel* model = unfinished_model();
  const SharedFour holder = shared_four({0, std::bit_cast<float>(std::int32_t{ANEURALNETWORKS_FUSED_RELU6})});
  EXPECT_EQ(ANeuralNetworksModel_setOperandValueFromMemory(model, 1, holder.memory, 4, 4), kOk);
  EXPECT_EQ(ANeuralNetworksModel_finish(model), kOk);
  Four output{};
  EXPECT_EQ(ANeuralNetworksExecution_compute(execution_into(output, compile({}, model))), kOk);
  EXPECT_EQ(output, (Four{2, 4, 6, 6}));
}

TEST_F(Memories, ADescriptorKeepsItsStateRules) {
  start();
  ANeuralNetworksCompilation* compilation = compile();
  ANeuralNetworksMemoryDesc* roles = descriptor();
  ANeuralNetworksMemory* memory = nullptr;
  const std::uint32_t five = 5;
  EXPECT_EQ(ANeuralNetworksMemoryDesc_finish(roles), kBadData);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_addInputRole(roles, unfinished_compilation(), 0, 1), kBadData);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_addInputRole(roles, compilation, 1, 1), kBadData);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_addInputRole(roles, compilation, 0, 0), kBadData);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_addInputRole(roles, compilation, 0, 1), kOk);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_addInputRole(roles, compilation, 0, 1), kBadData);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_setDimensions(roles, 1, &five), kBadData);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_setDimensions(roles, 0, nullptr), kOk);
  EXPECT_EQ(ANeuralNetworksMemory_createFromDesc(roles, &memory), kBadState);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_finish(roles), kOk);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_finish(roles), kBadState);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_addOutputRole(roles, compilation, 0, 1), kBadState);
  EXPECT_EQ(ANeuralNetworksMemoryDesc_setDimensions(roles, 1, kShapeOfFour), kBadState);
}

TEST_F(Memories, DataThatStaysOnADevicePaysNoTransfer) {
  start("devices: [{name: npu, latency: {transfer: 1 KB/s, operations: {ADD: 2ms}}}]");
  ANeuralNetworksCompilation* compilation = compile();
  ANeuralNetworksMemory* first = device_memory(compilation);
  ANeuralNetworksMemory* second = device_memory(compilation);
  const SharedFour host = shared_four(kInput);
  EXPECT_EQ(ANeuralNetworksMemory_copy(host.memory, first), kOk);
  EXPECT_EQ(compute_between(first, second, compilation), kOk);
  EXPECT_EQ(compute_between(second, first, compilation), kOk);
  EXPECT_EQ(ANeuralNetworksMemory_copy(first, host.memory), kOk);
  EXPECT_EQ(*host.values, (Four{4, 8, 12, 16}));
  EXPECT_EQ(executions.at(1).ended - executions[1].arrived, std::chrono::milliseconds(2));
}

TEST_F(Memories, FromADescriptorServeOnlyTheirRolesAndOnlyOnceWritten) {
  start();
  ANeuralNetworksCompilation* compilation = compile();
  ANeuralNetworksMemory* unwritten = device_memory(compilation);
  EXPECT_EQ(ANeuralNetworksMemory_copy(unwritten, shared_four().memory), kBadData);
  EXPECT_EQ(compute_between(unwritten, device_memory(compilation), compilation), kFailed);
  EXPECT_EQ(
      ANeuralNetworksExecution_setInputFromMemory(bare_execution(compile()), 0, nullptr, unwritten, 0, 0),
      kBadData);
  EXPECT_EQ(ANeuralNetworksModel_setOperandValueFromMemory(unfinished_model(), 1, unwritten, 0, 4), kBadData);
}

}  // namespace
}  // namespace nnemu::test
