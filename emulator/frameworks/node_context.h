#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "emulator/frameworks/partitioner.h"
#include "emulator/models/graph/graph.h"

// The view of a source graph that support rules and translations read.
namespace nnemu::frameworks {

using source::ElementType;
using source::SubgraphIndex;
using source::TensorIndex;

// Knows which nodes write and read each tensor of a subgraph. The subgraph must outlive it.
class TensorUses {
 public:
  explicit TensorUses(const source::Subgraph& subgraph);

  const source::Subgraph& subgraph() const { return *subgraph_; }
  std::optional<NodeIndex> writer(TensorIndex tensor) const { return uses_[tensor].writer; }
  // Returns each reader once, in the graph's order.
  std::span<const NodeIndex> readers(TensorIndex tensor) const { return uses_[tensor].readers; }
  bool is_graph_output(TensorIndex tensor) const { return uses_[tensor].is_graph_output; }

  // Makes each node depend on the nodes that write its inputs.
  Dependencies data_dependencies() const;

 private:
  struct Uses {
    std::optional<NodeIndex> writer;
    NodeList readers;
    bool is_graph_output = false;
  };

  const source::Subgraph* subgraph_;
  IndexedVector<TensorIndex, Uses> uses_;
};

// Maps each tensor to the one that a delegate reads instead. An empty list replaces nothing.
using Replacements = IndexedVector<TensorIndex, TensorIndex>;

// Gives access to one node and its tensors. Inputs are counted as in the file. A missing input or output
// reads as a scalar of no type, and missing parameters as the defaults, so that a rule can reject a malformed
// node without checking for each of these.
class NodeContext {
 public:
  NodeContext(const TensorUses& uses, NodeIndex index, const Replacements* replacements = nullptr)
      : uses_(&uses), index_(index), replacements_(replacements) {}

  const TensorUses& uses() const { return *uses_; }
  const source::Subgraph& subgraph() const { return uses_->subgraph(); }
  NodeIndex index() const { return index_; }
  const source::Node& node() const { return subgraph().nodes[index_]; }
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
  const TensorUses* uses_;
  NodeIndex index_;
  const Replacements* replacements_;
};

constexpr bool is_8_bit(ElementType type) {
  return type == ElementType::kInt8 || type == ElementType::kUint8;
}

// Returns the size along an axis, which counts from the end if it is negative, or 0 if there is no such axis.
std::uint32_t size_along(const Dimensions& shape, std::int64_t axis);

}  // namespace nnemu::frameworks
