#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "emulator/models/model_sources.h"

namespace nnemu::calibrate {

// Picks the rows whose cell in a column is one of some values.
struct RowFilter {
  std::string column;
  std::vector<std::string> values;
  std::string option;  // The one that gave it, for messages.
};
// "width=0.5,0.75". Throws InputError.
RowFilter parse_filter(const std::string& option, std::string_view text);

struct Selection {
  std::vector<RowFilter> only;      // A row is read if it meets them all.
  std::vector<RowFilter> hold_out;  // It is predicted, and not fitted, if it meets one.
};

struct Measurement {
  SourceLocation where;
  std::string label;           // Equal for rows of the same model.
  std::filesystem::path file;  // Empty for a built-in model.
  BuiltinModelSpec builtin;
  std::optional<double> latency;  // In nanoseconds. Without it the row is only predicted.
  bool held_out = false;

  bool is_fitted() const { return latency && !held_out; }
};

// The rows of a CSV file with the columns model and latency_ms, and perhaps width, size and type. Throws
// InputError.
std::vector<Measurement> read_measurements(const std::filesystem::path& csv, const Selection& selection = {});

}  // namespace nnemu::calibrate
