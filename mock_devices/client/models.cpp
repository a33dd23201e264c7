#include "mock_devices/client/models.h"

#include <stdexcept>

namespace nnemu::mock {

OperandType float32(Dimensions dimensions) { return {OperandCode::kTensorFloat32, std::move(dimensions)}; }
OperandType float16(Dimensions dimensions) { return {OperandCode::kTensorFloat16, std::move(dimensions)}; }
OperandType int32(Dimensions dimensions) { return {OperandCode::kTensorInt32, std::move(dimensions)}; }

OperandType quant8_asymm(Dimensions dimensions, float scale, std::int32_t zero_point) {
  return {OperandCode::kTensorQuant8Asymm, std::move(dimensions), scale, zero_point};
}

SharedModel make_model(const std::function<OperandIndex(Graph&)>& build) {
  Graph graph;
  const OperandIndex output = build(graph);
  Result<SharedModel> model = graph.finish({output});
  if (!model.ok())
    throw std::invalid_argument("the model is invalid: " + std::string(model.status().message()));
  return *std::move(model);
}

SharedModel chain(const OperandType& input, const std::vector<Op>& operations) {
  return make_model([&](Graph& graph) {
    OperandIndex value = graph.input(input);
    for (const Op operation : operations) value = graph.add(operation, {value});
    return value;
  });
}

}  // namespace nnemu::mock
