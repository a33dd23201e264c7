#pragma once

#include <vector>

#include "emulator/models/graph/budget.h"
#include "emulator/models/graph/graph.h"

namespace nnemu::source::onnx {

// Finds the QDQ groups of a subgraph, and makes them run on integers. A group is a float node whose data all
// comes from DequantizeLinear nodes and whose result goes only to QuantizeLinear nodes, with constant scales.
//
// Every node stays where it is. The float tensors inside a group become quantised tensors, as they would be
// in a TFLite file, and the nodes around it become Identity operators, which only attach or drop the scale.
// Those nodes are marked as merged into the float node, which is the group's head.
void form_quantized_groups(Subgraph& subgraph, Budget& budget);

// Returns the numbers of a stored scale or zero point, or none if the tensor is not stored or its data is
// missing.
std::vector<double> stored_numbers(const Tensor& tensor);

}  // namespace nnemu::source::onnx
