#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "emulator/simulation/workload/backend.h"
#include "runtime/execution/burst.h"

namespace nnemu {

// What a framework holds once it has compiled all of a model's partitions.
struct CompiledPartitions {
  struct Link {
    std::shared_ptr<Compilation> compilation;  // It is null if the partition has nothing to run.
    std::optional<Burst> burst;
  };

  CompiledChain chain;
  std::vector<Link> links;
  bool fell_back = false;  // The application went back to the CPU after its delegates failed.
};

// Returns an execution that runs the partitions one after another, and fails at the first that fails.
// `context` and `partitions` must outlive it.
std::unique_ptr<ReusableExecution> make_partitioned_execution(const BackendContext& context,
                                                              CompiledPartitions& partitions,
                                                              InputSet& inputs);

}  // namespace nnemu
