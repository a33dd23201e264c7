#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <string>

#include "tests/support/files.h"
#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

using testing::HasSubstr;

class Phones : public Shell {
 protected:
  const std::string model = "builtin:mobilenet_v1 --set models.model.width=0.25 ";
};

TEST_F(Phones, AreComparedByUnitAndPrecision) {
  ASSERT_EQ(
      run("nnemu compare " + model +
          "--phone galaxy-s24,snapdragon-7-gen-4 --precision float16,int8 --json report.json --csv t.csv"),
      0)
      << err;
  const nlohmann::json table = report();
  EXPECT_EQ(table["axes"], (nlohmann::json{"phone", "unit", "models.model.precision"}));
  EXPECT_EQ(table["verdicts"].size(), 2);
  ASSERT_EQ(table["rows"].size(), 12);
  const nlohmann::json& npu = table["rows"][2];
  EXPECT_EQ(npu["labels"], (nlohmann::json{"galaxy-s24", "npu", "float16"}));
  EXPECT_LT(npu["estimate_ns"]["low"], npu["p50_ns"]);
  EXPECT_LT(table["rows"][3]["p50_ns"], npu["p50_ns"]);
  EXPECT_EQ(npu["cached_start_up_ns"], 200e6);
  EXPECT_GT(npu["start_up_ns"], 500e6);
  EXPECT_GT(npu["energy_per_result_joules"], 0);
  EXPECT_EQ(table["rows"][4]["caveats"][0]["kind"], "guessed");
  // The mid-range NPU runs no float model.
  EXPECT_GT(table["rows"][8]["cpu_operations"], 0);
  EXPECT_TRUE(table["rows"][8]["best"].empty());
  EXPECT_THAT(read_text(folder.path() / "t.csv"),
              HasSubstr(",estimate_low_ns,estimate_high_ns,start_up_ns,"));
}

TEST_F(Phones, AnErrorNamesTheOptionThatWasTyped) {
  for (const std::string command : {"run", "tune", "coverage"}) {
    EXPECT_EQ(run("nnemu " + command + " builtin:mobilenet_v1 --phone nosuch"), 2);
    EXPECT_THAT(err, HasSubstr("--phone nosuch: there is no built-in phone")) << command;
  }
  EXPECT_EQ(run("nnemu run " + model + "--phone pixel-3 --device nosuch"), 2);
  EXPECT_THAT(err, HasSubstr("--device nosuch: there is no built-in profile"));
}

TEST_F(Phones, GiveARangeAndATemperatureToAProgram) {
  ASSERT_EQ(run("nnemu exec --phone pixel-3 --set 'devices.gpu.access=[nnapi, direct]' --json report.json -- "
                "doubler compute"),
            0)
      << err;
  const nlohmann::json ran = report();
  EXPECT_EQ(ran["phone"], "pixel-3");
  EXPECT_GT(ran["streams"][0]["estimate_ns"]["high"], ran["streams"][0]["latency_ns"]["p50"]);
  EXPECT_GT(ran["thermal"]["peak_celsius"], 25);
  EXPECT_GT(ran["battery"]["drain_per_hour"], 0);
}

TEST_F(Phones, ARunPrefersTheCpuOnlyBeyondTheError) {
  const auto summary = [&](const std::string& dispatch) {
    const std::string range = "accuracy: {low: 0.7, high: 1.4, precisions: [float32]}";
    EXPECT_EQ(run("nnemu run " + model +
                  "--set values=never --set 'cpu.latency={dispatch: 40ms, compute: 1 POPS, " + range +
                  "}' --set 'devices=[{name: npu, access: direct, latency: {dispatch: " + dispatch + ", " +
                  range + "}}]'"),
              0)
        << err;
    return out;
  };
  EXPECT_THAT(summary("100ms"), HasSubstr("the CPU alone would be faster"));
  EXPECT_THAT(summary("60ms"), testing::Not(HasSubstr("the CPU alone")));
}

TEST_F(Phones, TheirUnitsAreNotComparedAsNnapiDrivers) {
  ASSERT_EQ(run("nnemu compare " + model + "--set values=never"), 0) << err;
  EXPECT_THAT(out, testing::AllOf(HasSubstr("phone-gpu"), HasSubstr("pixel3-gpu"),
                                  testing::Not(HasSubstr("galaxy"))));
}

TEST_F(Phones, CanBeCopiedAndEdited) {
  ASSERT_EQ(run("nnemu list pixel-6 | sed 's/4614 mAh/1 Wh/' > mine.yaml && nnemu run " + model +
                "--set values=never --phone mine.yaml --device edge-npu --json report.json"),
            0)
      << err;
  EXPECT_EQ(report()["battery"]["capacity_joules"], 3600);
  EXPECT_EQ(report()["devices"].size(), 4);
}

TEST_F(Phones, AreRefusedWhereTheyMakeNoSense) {
  for (const char* arguments :
       {"run %s--phone all", "run %s--phone galaxy", "run %s--phone ''",
        "compare %s--phone all --device edge-npu", "compare %s--phone pixel-6 --precision int3"}) {
    std::string command = arguments;
    EXPECT_EQ(run("nnemu " + command.replace(command.find("%s"), 2, model)), 2) << arguments;
  }
}

}  // namespace
}  // namespace nnemu::test
