#include <gmock/gmock.h>

#include <chrono>
#include <string>

#include "emulator/analysis/explain/explain.h"
#include "emulator/analysis/explain/output/costs.h"

namespace nnemu::test {
namespace {

Explanation explain_on_s24(const std::string& stream) {
  return explain(
      {.text = "phone: galaxy-s24\nvalues: never\ndevices: [{name: npu, access: [nnapi, direct]}]\n"
               "models: {m: {builtin: mobilenet_v2, width: 0.25, size: 32}}\n"
               "workload: [{count: 2, " +
               stream + "}]",
       .file = "test.yaml"});
}

TEST(NodeCosts, AddUpToTheTimeThatTheDeviceComputes) {
  for (const char* keys : {"delegates: [npu]", "delegates: []", "devices: [npu]", "delegates: [nnapi]"}) {
    SCOPED_TRACE(keys);
    const StreamExplanation stream = explain_on_s24(keys).streams.at(0);
    Duration total{};
    for (const CostRow& row : costs_by_class(stream)) total += row.time;
    // Each node's time is rounded to a nanosecond.
    EXPECT_LT(std::chrono::abs(total - stream.current.time.compute), Duration(100));
    for (const CostRow& node : costs_by_node(stream)) {
      const TimeTerms& terms = node.terms;
      const Duration sum = terms.per_operation + terms.compute + terms.memory + terms.weights + terms.spill;
      EXPECT_LT(std::chrono::abs(sum - terms.hidden - node.time), Duration(5)) << node.title;
    }
  }
}

TEST(NodeCosts, AreShownByClassAndByNode) {
  const Explanation explanation = explain_on_s24("delegates: [npu]");
  EXPECT_THAT(summarize(explanation), testing::ContainsRegex("\n  pointwise_convolution +npu "));
  EXPECT_THAT(describe_node_costs(explanation, {}),
              testing::ContainsRegex("\n  [0-9]+ ADD +npu [^\n]*elementwise, fused\n"));
}

}  // namespace
}  // namespace nnemu::test
