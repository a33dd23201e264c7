#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emulator/frameworks/support/pattern.h"
#include "emulator/frameworks/support/rule_table.h"
#include "emulator/scenario/device_spec.h"

namespace nnemu::frameworks {

// What a direct device supports, in the spelling of the model's own format.
struct NodeSupport {
  const RuleSet* rules = nullptr;  // The limits of a real delegate, from find_rule_set().
  // If it is absent, every built-in operator is supported. A custom operator must be listed here, in `also`
  // or in `rules`.
  std::optional<std::vector<OperatorName>> operators;
  std::vector<OperatorName> also;  // These are supported whatever `rules` and `operators` say.
  std::vector<OperationPattern> except;
  // The nodes for which the device's own answer, such as a mock's, differs from these rules. It prevails.
  std::map<const source::Node*, bool> overrides;
};

NodeSupport node_support_of(const Supports& supports);

// Returns the type by which patterns and compute rates know a file's type, if there is one.
std::optional<OperandCode> operand_code_of(ElementType type);

// Returns the first reason why the node is not supported, if there is one.
std::optional<Rejection> check_support(const NodeSupport& support, const NodeContext& node);

OperatorFacts facts_of(const NodeContext& node);

}  // namespace nnemu::frameworks
