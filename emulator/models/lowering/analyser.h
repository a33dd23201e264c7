#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "emulator/models/lowering/constants.h"
#include "emulator/models/lowering/inference.h"

namespace nnemu::source {

// Runs the shape rules of a subgraph in order, and computes the constants that may decide shapes. analyse()
// uses it to annotate a graph, and lowering uses it to look into branches and loops.
class Analyser {
 public:
  // Says which results are computed during the analysis, if their node's arguments are known.
  enum class Folding : std::uint8_t {
    kSmallConstants,
    kEverything,  // This is for a node that is lowered at run time, when all its arguments are known.
  };

  // Makes an analyser that writes the shapes, types and work that it finds into the graph.
  explicit Analyser(Graph& graph);
  // Makes an analyser that does not change the graph, which must have been analysed already.
  Analyser(const Graph& graph, Target target, Folding folding);

  // Infers the outputs and the work of a subgraph for these inputs. `types` gives the element types of inputs
  // that declare none.
  Inference::Call run(SubgraphIndex index, const Values& inputs, const std::vector<ElementType>& types);

  const Graph& graph() const { return constants_.graph(); }
  Target target() const { return constants_.target(); }
  Budget& budget() { return constants_.budget(); }
  bool folds_everything() const { return folding_ == Folding::kEverything; }
  bool annotates() const { return annotated_ != nullptr; }

  // The shape last assigned to each resource variable.
  std::map<std::int32_t, Dimensions>& variable_shapes() { return variable_shapes_; }

 private:
  class Pass;

  Graph* annotated_ = nullptr;
  Folding folding_ = Folding::kSmallConstants;
  ConstantStore constants_;
  // The subgraphs being analysed, outermost first. They reveal recursion and deep nesting.
  std::vector<SubgraphIndex> callers_;
  std::map<std::int32_t, Dimensions> variable_shapes_;
  // It is set for good once a node has no usable shape rule. That node's declared shapes may be stale, so a
  // later rule's InvalidModel is ignored, and the later node also falls back on its declared shapes.
  bool has_unchecked_shapes_ = false;
};

// Returns a value with the tensor's type and shape, for a shape rule to read.
Value placeholder_for(const Tensor& tensor, Target target);

// Returns "operator 7 of subgraph 2 (CONV_2D 'stem/conv')", without the subgraph if it is the entry.
std::string describe(const Graph& graph, SubgraphIndex subgraph, const Node& node);

}  // namespace nnemu::source
