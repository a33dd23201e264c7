#pragma once

#include <cstddef>
#include <optional>
#include <ostream>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/report/report.h"

namespace nnemu {

// Collects test cases and writes them as JUnit XML. All text may come from the user.
class JunitSuite {
 public:
  enum class Result { kPassed, kFailed, kSkipped };
  struct Case {
    std::string subject;  // It follows the suite's name in the case's `classname`.
    std::string name;
    Result result = Result::kPassed;
    std::string message;  // Gives the measured value.
    std::vector<std::string> details;
    // The measured value if that is a duration. It is never wall time, so that the file is reproducible.
    Duration time{};
  };

  explicit JunitSuite(std::string name) : name_(std::move(name)) {}

  // Numbers a name that its subject already has, because CI systems show only one case of each name.
  void add(const Case& test);
  bool has_failures() const { return failures_ > 0; }
  // Without `time`, the suite's time is the sum of its cases' times.
  void write(std::ostream& out, std::optional<Duration> time = std::nullopt) const;

 private:
  std::string name_;
  std::string cases_;
  std::set<std::pair<std::string, std::string>> names_;
  std::size_t failures_ = 0;
  std::size_t skipped_ = 0;
  double seconds_ = 0;
};

JunitSuite::Case junit_case_of(const ExpectationReport& expectation);

// Writes JUnit XML with a test case for each expectation, and for each figure that was compared with a
// baseline. A fault that never fired is a skipped case.
void write_junit(const Report& report, std::ostream& out);

}  // namespace nnemu
