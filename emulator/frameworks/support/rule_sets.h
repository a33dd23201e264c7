#pragma once

#include <span>
#include <string_view>

#include "emulator/frameworks/support/rule_table.h"

// Returns the limits of the real delegates that use their hardware directly, without NNAPI.
namespace nnemu::frameworks {

std::span<const RuleSet> rule_sets();

// Finds a set such as "tflite-gpu", in any letter case. Returns null if none has the name.
const RuleSet* find_rule_set(std::string_view name);

}  // namespace nnemu::frameworks
