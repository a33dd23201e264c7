#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "emulator/models/onnx/description.h"
#include "tools/onnxruntime_provider/api.h"

// Reads what a running ONNX Runtime shows to a provider into the description that the reader of .onnx files
// makes. Every function throws std::runtime_error if ONNX Runtime reports an error.
namespace nnemu::onnxruntime {

// A node of a graph that ONNX Runtime has offered. `node` is valid only during that call.
struct OfferedNode {
  const OrtNode* node = nullptr;
  std::size_t id = 0;    // It stays the same for as long as the node is in the graph.
  std::string provider;  // It is empty unless a provider has taken the node.
};

// Returns the nodes in the order in which ONNX Runtime created them, which starts with that of the file.
std::vector<OfferedNode> offered_nodes(const OrtGraph* graph);

// The description's nodes are in the order of offered_nodes(), and its constants are copies.
source::onnx::ModelDescription describe_model(const OrtGraph* graph);

std::vector<std::string> input_names_of(const OrtNode* node);
std::vector<std::string> output_names_of(const OrtNode* node);

// A tensor that ONNX Runtime owns.
struct LiveValue {
  source::ElementType type = source::ElementType::kUndeclared;
  Dimensions shape;
  std::span<std::byte> bytes;  // There are none for a tensor of strings.
};
LiveValue live_value_of(const OrtValue* value);
// Returns a stored constant with a copy of the value.
source::Tensor constant_from(std::string name, const LiveValue& value);

}  // namespace nnemu::onnxruntime
