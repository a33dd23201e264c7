#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "emulator/analysis/explain/advice/changes.h"
#include "emulator/report/text/wording.h"
#include "emulator/scenario/yaml_text.h"
#include "emulator/simulation/devices/model_summary.h"
#include "emulator/simulation/devices/support/operation_matcher.h"

namespace nnemu {
namespace {

constexpr std::size_t kExclusionsTriedAlone = 8;
constexpr std::size_t kWishesSpelledOut = 4;

// What a driver would have to gain to take some operations. More than one rule may stand in the way of each.
struct Wishes {
  std::set<OperationCode> operations;
  std::map<std::size_t, std::set<OperandCode>> exceptions;  // With the types that met each.
  std::optional<FeatureLevel> level;

  bool operator==(const Wishes&) const = default;
};

class WishFinder {
 public:
  explicit WishFinder(const DeviceSpec& device) : device_(device) {}

  void admit(const SourceOperation& source, Wishes& wishes) {
    admit_alone(*source.model, source.index, wishes);
    for (const OperandIndex input : source.model->operations[source.index].inputs) {
      const Model* referenced = source.model->operands[input].model.get();
      if (referenced == nullptr) continue;
      std::vector<const Model*> models = referenced_models(*referenced);
      models.push_back(referenced);
      for (const Model* model : models) {
        for (const OperationIndex index : model->operations.indices()) admit_alone(*model, index, wishes);
      }
    }
  }

 private:
  void admit_alone(const Model& model, OperationIndex index, Wishes& wishes) {
    const Operation& operation = model.operations[index];
    const OperationCode code = operation.code;
    if (is_extension(code) || code == OperationCode::kCustom || code == OperationCode::kOemOperation ||
        operation.level == FeatureLevel::kBeyondDrivers) {
      return;
    }
    if (operation.level > wishes.level.value_or(device_.feature_level)) wishes.level = operation.level;
    const Supports& supports = device_.supports;
    if (supports.operations && std::ranges::count(*supports.operations, OperatorName(code)) == 0)
      wishes.operations.insert(code);
    OperationMatcher& matcher = matchers_.try_emplace(&model, model).first->second;
    for (std::size_t pattern = 0; pattern < supports.except.size(); ++pattern) {
      if (matcher.matches(supports.except[pattern], index))
        wishes.exceptions[pattern].insert(model.operands[operation.inputs.front()].type.code);
    }
  }

  const DeviceSpec& device_;
  std::map<const Model*, OperationMatcher> matchers_;
};

// "ADD with rank > 4"
std::string exception_in_words(const OperationPattern& pattern) {
  std::vector<std::string> subjects;
  std::vector<std::string> traits;
  const auto add_bound = [&](std::string_view what, const Bound& bound) {
    traits.push_back(fmt::format("{} {} {:g}", what, name_of(bound.comparison), bound.limit));
  };
  for (const OperatorName& name : pattern.operations) subjects.emplace_back(name.text());
  for (const OperandCode type : pattern.types)
    (pattern.operations.empty() ? subjects : traits).emplace_back(element_name(type));
  if (pattern.rank) add_bound("rank", *pattern.rank);
  if (pattern.dimension) add_bound("dimensions", *pattern.dimension);
  if (pattern.bytes) {
    const auto limit = static_cast<std::uint64_t>(std::clamp(pattern.bytes->limit, 0.0, 0x1p63));
    traits.push_back(
        fmt::format("tensors {} {}", name_of(pattern.bytes->comparison), to_string(Bytes{limit})));
  }
  if (pattern.unknown_shape) traits.emplace_back(*pattern.unknown_shape ? "unknown shapes" : "known shapes");
  if (pattern.version) add_bound("version", *pattern.version);
  for (const std::uint32_t number : pattern.numbers) traits.push_back(fmt::format("number {}", number));
  for (const auto& [axis, bound] : pattern.axes) add_bound(fmt::format("axis {}", axis), bound);
  if (pattern.channels) add_bound("channels", *pattern.channels);
  if (pattern.channels_not_multiple_of)
    traits.push_back(
        fmt::format("channels that are not a multiple of {}", *pattern.channels_not_multiple_of));
  if (pattern.kernel) add_bound("kernel", *pattern.kernel);
  if (pattern.stride) add_bound("stride", *pattern.stride);
  if (pattern.dilation) add_bound("dilation", *pattern.dilation);
  for (const auto& [name, bound] : pattern.parameters) add_bound(name, bound);
  for (const OperatorName& name : pattern.feeds) traits.push_back(fmt::format("results for {}", name.text()));
  if (subjects.empty()) return traits.empty() ? "anything" : joined(traits);
  return joined(subjects) + (traits.empty() ? "" : " with " + joined(traits));
}

std::string exception_in_yaml(const OperationPattern& pattern) {
  const std::string text = to_yaml(pattern);
  const bool whole_kind = pattern.operations.size() == 1 &&
                          text == to_yaml(OperationPattern{.operations = {pattern.operations[0]}});
  return whole_kind ? yaml_string(pattern.operations[0].text()) : text;
}

Suggestion grant(const Subject& subject, std::size_t device, const Wishes& wishes) {
  const DeviceSpec& spec = subject.scenario.devices[device];
  Suggestion change{.kind = Suggestion::Kind::kSupport};
  const auto set = [&](std::string_view key, std::string value) {
    change.overrides.push_back({subject.keys.device(device, key), std::move(value)});
  };
  std::vector<std::string> words;

  std::vector<std::string> further = subject.keys.further_operations(device);
  for (const OperationCode code : wishes.operations) further.push_back(words.emplace_back(name_of(code)));
  if (!wishes.operations.empty()) set("supports.also", "[" + joined(further) + "]");

  // The device's own `except` adds to the patterns that it inherits, so lifting one of those replaces them.
  const std::size_t own = spec.supports.except.size() - spec.supports.inherited_exceptions;
  std::vector<std::string> kept_inherited;
  std::vector<std::string> kept_own;
  for (std::size_t at = 0; at < spec.supports.except.size(); ++at) {
    OperationPattern rest = spec.supports.except[at];
    if (const auto met = wishes.exceptions.find(at); met != wishes.exceptions.end()) {
      OperationPattern lifted = rest;
      std::erase_if(lifted.types, [&](OperandCode type) { return !met->second.contains(type); });
      std::erase_if(rest.types, [&](OperandCode type) { return met->second.contains(type); });
      words.push_back(exception_in_words(lifted));
      if (rest.types.empty()) continue;
    }
    (at < own ? kept_own : kept_inherited).push_back(exception_in_yaml(rest));
  }
  const auto first_inherited = wishes.exceptions.lower_bound(own);
  if (first_inherited != wishes.exceptions.end())
    set("supports.replace_except", "[" + joined(kept_inherited) + "]");
  if (first_inherited != wishes.exceptions.begin()) set("supports.except", "[" + joined(kept_own) + "]");

  if (wishes.level) {
    words.push_back(fmt::format("feature level {}", static_cast<int>(*wishes.level)));
    set("feature_level", std::to_string(static_cast<int>(*wishes.level)));
  }
  if (words.size() > kWishesSpelledOut) {
    words[kWishesSpelledOut - 1] = fmt::format("{} more", words.size() - kWishesSpelledOut + 1);
    words.resize(kWishesSpelledOut);
  }
  change.change = fmt::format("If {} supported {}", spec.name, joined(words, " and "));
  return change;
}

bool support_can_close(const Exclusion& exclusion) {
  using enum Exclusion::Rule;
  return exclusion.rule == kOperations || exclusion.rule == kExcept || exclusion.rule == kFeatureLevel ||
         exclusion.rule == kReferenced;
}

// The type of most of the model, if the device refuses it outright and states no speed for it.
std::optional<OperandCode> alien_type(const Subject& subject, const DeviceSpec& device) {
  std::map<OperandCode, std::size_t> counts;
  for (const auto& [model, index] : subject.sources) {
    const std::vector<OperandIndex>& inputs = model->operations[index].inputs;
    if (!inputs.empty()) ++counts[model->operands[inputs[0]].type.code];
  }
  for (const auto& [type, count] : counts) {
    if (2 * count <= subject.sources.size() || device.latency.compute.by_type.contains(type)) continue;
    for (const OperationPattern& pattern : device.supports.except) {
      if (std::ranges::count(pattern.types, type) > 0 &&
          to_yaml(pattern) == to_yaml(OperationPattern{.types = pattern.types}))
        return type;
    }
  }
  return std::nullopt;
}

void add_changes_of(const Subject& subject, std::size_t device, std::vector<Suggestion>& changes) {
  const DeviceSpec& spec = subject.scenario.devices[device];
  WishFinder finder(spec);
  std::vector<Wishes> singles;
  Wishes all;
  for (const Exclusion& exclusion : subject.placement.exclusions) {
    if (exclusion.device != spec.name || !support_can_close(exclusion)) continue;
    Wishes alone;
    for (const std::size_t operation : exclusion.operations) {
      finder.admit(subject.sources[operation], alone);
      finder.admit(subject.sources[operation], all);
    }
    if (singles.size() < kExclusionsTriedAlone && alone != Wishes() &&
        std::ranges::count(singles, alone) == 0)
      singles.push_back(std::move(alone));
  }
  if (all == Wishes()) return;

  // That would be another chip, which is only worth a thought if no device helps now.
  if (const std::optional<OperandCode> type = alien_type(subject, spec)) {
    if (!is_all_on_the_cpu(subject.placement)) return;
    Suggestion& change = changes.emplace_back(grant(subject, device, all));
    change.speculative = true;
    change.caution = fmt::format(
        "this assumes that it is as fast in {}; the usual cure is to convert the model", element_name(*type));
    return;
  }
  for (const Wishes& alone : singles) changes.push_back(grant(subject, device, alone));
  if (std::ranges::count(singles, all) == 0)
    changes.emplace_back(grant(subject, device, all)).kind = Suggestion::Kind::kAllSupport;
}

}  // namespace

std::vector<Suggestion> support_changes(const Subject& subject) {
  std::vector<Suggestion> changes;
  for (std::size_t device = 0; device < subject.scenario.devices.size(); ++device)
    add_changes_of(subject, device, changes);
  return changes;
}

}  // namespace nnemu
