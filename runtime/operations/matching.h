#pragma once

#include <span>
#include <string>

#include "runtime/operations/definition.h"

// Holds an operation against the signatures of its definition.
namespace nnemu::ops {

// True if a list of `count` operands can fill the slots.
bool takes_count(std::span<const Slot> slots, std::size_t count);

// The slot of operand `index` in a list of `count` that the slots take.
const Slot& slot_at(std::span<const Slot> slots, std::size_t count, std::size_t index);

// True if the slot takes that type in a signature whose main type is `main`.
bool slot_takes(const Slot& slot, OperandCode main, OperandCode code);

// The main type if the slot takes it, and otherwise the first type that it takes.
OperandCode usual_type(const Slot& slot, OperandCode main);

// The operation's main type among those of a signature whose counts it fits, or null. A signature with no
// main slot always has its first.
const MainType* find_main_type(const Signature& signature, const OperationView& operation);

// 0 if the operation has that signature. Otherwise, the larger, the less it looks as if it was meant to.
std::size_t distance_from(const Signature& signature, const OperationView& operation);

// The first signature at the least distance.
const Signature& closest_signature(const Definition& definition, const OperationView& operation);

// The level that the form of the operation needs, leaving aside the types of single operands. BAD_DATA names
// the first operand that breaks the closest signature.
Result<FeatureLevel> match_signature(const Definition& definition, const OperationView& operation);

// All that a definition asks when a model is built: the signature, then its own rules. Gives the level.
Result<FeatureLevel> check_against(const Definition& definition, const OperationView& operation);

// For messages: "input 1 (filter)".
std::string describe_slot(std::string_view side, std::size_t index, const Slot& slot);

}  // namespace nnemu::ops
