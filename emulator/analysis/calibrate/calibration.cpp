#include "emulator/analysis/calibrate/calibration.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "emulator/analysis/calibrate/cautions.h"
#include "emulator/analysis/calibrate/footprint.h"
#include "emulator/analysis/calibrate/least_squares.h"
#include "emulator/analysis/calibrate/table/csv.h"
#include "emulator/base/text.h"
#include "emulator/scenario/syntax/numbers.h"

namespace nnemu::calibrate {
namespace {

// Each unit is a thousand times the one before.
constexpr std::string_view kTimeUnits[] = {"ns", "us", "ms", "s"};
constexpr std::string_view kSpeedUnits[] = {" OPS", " kOPS", " MOPS", " GOPS", " TOPS", " POPS"};
constexpr std::string_view kBandwidthUnits[] = {" B/s", " kB/s", " MB/s", " GB/s", " TB/s", " PB/s"};

// Formats `value` into `text`, and returns the rounded value that the text represents.
double write_rounded(double value, std::span<const std::string_view> units, std::string& text) {
  double unit = 1;
  for (; units.size() > 1 && value >= 999.95 * unit; units = units.subspan(1)) unit *= 1000;
  const std::string digits = fmt::format("{:.4g}", value / unit);
  text = digits + std::string(units.front());
  return *reader::parse_number(digits) * unit;
}

// Formats the term's value with four digits and a suitable unit, and sets its cost to exactly what that text
// means.
void set_rounded_cost(FittedTerm& term, double nanoseconds_each) {
  if (term.term == Term::kDispatch || term.term == Term::kPerOperation) {
    term.cost = write_rounded(std::round(nanoseconds_each), kTimeUnits, term.value);
    return;
  }
  const auto& units = term.term == Term::kCompute ? kSpeedUnits : kBandwidthUnits;
  term.cost = 1e9 / write_rounded(1e9 / nanoseconds_each, units, term.value);
}

// A term with a smaller share of the time than this is treated as rounding noise.
constexpr double kLeastShare = 1e-4;

// Creates one compute rate for each type in which some row does most of its work. The first rate also covers
// the few operations of other types, which are too rare to fit.
std::vector<FittedTerm> compute_terms(const std::set<OperandCode>& main_types) {
  std::vector<FittedTerm> terms(1);
  for (const OperandCode type : main_types) {
    if (type == *main_types.begin()) continue;
    terms.push_back({.types = {type}});
    const OperandCode counterpart = counterpart_of(type);
    if (!main_types.contains(counterpart)) terms.back().types.push_back(counterpart);
  }
  return terms;
}

// The set visits kCompute first, so assigning the compute terms discards nothing.
std::vector<FittedTerm> terms_to_fit(const std::vector<Term>& wanted,
                                     const std::set<OperandCode>& main_types) {
  std::vector<FittedTerm> terms;
  for (const Term term : std::set(wanted.begin(), wanted.end())) {
    if (term == Term::kCompute) {
      terms = compute_terms(main_types);
    } else {
      terms.push_back({.term = term});
    }
  }
  return terms;
}

// Returns the work that a compute rate applies to. The default rate gets every type that no other rate lists.
double work_under(const FittedTerm& rate, const std::vector<FittedTerm>& terms, const Footprint& footprint) {
  double sum = 0;
  for (const auto& [type, work] : footprint.work) {
    const auto own = std::ranges::find_if(terms, [wanted = type](const FittedTerm& term) {
      return std::ranges::count(term.types, wanted) > 0;
    });
    if (own == terms.end() ? rate.types.empty() : &*own == &rate) sum += work;
  }
  return sum;
}

double units_of(const FittedTerm& term, const std::vector<FittedTerm>& terms, const Footprint& footprint) {
  switch (term.term) {
    case Term::kCompute:
      return work_under(term, terms, footprint);
    case Term::kDispatch:
      return 1;
    case Term::kMemory:
      return footprint.activation_bytes;
    case Term::kWeights:
      return footprint.constant_bytes;
    case Term::kPerOperation:
      return footprint.operations;
    case Term::kTransfer:
      return footprint.argument_bytes;
  }
  return 0;
}

std::vector<double> features_of(const std::vector<FittedTerm>& terms, const Footprint& footprint) {
  std::vector<double> features;
  features.reserve(terms.size());
  for (const FittedTerm& term : terms) features.push_back(units_of(term, terms, footprint));
  return features;
}

void fit_terms(std::vector<FittedTerm>& terms, const std::vector<Observation>& observations) {
  const std::vector<FittedFeature> fitted = fit_relative(observations);
  for (std::size_t at = 0; at < terms.size(); ++at) {
    FittedTerm& term = terms[at];
    for (const auto& [features, latency] : observations)
      term.share +=
          fitted[at].coefficient * features[at] / latency / static_cast<double>(observations.size());
    if (term.share >= kLeastShare) set_rounded_cost(term, fitted[at].coefficient);
    for (const std::size_t other : fitted[at].collinear_with) {
      if (std::ranges::count(term.collinear_with, terms[other].term) == 0)
        term.collinear_with.push_back(terms[other].term);
    }
  }
}

double predict(const std::vector<FittedTerm>& terms, const Footprint& footprint) {
  double time = 0;
  for (const FittedTerm& term : terms) time += term.cost * units_of(term, terms, footprint);
  return time;
}

// Holds out models whose work depends on their inputs. It is unknown how many loop iterations were measured,
// and a guess would distort every term.
void hold_out_estimates(std::vector<Measurement>& rows, const Footprints& footprints) {
  const Measurement& first = *std::ranges::find_if(rows, &Measurement::is_fitted);
  for (Measurement& row : rows) row.held_out |= footprints.at(row.label).estimated;
  if (std::ranges::any_of(rows, &Measurement::is_fitted)) return;
  throw InputError(first.where, "the work of " + in_quotes(first.label) + " depends on its inputs",
                   "Measure some models that have no IF, no WHILE and no tensor of unknown size.");
}

}  // namespace

Names<Term> names_of(Term) {
  using enum Term;
  static constexpr Named<Term> kNames[] = {
      {kCompute, "compute"}, {kDispatch, "dispatch"},          {kMemory, "memory"},
      {kWeights, "weights"}, {kPerOperation, "per_operation"}, {kTransfer, "transfer"}};
  return kNames;
}

std::vector<Term> default_terms() {
  using enum Term;
  return {kCompute, kDispatch, kMemory, kWeights, kPerOperation};
}

std::vector<Term> parse_terms(std::string_view list) {
  std::vector<std::string_view> known;
  for (const Named<Term>& entry : names_of(Term())) known.push_back(entry.name);
  std::vector<Term> terms;
  for (const std::string& word : split_at_commas(list)) {
    const std::optional<Term> term = find_by_name<Term>(word);
    if (!term) throw InputError({"--terms"}, "there is no term " + in_quotes(word), suggest(word, known));
    terms.push_back(*term);
  }
  return terms;
}

void ErrorSummary::add(double predicted, double measured) {
  const double error = std::abs(predicted / measured - 1);
  mean += (error - mean) / static_cast<double>(++rows);
  worst = std::max(worst, error);
}

Calibration fit_latency(std::vector<Measurement> measurements, const std::vector<Term>& terms) {
  const Footprints footprints = footprints_of(measurements);
  hold_out_estimates(measurements, footprints);
  Calibration result{.terms = terms_to_fit(terms, fitted_types(measurements, footprints))};
  std::vector<Observation> observations;
  for (const Measurement& row : measurements) {
    if (row.is_fitted())
      observations.push_back({features_of(result.terms, footprints.at(row.label)), *row.latency});
  }
  fit_terms(result.terms, observations);
  result.cautions = cautions_about(result.terms, measurements, footprints);

  // A type's only row gets no leave-one-out prediction, because its rate would rest on a few operations of
  // other models.
  std::map<OperandCode, std::size_t> rows_of_type;
  for (const Measurement& row : measurements) {
    if (row.is_fitted()) ++rows_of_type[footprints.at(row.label).main_type()];
  }
  const bool fits_rates = std::ranges::count(terms, Term::kCompute) > 0;
  const std::vector<std::optional<double>> left_out = predict_left_out(observations);
  for (Measurement& measurement : measurements) {
    PredictedRow row{.predicted = predict(result.terms, footprints.at(measurement.label))};
    if (measurement.is_fitted()) {
      if (!fits_rates || rows_of_type.at(footprints.at(measurement.label).main_type()) > 1)
        row.left_out = left_out[result.fitted.rows];
      result.fitted.add(row.predicted, *measurement.latency);
      if (row.left_out) result.left_out.add(*row.left_out, *measurement.latency);
    } else if (measurement.latency) {
      result.held_out.add(row.predicted, *measurement.latency);
    }
    row.measurement = std::move(measurement);
    result.rows.push_back(std::move(row));
  }
  return result;
}

}  // namespace nnemu::calibrate
