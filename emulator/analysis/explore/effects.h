#pragma once

#include <string_view>
#include <vector>

#include "emulator/scenario/fault_spec.h"

namespace nnemu::explore {

// An effect is what a fault does, such as a crash or a delay. An EffectKind identifies the kind of effect
// without its parameters, by its index in the variant Effect.
enum class EffectKind : std::uint8_t {};
Names<EffectKind> names_of(EffectKind);
std::vector<EffectKind> all_effects();
inline EffectKind kind_of(const Effect& effect) { return static_cast<EffectKind>(effect.index()); }

// Describes one kind of effect, for `explore` and for the test kit.
struct EffectTraits {
  // The effect's key in a scenario, such as "crash".
  std::string_view name;
  std::string_view verb;  // The verb that describes it, as in "npu crashes while executing".
  // A representative effect of this kind. If it cannot apply to a call, no effect of this kind can.
  Effect sample;
  // Returns a random effect of this kind that can apply to the call.
  Effect (*draw)(Call, Random&) = nullptr;
  // How often `explore` chooses this kind, relative to the others.
  std::size_t weight = 1;
  // If true, `explore` tries a plain `fail` in place of this effect when it simplifies a failing run.
  bool may_act_as_failure = false;
  // True if the program sees the effect as an error or a delay. False if it has to detect the problem by
  // itself, as with a hang or wrong values.
  bool is_reported = true;
  // The effects of this kind that an exhaustive test tries, such as the kit's for_each_single_fault.
  std::vector<Effect> variants;
};
const EffectTraits& traits_of(EffectKind kind);

}  // namespace nnemu::explore
