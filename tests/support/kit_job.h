#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <array>

#include "emulator/base/file_descriptor.h"
#include "mock_devices/mock_devices.h"

// These helpers are header-only, because only the kit's tests link the kit.
namespace nnemu::mock {

using Four = std::array<float, 4>;
inline constexpr int kOk = ANEURALNETWORKS_NO_ERROR;
inline constexpr Four kInput = {1, -2, 3, -4};
inline constexpr Four kRectified = {1, 0, 3, 0};

inline SharedModel rectifier() { return chain(float32({4}), {Op::kRelu}); }

// Calls an NNAPI function whose last argument receives a new object.
template <class Handle>
int make_into(Owned<Handle>& owned, auto create, auto... arguments) {
  Handle* handle = nullptr;
  const int code = create(arguments..., &handle);
  owned.reset(handle);
  return code;
}

// An execution of a model with four floats in and four out. Its output is in a memory object.
class Job {
 public:
  explicit Job(const Owned<ANeuralNetworksCompilation>& compilation) : compilation_(compilation.get()) {
    EXPECT_EQ(ftruncate(file_.number(), sizeof(Four)), 0);
    make_into(memory, ANeuralNetworksMemory_createFromFd, sizeof(Four), PROT_READ | PROT_WRITE,
              file_.number(), 0);
    EXPECT_EQ(make_into(execution, ANeuralNetworksExecution_create, compilation_), kOk);
    ANeuralNetworksExecution_setInput(execution.get(), 0, nullptr, &input, sizeof input);
    ANeuralNetworksExecution_setOutputFromMemory(execution.get(), 0, nullptr, memory.get(), 0, sizeof(Four));
  }

  int compute() const { return ANeuralNetworksExecution_compute(execution.get()); }
  int start() { return make_into(event, ANeuralNetworksExecution_startCompute, execution.get()); }
  int launch() {
    return make_into(event, ANeuralNetworksExecution_startComputeWithDependencies, execution.get(), nullptr,
                     0, 0);
  }
  int wait() const { return ANeuralNetworksEvent_wait(event.get()); }
  int compute_in_burst() {
    if (!burst) {
      EXPECT_EQ(make_into(burst, ANeuralNetworksBurst_create, compilation_), kOk);
    }
    return ANeuralNetworksExecution_burstCompute(execution.get(), burst.get());
  }

  // Creates memory from a descriptor for the model's input.
  int allocate(Owned<ANeuralNetworksMemory>& allocated) const {
    Owned<ANeuralNetworksMemoryDesc> descriptor;
    make_into(descriptor, ANeuralNetworksMemoryDesc_create);
    ANeuralNetworksMemoryDesc_addInputRole(descriptor.get(), compilation_, 0, 1);
    ANeuralNetworksMemoryDesc_finish(descriptor.get());
    return make_into(allocated, ANeuralNetworksMemory_createFromDesc, descriptor.get());
  }

  Four output() const {
    Four values{};
    EXPECT_EQ(pread(file_.number(), &values, sizeof values, 0), static_cast<ssize_t>(sizeof values));
    return values;
  }

  Four input = kInput;
  Owned<ANeuralNetworksMemory> memory;
  Owned<ANeuralNetworksExecution> execution;
  Owned<ANeuralNetworksBurst> burst;
  Owned<ANeuralNetworksEvent> event;

 private:
  ANeuralNetworksCompilation* compilation_;
  FileDescriptor file_{memfd_create("output", 0)};
};

}  // namespace nnemu::mock
