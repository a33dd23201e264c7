#pragma once

#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "emulator/host/command/child_process.h"
#include "emulator/report/report.h"

namespace nnemu::explore {

// One thing that went wrong in a run.
struct Symptom {
  // kInternalError and kInvariant are bugs in nnemu. kProgram is a program that failed, hung or leaked, and
  // kLimit is a run that nnemu stopped because it exceeded a limit.
  enum class Kind { kInternalError, kInvariant, kExpectation, kProgram, kLimit };

  // The ways in which a program may report a problem that it has detected.
  enum class ProgramExit { kOther, kErrorStatus, kAbort };

  // Returns what identifies the problem, which leaves out the measured figures.
  using Key = std::tuple<Kind, std::string_view, std::string_view>;
  Key key() const { return {kind, name, stream}; }
  bool matches(const Symptom& other) const { return key() == other.key(); }
  bool is_nnemu_bug() const { return kind <= Kind::kInvariant; }

  Kind kind = Kind::kExpectation;
  std::string name;    // For example "p99 too high". It contains no figure that varies between runs.
  std::string stream;  // The stream whose expectation failed.
  std::string detail;  // For example "expected p99 < 30.0 ms, was 41.2 ms".
  ProgramExit exit = ProgramExit::kOther;
};
Names<Symptom::Kind> names_of(Symptom::Kind);

// Returns the failed expectations. Stuck, wrong and failed executions come first, because they often explain
// the rest.
std::vector<Symptom> symptoms_of(const Report& report);
// Returns no symptoms if the program exited with status 0.
std::vector<Symptom> symptoms_of(const CommandEnding& ending);

inline constexpr std::string_view kPastTimeLimit = "ran past its time limit";
inline constexpr std::string_view kHangsForever = "would hang for ever";

}  // namespace nnemu::explore
