#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cpu_ref/tensor.h"
#include "emulator/models/graph/graph.h"
#include "emulator/models/precision.h"
#include "runtime/model/model.h"

namespace nnemu {

// A model that is ready to run. NNAPI has no state and fewer types than model files do, so this also records
// how the author's inputs and outputs map onto those of the Model.
struct LoadedModel {
  // Describes an input or output as the model file declares it, where that differs from its operand.
  struct Port {
    std::string name;
    bool is_int64 = false;   // True if the file has int64 and the operand int32.
    bool is_scalar = false;  // True if the file has a scalar and the operand the shape [1].
    // The file's shape, if an operand cannot have it. For a rank above 4, the operand has the leading
    // dimensions merged. For a tensor with no elements, the operand has the shape [1].
    Dimensions unmerged_shape;
    // True if each uint64 of the operand holds the two parts of a complex64.
    bool is_complex = false;
  };

  SharedModel model;
  std::vector<Port> inputs;   // The first inputs of `model`.
  std::vector<Port> outputs;  // The first outputs of `model`.
  // The initial value of each recurrent state. Each state is an extra input and an extra output of `model`,
  // after those that the ports describe.
  std::vector<cpu::Tensor> states;
  // Describes each node that nnemu cannot compute. If there are any, the model can only be timed.
  std::vector<std::string> custom_operators;

  // The graph that was lowered. It is null for a model built in C++ or YAML; source::graph_of() makes one.
  source::SharedGraph graph;
  std::vector<source::NodeIndex> node_of_operation;  // Indexed by Operation::number; empty without `graph`.

  // Set if the key `precision` converted the model from another precision.
  std::optional<ModelPrecision> converted_to;
  // Returns false if the model was converted to integers. It then has no scales, so it can only be timed.
  bool has_values() const { return !converted_to || is_float(*converted_to); }
};

// Wraps a model that was built in C++ or YAML, whose ports are simply its inputs and outputs.
LoadedModel as_loaded_model(SharedModel model);

}  // namespace nnemu
