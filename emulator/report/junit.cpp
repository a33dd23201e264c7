#include "emulator/report/junit.h"

#include <chrono>
#include <cmath>
#include <map>

#include "emulator/base/text.h"
#include "emulator/report/stages.h"
#include "emulator/report/text/baseline.h"
#include "emulator/report/text/findings.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

std::string xml_text(std::string_view text) {
  std::string escaped;
  for (const char letter : printable(text)) {
    switch (letter) {
      case '&':
        escaped += "&amp;";
        break;
      case '<':
        escaped += "&lt;";
        break;
      case '>':
        escaped += "&gt;";
        break;
      case '"':
        escaped += "&quot;";
        break;
      default:
        escaped += letter;
    }
  }
  return escaped;
}

double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

JunitSuite::Case case_of_check(const BaselineCheck& check) {
  const BaselineRow row = row_of(check);
  JunitSuite::Case test{.subject = row.subject.empty() ? "run" : row.subject,
                        .name = row.figure + " against the baseline",
                        .message = describe(check)};
  if (check.fails()) test.result = JunitSuite::Result::kFailed;
  if (check.verdict == BaselineCheck::Verdict::kIgnored || check.verdict == BaselineCheck::Verdict::kNew)
    test.result = JunitSuite::Result::kSkipped;
  if (!check.detail.empty()) test.details.push_back(check.detail);
  if (check.unit == BaselineCheck::Unit::kNanoseconds)
    test.time = Duration(std::llround(check.after.value_or(0)));
  return test;
}

}  // namespace

void JunitSuite::add(const Case& test) {
  const std::string subject = xml_text(test.subject);
  std::string name = xml_text(test.name);
  for (int use = 2; !names_.emplace(subject, name).second; ++use)
    name = fmt::format("{} ({})", xml_text(test.name), use);

  // Some CI systems show only an element's text and others only its `message`, so both have the value.
  std::string text = xml_text(test.message) + "\n";
  for (const std::string& line : test.details) text += xml_text(line) + "\n";
  const char* element = "system-out";
  std::string attributes;
  if (test.result != Result::kPassed) {
    const bool failed = test.result == Result::kFailed;
    ++(failed ? failures_ : skipped_);
    element = failed ? "failure" : "skipped";
    attributes = fmt::format(" message=\"{}\"", xml_text(test.message));
  }
  seconds_ += in_seconds(test.time);
  cases_ += fmt::format(
      "    <testcase classname=\"{0}.{1}\" name=\"{2}\" time=\"{3:.6f}\">\n      <{4}{5}>{6}</{4}>\n    "
      "</testcase>\n",
      xml_text(name_), subject, name, in_seconds(test.time), element, attributes, text);
}

void JunitSuite::write(std::ostream& out, std::optional<Duration> time) const {
  out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      << fmt::format(
             R"(  <testsuite name="{}" tests="{}" failures="{}" errors="0" skipped="{}" time="{:.6f}">)",
             xml_text(name_), names_.size(), failures_, skipped_, time ? in_seconds(*time) : seconds_)
      << '\n'
      << cases_ << "  </testsuite>\n</testsuites>\n";
}

JunitSuite::Case junit_case_of(const ExpectationReport& expectation) {
  const bool has_time = is_duration(expectation.metric) && expectation.actual;
  return {.subject = expectation.stream,
          .name = to_string(expectation),
          .result = expectation.held ? JunitSuite::Result::kPassed : JunitSuite::Result::kFailed,
          .message = describe_actual(expectation),
          .time = Duration(has_time ? std::llround(*expectation.actual) : 0)};
}

void write_junit(const Report& report, std::ostream& out) {
  using enum JunitSuite::Result;
  std::map<std::string_view, const StreamReport*> streams;
  const std::vector<StreamReport> listed = streams_and_stages(report);
  for (const StreamReport& stream : listed) streams[stream.name] = &stream;

  JunitSuite suite(report.name);
  for (const ExpectationReport& expectation : report.expectations) {
    JunitSuite::Case test = junit_case_of(expectation);
    if (!expectation.held && expectation.metric == Metric::kStuck) test.details = report.hang;
    if (const StreamReport* stream = streams[expectation.stream]; stream != nullptr && !expectation.held) {
      for (std::string& text : describe(stream->findings, FindingTopic::kEvents))
        test.details.push_back(std::move(text));
      for (const StreamReport& stage : stream->stages) {
        for (const std::string& text : describe(stage.findings, FindingTopic::kEvents))
          test.details.push_back(stage.name + ": " + text);
      }
    }
    suite.add(test);
  }
  if (report.command_failure)
    suite.add({"command", "succeeds", kFailed, *report.command_failure, report.hang});
  if (report.baseline) {
    for (const BaselineCheck& check : report.baseline->checks) suite.add(case_of_check(check));
  }
  if (!report.passed && !suite.has_failures()) suite.add({"run", "ends", kFailed, "it hung", report.hang});
  for (const FaultReport& fault : report.faults) {
    if (fault.fired == 0) suite.add({"faults", describe(fault), kSkipped, describe_firing(fault)});
  }
  suite.write(out, report.virtual_time);
}

}  // namespace nnemu
