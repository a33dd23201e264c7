#include <algorithm>
#include <map>
#include <set>

#include "emulator/analysis/explain/advice/changes.h"
#include "emulator/frameworks/support/node_support.h"
#include "emulator/models/loaded_model.h"
#include "emulator/report/text/wording.h"
#include "emulator/scenario/yaml_text.h"
#include "emulator/simulation/devices/model_summary.h"
#include "emulator/simulation/devices/support/operation_matcher.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

constexpr std::size_t kExclusionsTriedAlone = 8;
constexpr std::size_t kMaxPartsNamed = 4;

// What a device lacks to accept some operations. Several rules may exclude the same operation.
struct MissingSupport {
  std::set<OperatorName> operations;
  // The delegate has these among `operations`, but not in every version, type or shape.
  std::set<OperatorName> restricted;
  // The key is the position of a matching pattern in `supports.except`. The value holds the types that
  // matched.
  std::map<std::size_t, std::set<OperandCode>> exceptions;
  std::optional<FeatureLevel> level;

  bool operator==(const MissingSupport&) const = default;
};

bool is_missing_support(const Exclusion& exclusion) {
  using enum Exclusion::Rule;
  constexpr Exclusion::Rule kRules[] = {kOperations, kExcept, kFeatureLevel, kReferenced,
                                        kVersion,    kType,   kCondition};
  return std::ranges::count(kRules, exclusion.rule) > 0;
}

bool is_nnapi_target(const StreamSpec& stream, const DeviceSpec& device) {
  return device.access.nnapi && std::ranges::any_of(stream.delegates, [&](const DelegateSpec& delegate) {
           return delegate.is_nnapi() &&
                  (delegate.accelerator.empty() || delegate.accelerator == device.name);
         });
}

class MissingSupportFinder {
 public:
  MissingSupportFinder(const ExplainedStream& explained, const DeviceSpec& device)
      : explained_(explained), device_(device) {}

  // Adds what the device lacks for the exclusion's operations or nodes, if more support can remove it.
  void add(const Exclusion& exclusion, MissingSupport& missing) {
    const bool is_by_its_driver = exclusion.rule == Exclusion::Rule::kDriver &&
                                  exclusion.device == kNnapiDelegateName &&
                                  is_nnapi_target(explained_.stream(), device_);
    if (!is_by_its_driver && (exclusion.device != device_.name || !is_missing_support(exclusion))) return;
    for (const std::size_t at : exclusion.operations) {
      if (explained_.calls_framework()) {
        add_node(static_cast<source::NodeIndex>(explained_.placement.operations[at].index), exclusion.rule,
                 missing);
      } else {
        add(explained_.sources[at], missing);
      }
    }
  }

 private:
  void add(const SourceOperation& source, MissingSupport& missing) {
    add_one(*source.model, source.index, missing);
    for (const OperandIndex input : source.model->operations[source.index].inputs) {
      const Model* referenced = source.model->operands[input].model.get();
      if (referenced == nullptr) continue;
      std::vector<const Model*> models = referenced_models(*referenced);
      models.push_back(referenced);
      for (const Model* model : models) {
        for (const OperationIndex index : model->operations.indices()) add_one(*model, index, missing);
      }
    }
  }

  // A delegate checks its exceptions last, so a node that it rejected earlier may match some of them too.
  void add_node(source::NodeIndex index, Exclusion::Rule rule, MissingSupport& missing) {
    const frameworks::NodeContext node(explained_.stream().model->graph->main(), index);
    if (node.node().is_custom || !node.node().runs()) return;
    const frameworks::OperatorFacts facts = frameworks::facts_of(node);
    if (rule == Exclusion::Rule::kDriver) {
      // A driver knows only NNAPI's names, so this covers the nodes that have an equivalent among those.
      const auto& listed = device_.supports.operations;
      if (const auto code = facts.name.nnapi_code(); listed && code && !facts.name.is_among(*listed))
        missing.operations.insert(*code);
    } else if (rule != Exclusion::Rule::kExcept) {
      missing.operations.insert(facts.name.own());
      if (rule != Exclusion::Rule::kOperations) missing.restricted.insert(facts.name.own());
    }
    for (std::size_t pattern = 0; pattern < device_.supports.except.size(); ++pattern) {
      if (!frameworks::matches(device_.supports.except[pattern], facts)) continue;
      std::set<OperandCode>& types = missing.exceptions[pattern];
      if (facts.type) types.insert(*facts.type);
    }
  }

  void add_one(const Model& model, OperationIndex index, MissingSupport& missing) {
    const Operation& operation = model.operations[index];
    const OperationCode code = operation.code;
    if (is_extension(code) || code == OperationCode::kCustom || code == OperationCode::kOemOperation ||
        operation.level == FeatureLevel::kBeyondDrivers) {
      return;
    }
    if (operation.level > missing.level.value_or(device_.feature_level)) missing.level = operation.level;
    const Supports& supports = device_.supports;
    if (supports.operations && std::ranges::count(*supports.operations, OperatorName(code)) == 0)
      missing.operations.insert(code);
    OperationMatcher& matcher = matchers_.try_emplace(&model, model).first->second;
    for (std::size_t pattern = 0; pattern < supports.except.size(); ++pattern) {
      if (matcher.matches(supports.except[pattern], index))
        missing.exceptions[pattern].insert(model.operands[operation.inputs.front()].type.code);
    }
  }

  const ExplainedStream& explained_;
  const DeviceSpec& device_;
  std::map<const Model*, OperationMatcher> matchers_;
};

// Returns text such as "ADD with rank > 4".
std::string exception_in_words(const OperationPattern& pattern) {
  std::vector<std::string> names;
  std::vector<std::string> conditions;
  const auto add_bound = [&](std::string_view what, const Bound& bound) {
    conditions.push_back(fmt::format("{} {} {:g}", what, name_of(bound.comparison), bound.limit));
  };
  for (const OperatorName& name : pattern.operations) names.emplace_back(name.text());
  for (const OperandCode type : pattern.types)
    (pattern.operations.empty() ? names : conditions).emplace_back(element_name(type));
  if (pattern.rank) add_bound("rank", *pattern.rank);
  if (pattern.dimension) add_bound("dimensions", *pattern.dimension);
  if (pattern.bytes) {
    const auto limit = static_cast<std::uint64_t>(std::clamp(pattern.bytes->limit, 0.0, 0x1p63));
    conditions.push_back(
        fmt::format("tensors {} {}", name_of(pattern.bytes->comparison), to_string(Bytes{limit})));
  }
  if (pattern.unknown_shape)
    conditions.emplace_back(*pattern.unknown_shape ? "unknown shapes" : "known shapes");
  if (pattern.version) add_bound("version", *pattern.version);
  for (const std::uint32_t number : pattern.numbers) conditions.push_back(fmt::format("number {}", number));
  for (const auto& [axis, bound] : pattern.axes) add_bound(fmt::format("axis {}", axis), bound);
  if (pattern.channels) add_bound("channels", *pattern.channels);
  if (pattern.channels_not_multiple_of)
    conditions.push_back(
        fmt::format("channels that are not a multiple of {}", *pattern.channels_not_multiple_of));
  if (pattern.kernel) add_bound("kernel", *pattern.kernel);
  if (pattern.stride) add_bound("stride", *pattern.stride);
  if (pattern.dilation) add_bound("dilation", *pattern.dilation);
  for (const auto& [name, bound] : pattern.parameters) add_bound(name, bound);
  for (const OperatorName& name : pattern.feeds)
    conditions.push_back(fmt::format("results for {}", name.text()));
  if (names.empty()) return conditions.empty() ? "anything" : joined(conditions);
  return joined(names) + (conditions.empty() ? "" : " with " + joined(conditions));
}

std::string exception_in_yaml(const OperationPattern& pattern) {
  const std::string text = to_yaml(pattern);
  const bool whole_kind = pattern.operations.size() == 1 &&
                          text == to_yaml(OperationPattern{.operations = {pattern.operations[0]}});
  return whole_kind ? yaml_string(pattern.operations[0].text()) : text;
}

Suggestion add_support(const ExplainedStream& explained, std::size_t device, const MissingSupport& missing) {
  const DeviceSpec& spec = explained.scenario.devices[device];
  Suggestion change{.kind = Suggestion::Kind::kSupport};
  const auto set = [&](std::string_view key, std::string value) {
    change.overrides.push_back({explained.keys.device(device, key), std::move(value)});
  };
  std::vector<std::string> words;

  std::vector<std::string> also = explained.keys.also_supported(device);
  for (const OperatorName& name : missing.operations) {
    also.push_back(yaml_string(name.text()));
    words.push_back(fmt::format("{}{}", missing.restricted.contains(name) ? "every " : "", name.text()));
  }
  if (!missing.operations.empty()) set("supports.also", "[" + joined(also) + "]");

  // The device's own `except` only adds to the patterns that it inherits, so removing an inherited pattern
  // takes `replace_except`.
  // The device's own patterns come first in `except`, and the inherited ones follow them.
  const std::size_t own = spec.supports.except.size() - spec.supports.inherited_exceptions;
  std::vector<std::string> kept_inherited;
  std::vector<std::string> kept_own;
  for (std::size_t at = 0; at < spec.supports.except.size(); ++at) {
    // A pattern that lists types is removed only for the types that matched. `rest` is what remains of it.
    OperationPattern rest = spec.supports.except[at];
    if (const auto matched = missing.exceptions.find(at); matched != missing.exceptions.end()) {
      OperationPattern removed = rest;
      std::erase_if(removed.types, [&](OperandCode type) { return !matched->second.contains(type); });
      std::erase_if(rest.types, [&](OperandCode type) { return matched->second.contains(type); });
      words.push_back(exception_in_words(removed));
      if (rest.types.empty()) continue;
    }
    (at < own ? kept_own : kept_inherited).push_back(exception_in_yaml(rest));
  }
  const auto first_inherited = missing.exceptions.lower_bound(own);
  if (first_inherited != missing.exceptions.end())
    set("supports.replace_except", "[" + joined(kept_inherited) + "]");
  if (first_inherited != missing.exceptions.begin()) set("supports.except", "[" + joined(kept_own) + "]");

  if (missing.level) {
    words.push_back(fmt::format("feature level {}", static_cast<int>(*missing.level)));
    set("feature_level", std::to_string(static_cast<int>(*missing.level)));
  }
  if (words.size() > kMaxPartsNamed) {
    words[kMaxPartsNamed - 1] = fmt::format("{} more", words.size() - kMaxPartsNamed + 1);
    words.resize(kMaxPartsNamed);
  }
  change.change = fmt::format("If {} supported {}", spec.name, joined(words, " and "));
  return change;
}

// Returns the type that most of the model uses, if the device rejects that type altogether and states no
// speed for it.
std::optional<OperandCode> unsupported_main_type(const ExplainedStream& explained, const DeviceSpec& device) {
  std::map<OperandCode, std::size_t> counts;
  std::size_t total = 0;
  std::vector<const Model*> models = referenced_models(*explained.stream().model->model);
  models.push_back(explained.stream().model->model.get());
  for (const Model* model : models) {
    total += model->operations.size();
    for (const Operation& operation : model->operations) {
      if (!operation.inputs.empty()) ++counts[model->operands[operation.inputs[0]].type.code];
    }
  }
  for (const auto& [type, count] : counts) {
    if (2 * count <= total || device.latency.compute.by_type.contains(type)) continue;
    for (const OperationPattern& pattern : device.supports.except) {
      if (std::ranges::count(pattern.types, type) > 0 &&
          to_yaml(pattern) == to_yaml(OperationPattern{.types = pattern.types}))
        return type;
    }
  }
  return std::nullopt;
}

// The NNAPI delegate offers more nodes to drivers of a higher level. Each level is tried, the lowest first.
void add_feature_levels(const ExplainedStream& explained, std::size_t device,
                        std::vector<Suggestion>& changes) {
  const DeviceSpec& spec = explained.scenario.devices[device];
  const bool may_help = explained.placement.steps.empty() ||
                        std::ranges::count(explained.placement.exclusions, Exclusion::Rule::kFeatureLevel,
                                           &Exclusion::rule) > 0;
  if (!may_help || !is_nnapi_target(explained.stream(), spec)) return;
  for (int level = static_cast<int>(spec.feature_level) + 1; level <= static_cast<int>(kRuntimeFeatureLevel);
       ++level)
    changes.push_back(add_support(explained, device, {.level = static_cast<FeatureLevel>(level)}));
}

void add_changes_of(const ExplainedStream& explained, std::size_t device, std::vector<Suggestion>& changes) {
  const DeviceSpec& spec = explained.scenario.devices[device];
  MissingSupportFinder finder(explained, spec);
  std::vector<MissingSupport> singles;
  MissingSupport all;
  for (const Exclusion& exclusion : explained.placement.exclusions) {
    MissingSupport alone;
    finder.add(exclusion, alone);
    finder.add(exclusion, all);
    if (singles.size() < kExclusionsTriedAlone && alone != MissingSupport() &&
        std::ranges::count(singles, alone) == 0)
      singles.push_back(std::move(alone));
  }
  if (all == MissingSupport()) return;

  // A device with another type would be a different chip, so this is suggested only if no device helps now.
  if (const std::optional<OperandCode> type = unsupported_main_type(explained, spec)) {
    if (!is_all_on_the_cpu(explained.placement)) return;
    Suggestion& change = changes.emplace_back(add_support(explained, device, all));
    change.speculative = true;
    change.caution =
        fmt::format("this assumes that the device is as fast in {}; the usual fix is to convert the model",
                    element_name(*type));
    return;
  }
  for (const MissingSupport& alone : singles) changes.push_back(add_support(explained, device, alone));
  if (std::ranges::count(singles, all) == 0)
    changes.emplace_back(add_support(explained, device, all)).kind = Suggestion::Kind::kAllSupport;
}

}  // namespace

std::vector<Suggestion> support_changes(const ExplainedStream& explained) {
  std::vector<Suggestion> changes;
  for (std::size_t device = 0; device < explained.scenario.devices.size(); ++device) {
    if (!explained.may_extend(device)) continue;
    add_changes_of(explained, device, changes);
    add_feature_levels(explained, device, changes);
  }
  return changes;
}

}  // namespace nnemu
