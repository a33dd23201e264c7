// What `nnemu coverage` says that ONNX models need.

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "emulator/analysis/coverage/coverage.h"
#include "emulator/scenario/load.h"
#include "tests/emulator/onnx/onnx_model.h"

namespace nnemu::test {
namespace {

CoverageReport coverage_on(const std::string& device, const std::vector<std::string>& models) {
  const Scenario scenario = load_scenario({"devices: [{name: npu, " + device + "}]", "s.yaml"});
  return measure_coverage(list_zoo(models, scenario), scenario.devices.front());
}

TEST(OnnxCoverage, AFunctionsBodyCanStandInForIt) {
  const OnnxModel function("14 | x:float[2] | y=HardSwish(x)");
  const OnnxModel body("14 | x:float[2] z:float[2] | h=HardSigmoid(x) y=Mul(h,z)");
  const CoverageReport coverage =
      coverage_on("access: direct, supports: {operations: []}", {function.write(), body.write()});
  EXPECT_THAT(coverage.best[0].add, testing::ElementsAre("HardSwish"));
  EXPECT_THAT(coverage.best[1].add, testing::UnorderedElementsAre("HardSigmoid", "Mul"));
  EXPECT_EQ(coverage.best[1].whole, 2);
}

TEST(OnnxCoverage, AnOperatorOfBothFormatsIsOneAddition) {
  const OnnxModel model("13 | x:float[1,2,3,3] W:float[4,2,1,1] | y=Conv(x,W)");
  for (const std::string access : {"direct", "nnapi"}) {
    const CoverageReport coverage = coverage_on("access: " + access + ", supports: {except: [CONV_2D]}",
                                                {model.write(), "builtin:mobilenet_v1"});
    EXPECT_EQ(coverage.whole, 0);
    EXPECT_EQ(coverage.best[0].whole, 2) << access;
  }
  const CoverageReport listed =
      coverage_on("access: direct, supports: {operations: []}", {model.write(), "builtin:mobilenet_v1"});
  EXPECT_THAT(listed.models[0].needs, testing::ElementsAre("CONV_2D"));
}

}  // namespace
}  // namespace nnemu::test
