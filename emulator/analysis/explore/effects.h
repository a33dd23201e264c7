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

// All that a search knows about one kind of effect.
struct EffectTraits {
  std::string_view name;
  std::string_view verb;  // As in "npu crashes while executing".
  Effect sample;          // One that can happen wherever any of its kind can.
  Effect (*draw)(Call, Random&) = nullptr;
  std::size_t weight = 1;
  bool may_act_as_failure = false;  // So a plain failure is worth trying in its place.
};
const EffectTraits& traits_of(EffectKind kind);

}  // namespace nnemu::explore
