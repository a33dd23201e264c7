#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emulator/analysis/calibrate/costs.h"
#include "emulator/analysis/calibrate/observed.h"
#include "emulator/analysis/calibrate/priors.h"
#include "emulator/analysis/calibrate/table/measurements.h"
#include "emulator/report/text/style.h"

// Implements `nnemu calibrate`, which fits the latency terms of devices to the measured latencies of models.
// table/ reads the measurements, footprint.h turns them into observations, priors.h says what is assumed
// beforehand, and solver.h combines the two.
namespace nnemu::calibrate {

struct FitOptions {
  // If this is not empty, the device is a plain sum of these terms, with no classes, fusion or padding.
  std::vector<Term> terms;
  // The devices to start from, by the name of their unit. The entry "" applies to any unit.
  std::map<std::string, DeviceSpec> starts;
  // The on-chip memory for weights, by the name of the phone. The entry "" applies to any phone.
  std::map<std::string, Bytes> weight_memory;
  DeviceSpec cpu = default_cpu_spec();  // It times the nodes that a delegate left on the CPU.
  unsigned threads = 1;                 // The result does not depend on the number of threads.
};

// Summarises the magnitudes of relative errors.
class ErrorSummary {
 public:
  void add(double predicted, double measured);

  std::size_t rows() const { return errors_.size(); }
  // These need at least one row.
  double mean() const;
  double percentile(double fraction) const;

 private:
  std::vector<double> errors_;
};

// The errors of the fitted rows, of the same rows when each is predicted without its family, and of the rows
// that were held out of the fit.
struct Errors {
  ErrorSummary fitted;
  ErrorSummary left_out;
  ErrorSummary held_out;
};

struct FittedDevice {
  std::string name;  // Such as "galaxy-s24-npu". It is empty if the table names neither phone nor unit.
  Unit unit = Unit::kCpu;
  std::string runtime;
  std::string base_profile;  // The profile that the fit started from, if any.
  DeviceSpec spec;           // Only its `latency` and `weight_memory` are fitted.
  Costs shares{};            // The mean fraction of a fitted row's time that each cost accounts for.
  Observed observed;
  Errors errors;
};

// One row of the measurements, with the latency that the fit predicts for it, in nanoseconds.
struct PredictedRow {
  Measurement measurement;
  std::size_t device = 0;
  ModelPrecision precision = ModelPrecision::kFloat32;  // That in which the device does most of its work.
  bool is_estimate = false;  // True if its work is not known exactly. Such a row is never fitted.
  double predicted = 0;
  // For a fitted row, this is the prediction of a fit without its family, on any device.
  std::optional<double> left_out;
};

struct Calibration {
  std::vector<FittedDevice> devices;
  std::vector<PredictedRow> rows;
  bool has_families = false;  // If false, the table names no families, and each model is left out alone.
  Errors errors;
  std::vector<std::string> cautions;  // Sentences that give reasons to doubt the fit.
};

// Fits one device for each phone and unit. Each needs a row that is not held out. Throws InputError.
Calibration fit_latency(std::vector<Measurement> measurements, const FitOptions& options = {});

// Formats the terms, each row's error and the cautions for a terminal.
std::string summarize(const Calibration& calibration, const TextStyle& style = {});
// Returns a profile with which each of the device's rows takes the predicted time. Throws InputError if the
// fitted values are outside the ranges that a profile allows.
std::string to_profile(const Calibration& calibration, const std::filesystem::path& csv,
                       std::size_t device = 0);

}  // namespace nnemu::calibrate
