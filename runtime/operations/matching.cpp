#include "runtime/operations/matching.h"

#include <algorithm>
#include <limits>
#include <set>

namespace nnemu::ops {
namespace {

// The penalties that make up an operation's distance from a signature. Each outweighs any likely number of
// the next.
constexpr std::size_t kWrongInputCount = 1U << 30;
constexpr std::size_t kWrongOutputCount = 1U << 29;
constexpr std::size_t kWrongMainType = 1U << 20;
constexpr std::size_t kWrongType = 1U << 10;
constexpr std::size_t kWrongRank = 1;

// An operand together with the slot that it fills.
struct SlottedOperand {
  std::string_view side;
  std::size_t index = 0;
  const Slot* slot = nullptr;
  const OperandType* type = nullptr;

  std::string describe() const { return describe_slot(side, index, *slot); }
  bool rank_is_too_high() const { return slot->rank_limit != 0 && type->rank() > slot->rank_limit; }
};

// Returns the first operand for which `found` is true, searching inputs before outputs. The operand counts
// must match the signature.
template <class Predicate>
std::optional<SlottedOperand> find_operand(const Signature& signature, const OperationView& operation,
                                           Predicate found) {
  const auto& [code, inputs, outputs] = operation;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const SlottedOperand operand{"input", index, &slot_at(signature.inputs, inputs.size(), index),
                                 inputs[index].type};
    if (found(operand)) return operand;
  }
  for (std::size_t index = 0; index < outputs.size(); ++index) {
    const SlottedOperand operand{"output", index, &slot_at(signature.outputs, outputs.size(), index),
                                 &outputs[index]};
    if (found(operand)) return operand;
  }
  return std::nullopt;
}

std::optional<SlottedOperand> find_main(const Signature& signature, const OperationView& operation) {
  return find_operand(signature, operation,
                      [](const SlottedOperand& operand) { return operand.slot->kind == Slot::Kind::kMain; });
}

// Describes how well an operation matches one signature.
struct Fit {
  const Signature* signature = nullptr;
  std::size_t distance = 0;
  int level = 1;
};

Fit fit_to(const Signature& signature, const OperationView& operation) {
  if (!takes_count(signature.inputs, operation.inputs.size())) return {&signature, kWrongInputCount};
  if (!takes_count(signature.outputs, operation.outputs.size())) return {&signature, kWrongOutputCount};
  const MainType* main = find_main_type(signature, operation);
  if (main == nullptr) return {&signature, kWrongMainType};
  Fit fit{&signature, 0, main->level};
  // The predicate always returns false, so that every operand is visited.
  find_operand(signature, operation, [&](const SlottedOperand& operand) {
    if (!slot_takes(*operand.slot, main->code, operand.type->code)) fit.distance += kWrongType;
    if (operand.rank_is_too_high()) fit.distance += kWrongRank;
    fit.level = std::max<int>(fit.level, operand.slot->trailing_level);
    return false;
  });
  fit.distance = std::min(fit.distance, kWrongMainType - 1);
  return fit;
}

Fit closest_fit(const Definition& definition, const OperationView& operation) {
  Fit closest{nullptr, std::numeric_limits<std::size_t>::max()};
  for (const Signature& signature : definition.signatures) {
    const Fit fit = fit_to(signature, operation);
    if (fit.distance == 0) return fit;
    if (fit.distance < closest.distance) closest = fit;
  }
  return closest;
}

// Joins words as "a", "a or b" or "a, b or c".
std::string list_alternatives(const std::vector<std::string>& words) {
  std::string text;
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (index > 0) text += index + 1 == words.size() ? " or " : ", ";
    text += words[index];
  }
  return text;
}

template <class Predicate>
std::string list_types(Predicate allowed) {
  std::vector<std::string> names;
  for (const auto& [code, name] : all_operand_codes()) {
    if (allowed(code)) names.emplace_back(name);
  }
  return list_alternatives(names);
}

std::string list_counts(const std::vector<std::span<const Slot>>& forms) {
  std::set<std::size_t> counts;
  bool repeats = false;
  for (const std::span<const Slot> slots : forms) {
    for (std::size_t count = 1; count <= slots.size(); ++count) {
      if (takes_count(slots, count)) counts.insert(count);
    }
    repeats = repeats || std::ranges::any_of(slots, &Slot::repeats);
  }
  std::vector<std::string> words;
  words.reserve(counts.size() + 1);
  for (const std::size_t count : counts) words.push_back(std::to_string(count));
  if (repeats) words.emplace_back("more");
  return list_alternatives(words);
}

std::string list_slots(std::span<const Slot> slots) {
  std::string text;
  for (const Slot& slot : slots) {
    text += fmt::format("{}{}{}", text.empty() ? "" : ", ", slot.name, slot.repeats ? "..." : "");
  }
  return text;
}

Status explain_count(const Definition& definition, const OperationView& operation, bool of_inputs) {
  std::vector<std::span<const Slot>> forms;
  for (const Signature& signature : definition.signatures) {
    if (of_inputs) {
      forms.emplace_back(signature.inputs);
    } else if (takes_count(signature.inputs, operation.inputs.size())) {
      forms.emplace_back(signature.outputs);
    }
  }
  const std::size_t count = of_inputs ? operation.inputs.size() : operation.outputs.size();
  const auto gap = [count](std::span<const Slot> slots) {
    return std::max(slots.size(), count) - std::min(slots.size(), count);
  };
  return bad_data("it has {} {}{}; it must have {} ({})", count, of_inputs ? "input" : "output",
                  count == 1 ? "" : "s", list_counts(forms), list_slots(std::ranges::min(forms, {}, gap)));
}

std::string_view type_name(OperandCode code) {
  return is_extension(code) ? "an extension type" : name_of(code);
}

Status explain_main_type(const Definition& definition, const Signature& closest,
                         const OperationView& operation) {
  const auto offered = [&](OperandCode code) {
    return std::ranges::any_of(definition.signatures, [&](const Signature& signature) {
      return distance_from(signature, operation) == kWrongMainType &&
             std::ranges::count(signature.types, code, &MainType::code) != 0;
    });
  };
  const SlottedOperand main = *find_main(closest, operation);
  return bad_data("{} is {}; it must be {}", main.describe(), type_name(main.type->code),
                  list_types(offered));
}

Status explain_operand(const Signature& signature, const OperationView& operation) {
  const OperandCode main = find_main_type(signature, operation)->code;
  const SlottedOperand wrong = *find_operand(signature, operation, [&](const SlottedOperand& operand) {
    return !slot_takes(*operand.slot, main, operand.type->code) || operand.rank_is_too_high();
  });
  if (slot_takes(*wrong.slot, main, wrong.type->code)) {
    return bad_data("{} has rank {}; it must have at most {}", wrong.describe(), wrong.type->rank(),
                    wrong.slot->rank_limit);
  }
  const std::optional<SlottedOperand> reason = find_main(signature, operation);
  return bad_data(
      "{} is {}; it must be {}{}", wrong.describe(), type_name(wrong.type->code),
      list_types([&](OperandCode code) { return slot_takes(*wrong.slot, main, code); }),
      wrong.slot->kind != Slot::Kind::kFixed && reason ? " to go with " + reason->describe() : "");
}

}  // namespace

bool takes_count(std::span<const Slot> slots, std::size_t count) {
  if (count < slots.size()) return slots[count].trailing_level != 0;
  return count == slots.size() || std::ranges::any_of(slots, &Slot::repeats);
}

const Slot& slot_at(std::span<const Slot> slots, std::size_t count, std::size_t index) {
  if (count <= slots.size()) return slots[index];
  const auto repeated = static_cast<std::size_t>(std::ranges::find_if(slots, &Slot::repeats) - slots.begin());
  const std::size_t extra = count - slots.size();
  // The repeated slot takes the operands from `repeated` to `repeated + extra`, and the later slots follow
  // them.
  return slots[index <= repeated + extra ? std::min(index, repeated) : index - extra];
}

bool slot_takes(const Slot& slot, OperandCode main, OperandCode code) {
  switch (slot.kind) {
    case Slot::Kind::kMain:
      return code == main;
    case Slot::Kind::kReal:
      return code == (main == kF16 ? OperandCode::kFloat16 : OperandCode::kFloat32);
    case Slot::Kind::kFixed: {
      const auto bit = static_cast<std::uint32_t>(code);
      return bit < 32 && (slot.codes >> bit & 1U) != 0;
    }
    case Slot::Kind::kAny:
      break;
  }
  return true;
}

const MainType* find_main_type(const Signature& signature, const OperationView& operation) {
  const std::optional<SlottedOperand> main = find_main(signature, operation);
  if (!main) return &signature.types.front();
  const auto found = std::ranges::find(signature.types, main->type->code, &MainType::code);
  return found == signature.types.end() ? nullptr : &*found;
}

OperandCode usual_type(const Slot& slot, OperandCode main) {
  if (slot_takes(slot, main, main)) return main;
  const Names<OperandCode> types = all_operand_codes();
  return std::ranges::find_if(types, [&](const auto& type) { return slot_takes(slot, main, type.value); })
      ->value;
}

std::size_t distance_from(const Signature& signature, const OperationView& operation) {
  return fit_to(signature, operation).distance;
}

const Signature& closest_signature(const Definition& definition, const OperationView& operation) {
  return *closest_fit(definition, operation).signature;
}

Result<FeatureLevel> match_signature(const Definition& definition, const OperationView& operation) {
  const Fit fit = closest_fit(definition, operation);
  switch (fit.distance) {
    case 0:
      return static_cast<FeatureLevel>(fit.level);
    case kWrongInputCount:
      return explain_count(definition, operation, true);
    case kWrongOutputCount:
      return explain_count(definition, operation, false);
    case kWrongMainType:
      return explain_main_type(definition, *fit.signature, operation);
    default:
      return explain_operand(*fit.signature, operation);
  }
}

Result<FeatureLevel> check_against(const Definition& definition, const OperationView& operation) {
  NNEMU_TRY_VALUE(level, match_signature(definition, operation));
  if (definition.check != nullptr) NNEMU_TRY(definition.check(operation));
  return definition.level != nullptr ? std::max(level, definition.level(operation)) : level;
}

std::string describe_slot(std::string_view side, std::size_t index, const Slot& slot) {
  return fmt::format("{} {} ({})", side, index, slot.name);
}

}  // namespace nnemu::ops
