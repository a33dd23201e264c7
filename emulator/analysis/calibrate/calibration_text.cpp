#include <fmt/core.h>

#include <cmath>

#include "emulator/analysis/calibrate/calibration.h"
#include "emulator/analysis/calibrate/cautions.h"
#include "emulator/base/text.h"
#include "emulator/report/text/table.h"
#include "emulator/scenario/document/parse.h"
#include "emulator/scenario/sections/device.h"
#include "emulator/scenario/yaml_text.h"

namespace nnemu::calibrate {
namespace {

constexpr TextTable::Align kRight = TextTable::Align::kRight;
// A relative error above this is highlighted.
constexpr double kNotableError = 0.25;
// A missing compute rate would default to the CPU's, so a zero cost is written as the highest rate that is
// allowed.
constexpr std::string_view kFreeCompute = "1000 POPS";

std::string why_unset(const FittedTerm& term) {
  return term.collinear_with.empty()
             ? "the fitted cost is zero"
             : "not enough data to separate it from " + join_term_names(term.collinear_with);
}

std::string terms_table(const Calibration& calibration, const TextStyle& style) {
  TextTable table({{"Terms"}, {"value", kRight}, {"share of time", kRight}, {}});
  for (const FittedTerm& term : calibration.terms) {
    std::string name(name_of(term.term));
    if (!term.types.empty()) name += fmt::format(", {}", element_name(term.types.front()));
    if (term.value.empty()) {
      table.add({name, "-", "", {why_unset(term), Tone::kFaint}});
    } else {
      table.add({name, term.value, percent(term.share)});
    }
  }
  return table.render(style);
}

std::string milliseconds(double nanoseconds) {
  return fmt::format("{:.{}f} ms", nanoseconds / 1e6, nanoseconds < 1e5 ? 4 : 2);
}

TextTable::Cell error_cell(std::optional<double> predicted, std::optional<double> measured) {
  if (!predicted || !measured) return {};
  // Adding 0.0 turns -0 into 0.
  const double error = std::round(1000 * (*predicted / *measured - 1)) / 1000 + 0.0;
  return {fmt::format("{:+.1f}%", 100 * error),
          std::abs(error) > kNotableError ? Tone::kWarning : Tone::kPlain};
}

std::string rows_table(const Calibration& calibration, bool fitted, const TextStyle& style) {
  TextTable table({{fitted ? "Fitted" : "Predicted"},
                   {"measured", kRight},
                   {"profile", kRight},
                   {"error", kRight},
                   {"if left out", kRight}});
  for (const auto& [row, predicted, left_out] : calibration.rows) {
    if (row.is_fitted() != fitted) continue;
    table.add({row.label, row.latency ? milliseconds(*row.latency) : "", milliseconds(predicted),
               error_cell(predicted, row.latency), error_cell(left_out, row.latency)});
  }
  return table.render(style);
}

std::vector<std::pair<std::string_view, ErrorSummary>> error_summaries(const Calibration& calibration) {
  std::vector<std::pair<std::string_view, ErrorSummary>> summaries = {{"fitted", calibration.fitted},
                                                                      {"leave-one-out", calibration.left_out},
                                                                      {"held out", calibration.held_out}};
  std::erase_if(summaries, [](const auto& entry) { return entry.second.rows == 0; });
  return summaries;
}

std::string errors_table(const Calibration& calibration, const TextStyle& style) {
  TextTable table({{"Error"}, {"rows", kRight}, {"mean", kRight}, {"worst", kRight}});
  for (const auto& [name, errors] : error_summaries(calibration))
    table.add({std::string(name), with_commas(errors.rows), percent(errors.mean), percent(errors.worst)});
  return table.render(style);
}

std::string cautions_table(const Calibration& calibration, const TextStyle& style) {
  TextTable table({{"Cautions"}, {}});
  for (const std::string& caution : calibration.cautions) table.add({"-", {caution, Tone::kWarning}});
  return table.render(style);
}

std::string compute_line(const std::vector<FittedTerm>& terms) {
  FlowMapping rates;
  std::string_view usual = kFreeCompute;
  bool by_type = false;
  for (const FittedTerm& term : terms) {
    if (term.term != Term::kCompute) continue;
    const std::string_view rate = term.value.empty() ? kFreeCompute : std::string_view(term.value);
    if (term.types.empty()) rates.add("default", usual = rate);
    for (const OperandCode type : term.types) rates.add(element_name(type), rate);
    by_type |= !term.types.empty();
  }
  return fmt::format("  compute: {}\n", by_type ? rates.text() : std::string(usual));
}

std::string source_text(const Calibration& calibration, const std::string& table) {
  std::string text = fmt::format("Fitted to {} by nnemu calibrate. Mean and worst error:", table);
  for (const auto& [name, errors] : error_summaries(calibration)) {
    text += fmt::format(" {} {} and {} ({});", name, percent(errors.mean), percent(errors.worst),
                        count_of(errors.rows, "row"));
  }
  text.back() = '.';
  return text;
}

void check_loads(const std::string& profile, const std::filesystem::path& csv) {
  try {
    reader::read_profile(*reader::parse_document(profile, {}), {});
  } catch (const InputError& error) {
    throw InputError({printable(csv.string())}, "no device fits these rows: " + error.problem(),
                     "Check that the latencies are in milliseconds.");
  }
}

}  // namespace

std::string summarize(const Calibration& calibration, const TextStyle& style) {
  std::string text = terms_table(calibration, style);
  for (const std::string& part : {rows_table(calibration, true, style), rows_table(calibration, false, style),
                                  errors_table(calibration, style), cautions_table(calibration, style)}) {
    if (!part.empty()) text += "\n" + part;
  }
  return text;
}

std::string to_profile(const Calibration& calibration, const std::filesystem::path& csv) {
  const std::string table = printable(csv.filename().string());
  std::string text =
      fmt::format("description: {}\nsource: {}\n\n", yaml_string("The device measured in " + table),
                  yaml_string(source_text(calibration, table)));
  text += "# Only latency was measured. Support, reported performance and compile time are the defaults.\n";
  text += "latency:\n" + compute_line(calibration.terms);
  for (const FittedTerm& term : calibration.terms) {
    if (term.term == Term::kCompute) continue;
    text += term.value.empty() ? fmt::format("  # {}: {}\n", name_of(term.term), why_unset(term))
                               : fmt::format("  {}: {}\n", name_of(term.term), term.value);
  }
  check_loads(text, csv);
  return text;
}

}  // namespace nnemu::calibrate
