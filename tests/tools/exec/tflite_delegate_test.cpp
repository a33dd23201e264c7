// These tests run a program that uses libnnemu_tflite.so in a separate process.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

class TflitePlugin : public Shell {
 protected:
  TflitePlugin() {
    folder.write("phone.yaml", R"(
devices:
  - {name: npu, access: [nnapi, direct], supports: {except: [NEG]}}
  - {name: tpu, access: direct, delegate_library: libedgetpu.so.1}
  - {name: vx, access: direct, delegate_library: libvx_delegate.so, supports: {operations: [NEG]}}
)");
  }
};

TEST_F(TflitePlugin, ReportsThePartitionsAndWhyNodesStayedOnTheCpu) {
  EXPECT_EQ(run("nnemu exec phone.yaml --json report.json -- tflite_host libnnemu_tflite.so"), 0) << err;
  EXPECT_EQ(out, "DccD 1\n");
  const nlohmann::json stream = report()["streams"][0];
  EXPECT_EQ(stream["ok"], 2);
  EXPECT_EQ(stream["partitions"], R"([{"delegate": "npu", "nodes": [0]}, {"delegate": "cpu", "nodes": [1, 2]},
                                      {"delegate": "npu", "nodes": [3]}])"_json);
  ASSERT_EQ(stream["cpu_nodes"].size(), 2);
  EXPECT_EQ(stream["cpu_nodes"][0]["reasons"][0]["delegate"], "npu");
}

TEST_F(TflitePlugin, DevicesStandInForNamedLibrariesOnOnePhone) {
  EXPECT_EQ(run("nnemu exec phone.yaml --json report.json -- tflite_host libedgetpu.so.1 libvx_delegate.so"),
            0)
      << err;
  EXPECT_EQ(out, "D 1\ncDc 1\n");
  EXPECT_EQ(report()["streams"][0]["partitions"][0]["delegate"], "tpu");
  EXPECT_EQ(report()["streams"][1]["name"], "compilation 2");
  EXPECT_EQ(report()["streams"][1]["partitions"][1]["delegate"], "vx");
}

TEST_F(TflitePlugin, AStandInKeepsItsDeviceAfterThePluginWasLoadedByItsOwnName) {
  EXPECT_EQ(run("nnemu exec phone.yaml -- tflite_host libnnemu_tflite.so libedgetpu.so.1"), 0) << err;
  EXPECT_EQ(out, "DccD 1\nD 1\n");
}

// One of the program's interpreters is fast, and the other runs without nnemu seeing it.
TEST_F(TflitePlugin, NoBoundPassesForAGraphThatIsNotDelegated) {
  EXPECT_EQ(run("nnemu exec phone.yaml --json report.json --set 'devices.vx.supports.operations=[ADD]' --set "
                "'models.unused={builtin: mobilenet_v1, width: 0.25, size: 32}' --set 'workload=[{expect: "
                "{max: < 1s}}]' "
                "-- tflite_host libedgetpu.so.1 libvx_delegate.so"),
            1)
      << err;
  const nlohmann::json expectations = report()["expectations"];
  EXPECT_EQ(expectations.front()["held"], true);
  EXPECT_EQ(expectations.back()["stream"], "compilation 2");
  EXPECT_EQ(expectations.back()["held"], false);
}

// With two phones, each would write the report at exit, and in one order the empty report would come last.
TEST_F(TflitePlugin, SharesItsPhoneWithNnapiWhicheverIsLoadedFirst) {
  const std::string plugin = (build_folder() / "lib/libnnemu_tflite.so").string();
  const std::string launch = "NNEMU_SCENARIO=phone.yaml NNEMU_REPORT=report.json LD_LIBRARY_PATH='" +
                             (build_folder() / "lib").string() + "' tflite_host ";
  for (const std::string& arguments : {"nnapi '" + plugin + "'", "'" + plugin + "' nnapi"}) {
    EXPECT_EQ(run(launch + arguments), 0) << err;
    EXPECT_EQ(report()["streams"][0]["ok"], 2) << arguments;
    EXPECT_THAT(out, testing::HasSubstr("2 devices"));
  }
}

TEST_F(TflitePlugin, ExploreFindsThatTheProgramDoesNotHandleAFailedInference) {
  EXPECT_EQ(run("nnemu explore --runs 30 --effects fail -- tflite_host libnnemu_tflite.so"), 1) << out << err;
  EXPECT_THAT(out, testing::HasSubstr("call: execute"));
}

}  // namespace
}  // namespace nnemu::test
