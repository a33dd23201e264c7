#include "emulator/models/loaded_model.h"

namespace nnemu {

LoadedModel as_loaded_model(SharedModel model) {
  const auto ports_of = [&](const std::vector<OperandIndex>& operands) {
    std::vector<LoadedModel::Port> ports;
    ports.reserve(operands.size());
    for (const OperandIndex index : operands) ports.push_back({model->operands[index].name});
    return ports;
  };
  return {.model = model, .inputs = ports_of(model->inputs), .outputs = ports_of(model->outputs)};
}

}  // namespace nnemu
