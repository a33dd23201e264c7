#include "emulator/simulation/placement.h"

#include <algorithm>

namespace nnemu {

std::string_view kind_of(const Operation& operation) {
  if (is_extension(operation.code)) return "extension";
  return operation.code == OperationCode::kCustom ? "foreign" : name_of(operation.code);
}

Names<Exclusion::Rule> names_of(Exclusion::Rule) {
  using enum Exclusion::Rule;
  static constexpr Named<Exclusion::Rule> kNames[] = {{kOperations, "operations"},
                                                      {kExcept, "except"},
                                                      {kFeatureLevel, "feature_level"},
                                                      {kExtension, "extension"},
                                                      {kReferenced, "referenced"},
                                                      {kNoDeviceForm, "no_device_form"},
                                                      {kDriver, "driver"},
                                                      {kUnknownSize, "unknown_size"},
                                                      {kReportedPerformance, "claim"},
                                                      {kCost, "cost"},
                                                      {kNotListed, "not_listed"},
                                                      {kNoAnswer, "no_answer"},
                                                      {kCompileFailure, "compile_failure"},
                                                      {kPartitioningOff, "partitioning_off"},
                                                      {kVersion, "version"},
                                                      {kType, "type"},
                                                      {kCondition, "rule"},
                                                      {kNoTarget, "no_target"},
                                                      {kFloat16Weights, "float16_weights"},
                                                      {kSparseWeights, "sparse_weights"},
                                                      {kMinNodes, "min_nodes"},
                                                      {kMaxPartitions, "max_partitions"}};
  return kNames;
}

bool is_all_on_the_cpu(const PlacementReport& placement) {
  return std::ranges::all_of(placement.steps, [](const PlacedStep& step) {
    return step.device == kCpuDeviceName || step.device == kInterpreterName;
  });
}

}  // namespace nnemu
