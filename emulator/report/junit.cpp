#include "emulator/report/junit.h"

#include <fmt/core.h>

#include <map>

#include "emulator/base/text.h"
#include "emulator/report/text/findings.h"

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

class TestSuite {
 public:
  explicit TestSuite(std::string_view name) : name_(xml_text(name)) {}

  void pass(std::string_view subject, std::string_view name) { cases_ += begin_case(subject, name) + "/>\n"; }

  void fail(std::string_view subject, std::string_view name, std::string_view message,
            const std::vector<std::string>& details) {
    ++failures_;
    cases_ +=
        fmt::format("{}>\n      <failure message=\"{}\">", begin_case(subject, name), xml_text(message));
    for (const std::string& line : details) cases_ += xml_text(line) + "\n";
    cases_ += "</failure>\n    </testcase>\n";
  }

  void skip(std::string_view subject, std::string_view name, std::string_view message) {
    ++skipped_;
    cases_ += fmt::format("{}>\n      <skipped message=\"{}\"/>\n    </testcase>\n",
                          begin_case(subject, name), xml_text(message));
  }

  bool has_failures() const { return failures_ > 0; }

  void write(std::ostream& out) const {
    out << "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
        << fmt::format("  <testsuite name=\"{}\" tests=\"{}\" failures=\"{}\" errors=\"0\" skipped=\"{}\">\n",
                       name_, tests_, failures_, skipped_)
        << cases_ << "  </testsuite>\n</testsuites>\n";
  }

 private:
  std::string begin_case(std::string_view subject, std::string_view name) {
    ++tests_;
    return fmt::format(R"(    <testcase classname="{}.{}" name="{}")", name_, xml_text(subject),
                       xml_text(name));
  }

  std::string name_;
  std::string cases_;
  std::size_t tests_ = 0;
  std::size_t failures_ = 0;
  std::size_t skipped_ = 0;
};

}  // namespace

void write_junit(const Report& report, std::ostream& out) {
  std::map<std::string_view, const StreamReport*> streams;
  for (const StreamReport& stream : report.streams) streams[stream.name] = &stream;

  TestSuite suite(report.name);
  for (const ExpectationReport& expectation : report.expectations) {
    if (expectation.held) {
      suite.pass(expectation.stream, to_string(expectation));
      continue;
    }
    std::vector<std::string> details =
        expectation.metric == Metric::kStuck ? report.hang : std::vector<std::string>();
    if (const StreamReport* stream = streams[expectation.stream]) {
      for (std::string& text : describe(stream->findings, FindingTopic::kEvents))
        details.push_back(std::move(text));
    }
    suite.fail(expectation.stream, to_string(expectation), describe_actual(expectation), details);
  }
  if (report.command_failure) suite.fail("command", "succeeds", *report.command_failure, report.hang);
  if (!report.passed && !suite.has_failures()) suite.fail("run", "ends", "it hung", report.hang);
  for (const FaultReport& fault : report.faults) {
    if (fault.fired == 0) suite.skip("faults", describe(fault), describe_firing(fault));
  }
  suite.write(out);
}

}  // namespace nnemu
