#include <gmock/gmock.h>

#include <string>

#include "tests/support/shell.h"

namespace nnemu::test {
namespace {

class Piped : public Shell {
 protected:
  Piped() {
    folder.write("s.yaml", read_text(source_folder() / "tests/tools/ci/released.yaml"));
    folder.write("net.tflite", read_text(source_folder() / "tests/fuzz/cases/small.tflite"));
  }
};

TEST_F(Piped, EveryCommandReadsAScenarioFromStandardInput) {
  for (const std::string command : {"run @", "explain @", "compare @ --vary seed=1,2", "exec @"}) {
    const auto with = [&](const char* scenario) {
      return "nnemu " + std::string(command).replace(command.find('@'), 1, scenario) + " --json -" +
             (command.starts_with("exec") ? " -- doubler compute" : "");
    };
    ASSERT_EQ(run(with("s.yaml")), 0) << err;
    const std::string from_file = out;
    EXPECT_EQ(run("cat s.yaml | " + with("-")), 0) << err;
    EXPECT_EQ(out, from_file) << command;
  }
  EXPECT_EQ(run("cat s.yaml | nnemu explore - --runs 3 --json report.json"), 0) << err;
  EXPECT_EQ(report()["passed"], true);
}

TEST_F(Piped, PathsAreRelativeToTheCurrentFolder) {
  for (const std::string name : {"-", "/dev/stdin", "/dev/fd/0"})
    EXPECT_EQ(run("echo '{models: {m: net.tflite}, workload: {}}' | nnemu run " + name), 0) << err;
}

TEST_F(Piped, ErrorsGiveTheLine) {
  EXPECT_EQ(run("printf 'seed: 1\\nsede: 2\\n' | nnemu run -"), 2);
  EXPECT_THAT(err, testing::StartsWith("stdin:2: "));
  EXPECT_EQ(run("nnemu run - < /dev/null"), 2);
}

TEST_F(Piped, CompareLabelsItByNameAndWritesJunit) {
  EXPECT_EQ(run("sed 's/count: 10/&, expect: {p99: \"< 1ms\"}/' s.yaml | nnemu compare s.yaml s.yaml - "
                "--junit j.xml"),
            1)
      << err;
  EXPECT_THAT(
      read_text(folder.path() / "j.xml"),
      testing::AllOf(testing::HasSubstr(R"(failures="1")"),
                     testing::HasSubstr(R"(name="p99 &lt; 1.00 ms [scenario=camera]" time="0.002000")"),
                     testing::HasSubstr(">was 2.00 ms\n"),
                     testing::HasSubstr(R"x(name="failed == 0 [scenario=s.yaml] (2)")x")));
}

TEST_F(Piped, OtherInputsMustBeFiles) {
  for (const std::string command : {"run s.yaml --baseline -", "calibrate -", "explore --merge -"}) {
    EXPECT_EQ(run("nnemu " + command + " < /dev/null"), 2) << command;
    EXPECT_THAT(err, testing::HasSubstr("cannot be read from standard input")) << command;
  }
}

}  // namespace
}  // namespace nnemu::test
