#include "emulator/analysis/explain/explanation.h"

namespace nnemu {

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
