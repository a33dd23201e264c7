#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emulator/frameworks/support/pattern.h"
#include "emulator/frameworks/support/rule_table.h"

namespace nnemu::frameworks {

// What a direct device supports, in the spelling of the model's own format. A node must pass all three parts.
struct NodeSupport {
  const RuleSet* rules = nullptr;  // The limits of a real delegate, from find_rule_set().
  // If it is absent, every built-in operator is supported. A custom operator must be listed here or in
  // `rules`.
  std::optional<std::vector<std::string>> operators;
  std::vector<Pattern> except;
};

// Returns the first reason why the node is not supported, if there is one.
std::optional<Rejection> check_support(const NodeSupport& support, const NodeContext& node);

OperatorFacts facts_of(const NodeContext& node);

}  // namespace nnemu::frameworks
