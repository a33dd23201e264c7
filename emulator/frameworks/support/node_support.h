#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emulator/frameworks/support/pattern.h"
#include "emulator/frameworks/support/rule_table.h"
#include "emulator/scenario/device_spec.h"

namespace nnemu::frameworks {

// Says which nodes a direct device supports. A direct device is one that a framework reaches without NNAPI.
// Operators are named in either format's spelling, such as "CONV_2D" or "Conv".
struct NodeSupport {
  const RuleSet* rules = nullptr;  // The limits of a real delegate, from find_rule_set().
  // The operators that the device supports. If it is absent, every built-in operator is supported. A custom
  // operator must be listed here, in `also` or in `rules`.
  std::optional<std::vector<OperatorName>> operators;
  std::vector<OperatorName> also;  // These are supported whatever `rules` and `operators` say.
  // A node that matches one of these patterns is not supported.
  std::vector<OperationPattern> except;
  // The device's own answers, such as a mock's, for the nodes where they differ from the rules above. True
  // means that the node is supported. These answers take precedence.
  std::map<const source::Node*, bool> overrides;
};

NodeSupport node_support_of(const Supports& supports);

// Returns the operand code that stands for an element type in patterns and compute rates, if there is one.
std::optional<OperandCode> operand_code_of(ElementType type);

// Returns the first reason why the node is not supported, if there is one. A merged or folded node is never
// the reason.
std::optional<Rejection> check_support(const NodeSupport& support, const NodeContext& node);

OperatorFacts facts_of(const NodeContext& node);

}  // namespace nnemu::frameworks
