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

// The nodes of a graph's entry subgraph whose values a model computes.
struct SourceNodes {
  source::SharedGraph graph;
  std::vector<source::NodeIndex> nodes;  // They are in the graph's order, and there is at least one.
  std::vector<source::NodeIndex> node_of_operation;  // It is indexed by Operation::number.
  bool lacks_kernels = false;  // Values were asked for, but nnemu cannot compute one of the nodes.

  const source::Node& node(source::NodeIndex index) const { return graph->main().nodes[index]; }
  source::NodeIndex node_of(const Operation& operation) const { return node_of_operation[operation.number]; }
};

// Returns a pointer to the same model. It and all its copies carry the nodes.
SharedModel with_source_nodes(SharedModel model, SourceNodes nodes);
// Returns null for an NNAPI model. The result lives as long as the model.
const SourceNodes* source_nodes_of(const SharedModel& model);

// Describes the node that the operation computes or, in an NNAPI model, the operation itself.
std::string describe_operation(const SharedModel& model, OperationIndex index);

// Returns, for each operation of the model, whether the device's delegate supports the node that it computes.
std::vector<bool> supported_nodes(const DeviceSpec& device, const Model& model, const SourceNodes& part);

// Returns true if the node's results are the same in every run, as when it unpacks weights. A framework or a
// delegate computes those once, so they add nothing to an execution.
bool is_computed_once(const source::Subgraph& subgraph, const source::Node& node);

}  // namespace nnemu
