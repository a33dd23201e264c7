#pragma once

#include <string>
#include <vector>

#include "emulator/models/graph/graph.h"
#include "emulator/scenario/device_spec.h"
#include "runtime/model/model.h"

// The runtime and the driver interface pass models around, and know nothing of model files. A model that was
// lowered for a direct device or a framework's CPU kernels therefore carries its nodes with it, and devices,
// faults and reports look them up from the model.
namespace nnemu {

// The nodes that a lowered model computes. They all belong to the entry subgraph of `graph`.
struct SourceNodes {
  source::SharedGraph graph;
  std::vector<source::NodeIndex> nodes;  // They are in the graph's order, and there is at least one.
  // The node that each operation comes from, indexed by Operation::number.
  std::vector<source::NodeIndex> node_of_operation;
  bool lacks_kernels = false;  // True if values are needed, but nnemu cannot compute one of the nodes.

  const source::Node& node(source::NodeIndex index) const { return graph->main().nodes[index]; }
  source::NodeIndex node_of(const Operation& operation) const { return node_of_operation[operation.number]; }
};

// Attaches the nodes to the model. source_nodes_of() finds them from the returned pointer or any copy of it.
SharedModel with_source_nodes(SharedModel model, SourceNodes nodes);
// Returns null for an NNAPI model. The result lives as long as the model.
const SourceNodes* source_nodes_of(const SharedModel& model);

// Describes the node that the operation computes or, in an NNAPI model, the operation itself.
std::string describe_operation(const SharedModel& model, OperationIndex index);

// Returns, for each operation of the model, whether the device's delegate supports the node that it computes.
std::vector<bool> supported_nodes(const DeviceSpec& device, const Model& model, const SourceNodes& part);

// Returns true if the node's results are the same in every run, as when it unpacks weights. A framework or a
// delegate computes those once, so they add nothing to an execution. It also returns true for a node that is
// merged into another or folded.
bool is_computed_once(const source::Subgraph& subgraph, const source::Node& node);

}  // namespace nnemu
