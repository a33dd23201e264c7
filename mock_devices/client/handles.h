#pragma once

#include <android/NeuralNetworks.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/model/model.h"

// These functions create NNAPI objects for a test to pass to the code under test. They use only plain NNAPI
// calls.
namespace nnemu::mock {

struct Free {
  void operator()(ANeuralNetworksModel* model) const { ANeuralNetworksModel_free(model); }
  void operator()(ANeuralNetworksCompilation* compilation) const {
    ANeuralNetworksCompilation_free(compilation);
  }
  void operator()(ANeuralNetworksExecution* execution) const { ANeuralNetworksExecution_free(execution); }
  void operator()(ANeuralNetworksBurst* burst) const { ANeuralNetworksBurst_free(burst); }
  void operator()(ANeuralNetworksEvent* event) const { ANeuralNetworksEvent_free(event); }
  void operator()(ANeuralNetworksMemory* memory) const { ANeuralNetworksMemory_free(memory); }
  void operator()(ANeuralNetworksMemoryDesc* descriptor) const { ANeuralNetworksMemoryDesc_free(descriptor); }
};

template <class Handle>
using Owned = std::unique_ptr<Handle, Free>;

// Returns the model as a finished NNAPI model, with its operations numbered in the order that they were
// added. Throws if NNAPI rejects it.
Owned<ANeuralNetworksModel> to_nnapi(const SharedModel& model);

// Returns null if NNAPI lists no device with this name.
ANeuralNetworksDevice* find_device(std::string_view name);

// Returns a compilation that is not yet finished. Naming devices turns fallback off. Throws if NNAPI does not
// list one of them.
Owned<ANeuralNetworksCompilation> create_compilation(const SharedModel& model,
                                                     const std::vector<std::string>& devices = {});
// Returns a finished compilation, or null if finishing it failed.
Owned<ANeuralNetworksCompilation> compile(const SharedModel& model,
                                          const std::vector<std::string>& devices = {});

}  // namespace nnemu::mock
