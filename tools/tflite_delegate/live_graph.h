#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "emulator/host/live_placement.h"
#include "tools/tflite_delegate/abi.h"

// Reads the nodes that a running TFLite shows to a delegate into a source graph, like the one that the reader
// of .tflite files makes.
namespace nnemu::tflite {

// The graph has one subgraph. Its tensors have TFLite's indices, its nodes are in the order of the execution
// plan, and Node::number is TFLite's index of the node.
//
// Call this only in a delegate's `prepare`. Throws InputError if the nodes contradict each other.
LiveGraph read_live_graph(abi::Context& context);

// Returns the graph with the shapes that its inputs now have in TFLite. Throws InputError.
source::SharedGraph with_current_shapes(const source::Graph& graph, const abi::Context& context);

// These two work only in a delegate's `prepare`, and throw otherwise.
std::vector<std::uint32_t> execution_plan_of(abi::Context& context);
abi::Node& node_at(abi::Context& context, std::uint32_t number, abi::Registration** registration = nullptr);

Dimensions shape_of(const abi::Tensor& tensor);

// The array comes from malloc, so that TFLite can take ownership of it.
using OwnedIntArray = std::unique_ptr<abi::IntArray, void (*)(void*)>;
OwnedIntArray make_int_array(std::span<const std::uint32_t> values);

}  // namespace nnemu::tflite
