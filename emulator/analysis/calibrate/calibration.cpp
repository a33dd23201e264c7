#include "emulator/analysis/calibrate/calibration.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>
#include <utility>

#include "emulator/analysis/calibrate/cautions.h"
#include "emulator/analysis/calibrate/error_range.h"
#include "emulator/analysis/calibrate/footprint.h"
#include "emulator/base/parallel.h"
#include "emulator/base/text.h"
#include "emulator/models/convert_precision.h"
#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

// With more families than this, several are left out together, so that the cost stays linear in the rows.
constexpr std::size_t kMostFolds = 40;
constexpr std::size_t kMostDevices = 256;
// A class counts as measured if it takes this share of the time of some model.
constexpr double kMeasuredShare = 0.03;
// If the typical costs miss the rows by more than this factor, the device is not a phone, and they are
// scaled.
constexpr double kMostPhoneFactor = 30;

// Returns the entry for `key`, or else the one for any key, or null.
template <class T>
const T* entry_or_general(const std::map<std::string, T>& entries, const std::string& key) {
  auto found = entries.find(key);
  if (found == entries.end()) found = entries.find("");
  return found == entries.end() ? nullptr : &found->second;
}

// Everything about one device that stays the same, whichever rows are left out.
struct DeviceProblem {
  DeviceSpec form;
  DeviceBelief belief;
  std::map<std::size_t, std::vector<Observation>> observations;  // The key is the position of a fitted row.
};

class Fitter {
 public:
  Fitter(Calibration& result, const FitOptions& options) : result_(result), options_(options) {}

  void fit() {
    group_rows();
    for (std::size_t device = 0; device < rows_of_.size(); ++device)
      problems_.push_back(choose_problem(device));
    std::vector<DeviceBelief> beliefs;
    beliefs.reserve(problems_.size());
    for (const DeviceProblem& problem : problems_) beliefs.push_back(problem.belief);
    prior_ = make_prior(beliefs);

    const Solution solution = solve_without({});
    for (std::size_t device = 0; device < problems_.size(); ++device)
      describe(device, solution.devices[device]);
    cross_validate();
  }

 private:
  const Measurement& measurement(std::size_t row) const { return result_.rows[row].measurement; }

  void group_rows() {
    std::map<std::string, std::size_t> devices;
    std::map<std::pair<const source::Graph*, ModelPrecision>, source::SharedGraph> converted;
    for (std::size_t at = 0; at < result_.rows.size(); ++at) {
      PredictedRow& row = result_.rows[at];
      Measurement& given = row.measurement;
      const std::string name =
          given.phone + (given.phone.empty() || given.unit.empty() ? "" : "-") + given.unit;
      row.device = devices.try_emplace(name, devices.size()).first->second;
      if (row.device == kMostDevices)
        throw InputError(given.where, fmt::format("there are more than {} devices", kMostDevices),
                         "Pick some with --only.");
      if (row.device == rows_of_.size()) {
        rows_of_.emplace_back();
        result_.devices.push_back({.name = name, .runtime = given.runtime});
      }
      rows_of_[row.device].push_back(at);

      source::SharedGraph graph = given.graph;
      if (given.precision) {
        source::SharedGraph& kept = converted[{graph.get(), *given.precision}];
        if (!kept) kept = source::convert_precision(graph, *given.precision, given.where);
        graph = kept;
      }
      const Footprint& footprint = footprints_.emplace_back(given, std::move(graph), options_.cpu);
      row.precision = footprint.precision();
      // It is unknown how many loop iterations were measured, and a guess would distort every term.
      row.is_estimate = footprint.is_estimate();
      given.held_out |= row.is_estimate;
    }
    for (std::size_t device = 0; device < rows_of_.size(); ++device) require_fitted_row(device);
  }

  void require_fitted_row(std::size_t device) const {
    const std::vector<std::size_t>& rows = rows_of_[device];
    if (std::ranges::any_of(rows, [&](std::size_t row) { return measurement(row).is_fitted(); })) return;
    const Measurement& first = measurement(rows.front());
    if (result_.rows[rows.front()].is_estimate) {
      throw InputError(
          first.where, "the work of " + in_quotes(first.label) + " depends on its inputs, or is unknown",
          "Measure some models that have no IF, no WHILE, no custom operator and no tensor of unknown size.");
    }
    throw InputError(first.where, "no row of " + in_quotes(result_.devices[device].name) + " can be fitted",
                     "Give it a measured row that is not held out, or leave it out with --only.");
  }

  std::vector<ModelPrecision> measured_precisions(std::size_t device) const {
    std::set<ModelPrecision> precisions;
    for (const std::size_t row : rows_of_[device]) {
      if (measurement(row).is_fitted()) precisions.insert(result_.rows[row].precision);
    }
    return {precisions.begin(), precisions.end()};
  }

  DeviceProblem make_problem(std::size_t device, Unit unit, std::size_t number) const {
    const Measurement& first = measurement(rows_of_[device].front());
    DeviceProblem problem{.belief = {.unit = unit,
                                     .runtime = first.runtime,
                                     .costs = typical_costs(unit),
                                     .precisions = measured_precisions(device)}};
    DeviceBelief& belief = problem.belief;
    DeviceSpec& form = problem.form;
    std::ranges::replace(belief.precisions, ModelPrecision::kInt4, ModelPrecision::kInt8);
    if (const DeviceSpec* start = entry_or_general(options_.starts, first.unit)) {
      belief.basis = DeviceBelief::Basis::kProfile;
      belief.costs = costs_of(*start, options_.cpu);
      form = *start;
      form.latency = start->framework_latency.value_or(start->latency);
      form.framework_latency.reset();
    } else if (!options_.terms.empty()) {
      belief.basis = DeviceBelief::Basis::kPlainSum;
      for (std::size_t cost = 0; cost < kCostCount; ++cost) {
        if (std::ranges::count(options_.terms, term_of(cost)) == 0) belief.costs[cost] = 0;
      }
    } else {
      form.latency = typical_form(unit);
      // Float32 gets speeds of its own only where it was measured.
      form.latency.float32_as_float16 =
          unit != Unit::kCpu && belief.precisions.front() != ModelPrecision::kFloat32;
    }
    if (const Bytes* size = entry_or_general(options_.weight_memory, first.phone)) {
      form.weight_memory = {*size};
      belief.costs[cost_of(Term::kReload)] = typical_costs(unit)[cost_of(Term::kReload)];
    }

    std::vector<double> ratios;
    for (const std::size_t row : rows_of_[device]) {
      if (!measurement(row).is_fitted()) continue;
      const Observation& whole = (problem.observations[row] = footprints_[row].observe(form, number)).front();
      ratios.push_back(whole.time / std::max(whole.predict(belief.costs), 1e-3));
    }
    std::ranges::sort(ratios);
    if (const double ratio = ratios[ratios.size() / 2]; std::max(ratio, 1 / ratio) > kMostPhoneFactor) {
      for (double& cost : belief.costs) cost *= ratio;
    }
    return problem;
  }

  // If the table does not name the unit, this takes the kind whose assumptions explain the rows best.
  DeviceProblem choose_problem(std::size_t device) const {
    const Measurement& first = measurement(rows_of_[device].front());
    if (const std::optional<Unit> unit = find_by_name<Unit>(first.unit))
      return make_problem(device, *unit, device);
    if (!options_.terms.empty()) return make_problem(device, Unit::kCpu, device);
    std::map<double, Unit> losses;
    for (const auto& [unit, name] : names_of(Unit())) {
      const DeviceProblem alone = make_problem(device, unit, 0);
      std::vector<const Observation*> observations;
      add_observations(alone, {}, observations);
      losses.emplace(solve(make_prior({&alone.belief, 1}), observations).loss, unit);
    }
    return make_problem(device, losses.begin()->second, device);
  }

  static void add_observations(const DeviceProblem& problem, const std::set<std::size_t>& left_out,
                               std::vector<const Observation*>& list) {
    for (const auto& [row, observations] : problem.observations) {
      if (left_out.contains(row)) continue;
      for (const Observation& observation : observations) list.push_back(&observation);
    }
  }

  Solution solve_without(const std::set<std::size_t>& rows) const {
    std::vector<const Observation*> observations;
    for (const DeviceProblem& problem : problems_) add_observations(problem, rows, observations);
    return solve(prior_, observations);
  }

  DeviceSpec spec_with(std::size_t device, const Costs& costs) const {
    const DeviceProblem& problem = problems_[device];
    return with_costs(problem.form, costs, problem.belief.basis != DeviceBelief::Basis::kPlainSum);
  }

  void describe(std::size_t device, const Costs& costs) {
    const DeviceProblem& problem = problems_[device];
    FittedDevice& fitted = result_.devices[device];
    fitted.unit = problem.belief.unit;
    fitted.base_profile = problem.form.profile;
    fitted.spec = spec_with(device, costs);
    std::vector<Measurement> rows;
    rows.reserve(rows_of_[device].size());
    for (const std::size_t row : rows_of_[device]) {
      result_.rows[row].predicted = footprints_[row].predict(fitted.spec);
      rows.push_back(measurement(row));
    }
    fitted.observed = observe(rows);

    // What the starting profile was fitted to still counts as measured.
    Accuracy accuracy = problem.form.latency.accuracy.value_or(Accuracy());
    if (accuracy.precisions.empty()) accuracy = {};
    std::set precisions(accuracy.precisions.begin(), accuracy.precisions.end());
    std::set classes(accuracy.classes.begin(), accuracy.classes.end());
    for (const auto& [row, observations] : problem.observations) {
      precisions.insert(result_.rows[row].precision);
      const double measured = observations.front().time;
      accuracy.longest = std::max(accuracy.longest.value_or(Duration()), to_duration(measured));
      Costs parts{};
      const double time = std::max(observations.front().predict(costs, &parts), 1e-9);
      for (std::size_t cost = 0; cost < kCostCount; ++cost) {
        fitted.shares[cost] += parts[cost] / time / static_cast<double>(problem.observations.size());
        if (cost < kComputeCosts && parts[cost] >= kMeasuredShare * time) classes.insert(class_of(cost));
      }
    }
    if (fitted.spec.latency.float32_as_float16 && precisions.erase(ModelPrecision::kFloat32) > 0)
      precisions.insert(ModelPrecision::kFloat16);
    accuracy.precisions.assign(precisions.begin(), precisions.end());
    accuracy.classes.assign(classes.begin(), classes.end());
    fitted.spec.latency.accuracy = accuracy;
  }

  void cross_validate() {
    std::map<std::string, std::size_t> families;
    std::vector<std::set<std::size_t>> folds;
    for (std::size_t row = 0; row < result_.rows.size(); ++row) {
      const Measurement& given = measurement(row);
      if (!given.is_fitted()) continue;
      const std::string& family = given.family.empty() ? given.label : given.family;
      const std::size_t fold = families.try_emplace(family, families.size()).first->second % kMostFolds;
      if (fold == folds.size()) folds.emplace_back();
      folds[fold].insert(row);
    }
    if (folds.size() < 2) return;
    const std::vector<Solution> solutions = parallel_map(
        folds.size(), options_.threads, [&](std::size_t fold) { return solve_without(folds[fold]); });
    for (std::size_t fold = 0; fold < folds.size(); ++fold) {
      std::map<std::size_t, DeviceSpec> specs;
      for (const std::size_t row : folds[fold]) {
        const std::size_t device = result_.rows[row].device;
        if (!specs.contains(device)) specs[device] = spec_with(device, solutions[fold].devices[device]);
        result_.rows[row].left_out = footprints_[row].predict(specs[device]);
      }
    }
  }

  Calibration& result_;
  const FitOptions& options_;
  std::vector<Footprint> footprints_;              // There is one for each row.
  std::vector<std::vector<std::size_t>> rows_of_;  // The rows of each device.
  std::vector<DeviceProblem> problems_;
  Prior prior_;
};

void add_errors(const PredictedRow& row, Errors& errors) {
  const std::optional<double>& latency = row.measurement.latency;
  if (!latency || !row.measurement.has_known_placement()) return;
  (row.measurement.is_fitted() ? errors.fitted : errors.held_out).add(row.predicted, *latency);
  if (row.left_out) errors.left_out.add(*row.left_out, *latency);
}

}  // namespace

void ErrorSummary::add(double predicted, double measured) {
  errors_.push_back(std::abs(predicted / measured - 1));
}

double ErrorSummary::mean() const {
  return std::accumulate(errors_.begin(), errors_.end(), 0.0) / static_cast<double>(rows());
}

double ErrorSummary::percentile(double fraction) const {
  std::vector<double> sorted = errors_;
  std::ranges::sort(sorted);
  const double at = fraction * static_cast<double>(rows() - 1);
  return std::lerp(sorted[static_cast<std::size_t>(at)], sorted[static_cast<std::size_t>(std::ceil(at))],
                   at - std::floor(at));
}

Calibration fit_latency(std::vector<Measurement> measurements, const FitOptions& options) {
  Calibration result;
  for (Measurement& measurement : measurements) {
    result.has_families |= !measurement.family.empty();
    result.rows.push_back({std::move(measurement)});
  }
  Fitter(result, options).fit();
  for (const PredictedRow& row : result.rows) {
    add_errors(row, result.errors);
    add_errors(row, result.devices[row.device].errors);
  }
  for (std::size_t device = 0; device < result.devices.size(); ++device) set_error_range(result, device);
  result.cautions = cautions_about(result);
  return result;
}

}  // namespace nnemu::calibrate
