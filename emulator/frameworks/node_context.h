#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "emulator/frameworks/partitioner.h"
#include "emulator/models/graph/graph.h"

// The view of a source graph that support rules and translations read.
namespace nnemu::frameworks {

using source::ElementType;
using source::SubgraphIndex;
using source::TensorIndex;

// Makes each node depend on the nodes that write its arguments. The subgraph must have been analysed.
Dependencies data_dependencies(const source::Subgraph& subgraph);

// Maps each tensor to the one that a delegate reads instead. An empty list replaces nothing.
using Replacements = IndexedVector<TensorIndex, TensorIndex>;

// Gives access to one node and its tensors. Inputs are counted as in the file. A missing input or output
// reads as a scalar of no type, and missing parameters as the defaults, so that a rule can reject a malformed
// node without checking for each of these.
class NodeContext {
 public:
  NodeContext(const source::Subgraph& subgraph, NodeIndex index, const Replacements* replacements = nullptr)
      : subgraph_(&subgraph), node_(&subgraph.nodes[index]), index_(index), replacements_(replacements) {}

  // Returns a view of `node` in this node's place. It must have the same inputs and outputs.
  NodeContext replaced_by(const source::Node& node) const {
    NodeContext view = *this;
    view.node_ = &node;
    return view;
  }

  const source::Subgraph& subgraph() const { return *subgraph_; }
  NodeIndex index() const { return index_; }
  const source::Node& node() const { return *node_; }
  bool is_builtin(std::string_view name) const { return !node().is_custom && node().operator_name == name; }

  std::size_t input_count() const { return node().inputs.size(); }
  std::size_t output_count() const { return node().outputs.size(); }
  // These two return kOmitted if the input or output is missing.
  TensorIndex input_index(std::size_t at) const;
  TensorIndex output_index(std::size_t at) const;
  bool has_input(std::size_t at) const { return input_index(at) != source::kOmitted; }
  const source::Tensor& input(std::size_t at) const { return tensor(input_index(at)); }
  const source::Tensor& output(std::size_t at = 0) const { return tensor(output_index(at)); }
  const source::Tensor& tensor(TensorIndex index) const;

  // Returns true if the node's first input is float32 and the input at position `weights` is 8-bit. TFLite
  // calls such a node hybrid.
  bool is_hybrid(std::size_t weights) const;

  // Returns the node's operator as that kind, or a default one if the node is of another kind.
  template <source::OperatorKind Kind>
  const Kind& parameters() const {
    static const Kind kDefaults{};
    const Kind* given = node().op.template as<Kind>();
    return given != nullptr ? *given : kDefaults;
  }

 private:
  const source::Subgraph* subgraph_;
  const source::Node* node_;
  NodeIndex index_;
  const Replacements* replacements_;
};

constexpr bool is_8_bit(ElementType type) {
  return type == ElementType::kInt8 || type == ElementType::kUint8;
}

// Returns the size along an axis, which counts from the end if it is negative, or 0 if there is no such axis.
std::uint32_t size_along(const Dimensions& shape, std::int64_t axis);

}  // namespace nnemu::frameworks
