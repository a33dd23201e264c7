#pragma once

#include <gmock/gmock.h>

#include <cstdint>
#include <string>
#include <vector>

#include "emulator/frameworks/tflite/interpreter.h"
#include "emulator/models/operators/binary.h"
#include "emulator/models/operators/convolution.h"
#include "emulator/models/operators/unary.h"
#include "tests/support/values.h"

namespace nnemu::test {

using namespace frameworks;
using enum source::ElementType;
using Reason = Rejection::Reason;
using Cause = PlacementFailure::Cause;
using testing::ElementsAre;
using testing::HasSubstr;

source::Tensor declared(ElementType type, Dimensions shape = {}, std::vector<float> scales = {},
                        std::int64_t zero_point = 0);

// Builds a source graph as the TFLite reader would. Tensors and nodes go to the latest subgraph begun.
class TestGraph {
 public:
  TestGraph() { begin_subgraph(); }

  SubgraphIndex begin_subgraph();
  void set_outputs(std::vector<TensorIndex> outputs) { current().outputs = std::move(outputs); }

  TensorIndex tensor(source::Tensor tensor) { return current().tensors.add(std::move(tensor)); }
  TensorIndex input(source::Tensor tensor);
  TensorIndex input(Dimensions shape = {1, 4, 4, 2}) { return input(declared(kFloat32, std::move(shape))); }
  // With no numbers, the values are seeded.
  TensorIndex constant(source::Tensor tensor, const Numbers& numbers = {});
  TensorIndex floats(Dimensions shape) { return constant(declared(kFloat32, std::move(shape))); }
  TensorIndex integers(const Numbers& numbers);
  TensorIndex variable(Dimensions shape);

  std::vector<TensorIndex> add_many(std::string name, source::Operator op, std::vector<TensorIndex> inputs,
                                    std::vector<source::Tensor> outputs);
  TensorIndex add(std::string name, source::Operator op, std::vector<TensorIndex> inputs,
                  source::Tensor output = {});
  source::Node& last_node() { return current().nodes.back(); }

  TensorIndex relu(TensorIndex x) { return add("RELU", source::Unary{source::Unary::Function::kRelu}, {x}); }
  TensorIndex tanh(TensorIndex x) { return add("TANH", source::Unary{source::Unary::Function::kTanh}, {x}); }
  // The NNAPI delegate never takes this one.
  TensorIndex ceil(TensorIndex x) { return add("CEIL", source::Unary{source::Unary::Function::kCeil}, {x}); }
  TensorIndex sum(TensorIndex a, TensorIndex b) { return add("ADD", source::Binary{}, {a, b}); }
  TensorIndex convolve(TensorIndex x, TensorIndex filter, source::Window window = {});
  // Adds a DEQUANTIZE of a float16 constant.
  TensorIndex float16_weights(Dimensions shape);
  // Adds a DENSIFY of a [2, 1, 1, 2] filter that holds {0, 3, 5, 0}.
  TensorIndex sparse_filter(ElementType type = kFloat32);

  // The main subgraph returns every tensor that no node reads.
  source::SharedGraph finish() const;

 private:
  source::Subgraph& current() { return graph_.subgraphs.back(); }

  source::Graph graph_;
};

// `devices` is the YAML of the scenario's devices, which may be followed by other keys.
GraphPlacement place(const TestGraph& graph, std::vector<Delegate> delegates,
                     const std::string& devices = "[{name: npu}]");
// Uses the NNAPI delegate with one driver of that feature level.
GraphPlacement place_at_level(const TestGraph& graph, int level);

Delegate direct(std::string device, NodeSupport support = {});

// Returns the main subgraph's partitions as "0: 1 2" for delegate 0, or "cpu: 3".
std::vector<std::string> partitions_of(const GraphPlacement& placement);
// Throws if the delegate got the node.
Rejection rejection_of(const GraphPlacement& placement, std::size_t node, std::size_t delegate = 0);

}  // namespace nnemu::test
