#pragma once

#include <map>
#include <string>
#include <string_view>

#include "emulator/report/baseline_report.h"

namespace nnemu {

// Says how much worse than the baseline a figure may get. The larger of the two allowances applies.
struct Threshold {
  double fraction = 0;  // A fraction of the baseline's value. For an outcome, a fraction of the executions.
  double amount = 0;    // An amount in the figure's unit. For an outcome, a number of executions.
  bool is_off = false;
  std::string text;  // The value as the user would write it, such as "5%".
};

// Holds a threshold for each figure that is compared with a baseline.
class Thresholds {
 public:
  // Starts with the defaults.
  Thresholds();

  // Applies a setting such as "p99=20%", "latency=2ms" or "energy=off". Throws InputError.
  void set(std::string_view assignment);
  const Threshold& of(std::string_view figure) const;

 private:
  std::map<std::string_view, Threshold> by_figure_;
};

}  // namespace nnemu
