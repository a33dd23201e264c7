#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emulator/analysis/calibrate/table/measurements.h"
#include "emulator/report/text/style.h"
#include "runtime/core/names.h"

// Fits a device's latency terms to measured models.
namespace nnemu::calibrate {

// Named after their keys under `latency`. Of two that the rows cannot tell apart, the earlier is fitted.
enum class Term { kCompute, kDispatch, kMemory, kWeights, kPerOperation, kTransfer };
Names<Term> names_of(Term);

// All but transfer, which whole models hardly tell from memory.
std::vector<Term> default_terms();
// "compute,memory". Throws InputError.
std::vector<Term> parse_terms(std::string_view list);

struct FittedTerm {
  Term term = Term::kCompute;
  std::vector<OperandCode> types;  // For a compute rate. None means all that have no other.
  double cost = 0;                 // In nanoseconds for each unit, after the rounding in `value`.
  std::string value;               // As a profile says it: "8.005 GB/s". Empty if it costs nothing.
  double share = 0;                // Its mean part in a fitted row's time.
  std::vector<Term> mimicked_by;   // The earlier terms that the rows cannot tell it from.
};

// Times are in nanoseconds.
struct PredictedRow {
  Measurement measurement;
  double predicted = 0;
  std::optional<double> left_out;  // For a fitted row: the prediction of a fit to all the others.
};

// Of the sizes of relative errors.
struct ErrorSummary {
  std::size_t rows = 0;
  double mean = 0;
  double worst = 0;

  void add(double predicted, double measured);
};

struct Calibration {
  std::vector<FittedTerm> terms;
  std::vector<PredictedRow> rows;
  ErrorSummary fitted;
  ErrorSummary left_out;
  ErrorSummary held_out;
  std::vector<std::string> cautions;  // Reasons to doubt the fit, as sentences.
};

// One of the rows must be fitted. Throws InputError.
Calibration fit_latency(std::vector<Measurement> measurements,
                        const std::vector<Term>& terms = default_terms());

// The terms, each row's error and the cautions, for a terminal.
std::string summarize(const Calibration& calibration, const TextStyle& style = {});
// A profile under which a run of each row's model takes the predicted time. Throws InputError if no scenario
// could load it.
std::string to_profile(const Calibration& calibration, const std::filesystem::path& csv);

}  // namespace nnemu::calibrate
