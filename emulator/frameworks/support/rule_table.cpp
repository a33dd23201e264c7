#include "emulator/frameworks/support/rule_table.h"

#include <algorithm>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/frameworks/support/operator_spellings.h"
#include "runtime/core/format.h"

namespace nnemu::frameworks {
namespace {

// Returns "float32, uint8 or int8".
std::string alternatives(const std::vector<ElementType>& types) {
  std::string text;
  for (std::size_t at = 0; at < types.size(); ++at) {
    if (at > 0) text += at + 1 == types.size() ? " or " : ", ";
    text += name_of(types[at]);
  }
  return text;
}

Objection check_type(std::string_view what, ElementType type, const std::vector<ElementType>& allowed) {
  if (std::ranges::find(allowed, type) != allowed.end()) return std::nullopt;
  return fmt::format("the type of {} is {}, not {}", what, name_of(type), alternatives(allowed));
}

Objection check_rank(std::string_view what, std::size_t rank, std::size_t lowest, std::size_t highest) {
  if (rank < lowest) return fmt::format("{} has rank {}, and the lowest supported is {}", what, rank, lowest);
  if (rank > highest)
    return fmt::format("{} has rank {}, and the highest supported is {}", what, rank, highest);
  return std::nullopt;
}

// Returns the lowest feature level at which the rule takes the type.
int level_for(const TypeRule& rule, ElementType type) {
  if (rule.allowed.empty()) return 1;
  const auto entry = std::ranges::find(rule.allowed, type, &TypeRule::Entry::type);
  return entry == rule.allowed.end() ? rule.any_from : std::min(entry->from, rule.any_from);
}

Rejection wrong_type(const TypeRule& rule, ElementType type) {
  std::vector<ElementType> allowed(rule.allowed.size());
  std::ranges::transform(rule.allowed, allowed.begin(), &TypeRule::Entry::type);
  return {Rejection::Reason::kType,
          check_type(fmt::format("input {}", rule.input), type, allowed).value_or("")};
}

}  // namespace

RuleTable::RuleTable(std::string_view owner, std::vector<OperatorRule> rows, std::vector<Condition> common)
    : owner_(owner), rows_(std::move(rows)), common_(std::move(common)) {
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    for (const std::string_view name : rows_[row].operators) row_of_.emplace(name, row);
  }
}

const OperatorRule* RuleTable::find(const source::Node& node) const {
  const auto found = row_of_.find(node.operator_name);
  if (found == row_of_.end() || rows_[found->second].is_custom != node.is_custom) return nullptr;
  return &rows_[found->second];
}

std::optional<Rejection> RuleTable::check(const NodeContext& node, FeatureLevel level) const {
  using enum Rejection::Reason;
  const source::Node& stored = node.node();
  const OperatorRule* row = find(stored);
  if (row == nullptr) {
    return Rejection{kOperator, fmt::format("{} does not support {}{}", owner_,
                                            stored.is_custom ? "the custom operator " : "",
                                            printable(stored.operator_name))};
  }
  if (stored.version > row->max_version) {
    return Rejection{kVersion, fmt::format("it has operator version {}, and the highest supported is {}",
                                           stored.version, row->max_version)};
  }

  // `needed` rises to the lowest feature level at which everything holds, and `cause` says what raised it
  // last.
  int needed = row->from;
  std::string cause = "the operator is " + stored.operator_name;
  const ElementType type = node.input(row->types.input).type;
  const int type_level = level_for(row->types, type);
  if (type_level == kNoLevel) return wrong_type(row->types, type);
  if (type_level > needed) {
    needed = type_level;
    cause = fmt::format("input {} is {}", row->types.input, name_of(type));
  }
  for (const std::vector<Condition>* list : {&common_, &row->conditions}) {
    for (const Condition& condition : *list) {
      if (condition.lifted_at <= needed) continue;
      Objection objection = condition.check(node);
      if (!objection) continue;
      if (condition.lifted_at == kNoLevel) return Rejection{kRule, *std::move(objection)};
      needed = condition.lifted_at;
      cause = *std::move(objection);
    }
  }
  if (needed <= static_cast<int>(level)) return std::nullopt;
  return Rejection{
      .reason = kFeatureLevel,
      .text = fmt::format("it needs feature level {} ({}), and the highest among the targets is {}", needed,
                          cause, static_cast<int>(level)),
      .needed_level = static_cast<FeatureLevel>(needed)};
}

std::optional<Rejection> RuleTable::check_in_either_format(const NodeContext& node) const {
  const OperatorSpellings spellings(node.subgraph(), node.node());
  const auto has_row = [&](const OperatorName& name) { return row_of_.contains(name.text()); };
  if (!spellings.is_onnx() || std::ranges::none_of(spellings.equivalents(), has_row)) return check(node);
  for (const Condition& condition : common_) {
    if (Objection objection = condition.check(node))
      return Rejection{Rejection::Reason::kRule, *std::move(objection)};
  }
  return std::nullopt;
}

namespace conditions {

Condition below_level(int level, Condition condition) {
  condition.lifted_at = level;
  return condition;
}

Condition unless(bool (*is_wrong)(const NodeContext&), std::string_view text) {
  return {[=](const NodeContext& node) { return is_wrong(node) ? Objection(text) : std::nullopt; }};
}

Condition input_count(std::size_t count) {
  return {[=](const NodeContext& node) -> Objection {
    if (node.input_count() == count) return std::nullopt;
    return fmt::format("it has {} inputs, and must have {}", node.input_count(), count);
  }};
}

Condition input_rank(std::size_t input, std::size_t lowest, std::size_t highest) {
  return {[=, what = fmt::format("input {}", input)](const NodeContext& node) {
    return check_rank(what, node.input(input).rank(), lowest, highest);
  }};
}

Condition output_rank(std::size_t lowest, std::size_t highest) {
  return {[=](const NodeContext& node) {
    return check_rank("the output", node.output().rank(), lowest, highest);
  }};
}

Condition input_type(std::size_t input, std::string_view what, Types types) {
  return {[=, types = std::move(types)](const NodeContext& node) {
    return check_type(what, node.input(input).type, types);
  }};
}

Condition output_type(Types types) {
  return {[types = std::move(types)](const NodeContext& node) {
    return check_type("the output", node.output().type, types);
  }};
}

Condition constant_input(std::size_t input, std::string_view what) {
  return {[=](const NodeContext& node) -> Objection {
    if (!node.has_input(input) || node.input(input).is_stored()) return std::nullopt;
    return fmt::format("{} (input {}) must be a constant of the file", what, input);
  }};
}

}  // namespace conditions

}  // namespace nnemu::frameworks
