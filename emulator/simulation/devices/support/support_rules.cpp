#include "emulator/simulation/devices/support/support_rules.h"
#include "emulator/frameworks/support/operator_spellings.h"

#include <algorithm>
#include <map>

#include "emulator/simulation/devices/support/operation_matcher.h"

namespace nnemu {
namespace {

using Refusals = IndexedVector<OperationIndex, std::optional<Refusal>>;

class SupportCheck {
 public:
  SupportCheck(const DeviceSpec& device, bool with_reasons)
      : device_(device), is_cpu_(device.name == kCpuDeviceName), with_reasons_(with_reasons) {}

  std::optional<Refusal> check(const Model& model, OperationIndex index, OperationMatcher& matcher) {
    using enum Refusal::Rule;
    const Operation& operation = model.operations[index];
    const OperationCode code = operation.code;
    if (code == OperationCode::kOemOperation) return refuse(kNoDeviceForm, "no device runs OEM operations");
    if (is_extension(code) && find_extension_operation(device_, model, code) == nullptr) {
      return refuse(kExtension, "{} does not declare this extension operation", device_.name);
    }
    if (is_cpu_ || operation.is_auxiliary) return std::nullopt;
    if (code == OperationCode::kCustom || is_internal(code))
      return refuse(kNoDeviceForm, "NNAPI has no equivalent operation");
    if (auto refusal = check_level(operation.level)) return refusal;

    const auto& listed = device_.supports.operations;
    if (listed && !is_extension(code) && !frameworks::OperatorSpellings(code).is_among(*listed)) {
      return refuse(kOperations, "{} is not in supports.operations", with_reasons_ ? name_of(code) : "");
    }
    if (auto refusal = check_exceptions(index, matcher)) return refusal;
    return is_control_flow(code) ? check_references(model, operation) : std::nullopt;
  }

 private:
  template <class... Args>
  std::optional<Refusal> refuse(Refusal::Rule rule, fmt::format_string<Args...> format,
                                Args&&... args) const {
    return Refusal{rule, 0, with_reasons_ ? fmt::format(format, std::forward<Args>(args)...) : std::string()};
  }

  std::optional<Refusal> check_level(FeatureLevel needed) const {
    if (needed <= device_.feature_level) return std::nullopt;
    if (needed == FeatureLevel::kBeyondDrivers) {
      return refuse(Refusal::Rule::kFeatureLevel, "no driver supports a loop over tensors of unknown size");
    }
    return refuse(Refusal::Rule::kFeatureLevel, "it needs feature level {}, and {} has {}",
                  static_cast<int>(needed), device_.name, static_cast<int>(device_.feature_level));
  }

  std::optional<Refusal> check_exceptions(OperationIndex index, OperationMatcher& matcher) const {
    const std::vector<OperationPattern>& patterns = device_.supports.except;
    for (std::size_t number = 0; number < patterns.size(); ++number) {
      std::string evidence;
      if (!matcher.matches(patterns[number], index, with_reasons_ ? &evidence : nullptr)) continue;
      // The device's own patterns come first. The message numbers the inherited ones separately, so that each
      // index matches the file that has the pattern.
      const std::size_t own = patterns.size() - device_.supports.inherited_exceptions;
      const bool follows_own = own > 0 && number >= own;
      auto refusal = refuse(Refusal::Rule::kExcept, "it matches {}supports.except[{}]{}{}",
                            follows_own ? "the inherited " : "", follows_own ? number - own : number,
                            evidence.empty() ? "" : ": ", evidence);
      refusal->pattern = number;
      return refusal;
    }
    return std::nullopt;
  }

  std::optional<Refusal> check_references(const Model& model, const Operation& operation) {
    for (const OperandIndex input : operation.inputs) {
      const Model* referenced = model.operands[input].model.get();
      if (referenced == nullptr) continue;
      const auto [entry, is_new] = referenced_.try_emplace(referenced);
      if (is_new) entry->second = first_refusal(*referenced);
      if (entry->second) return entry->second;
    }
    return std::nullopt;
  }

  std::optional<Refusal> first_refusal(const Model& model) {
    OperationMatcher matcher(model);
    for (const OperationIndex index : model.operations.indices()) {
      const std::optional<Refusal> inner = check(model, index, matcher);
      if (!inner) continue;
      return refuse(Refusal::Rule::kReferenced, "{} of a model that it runs is unsupported: {}",
                    describe(model, index), inner->reason);
    }
    return std::nullopt;
  }

  const DeviceSpec& device_;
  bool is_cpu_;
  bool with_reasons_;
  // Caches the results, so that a model that is referenced many times is checked once.
  std::map<const Model*, std::optional<Refusal>> referenced_;
};

}  // namespace

Refusals refusals(const DeviceSpec& device, const Model& model) {
  SupportCheck rules(device, true);
  OperationMatcher matcher(model);
  Refusals all;
  for (const OperationIndex index : model.operations.indices())
    all.push_back(rules.check(model, index, matcher));
  return all;
}

std::vector<bool> supported_by(const DeviceSpec& device, const Model& model) {
  SupportCheck rules(device, false);
  OperationMatcher matcher(model);
  std::vector<bool> supported(model.operations.size());
  for (const OperationIndex index : model.operations.indices()) {
    supported[position(index)] = !rules.check(model, index, matcher);
  }
  return supported;
}

const Distribution* find_extension_operation(const DeviceSpec& device, const Model& model,
                                             OperationCode code) {
  const auto used = std::ranges::find(model.extensions, extension_prefix(code), &ExtensionPrefix::prefix);
  if (used == model.extensions.end()) return nullptr;
  for (const ExtensionSpec& declared : device.extensions) {
    if (declared.extension.name != used->name) continue;
    const auto found = declared.operations.find(static_cast<std::uint16_t>(code));
    if (found != declared.operations.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace nnemu
