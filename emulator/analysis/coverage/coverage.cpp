#include "emulator/analysis/coverage/coverage.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>
#include <span>
#include <utility>

#include "emulator/analysis/coverage/best_set.h"
#include "emulator/analysis/coverage/requirements.h"
#include "emulator/base/input_error.h"
#include "emulator/base/parallel.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

struct ExaminedModel {
  std::string name;
  std::uint64_t nodes = 0;
  // Entry k is for the device with its feature level raised by k. A higher level changes which operations
  // the framework asks the driver for, so it is not simply one more addition.
  std::vector<Requirements> by_level;
};

ExaminedModel examine_model(const ZooModel& model, DeviceSpec device, OperatorNaming naming) {
  const source::SharedGraph graph = model.read();
  const auto is_placed = [](const source::Node& node) { return node.role != source::Role::kFolded; };
  ExaminedModel examined{model.name,
                         static_cast<std::uint64_t>(std::ranges::count_if(graph->main().nodes, is_placed))};
  const FeatureLevel highest = device.access.direct ? device.feature_level : kRuntimeFeatureLevel;
  for (int level = static_cast<int>(device.feature_level); level <= static_cast<int>(highest); ++level) {
    device.feature_level = static_cast<FeatureLevel>(level);
    examined.by_level.push_back(find_requirements(graph, device, naming));
  }
  return examined;
}

class CoverageBuilder {
 public:
  CoverageBuilder(std::vector<ExaminedModel> models, const DeviceSpec& device)
      : models_(std::move(models)), level_(device.feature_level) {
    // The numbers follow the order of the additions, so ties do not depend on the order of the models.
    for (const ExaminedModel& model : models_) {
      for (const Requirements& requirements : model.by_level) {
        for (const Addition& addition : std::views::join(requirements.alternatives))
          numbers_.try_emplace(addition);
      }
    }
    for (auto& [addition, number] : numbers_) {
      number = static_cast<std::uint32_t>(additions_.size());
      additions_.push_back(&addition);
    }
  }

  void add_to(CoverageReport& report) const {
    for (const ExaminedModel& model : models_) report.models.push_back(describe_model(model));
    report.whole = std::ranges::count(report.models, true, &ModelCoverage::whole);
    report.missing = count_missing();
    report.best = best_at(0, false, report.whole);
    report.best_with_limits = report.best;
    const std::size_t levels = models_.empty() ? 0 : models_.front().by_level.size();
    for (std::size_t raised_by = 0; raised_by < levels; ++raised_by) {
      const std::vector<BestAdditions> others = best_at(raised_by, true, report.whole);
      for (std::size_t at = 0; at < kMaxAdditions; ++at) {
        BestAdditions& best = report.best_with_limits[at];
        if (std::pair(others[at].whole, best.add.size()) > std::pair(best.whole, others[at].add.size()))
          best = others[at];
      }
    }
  }

 private:
  static bool is_whole(const Requirements& requirements) { return requirements.unsupported_nodes == 0; }

  // Returns the lowest rise of the feature level with which additions can make the model whole, if any does.
  static std::optional<std::size_t> lowest_rise(const ExaminedModel& model) {
    for (std::size_t raised_by = 0; raised_by < model.by_level.size(); ++raised_by) {
      if (!model.by_level[raised_by].alternatives.empty()) return raised_by;
    }
    return std::nullopt;
  }

  std::string level_name(std::size_t raised_by) const {
    return fmt::format("feature level {}", static_cast<std::size_t>(level_) + raised_by);
  }

  std::vector<MissingSupportCount> needs_of(const ExaminedModel& model) const {
    using enum MissingSupportCount::Kind;
    std::vector<MissingSupportCount> needs;
    const std::optional<std::size_t> rise = lowest_rise(model);
    if (!rise) return needs;
    for (const Addition& addition : model.by_level[*rise].alternatives.front())
      needs.push_back({numbers_.find(addition)->first.name, addition.operator_name ? kOperator : kLimit});
    if (*rise > 0) needs.push_back({level_name(*rise), kFeatureLevel});
    return needs;
  }

  ModelCoverage describe_model(const ExaminedModel& model) const {
    const Requirements& now = model.by_level.front();
    ModelCoverage coverage{model.name, model.nodes, now.unsupported_nodes, is_whole(now)};
    for (MissingSupportCount& need : needs_of(model)) coverage.needs.push_back(std::move(need.name));
    if (!lowest_rise(model)) coverage.blocked_by = model.by_level.back().blocked_by;
    return coverage;
  }

  std::vector<MissingSupportCount> count_missing() const {
    std::map<std::string, MissingSupportCount> counts;
    for (const ExaminedModel& model : models_) {
      const std::vector<MissingSupportCount> needs = needs_of(model);
      for (const MissingSupportCount& need : needs) {
        MissingSupportCount& count = counts.try_emplace(need.name, need).first->second;
        ++count.needed_by;
        if (needs.size() == 1) ++count.gain_alone;
      }
    }
    std::vector<MissingSupportCount> missing;
    missing.reserve(counts.size());
    for (auto& [name, count] : counts) missing.push_back(std::move(count));
    std::ranges::stable_sort(missing, std::greater(), [](const MissingSupportCount& count) {
      return std::pair(count.needed_by, count.gain_alone);
    });
    return missing;
  }

  // Returns the best sets of 1 to kMaxAdditions additions. A rise of the feature level counts as one.
  std::vector<BestAdditions> best_at(std::size_t raised_by, bool lifts_limits,
                                     std::uint64_t whole_now) const {
    const auto is_limit = [](const Addition& addition) { return !addition.operator_name; };
    std::vector<Need> needs;
    for (const ExaminedModel& model : models_) {
      Need& need = needs.emplace_back();
      for (const std::set<Addition>& additions : model.by_level[raised_by].alternatives) {
        if (!lifts_limits && std::ranges::any_of(additions, is_limit)) continue;
        AdditionSet& numbers = need.emplace_back();
        for (const Addition& addition : additions) numbers.push_back(numbers_.at(addition));
      }
    }

    const std::vector<BestSet> sets = find_best_sets(needs, kMaxAdditions - (raised_by > 0 ? 1 : 0));
    std::vector<BestAdditions> results;
    for (const BestSet& set : std::span(sets).last(kMaxAdditions)) {
      BestAdditions best{.whole = set.satisfied, .gain = set.satisfied - std::min(set.satisfied, whole_now)};
      for (const std::uint32_t number : set.chosen) best.add.push_back(additions_[number]->name);
      if (raised_by > 0) best.add.push_back(level_name(raised_by));
      const auto is_chosen = [&](const AdditionSet& numbers) {
        return std::ranges::includes(set.chosen, numbers);
      };
      for (std::size_t at = 0; at < needs.size(); ++at) {
        if (std::ranges::any_of(needs[at], is_chosen) && !is_whole(models_[at].by_level.front()))
          best.gained_models.push_back(models_[at].name);
      }
      results.push_back(std::move(best));
    }
    return results;
  }

  std::vector<ExaminedModel> models_;
  FeatureLevel level_;
  std::map<Addition, std::uint32_t> numbers_;
  std::vector<const Addition*> additions_;  // The index is an addition's number.
};

}  // namespace

Names<MissingSupportCount::Kind> names_of(MissingSupportCount::Kind) {
  using enum MissingSupportCount::Kind;
  static constexpr Named<MissingSupportCount::Kind> kNames[] = {
      {kOperator, "operator"}, {kLimit, "limit"}, {kFeatureLevel, "feature_level"}};
  return kNames;
}

CoverageReport measure_coverage(const std::vector<ZooModel>& zoo, const DeviceSpec& device,
                                const CoverageOptions& options) {
  CoverageReport report{.device = device.name, .access = device.access.direct ? "direct" : "nnapi"};
  const OperatorNaming naming = std::ranges::all_of(zoo, &ZooModel::is_onnx) ? OperatorNaming::kAsInTheFile
                                                                             : OperatorNaming::kAsInTflite;
  std::vector<ExaminedModel> models;
  run_in_order(zoo.size(), options.threads, [&](std::uint64_t at) -> JobCompletion {
    std::optional<ExaminedModel> examined;
    UnreadableModel unreadable;
    try {
      examined = examine_model(zoo[at], device, naming);
    } catch (const InputError& error) {
      unreadable = {zoo[at].name, error.problem(), error.remedy()};
    }
    return [&, at, examined = std::move(examined), unreadable = std::move(unreadable)] {
      examined ? models.push_back(*examined) : report.unreadable.push_back(unreadable);
      if (options.progress) options.progress(at + 1);
      return true;
    };
  });
  CoverageBuilder(std::move(models), device).add_to(report);
  return report;
}

}  // namespace nnemu
