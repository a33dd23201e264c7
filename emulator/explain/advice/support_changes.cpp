#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "emulator/devices/model_census.h"
#include "emulator/devices/support/operation_matcher.h"
#include "emulator/explain/advice/changes.h"
#include "emulator/report/text/wording.h"
#include "emulator/scenario/yaml_text.h"

namespace nnemu {
namespace {

constexpr std::size_t kCutsTriedAlone = 8;
constexpr std::size_t kWishesSpelledOut = 4;

// What a driver would have to gain to take some operations. More than one rule may stand in the way of each.
struct Wishes {
  std::set<OperationCode> operations;
  std::set<std::size_t> exceptions;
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
    if (is_extension(code) || code == OperationCode::kForeign || code == OperationCode::kOemOperation ||
        operation.level == FeatureLevel::kBeyondDrivers) {
      return;
    }
    if (operation.level > wishes.level.value_or(device_.feature_level)) wishes.level = operation.level;
    const Supports& supports = device_.supports;
    if (supports.operations && std::ranges::count(*supports.operations, code) == 0)
      wishes.operations.insert(code);
    OperationMatcher& matcher = matchers_.try_emplace(&model, model).first->second;
    for (std::size_t pattern = 0; pattern < supports.except.size(); ++pattern) {
      if (matcher.matches(supports.except[pattern], index)) wishes.exceptions.insert(pattern);
    }
  }

  const DeviceSpec& device_;
  std::map<const Model*, OperationMatcher> matchers_;
};

std::string describe_exception(const OperationPattern& pattern) {
  const std::string text = to_yaml(pattern);
  const bool whole_kind =
      pattern.operations.size() == 1 && text == to_yaml(OperationPattern{pattern.operations});
  return whole_kind ? std::string(name_of(pattern.operations[0])) : text;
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

  std::vector<std::string> kept;
  for (std::size_t at = 0; at < spec.supports.except.size(); ++at)
    (wishes.exceptions.contains(at) ? words : kept).push_back(describe_exception(spec.supports.except[at]));
  if (!wishes.exceptions.empty()) set("supports.except", "[" + joined(kept) + "]");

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

bool support_can_close(const Cut& cut) {
  using enum Cut::Rule;
  return cut.rule == kOperations || cut.rule == kExcept || cut.rule == kFeatureLevel ||
         cut.rule == kReferenced;
}

std::vector<Wishes> wishes_for(const Subject& subject, const DeviceSpec& device) {
  WishFinder finder(device);
  std::vector<Wishes> tried;
  const auto try_once = [&](const Wishes& wishes) {
    if (wishes != Wishes() && std::ranges::count(tried, wishes) == 0) tried.push_back(wishes);
  };
  Wishes all;
  for (const Cut& cut : subject.placement.cuts) {
    if (cut.device != device.name || !support_can_close(cut)) continue;
    Wishes alone;
    for (const std::size_t operation : cut.operations) {
      finder.admit(subject.sources[operation], alone);
      finder.admit(subject.sources[operation], all);
    }
    if (tried.size() < kCutsTriedAlone) try_once(alone);
  }
  try_once(all);
  return tried;
}

}  // namespace

std::vector<Suggestion> support_changes(const Subject& subject) {
  std::vector<Suggestion> changes;
  for (std::size_t device = 0; device < subject.scenario.devices.size(); ++device) {
    for (const Wishes& wishes : wishes_for(subject, subject.scenario.devices[device]))
      changes.push_back(grant(subject, device, wishes));
  }
  return changes;
}

}  // namespace nnemu
