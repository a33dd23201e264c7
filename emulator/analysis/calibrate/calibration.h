#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emulator/analysis/calibrate/table/measurements.h"
#include "emulator/report/text/style.h"
#include "runtime/core/names.h"

// Implements `nnemu calibrate`, which fits a device's latency terms to the measured latencies of models.
namespace nnemu::calibrate {

// A term is one of the costs that add up to a device's latency, and is named after its key under `latency`.
// If the data cannot separate two terms, the one that comes first here is fitted.
enum class Term { kCompute, kDispatch, kMemory, kWeights, kPerOperation, kTransfer };
Names<Term> names_of(Term);

// Returns every term except transfer, which measurements of whole models can hardly separate from memory.
std::vector<Term> default_terms();
// Parses a list such as "compute,memory". Throws InputError.
std::vector<Term> parse_terms(std::string_view list);

struct FittedTerm {
  Term term = Term::kCompute;
  // The types that a compute rate applies to. If it is empty, this is the default rate.
  std::vector<OperandCode> types;
  double cost = 0;  // The nanoseconds for each unit, such as a byte, rounded as in `value`.
  // The value in profile syntax, such as "8.005 GB/s". It is empty if the fitted cost is zero.
  std::string value;
  double share = 0;                  // The mean fraction of a fitted row's time that this term accounts for.
  std::vector<Term> collinear_with;  // The earlier terms from which the data cannot separate this one.
};

// One row of the measurements, with the latency that the fit predicts for it, in nanoseconds.
struct PredictedRow {
  Measurement measurement;
  double predicted = 0;
  // For a fitted row, this is the prediction of a fit to all the other rows.
  std::optional<double> left_out;
};

// Summarises the magnitudes of relative errors.
struct ErrorSummary {
  std::size_t rows = 0;
  double mean = 0;
  double worst = 0;

  void add(double predicted, double measured);
};

struct Calibration {
  std::vector<FittedTerm> terms;
  std::vector<PredictedRow> rows;
  // The errors of the fitted rows, of the same rows when each is predicted from all the others, and of the
  // rows that were held out of the fit.
  ErrorSummary fitted;
  ErrorSummary left_out;
  ErrorSummary held_out;
  std::vector<std::string> cautions;  // Sentences that give reasons to doubt the fit.
};

// At least one measurement must be fitted, not held out. Throws InputError.
Calibration fit_latency(std::vector<Measurement> measurements,
                        const std::vector<Term>& terms = default_terms());

// Formats the terms, each row's error and the cautions for a terminal.
std::string summarize(const Calibration& calibration, const TextStyle& style = {});
// Returns a profile with which each row's model takes the predicted time. Throws InputError if the fitted
// values are outside the ranges that a profile allows.
std::string to_profile(const Calibration& calibration, const std::filesystem::path& csv);

}  // namespace nnemu::calibrate
