#include <cmath>
#include <limits>
#include <sstream>

#include "emulator/report/json.h"
#include "emulator/report/json_reader.h"
#include "emulator/report/junit.h"
#include "emulator/report/summary.h"
#include "emulator/report/text/table.h"
#include "tests/emulator/report/reporting.h"
#include "tests/support/files.h"

namespace nnemu::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

std::string written(void (*write)(const Report&, std::ostream&), const Report& report) {
  std::ostringstream text;
  write(report, text);
  return text.str();
}

Report eventful_report() {
  return report_on(R"(
faults: [{nth: 2, corrupt: nan}, {nth: 3, fail: GENERAL_FAILURE}, {nth: 9, crash: {}}, {call: allocate, hang: forever}]
workload: [{name: "<a&\"\e[31m>", count: 12, expect: {p99: "< 2ms"}}, {name: b, count: 3, devices: npu, start: 1500us}])");
}

TEST(Json, EveryFieldIsInTheManual) {
  const std::string page = read_text(source_folder() / "docs/reports.md");
  const std::string text = written(write_json, eventful_report());
  for (std::size_t end = text.find("\":"); end != std::string::npos; end = text.find("\":", end + 1)) {
    const std::size_t begin = text.rfind('"', end - 1) + 1;
    const std::string name = text.substr(begin, end - begin);
    ASSERT_NE(page.find("`" + name + "`"), std::string::npos) << name << " is not in docs/reports.md";
  }
}

TEST(Json, FindingsAreReadBack) {
  const std::string text = written(write_json, eventful_report());
  Report read;
  report_json::decode(report_json::Json::parse(text), read);
  EXPECT_THAT(read.streams.at(0).findings,
              testing::Contains(testing::VariantWith<finding::WrongValues>(testing::_)));
  EXPECT_EQ(written(write_json, read), text);
}

TEST(Json, NumbersThatAreNotFiniteKeepTheirMeaning) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  JsonWriter json;
  report_json::encode(std::vector{kInfinity, -kInfinity, std::nan("")}, json);
  EXPECT_EQ(json.text(), R"(["inf","-inf",null])");
  std::vector<double> read;
  report_json::decode(report_json::Json::parse(json.text()), read);
  EXPECT_THAT(read, testing::ElementsAre(kInfinity, -kInfinity, testing::IsNan()));
}

TEST(Junit, NamesStayText) {
  EXPECT_THAT(
      written(write_junit, eventful_report()),
      AllOf(
          HasSubstr(R"(classname="s.&lt;a&amp;&quot;\x1b[31m&gt;" name="p99 &lt; 2.00 ms" time="0.005000">)"),
          HasSubstr(R"(<failure message="was 5.00 ms">was 5.00 ms)"), HasSubstr(R"(tests="8")"),
          HasSubstr(R"(skipped="1")"), Not(HasSubstr("\x1b"))));
}

TEST(Summary, NamesCausesAndKeepsNamesHarmless) {
  EXPECT_THAT(summarize(eventful_report(), {.width = 200}),
              AllOf(HasSubstr("execution 2 gave wrong values"), HasSubstr("its driver died"),
                    HasSubstr("never fired: there was no such call"), HasSubstr("p99 < 2.00 ms  was 5.00 ms"),
                    HasSubstr("FAILED"), Not(HasSubstr("\x1b"))));
}

TEST(Summary, ShowsOnlyWhatApplies) {
  EXPECT_EQ(summarize(report_on("workload: [{name: app, count: 1000}]")), R"(s: seed 0, 1.00 s of virtual time
PASSED. Every result equals the CPU reference, on 1 random input.

Streams  executions     ok     mean      p50      p99      max
  app         1,000  1,000  1.00 ms  1.00 ms  1.00 ms  1.00 ms

Plans
  app  npu (ADD)

Devices  steps  load
  npu    1,000  100%
)");
  EXPECT_THAT(summarize(report_on("values: never\nworkload: [{}]")), HasSubstr("Timing only"));
  EXPECT_THAT(summarize(report_on("workload: [{}]", {{"devices.npu.performance", "2"}})),
              HasSubstr("all the work went to the CPU"));
}

TEST(Summary, GivesTheAnswerFirstAndAgainAfterALongStory) {
  const std::string summary = summarize(eventful_report());
  const std::string verdict = describe_verdict(eventful_report()) + "\n";
  EXPECT_THAT(summary, AllOf(HasSubstr("time\n" + verdict + "\nFailed\n"), testing::EndsWith(verdict)));
  EXPECT_THAT(describe_verdict(report_on("workload: [{expect: {ok: 1, max: 1ms}}]")),
              testing::StartsWith("PASSED: 2 expectations passed."));
}

TEST(Summary, ClaimsNoCheckedValuesIfNoModelRan) {
  EXPECT_EQ(describe_verdict(report_on("workload: [{stages: [{name: a, cpu: 1ms}, {model: m, repeat: 0}]}]")),
            "PASSED.");
}

TEST(Summary, NamesTheClock) {
  EXPECT_THAT(summarize(report_on("clock: real\nworkload: [{}]")), HasSubstr("of real time"));
}

TEST(Summary, DoesNotBlameAStreamForItsDevicesReset) {
  const Report report = report_on("faults: [{nth: 2, hang: forever}]\nworkload: [{count: 3, devices: npu}]",
                                  {{"devices.npu.watchdog", "{after: 1s, reset: 1s}"}});
  EXPECT_THAT(summarize(report), HasSubstr("waiting for a slot 100%"));
}

TEST(Summary, StaysShortAndFindsTheTroubleAmongManyStreams) {
  std::string text = "faults: [{nth: 150, corrupt: nan}]\nworkload:\n";
  for (int stream = 1; stream <= 200; ++stream) text += "- {name: s" + std::to_string(stream) + "}\n";
  const std::string summary = summarize(report_on(text));
  EXPECT_LT(std::ranges::count(summary, '\n'), 60);
  EXPECT_THAT(summary, HasSubstr("Plans\n  s150 "));
}

TEST(TextTable, AlignsWideCharactersAndWrapsTheLastColumn) {
  TextTable table({{"Title"}, {}, {}});
  table.add({"推理", "", "one two three four five six seven eight nine ten"});
  table.add({"abc", "", "x"});
  EXPECT_EQ(table.render({.width = 50}),
            "Title\n  推理  one two three four five six seven eight\n        nine ten\n  abc   x\n");
}

TEST(Bottleneck, SaysWhichPeriodItsLoadCovers) {
  const Report report =
      report_on("workload: [{start: 1s, every: 4ms, count: 10, name: app, stages: [{model: m}]}]");
  EXPECT_THAT(summarize(report, {.width = 200}),
              HasSubstr("npu is busy 25% of the time from the first frame to the last"));
}

}  // namespace
}  // namespace nnemu::test
