#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/emulator/models/tflite_writer.h"
#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using testing::Not;

// An operator of unknown cost takes no virtual time, which must not make its model look fast or frugal.
class UnknownCost : public Shell {
 protected:
  UnknownCost() {
    TfliteWriter file;
    const int input = file.input(f32({4}));
    const int angle = file.tensor(f32({4}));
    file.add({.code = CUSTOM, .inputs = {input}, .outputs = {angle}, .custom_name = "Angle"});
    folder.write("angle.tflite", file.bytes({angle}));
    folder.write("s.yaml", R"(
phone: pixel-8
values: never
models: {unknown: angle.tflite, known: builtin:keyword_spotter}
workload: [{name: app, model: unknown, count: 3, delegates: []}])");
  }
};

TEST_F(UnknownCost, IsNotRankedInAComparison) {
  ASSERT_EQ(run("nnemu compare s.yaml --vary workload.app.model=unknown,known --json report.json"), 0) << err;
  EXPECT_THAT(out, AllOf(HasSubstr("The latency of 1 other row is unknown"), Not(HasSubstr(" 0 ns"))));
  EXPECT_EQ(report()["rows"][0]["best"], nlohmann::json::array());
  EXPECT_EQ(report()["rows"][0]["energy_joules"], nullptr);
  ASSERT_EQ(run("nnemu compare angle.tflite --phone pixel-8"), 0) << err;
  EXPECT_THAT(out, HasSubstr("pixel-8: the latency of 3 rows is unknown"));
}

TEST_F(UnknownCost, SavesNoEnergy) {
  ASSERT_EQ(run("nnemu run s.yaml --set workload.app.model=known --json old.json"), 0) << err;
  EXPECT_THAT(out, HasSubstr("in an hour"));
  EXPECT_EQ(run("nnemu run s.yaml --baseline old.json"), 1) << err;
  EXPECT_THAT(out, AllOf(Not(HasSubstr("improved")), Not(HasSubstr("in an hour"))));
}

TEST_F(UnknownCost, WorkThatDependsOnAnInputGetsACaveat) {
  TfliteWriter file;
  const int values = file.input(f32({4}));
  const int multiples = file.input(i32({1}));
  const int tiled = file.tensor(f32({8}));
  file.add({.code = TILE, .inputs = {values, multiples}, .outputs = {tiled}});
  folder.write("tile.tflite", file.bytes({tiled}));
  ASSERT_EQ(
      run("nnemu run tile.tflite --set values=never --set 'workload.app.delegates=[]' --json report.json"), 0)
      << err;
  EXPECT_THAT(out, HasSubstr("the work of TILE depends on input values"));
  EXPECT_EQ(report()["streams"][0]["caveats"][0]["kind"], "estimated_work");
}

}  // namespace
}  // namespace nnemu::test
