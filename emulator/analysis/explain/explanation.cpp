#include "emulator/analysis/explain/explanation.h"

#include <algorithm>

namespace nnemu {

bool is_all_on_the_cpu(const PlacementReport& placement) {
  return std::ranges::all_of(placement.steps, [](const PlacedStep& step) {
    return step.device == kCpuDeviceName || step.device == kInterpreterName;
  });
}

Names<Cut::Rule> names_of(Cut::Rule) {
  using enum Cut::Rule;
  static constexpr Named<Cut::Rule> kNames[] = {{kOperations, "operations"},
                                                {kExcept, "except"},
                                                {kFeatureLevel, "feature_level"},
                                                {kExtension, "extension"},
                                                {kReferenced, "referenced"},
                                                {kNoDeviceForm, "no_device_form"},
                                                {kUnknownSize, "unknown_size"},
                                                {kClaim, "claim"},
                                                {kCost, "cost"},
                                                {kNotListed, "not_listed"},
                                                {kNoAnswer, "no_answer"},
                                                {kCompileFailure, "compile_failure"},
                                                {kPartitioningOff, "partitioning_off"}};
  return kNames;
}

Names<Suggestion::Kind> names_of(Suggestion::Kind) {
  using enum Suggestion::Kind;
  static constexpr Named<Suggestion::Kind> kNames[] = {
      {kDevices, "devices"}, {kSupport, "support"}, {kAllSupport, "all_support"},
      {kRelaxed, "relaxed"}, {kBurst, "burst"},     {kTogether, "together"},
      {kCache, "cache"},     {kFastest, "fastest"}};
  return kNames;
}

Names<Suggestion::Goal> names_of(Suggestion::Goal) {
  using enum Suggestion::Goal;
  static constexpr Named<Suggestion::Goal> kNames[] = {{kResults, "results"},
                                                       {kMeanLatency, "mean_latency"},
                                                       {kFirstResult, "first_result"},
                                                       {kNextStartUp, "next_start_up"}};
  return kNames;
}

}  // namespace nnemu
