#include <gmock/gmock.h>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using CalibrateCommand = Shell;

constexpr std::string_view kThreeRows =
    "model,width,size,latency_ms\nmobilenet_v1,0.25,32,1\nmobilenet_v1,0.25,96,2\nmobilenet_v1,0.5,96,5\n";

TEST_F(CalibrateCommand, AnyFileNameStaysTextInAProfileThatRuns) {
  folder.write("a: \"b\" #c\nslots: 9.csv", kThreeRows);
  ASSERT_EQ(run("nnemu calibrate a*.csv --output phone.yaml"), 0) << err;
  EXPECT_THAT(out, testing::HasSubstr("leave-one-out"));
  ASSERT_EQ(run("nnemu run builtin:mobilenet_v1 --device phone.yaml --set values=never --json report.json"
                " --set 'models.model={builtin: mobilenet_v1, width: 0.5, size: 96}'"),
            0)
      << err;
  EXPECT_EQ(report()["devices"][0]["slots"], 1);
  EXPECT_NEAR(report()["streams"][0]["latency_ns"]["mean"].get<double>(), 5e6, 5e5);
}

TEST_F(CalibrateCommand, StandardOutputCanHoldTheProfileAlone) {
  folder.write("t.csv", kThreeRows);
  ASSERT_EQ(run("nnemu calibrate t.csv --output t.yaml >/dev/null; nnemu calibrate t.csv --output -"), 0);
  EXPECT_EQ(out, read_text(folder.path() / "t.yaml"));
  EXPECT_THAT(err, testing::HasSubstr("Terms"));
}

TEST_F(CalibrateCommand, BadInputLeavesEveryFileAsItWas) {
  folder.write("t.csv", kThreeRows);
  folder.write("bad.csv", std::string(kThreeRows) + "missing.tflite,,,3\n");
  ASSERT_EQ(run("nnemu calibrate t.csv --output old.yaml"), 0);
  const std::string old_profile = read_text(folder.path() / "old.yaml");
  EXPECT_EQ(run("nnemu calibrate bad.csv --output old.yaml"), 2);
  EXPECT_THAT(err, testing::HasSubstr("bad.csv:5:"));
  EXPECT_EQ(read_text(folder.path() / "old.yaml"), old_profile);
  folder.write("hand-written.yaml", "slots: 2\n");
  EXPECT_EQ(run("nnemu calibrate t.csv --output hand-written.yaml"), 2);
  EXPECT_EQ(read_text(folder.path() / "hand-written.yaml"), "slots: 2\n");
  EXPECT_EQ(run("nnemu calibrate t.csv --output ./t.csv"), 2);
  EXPECT_EQ(read_text(folder.path() / "t.csv"), kThreeRows);
}

}  // namespace
}  // namespace nnemu::test
