#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "emulator/models/model_sources.h"

namespace nnemu::calibrate {

// Selects the rows whose cell in `column` is one of `values`.
struct RowFilter {
  std::string column;
  std::vector<std::string> values;
  std::string option;  // The command-line option that gave the filter, for messages.
};
// Parses text such as "width=0.5,0.75". Throws InputError.
RowFilter parse_filter(const std::string& option, std::string_view text);

struct Selection {
  std::vector<RowFilter> only;      // A row is read only if it matches all of these.
  std::vector<RowFilter> hold_out;  // A row that matches any of these is predicted but not fitted.
};

struct Measurement {
  SourceLocation where;
  std::string label;           // Rows of the same model have the same label.
  std::filesystem::path file;  // The model file. It is empty for a built-in model.
  BuiltinModelSpec builtin;
  std::optional<double> latency;  // The measured latency in nanoseconds. A row without one is only predicted.
  // If true, the row is left out of the fit, and only tests its predictions.
  bool held_out = false;

  bool is_fitted() const { return latency && !held_out; }
};

// Reads a CSV file with the columns model and latency_ms, and optionally width, size and type. Throws
// InputError.
std::vector<Measurement> read_measurements(const std::filesystem::path& csv, const Selection& selection = {});

}  // namespace nnemu::calibrate
