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
constexpr std::size_t kMaxPartsNamed = 4;

// What a device lacks to accept some operations. Several rules may exclude the same operation.
struct MissingSupport {
  std::set<OperationCode> operations;
  std::map<std::size_t, std::set<OperandCode>> exceptions;  // It maps each matching pattern to the types that matched.
  std::optional<FeatureLevel> level;

  bool operator==(const MissingSupport&) const = default;
};

class MissingSupportFinder {
 public:
  explicit MissingSupportFinder(const DeviceSpec& device) : device_(device) {}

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

 private:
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
  if (pattern.unknown_shape) conditions.emplace_back(*pattern.unknown_shape ? "unknown shapes" : "known shapes");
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
  for (const OperatorName& name : pattern.feeds) conditions.push_back(fmt::format("results for {}", name.text()));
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
  for (const OperationCode code : missing.operations) also.push_back(words.emplace_back(name_of(code)));
  if (!missing.operations.empty()) set("supports.also", "[" + joined(also) + "]");

  // The device's own `except` only adds to the patterns that it inherits, so removing an inherited pattern takes `replace_except`.
  const std::size_t own = spec.supports.except.size() - spec.supports.inherited_exceptions;
  std::vector<std::string> kept_inherited;
  std::vector<std::string> kept_own;
  for (std::size_t at = 0; at < spec.supports.except.size(); ++at) {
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

bool is_missing_support(const Exclusion& exclusion) {
  using enum Exclusion::Rule;
  return exclusion.rule == kOperations || exclusion.rule == kExcept || exclusion.rule == kFeatureLevel ||
         exclusion.rule == kReferenced;
}

// Returns the type that most of the model uses, if the device rejects that type altogether and states no speed for it.
std::optional<OperandCode> unsupported_main_type(const ExplainedStream& explained, const DeviceSpec& device) {
  std::map<OperandCode, std::size_t> counts;
  for (const auto& [model, index] : explained.sources) {
    const std::vector<OperandIndex>& inputs = model->operations[index].inputs;
    if (!inputs.empty()) ++counts[model->operands[inputs[0]].type.code];
  }
  for (const auto& [type, count] : counts) {
    if (2 * count <= explained.sources.size() || device.latency.compute.by_type.contains(type)) continue;
    for (const OperationPattern& pattern : device.supports.except) {
      if (std::ranges::count(pattern.types, type) > 0 &&
          to_yaml(pattern) == to_yaml(OperationPattern{.types = pattern.types}))
        return type;
    }
  }
  return std::nullopt;
}

void add_changes_of(const ExplainedStream& explained, std::size_t device, std::vector<Suggestion>& changes) {
  const DeviceSpec& spec = explained.scenario.devices[device];
  MissingSupportFinder finder(spec);
  std::vector<MissingSupport> singles;
  MissingSupport all;
  for (const Exclusion& exclusion : explained.placement.exclusions) {
    if (exclusion.device != spec.name || !is_missing_support(exclusion)) continue;
    MissingSupport alone;
    for (const std::size_t operation : exclusion.operations) {
      finder.add(explained.sources[operation], alone);
      finder.add(explained.sources[operation], all);
    }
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
    change.caution = fmt::format(
        "this assumes that the device is as fast in {}; the usual fix is to convert the model", element_name(*type));
    return;
  }
  for (const MissingSupport& alone : singles) changes.push_back(add_support(explained, device, alone));
  if (std::ranges::count(singles, all) == 0)
    changes.emplace_back(add_support(explained, device, all)).kind = Suggestion::Kind::kAllSupport;
}

}  // namespace

std::vector<Suggestion> support_changes(const ExplainedStream& explained) {
  std::vector<Suggestion> changes;
  for (std::size_t device = 0; device < explained.scenario.devices.size(); ++device)
    add_changes_of(explained, device, changes);
  return changes;
}

}  // namespace nnemu
