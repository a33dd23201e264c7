#include <unistd.h>

#include <sstream>

#include "tests/tools/timeline/timeline_shell.h"

namespace nnemu::test {
namespace {

using testing::HasSubstr;
using testing::Not;

// Opens pages in headless Chromium, with probe.js added. The device is named <script>.
class Browser : public TimelineShell {
 protected:
  void SetUp() override {
    if (run("command -v chromium || command -v chromium-browser") != 0)
      GTEST_SKIP() << "Install chromium and put it on PATH to test pages in a browser.";
    chromium_ = out.substr(0, out.find('\n'));
    write_scenario(R"(
faults: [{name: <b>glitch, device: <script>, nth: 2, fail: GENERAL_FAILURE}]
workload: [{name: '<img src=x onerror=alert(1)>', count: 4, deadline: 4ms}]
)",
                   "<script>");
  }

  // What the probe found. Anything else on the console fails the test.
  Json open(const std::string& command) {
    EXPECT_LE(run("nnemu " + command), 1) << err;
    std::string page = text_of("p.html");
    const std::string probe = read_text(source_folder() / "tests/tools/timeline/probe.js");
    folder.write("p.html", page.insert(page.rfind("</body>"), "<script type=module>" + probe + "</script>"));
    EXPECT_EQ(run("'" + chromium_ + "' " + (geteuid() == 0 ? "--no-sandbox " : "") +
                  "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
                  "--disable-component-update --disable-sync --user-data-dir=\"$PWD/profile\" "
                  "--window-size=600,900 --enable-logging=stderr --dump-dom \"file://$PWD/p.html\""),
              0)
        << err;

    Json found;
    std::istringstream log(err);
    for (std::string line; std::getline(log, line);) {
      if (line.find(":CONSOLE") == std::string::npos) continue;
      const std::size_t from = line.find("\"probe {");
      if (from != std::string::npos) {
        const std::size_t json = line.find('{', from);
        found = Json::parse(line.substr(json, line.rfind(" eborp") - json));
      } else if (line.find("willReadFrequently") == std::string::npos) {  // Advice to the probe itself.
        ADD_FAILURE() << line;
      }
    }
    EXPECT_EQ(found.at("scripts"), 3);  // The data, the page's and the probe.
    EXPECT_EQ(found.at("overflows"), false);
    EXPECT_THAT(found.at("text"), HasSubstr("<script>"));
    EXPECT_GT(found.at("bars"), 0);
    for (const char* slip : {"undefined", "NaN", "null"})
      EXPECT_THAT(found.at("text").dump() + found.at("tooltips").dump(), Not(HasSubstr(slip)));
    return found;
  }

  static void expect_working_charts(const Json& found) {
    ASSERT_EQ(found["pixels"].size(), 3);
    for (const Json& count : found["pixels"]) EXPECT_GT(count, 10);
    EXPECT_EQ(found["controls"], Json({{"zooms", true}, {"pans", true}, {"returns", true}}));
    EXPECT_THAT(found["tooltips"], HasSubstr("ADD on <script>"));
  }

 private:
  std::string chromium_;
};

TEST_F(Browser, DrawsARun) {
  const Json found = open("run s.yaml --html p.html");
  expect_working_charts(found);
  EXPECT_THAT(found["text"], HasSubstr("PASSED"));
  EXPECT_THAT(found["text"], HasSubstr("<b>glitch"));
  EXPECT_THAT(found["tooltips"], HasSubstr("<img src=x onerror=alert(1)>: execution 2"));
  EXPECT_EQ(found["boxes"], 2);
}

TEST_F(Browser, DrawsAProgram) {
  const Json found = open("exec s.yaml --html p.html -- doubler compute compute chain");
  expect_working_charts(found);
  EXPECT_THAT(found["text"], HasSubstr("nnemu exec"));
  EXPECT_EQ(found["boxes"], 1);
}

TEST_F(Browser, DrawsAnExplanation) {
  const Json found = open("explain s.yaml --html p.html");
  EXPECT_THAT(found["text"], HasSubstr("What to change"));
  EXPECT_THAT(found["text"], HasSubstr("supports.operations"));
  EXPECT_EQ(found["boxes"], 2);
}

TEST_F(Browser, DrawsAComparison) {
  const Json found = open("compare s.yaml --vary cpu.latency.operations.MUL=2ms,4ms --html p.html");
  EXPECT_THAT(found["text"], HasSubstr("3.10 ms"));
  EXPECT_THAT(found["text"], HasSubstr("5.10 ms"));
}

}  // namespace
}  // namespace nnemu::test
