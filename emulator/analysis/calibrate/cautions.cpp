#include "emulator/analysis/calibrate/cautions.h"

#include <fmt/core.h>

#include <algorithm>

#include "emulator/report/text/wording.h"

namespace nnemu::calibrate {
namespace {

using Cautions = std::vector<std::string>;

// A measurement gets a caution if it differs from the first one of the same model by more than this factor.
constexpr double kLargestScatter = 1.5;

std::string_view measurement_to_add(Term term) {
  switch (term) {
    case Term::kCompute:
    case Term::kDispatch:
      return "a much smaller or larger model";
    case Term::kMemory:
    case Term::kWeights:
      return "other widths and input sizes";
    case Term::kPerOperation:
      return "a model with many more or fewer operations";
    case Term::kTransfer:
      return "a model with large inputs and little computation";
  }
  return {};
}

void about_terms(const std::vector<FittedTerm>& terms, Cautions& cautions) {
  bool compute_is_free = false;
  // Groups the terms by the earlier terms that they are collinear with.
  std::map<std::vector<Term>, std::vector<Term>> collinear;
  for (const FittedTerm& term : terms) {
    compute_is_free |= term.term == Term::kCompute && term.cost == 0;
    if (!term.collinear_with.empty()) collinear[term.collinear_with].push_back(term.term);
  }
  for (const auto& [earlier, hidden] : collinear) {
    cautions.push_back(fmt::format(
        "There is not enough data to separate {} from {}, so the split between them is a guess. Measure {}.",
        join_term_names(hidden), join_term_names(earlier), measurement_to_add(hidden.front())));
  }
  if (compute_is_free) {
    cautions.emplace_back(
        "The fitted compute cost is zero, so predictions will be too low for models with more arithmetic per "
        "byte.");
  }
}

void about_row_count(const std::vector<FittedTerm>& terms, const std::vector<Measurement>& rows,
                     Cautions& cautions) {
  std::set<std::string_view> models;
  for (const Measurement& row : rows) {
    if (row.is_fitted()) models.insert(row.label);
  }
  const auto distinct = [](const FittedTerm& term) { return term.collinear_with.empty(); };
  if (std::ssize(models) > std::ranges::count_if(terms, distinct)) return;
  cautions.emplace_back("There are no more models than terms, so a close fit proves nothing.");
}

void about_scatter(const std::vector<Measurement>& rows, Cautions& cautions) {
  std::map<std::string_view, const Measurement*> firsts;
  for (const Measurement& row : rows) {
    if (!row.is_fitted()) continue;
    const Measurement& first = *firsts.try_emplace(row.label, &row).first->second;
    const double ratio = std::max(*row.latency / *first.latency, *first.latency / *row.latency);
    if (ratio <= kLargestScatter) continue;
    return cautions.push_back(fmt::format(
        "Lines {} and {} measure the same model, but one is {:.1f} times the other. If the table holds "
        "several devices, pick one with --only COLUMN=VALUE.",
        first.where.line, row.where.line, ratio));
  }
}

void about_models(const std::vector<Measurement>& rows, const Footprints& footprints, Cautions& cautions) {
  const std::set<OperandCode> types = fitted_types(rows, footprints);
  for (const auto& [label, footprint] : footprints) {
    const OperandCode type = footprint.main_type();
    if (!types.contains(type) && !types.contains(counterpart_of(type))) {
      cautions.push_back(fmt::format("No fitted row computes in {}, so {} uses the rate of {}.",
                                     element_name(type), label, element_name(*types.begin())));
    }
    if (footprint.estimated) {
      cautions.push_back(
          fmt::format("The work of {} depends on its inputs, so it is not fitted. Its prediction counts the "
                      "sizes that it declares, half of each branch and one iteration of each loop.",
                      label));
    }
  }
}

}  // namespace

std::vector<std::string> cautions_about(const std::vector<FittedTerm>& terms,
                                        const std::vector<Measurement>& rows, const Footprints& footprints) {
  Cautions cautions;
  about_scatter(rows, cautions);
  about_terms(terms, cautions);
  about_row_count(terms, rows, cautions);
  about_models(rows, footprints, cautions);
  return cautions;
}

std::string join_term_names(const std::vector<Term>& terms) {
  std::vector<std::string> names;
  names.reserve(terms.size());
  for (const Term term : terms) names.emplace_back(name_of(term));
  return joined(names, " and ");
}

}  // namespace nnemu::calibrate
