#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "emulator/frameworks/node_context.h"
#include "runtime/core/names.h"
#include "runtime/core/status.h"
#include "runtime/model/model.h"

// These structs record where a framework put a model's nodes, and why. This is plain data: the code that
// decides records each reason, so nothing needs to work it out a second time.
namespace nnemu::frameworks {

struct NnapiModel;

enum class DelegateIndex : std::uint32_t {};  // A position in the app's list of delegates.

// Says why a delegate did not get a node.
struct Rejection {
  enum class Reason : std::uint8_t {
    kOperator,        // The delegate does not have the operator.
    kVersion,         // The operator's version is too high.
    kType,            // The type of the node's main input is not supported.
    kFeatureLevel,    // The node needs `needed_level`, which no NNAPI target has.
    kRule,            // A condition on its shapes, parameters or other inputs fails.
    kException,       // It matches the device's `supports.except[pattern]`.
    kNoTarget,        // NNAPI has no device for the delegate.
    kDriver,          // No target supports `operation` of `queried_model`.
    kNoAnswer,        // A driver that might have taken it failed to connect or to answer, with `failure`.
    kFloat16Weights,  // A rule on float16 weights applies.
    kSparseWeights,   // A rule on sparse weights applies.
    kMinNodes,        // Its partition has fewer nodes than `min_nodes`.
    kMaxPartitions,   // Its partition is not among the `max_partitions` largest.
    // A delegate earlier in the app's list already took the node.
    kEarlierDelegate,
  };

  Reason reason = Reason::kOperator;
  // The reason in words, such as "its version is 6, and the highest supported is 5".
  std::string text;
  DelegateIndex delegate{};
  // Each of `needed_level`, `pattern`, `queried_model`, `operation` and `failure` is set only for the reason
  // that mentions it above.
  std::optional<FeatureLevel> needed_level;
  std::optional<std::size_t> pattern;
  std::optional<NodeIndex> caused_by;  // The node at fault, if that is another one.
  SharedModel queried_model;
  OperationIndex operation{};
  Status failure;
};
Names<Rejection::Reason> names_of(Rejection::Reason);

struct Partition {
  std::optional<DelegateIndex> delegate;    // It is empty for the framework's CPU kernels.
  NodeList nodes;                           // In execution order.
  std::shared_ptr<const NnapiModel> nnapi;  // It is null unless the NNAPI delegate has the partition.
};

struct SubgraphPlacement {
  std::vector<Partition> partitions;  // In execution order. Every node that is not folded is in exactly one.
  // Each node has one entry for each delegate that did not get it, in the delegates' order.
  IndexedVector<NodeIndex, std::vector<Rejection>> rejections;
};

// Returns the failure of a driver that left some node on the CPU, or ok if there was none.
Status failure_behind_cpu_nodes(const SubgraphPlacement& placement);

// Says why the framework could not create its interpreter or session.
struct PlacementFailure {
  enum class Cause : std::uint8_t {
    kDynamicTensor,
    kUnknownAccelerator,
    kInvalidNnapiModel,     // The NNAPI delegate took a node that it cannot build.
    kFloat16NodeDropped,    // A node that was rewired to float16 weights went back to the CPU.
    kUnsupportedOperation,  // ONNX Runtime's NNAPI provider took a node that none of its targets supports.
  };

  Cause cause = Cause::kDynamicTensor;
  std::string text;    // It names the node.
  std::string remedy;  // Whole sentences that say what to change.
  std::optional<NodeIndex> node;
  SubgraphIndex subgraph{};
  DelegateIndex delegate{};
};
Names<PlacementFailure::Cause> names_of(PlacementFailure::Cause);

struct GraphPlacement {
  IndexedVector<SubgraphIndex, SubgraphPlacement> subgraphs;  // It is empty after a failure.
  std::optional<PlacementFailure> failure;
};

}  // namespace nnemu::frameworks
