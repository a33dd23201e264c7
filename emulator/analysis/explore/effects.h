#pragma once

#include <string_view>
#include <vector>

#include "emulator/scenario/fault_spec.h"

namespace nnemu::explore {

// The position of an alternative in Effect.
enum class EffectKind : std::uint8_t {};
Names<EffectKind> names_of(EffectKind);
std::vector<EffectKind> all_effects();
inline EffectKind kind_of(const Effect& effect) { return static_cast<EffectKind>(effect.index()); }

// Describes one kind of effect, for `explore` and for the test kit.
struct EffectTraits {
  std::string_view name;
  std::string_view verb;  // As in "npu crashes while executing".
  // This effect can apply to every call that any effect of its kind can apply to.
  Effect sample;
  Effect (*draw)(Call, Random&) = nullptr;
  std::size_t weight = 1;
  // If this is true, shrinking tries a plain failure in place of the effect.
  bool may_act_as_failure = false;
  // This is false if the program gets no error, and has to detect the problem by itself.
  bool is_reported = true;
  // An exhaustive test, such as the kit's for_each_single_fault, tries each of these.
  std::vector<Effect> variants;
};
const EffectTraits& traits_of(EffectKind kind);

}  // namespace nnemu::explore
