#include "emulator/frameworks/placement.h"

namespace nnemu::frameworks {

Names<Rejection::Reason> names_of(Rejection::Reason) {
  using enum Rejection::Reason;
  static constexpr Named<Rejection::Reason> kNames[] = {
      {kOperator, "operator"},
      {kVersion, "version"},
      {kType, "type"},
      {kFeatureLevel, "feature_level"},
      {kRule, "rule"},
      {kException, "except"},
      {kNoTarget, "no_target"},
      {kDriver, "driver"},
      {kNoAnswer, "no_answer"},
      {kFloat16Weights, "float16_weights"},
      {kSparseWeights, "sparse_weights"},
      {kMinNodes, "min_nodes"},
      {kMaxPartitions, "max_partitions"},
      {kEarlierDelegate, "earlier_delegate"},
  };
  return kNames;
}

Status failure_behind_cpu_nodes(const SubgraphPlacement& placement) {
  for (const Partition& partition : placement.partitions) {
    if (partition.delegate) continue;
    for (const NodeIndex node : partition.nodes) {
      for (const Rejection& rejection : placement.rejections[node]) NNEMU_TRY(rejection.failure);
    }
  }
  return {};
}

Names<PlacementFailure::Cause> names_of(PlacementFailure::Cause) {
  using enum PlacementFailure::Cause;
  static constexpr Named<PlacementFailure::Cause> kNames[] = {
      {kDynamicTensor, "dynamic_tensor"},
      {kUnknownAccelerator, "unknown_accelerator"},
      {kInvalidNnapiModel, "invalid_nnapi_model"},
      {kFloat16NodeDropped, "float16_node_dropped"},
      {kUnsupportedOperation, "unsupported_operation"},
  };
  return kNames;
}

}  // namespace nnemu::frameworks
