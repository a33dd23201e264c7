#pragma once

#include <memory>
#include <span>

#include "emulator/frameworks/delegates.h"
#include "emulator/models/lowering/lower.h"
#include "emulator/scenario/scenario.h"
#include "runtime/compilation/compilation.h"

// How a framework reaches a device without NNAPI: through a direct device's own delegate, or by running its
// own kernels on the CPU. Simulated frameworks and the plug-ins for real ones both use this.
//
// 1. create_direct_delegate() asks a device which nodes it takes. The framework then places the nodes.
// 2. lower_partition() makes a model of one partition.
// 3. create_direct_compilation() compiles that model, and an ordinary Execution runs it.
//
// The calls pass through the same faults, mocks, queues and caches as an NNAPI driver's. The device times and
// matches the partition's nodes, and not the operations that compute their values.
namespace nnemu {

class ResultCache;

// Connects to a direct device and makes its support query for the graph. It fails if either call does.
Task<Result<frameworks::DirectDelegate>> create_direct_delegate(Runtime& runtime, const Scenario& scenario,
                                                                DeviceIndex device, source::SharedGraph graph,
                                                                ClientIndex client,
                                                                ResultCache* result_cache = nullptr);

struct PartitionOptions {
  bool computes_values = true;  // If false, no weights are read, and executions must be timing-only.
  bool relaxed = false;         // If true, float32 may be computed as float16.
};

// Lowers nodes of the entry subgraph. The result belongs to no world or device, so it may be kept and shared.
// Its model is null if there is nothing to run. If the result lists any nodes as `unsupported`, running the
// model takes its usual time but writes zeros. Throws InputError.
source::LoweredNodes lower_partition(const source::SharedGraph& graph,
                                     std::span<const source::NodeIndex> nodes, PartitionOptions options = {});

// Returns an unfinished compilation of a model from lower_partition(). It has one step, and never falls back.
// `device` is a direct device, or Scenario::cpu_index() for the framework's own kernels. This fails if the
// device cannot be connected.
Result<std::shared_ptr<Compilation>> create_direct_compilation(Runtime& runtime, DeviceIndex device,
                                                               SharedModel model, ClientIndex client);

// Derives a partition's cache token from the model's, so that its partitions do not share a cache file.
CacheSettings cache_for_partition(CacheSettings model_cache, std::span<const source::NodeIndex> nodes);

}  // namespace nnemu
