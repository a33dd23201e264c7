#pragma once

#include <map>
#include <memory>
#include <tuple>
#include <vector>

#include "emulator/frameworks/placement.h"
#include "emulator/simulation/workload/backend.h"

namespace nnemu {

// Keeps the chain of each placement for a world's streams. A stream that compiles again, or another stream
// with the same placement, then gets the same models, whose results the devices have already cached.
class PartitionChains {
 public:
  // `result_cache` may be null.
  explicit PartitionChains(ResultCache* result_cache) : result_cache_(result_cache) {}

  std::shared_ptr<const PartitionChain> of(const LoadedModel& model,
                                           const frameworks::SubgraphPlacement& placement,
                                           bool computes_values);

 private:
  // The nodes, whether the NNAPI delegate has them, and its targets, which decide how it translates them.
  using PartitionKey = std::tuple<frameworks::NodeList, bool, std::vector<DeviceIndex>>;

  ResultCache* result_cache_;
  std::map<std::pair<const LoadedModel*, std::vector<PartitionKey>>, std::shared_ptr<const PartitionChain>>
      chains_;
};

// Returns the backend of a stream whose application calls a framework. It lets the framework place the
// model's nodes, compiles each partition for its delegate, and runs the partitions one after another.
std::unique_ptr<Backend> make_framework_backend(BackendContext context, PartitionChains& chains);

}  // namespace nnemu
