#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/core/names.h"

// The result of comparing a run with an earlier report, as plain data. baseline/baseline.h makes it, and
// docs/ci.md describes each field under its name in JSON.
namespace nnemu {

// Compares one figure of one stream, or of the whole run.
struct BaselineCheck {
  enum class Unit { kNanoseconds, kJoules, kFraction, kCount, kPerSecond };
  enum class Verdict {
    kUnchanged,  // Any change is within the threshold.
    kImproved,
    kRegressed,
    kMissing,  // Only the baseline has the figure. This fails the run, as a regression does.
    kNew,      // Only this run has the figure.
    kIgnored,  // It is worse or missing, but its threshold is off.
  };

  std::string stream;  // It is empty for a figure of the whole run.
  std::string stage;   // It is empty unless the figure belongs to one stage of a pipeline.
  std::string figure;
  Unit unit = Unit::kCount;
  std::optional<double> before;
  std::optional<double> after;
  Verdict verdict = Verdict::kUnchanged;
  std::string threshold;  // The setting that judged it, such as "p99=5%".
  std::string detail;

  bool fails() const { return verdict == Verdict::kRegressed || verdict == Verdict::kMissing; }
};
Names<BaselineCheck::Unit> names_of(BaselineCheck::Unit);
Names<BaselineCheck::Verdict> names_of(BaselineCheck::Verdict);

struct BaselineReport {
  bool passed = true;
  std::vector<BaselineCheck> checks;
  // These sentences name differences between the two runs, such as their seeds, that may explain a change.
  std::vector<std::string> notes;
};

}  // namespace nnemu
