#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cpu_ref/tensor.h"
#include "runtime/model/model.h"

namespace nnemu {

// A model as its author sees it. NNAPI has no state and fewer types than model files do, so this records how
// the author's inputs and outputs map onto the NNAPI model's.
struct LoadedModel {
  // How one of the author's inputs or outputs looks outside NNAPI.
  struct Port {
    std::string name;
    bool is_int64 = false;      // Carried as int32.
    bool is_scalar = false;     // Carried with shape [1].
    Dimensions unmerged_shape;  // If above rank 4. It is carried with its leading dimensions merged.
  };

  SharedModel model;
  std::vector<Port> inputs;   // The first inputs of `model`.
  std::vector<Port> outputs;  // The first outputs of `model`.
  // The first value of each recurrent state. The states follow the ports, among both inputs and outputs.
  std::vector<cpu::Tensor> states;
  // The operators with no NNAPI form, described for a message. If there are any, values cannot be computed.
  std::vector<std::string> custom_operators;
};

// A model built in C++ or YAML, whose ports are its inputs and outputs.
LoadedModel as_loaded_model(SharedModel model);

}  // namespace nnemu
