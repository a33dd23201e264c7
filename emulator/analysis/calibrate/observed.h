#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emulator/analysis/calibrate/table/measurements.h"

namespace nnemu::calibrate {

// The compile time of a model is the sum of these terms, in nanoseconds.
struct StartUpTerms {
  double fixed = 0;
  double per_node = 0;
  double per_weight_byte = 0;
};

// What the logs of one device show about it, apart from its latencies.
struct Observed {
  std::optional<StartUpTerms> start_up;
  std::optional<double> spread;
  // The operators that a delegate refused, and that the device ran in no row.
  std::vector<std::string> unsupported;
  bool has_own_delegate = false;  // True if a log names a delegate other than NNAPI's.
};

// Rows that are held out are not used.
Observed observe(std::span<const Measurement> rows);

// These return lines of a profile: those at its top level, and those under `latency`.
std::string device_lines(const Observed& observed);
std::string latency_lines(const Observed& observed);

}  // namespace nnemu::calibrate
