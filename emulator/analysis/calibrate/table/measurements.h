#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "emulator/analysis/calibrate/logs/log.h"
#include "emulator/models/model_sources.h"
#include "emulator/models/precision.h"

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

// One row of the table, with what its log adds. A `latency` in the table replaces the log's.
struct Measurement : LoggedRun {
  SourceLocation where;
  std::string label;           // Rows of the same model have the same label.
  std::filesystem::path file;  // The model file or scenario. It is empty for a built-in model.
  std::string scenario_model;  // The model's name in the scenario. It may be empty if that has only one.
  ModelOptions options;
  BuiltinModelSpec builtin;
  std::filesystem::path log;
  // The model as its file has it, before any change of precision. Rows with the same label share it.
  source::SharedGraph graph;
  std::optional<ModelPrecision> precision;  // It is absent if the model ran as its file has it.
  // The columns of these names, in lower case. Each is empty if the table lacks it, but logs can fill `unit`.
  std::string phone;
  std::string unit;
  std::string runtime;
  std::string family;
  // If true, the row is left out of the fit, and only tests its predictions.
  bool held_out = false;

  // Returns false if the time cannot be attributed, because the device ran no nodes or unknown ones.
  bool has_known_placement() const {
    return !delegation || (delegation->is_exact && delegation->delegated_nodes > 0);
  }
  bool is_fitted() const { return latency && !held_out && has_known_placement(); }
};

// Reads a CSV file of measurements, but not the models and logs that it names. Paths are relative to the
// table, or for models to `model_folder` if that is given. Throws InputError.
std::vector<Measurement> read_table(const std::filesystem::path& csv, const Selection& selection = {},
                                    const std::filesystem::path& model_folder = {});
// Also reads each row's model and log.
std::vector<Measurement> read_measurements(const std::filesystem::path& csv, const Selection& selection = {},
                                           const std::filesystem::path& model_folder = {});

}  // namespace nnemu::calibrate
