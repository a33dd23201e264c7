#include <algorithm>
#include <string>
#include <vector>

#include "emulator/analysis/coverage/coverage.h"
#include "emulator/base/text.h"
#include "emulator/report/json_document.h"
#include "emulator/report/text/table.h"
#include "emulator/report/text/wording.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxCoverageRows = 12;
constexpr TextTable::Align kNumeric = TextTable::Align::kRight;

std::string_view status_of(const ModelCoverage& model) {
  if (model.whole) return "whole";
  return model.blocked_by.empty() ? "needs_additions" : "blocked";
}

// Leaves out the sets that gain no more than a smaller one, or than the one of the same size in `simpler`.
std::string best_sets_part(std::string title, const std::vector<BestAdditions>& sets,
                           const std::vector<BestAdditions>& simpler, const TextStyle& style) {
  TextTable table({{std::move(title)}, {"whole", kNumeric}, {"gain", kNumeric}, {"add"}});
  for (std::size_t at = 0; at < sets.size(); ++at) {
    const BestAdditions& best = sets[at];
    if (best.add.size() <= at || (!simpler.empty() && best.whole <= simpler[at].whole)) continue;
    table.add({count_of(best.add.size(), "addition"),
               with_commas(best.whole),
               {"+" + with_commas(best.gain), Tone::kGood},
               joined(best.add)});
  }
  return table.render(style);
}

std::string missing_support_part(const CoverageReport& coverage, const TextStyle& style) {
  TextTable table({{"Missing"}, {"needed by", kNumeric}, {"gain alone", kNumeric}});
  for (const MissingSupportCount& missing : coverage.missing)
    table.add({missing.name, with_commas(missing.needed_by), with_commas(missing.gain_alone)});
  return table.render(style, kMaxCoverageRows);
}

std::string models_part(const CoverageReport& coverage, const TextStyle& style) {
  std::vector<const ModelCoverage*> nearest;
  TextTable blocked({{"No addition helps"}, {}});
  for (const ModelCoverage& model : coverage.models) {
    if (!model.needs.empty()) nearest.push_back(&model);
    if (!model.blocked_by.empty()) blocked.add({model.model, model.blocked_by});
  }
  std::ranges::stable_sort(nearest, {}, [](const ModelCoverage* model) { return model->needs.size(); });
  TextTable partial({{"Not whole"}, {"needs"}});
  for (const ModelCoverage* model : nearest) partial.add({model->model, joined(model->needs)});
  std::string text = partial.render(style, kMaxCoverageRows);
  if (!blocked.empty()) append_part(text, blocked.render(style, kMaxCoverageRows), "\n");
  return text;
}

}  // namespace

namespace report_json {

void fields(const ModelCoverage& model, auto& field) {
  field("model", model.model);
  field("status", std::string(status_of(model)));
  field("nodes", model.nodes);
  field("unsupported_nodes", model.unsupported_nodes);
  field("needs", model.needs);
  field("reason", model.blocked_by);
}

void fields(const MissingSupportCount& missing, auto& field) {
  field("name", missing.name);
  field("kind", missing.kind);
  field("needed_by", missing.needed_by);
  field("gain_alone", missing.gain_alone);
}

void fields(const BestAdditions& best, auto& field) {
  field("add", best.add);
  field("whole", best.whole);
  field("gain", best.gain);
  field("gained_models", best.gained_models);
}

void fields(const UnreadableModel& model, auto& field) {
  field("model", model.model);
  field("problem", model.problem);
  field("remedy", model.remedy);
}

void fields(const CoverageReport& coverage, auto& field) {
  field("device", coverage.device);
  field("access", coverage.access);
  field("models", coverage.models.size());
  field("whole", coverage.whole);
  field("best", coverage.best);
  field("best_with_limits", coverage.best_with_limits);
  field("missing", coverage.missing);
  field("results", coverage.models);
  field("unreadable", coverage.unreadable);
}

}  // namespace report_json

std::string summarize(const CoverageReport& coverage, const TextStyle& style) {
  std::string text = fmt::format(
      "{}: {} of {} {} wholly on it, through {}.\n", style.paint(Tone::kHeading, printable(coverage.device)),
      with_commas(coverage.whole), count_of(coverage.models.size(), "model"),
      coverage.whole == 1 ? "runs" : "run", coverage.access == "direct" ? "its own delegate" : "NNAPI");
  if (!coverage.unreadable.empty()) {
    text += style.paint(Tone::kWarning, fmt::format("The counts leave out {} that could not be read.",
                                                    count_of(coverage.unreadable.size(), "file"))) +
            "\n";
  }
  if (coverage.whole < coverage.models.size() && coverage.best.back().gain == 0)
    text += fmt::format("No set of up to {} more operators gains a model.\n", kMaxAdditions);
  for (const std::string& part :
       {best_sets_part("Best operators", coverage.best, {}, style),
        best_sets_part("Best with limits", coverage.best_with_limits, coverage.best, style),
        missing_support_part(coverage, style), models_part(coverage, style)}) {
    if (!part.empty()) text += "\n" + part;
  }
  return text;
}

void write_json(const CoverageReport& coverage, std::ostream& out) {
  report_json::write_document(coverage, out);
}

void write_csv(const CoverageReport& coverage, std::ostream& out) {
  out << "model,status,nodes,unsupported_nodes,needs,reason\n";
  for (const ModelCoverage& model : coverage.models) {
    std::string needs;
    for (const std::string& need : model.needs) append_part(needs, need, "; ");
    out << fmt::format("{},{},{},{},{},{}\n", csv_text(model.model), status_of(model), model.nodes,
                       model.unsupported_nodes ? std::to_string(*model.unsupported_nodes) : "",
                       csv_text(needs), csv_text(model.blocked_by));
  }
  for (const UnreadableModel& model : coverage.unreadable)
    out << fmt::format("{},unreadable,,,,{}\n", csv_text(model.model), csv_text(model.problem));
}

}  // namespace nnemu
