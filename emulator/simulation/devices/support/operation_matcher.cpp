#include "emulator/simulation/devices/support/operation_matcher.h"

#include <algorithm>

#include "emulator/simulation/devices/model_summary.h"
#include "runtime/operations/matching.h"

namespace nnemu {
namespace {

std::optional<double> scalar_value(const OperandView& input) {
  if (input.data == nullptr) return std::nullopt;
  switch (input.code()) {
    case OperandCode::kInt32:
      return input.integer();
    case OperandCode::kBool:
      return input.flag() ? 1 : 0;
    case OperandCode::kFloat32:
    case OperandCode::kFloat16:
      return input.real();
    default:
      return std::nullopt;
  }
}

// Returns the value of a named parameter. An optional trailing input that was omitted has its default value.
std::optional<double> parameter_value(const OperationView& operation, std::string_view name) {
  const std::vector<const ops::Slot*> given = ops::input_slots(operation);
  if (given.empty()) return std::nullopt;
  for (std::size_t index = 0; index < given.size(); ++index) {
    if (given[index]->name == name) return scalar_value(operation.inputs[index]);
  }
  const ops::Signature& signature = ops::closest_signature(*ops::find_definition(operation.code), operation);
  const auto slot = std::ranges::find(signature.inputs, name, &ops::Slot::name);
  if (slot == signature.inputs.end()) return std::nullopt;
  return slot->default_value;
}

// A model stores a real parameter as a float, so its 0.1f must compare equal to a limit of 0.1.
bool holds_for_parameter(Bound bound, double value) {
  if (value == static_cast<float>(bound.limit)) bound.limit = value;
  return bound.holds_for(value);
}

}  // namespace

// Collects the reasons for a match. It formats them only if the caller asked for them.
class OperationMatcher::Evidence {
 public:
  explicit Evidence(bool wanted) : wanted_(wanted) {}

  // Always returns true, so that it can end a chain of conditions.
  bool add(const auto& make_text) {
    if (wanted_) text_ += (text_.empty() ? "" : ", ") + make_text();
    return true;
  }
  const std::string& text() const { return text_; }

 private:
  bool wanted_;
  std::string text_;
};

bool OperationMatcher::matches(const OperationPattern& pattern, OperationIndex index, std::string* evidence) {
  const Operation& operation = model_.operations[index];
  if (!pattern.operations.empty() && std::ranges::count(pattern.operations, operation.code) == 0)
    return false;

  Evidence found(evidence != nullptr);
  if (!pattern.types.empty()) {
    if (operation.inputs.empty()) return false;
    const OperandCode type = model_.operands[operation.inputs[0]].type.code;
    if (std::ranges::count(pattern.types, type) == 0) return false;
    found.add([&] { return fmt::format("its input is {}", element_name(type)); });
  }
  if (!tensors_match(pattern, operation, found) || !parameters_match(pattern, operation, found) ||
      !readers_match(pattern, operation, found)) {
    return false;
  }
  if (evidence != nullptr) *evidence += found.text();
  return true;
}

std::vector<OperandIndex> OperationMatcher::data_tensors(const Operation& operation) {
  declared_.assign(model_, operation);
  const std::vector<const ops::Slot*> slots = ops::input_slots(declared_.view());
  std::vector<OperandIndex> tensors;
  for (std::size_t index = 0; index < operation.inputs.size(); ++index) {
    if (slots.empty() || !slots[index]->is_parameter) tensors.push_back(operation.inputs[index]);
  }
  tensors.insert(tensors.end(), operation.outputs.begin(), operation.outputs.end());
  std::erase_if(tensors, [&](OperandIndex index) {
    return !model_.operands[index].type.is_tensor() || model_.operands[index].lifetime == Lifetime::kOmitted;
  });
  return tensors;
}

bool OperationMatcher::tensors_match(const OperationPattern& pattern, const Operation& operation,
                                     Evidence& evidence) {
  if (!pattern.rank && !pattern.dimension && !pattern.bytes && !pattern.unknown_shape) return true;
  const std::vector<OperandIndex> tensors = data_tensors(operation);
  using Test = std::function<bool(const OperandType&)>;
  using Text = std::function<std::string(const OperandType&)>;
  const auto any = [&](const Test& test, const Text& text) {
    return std::ranges::any_of(tensors, [&](OperandIndex index) {
      const OperandType& type = model_.operands[index].type;
      return test(type) && evidence.add([&] { return describe(model_, index) + " " + text(type); });
    });
  };
  // A value of 0 means unknown, and satisfies no bound.
  const auto meets = [](const std::optional<Bound>& bound, std::size_t measure) {
    return measure != 0 && bound->holds_for(static_cast<double>(measure));
  };

  const auto rank_meets = [&](const OperandType& type) { return meets(pattern.rank, type.rank()); };
  const auto rank_text = [&](const OperandType& type) {
    return fmt::format("has rank {} ({} {})", type.rank(), name_of(pattern.rank->comparison),
                       pattern.rank->limit);
  };
  if (pattern.rank && !any(rank_meets, rank_text)) return false;

  const auto dimension_meets = [&](const OperandType& type) {
    return std::ranges::any_of(type.dimensions,
                               [&](std::uint32_t size) { return meets(pattern.dimension, size); });
  };
  const auto dimension_text = [&](const OperandType& type) {
    return fmt::format("has shape {} (a dimension {} {})", to_string(type.dimensions),
                       name_of(pattern.dimension->comparison), pattern.dimension->limit);
  };
  if (pattern.dimension && !any(dimension_meets, dimension_text)) return false;

  const auto bytes_meet = [&](const OperandType& type) { return meets(pattern.bytes, type.bytes()); };
  const auto bytes_text = [&](const OperandType& type) {
    const auto limit = static_cast<std::uint64_t>(std::clamp(pattern.bytes->limit, 0.0, 0x1p63));
    return fmt::format("takes {} ({} {})", to_string(Bytes{type.bytes()}), name_of(pattern.bytes->comparison),
                       to_string(Bytes{limit}));
  };
  if (pattern.bytes && !any(bytes_meet, bytes_text)) return false;

  const auto is_unknown = [](const OperandType& type) { return !type.has_known_size(); };
  const auto unknown_text = [](const OperandType&) { return "has an unknown shape"; };
  return !pattern.unknown_shape || any(is_unknown, unknown_text) == *pattern.unknown_shape;
}

bool OperationMatcher::parameters_match(const OperationPattern& pattern, const Operation& operation,
                                        Evidence& evidence) {
  if (pattern.parameters.empty()) return true;
  declared_.assign(model_, operation);
  return std::ranges::all_of(pattern.parameters, [&](const std::pair<std::string, Bound>& parameter) {
    const Bound& bound = parameter.second;
    const std::optional<double> value = parameter_value(declared_.view(), parameter.first);
    return value && holds_for_parameter(bound, *value) && evidence.add([&] {
      return fmt::format("{} is {:g} ({} {:g})", parameter.first, *value, name_of(bound.comparison),
                         bound.limit);
    });
  });
}

bool OperationMatcher::readers_match(const OperationPattern& pattern, const Operation& operation,
                                     Evidence& evidence) {
  if (pattern.feeds.empty()) return true;
  if (!readers_) readers_.emplace(model_);
  for (const OperandIndex output : operation.outputs) {
    for (const OperationIndex reader : readers_->of(output)) {
      if (std::ranges::count(pattern.feeds, model_.operations[reader].code) == 0) continue;
      return evidence.add([&] { return "it feeds " + describe(model_, reader); });
    }
  }
  return false;
}

std::optional<std::string> find_match(const OperationPattern& pattern, const Model& model) {
  std::vector<const Model*> models = referenced_models(model);
  models.insert(models.begin(), &model);
  for (const Model* searched : models) {
    OperationMatcher matcher(*searched);
    for (const OperationIndex index : searched->operations.indices()) {
      if (!matcher.matches(pattern, index)) continue;
      std::string evidence;
      matcher.matches(pattern, index, &evidence);
      return describe(*searched, index) + (searched == &model ? "" : " of a referenced model") +
             (evidence.empty() ? "" : ": ") + evidence;
    }
  }
  return std::nullopt;
}

}  // namespace nnemu
