#pragma once

#include <optional>

#include "emulator/frameworks/delegates.h"
#include "emulator/frameworks/subgraph_plan.h"
#include "emulator/frameworks/tflite/nnapi_delegate/nnapi_model.h"
#include "runtime/async/task.h"
#include "runtime/runtime.h"

// ONNX Runtime's NNAPI execution provider. Unlike TFLite's delegate, it takes nodes by its own table, without
// asking the drivers.
namespace nnemu::frameworks {

// Runs the provider's turn, which must have begun. It ends the turn, unless it fails.
Task<std::optional<PlacementFailure>> apply_nnapi_provider(source::SharedGraph graph, SubgraphPlan& plan,
                                                           const NnapiDelegate& options,
                                                           PartitionLimits limits, Runtime& runtime);

// Returns why the provider's table rejects a node that runs, if it does. `level` is the highest among its
// targets.
std::optional<Rejection> check_nnapi_provider_rules(const NodeContext& node, FeatureLevel level);

// Makes the NNAPI models of the provider's partitions.
class NnapiTranslator {
 public:
  explicit NnapiTranslator(const source::Graph& graph);

  // The nodes must have passed the provider's rules. Throws source::Unsupported if one cannot be translated,
  // and InputError if the model is damaged.
  NnapiModel translate(const NodeList& nodes) const;

 private:
  source::SharedGraph graph_;  // This is a copy, in which some nodes are lowered in another way.
};

}  // namespace nnemu::frameworks
