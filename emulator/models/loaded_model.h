#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cpu_ref/tensor.h"
#include "emulator/models/graph/graph.h"
#include "runtime/model/model.h"

namespace nnemu {

// A model that is ready to run. NNAPI has no state and fewer types than model files do, so this also records
// how the author's inputs and outputs map onto those of the Model.
struct LoadedModel {
  // Describes how an input or output looks to the author, where that differs from its operand.
  struct Port {
    std::string name;
    bool is_int64 = false;   // The operand is int32.
    bool is_scalar = false;  // The operand has the shape [1].
    // The author's shape, if its rank is above 4 or it is empty. The operand then has its leading dimensions
    // merged, or has the shape [1].
    Dimensions unmerged_shape;
    bool is_complex = false;  // Each uint64 of the operand holds the two parts of a complex64.
  };

  SharedModel model;
  std::vector<Port> inputs;   // The first inputs of `model`.
  std::vector<Port> outputs;  // The first outputs of `model`.
  // The first value of each recurrent state. The states follow the ports, among both inputs and outputs.
  std::vector<cpu::Tensor> states;
  // Describes each node that nnemu cannot compute. If there are any, the model can only be timed.
  std::vector<std::string> custom_operators;

  // The graph that was lowered. It is null for a model built in C++ or YAML; source::graph_of() makes one.
  source::SharedGraph graph;
  std::vector<source::NodeIndex> node_of_operation;  // Indexed by Operation::number; empty without `graph`.
};

// Wraps a model that was built in C++ or YAML, whose ports are simply its inputs and outputs.
LoadedModel as_loaded_model(SharedModel model);

}  // namespace nnemu
