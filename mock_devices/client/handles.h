#pragma once

#include <android/NeuralNetworks.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/model/model.h"

// NNAPI objects for a test to hand to the code under test. All are made by plain NNAPI calls.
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

// The model, finished, with its operations numbered as they were added. Throws if NNAPI refuses it.
Owned<ANeuralNetworksModel> to_nnapi(const SharedModel& model);

// Null if no listed device has the name.
ANeuralNetworksDevice* find_device(std::string_view name);

// A compilation that is yet to be finished. Naming devices turns fallback off. Throws if one is not listed.
Owned<ANeuralNetworksCompilation> create_compilation(const SharedModel& model,
                                                     const std::vector<std::string>& devices = {});
// A finished one, or null if that failed.
Owned<ANeuralNetworksCompilation> compile(const SharedModel& model,
                                          const std::vector<std::string>& devices = {});

}  // namespace nnemu::mock
