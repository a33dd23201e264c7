#pragma once

#include <span>
#include <string>

#include "runtime/operations/definition.h"

// Matches an operation against the signatures of its definition.
namespace nnemu::ops {

// Returns true if a list of `count` operands can fill the slots.
bool takes_count(std::span<const Slot> slots, std::size_t count);

// Returns the slot of operand `index` in a list of `count` operands. takes_count() must accept that count.
const Slot& slot_at(std::span<const Slot> slots, std::size_t count, std::size_t index);

// Returns true if the slot accepts the type `code` in a signature whose main type is `main`.
bool slot_takes(const Slot& slot, OperandCode main, OperandCode code);

// Returns the main type if the slot accepts it, and otherwise the first type that the slot accepts.
OperandCode usual_type(const Slot& slot, OperandCode main);

// Returns the signature's entry for the operation's main type, or null if it has none. The operand counts
// must match. For a signature without a main slot, it returns the first entry.
const MainType* find_main_type(const Signature& signature, const OperationView& operation);

// Returns 0 if the operation matches the signature. A larger number means a worse match.
std::size_t distance_from(const Signature& signature, const OperationView& operation);

// Returns the first signature with the smallest distance.
const Signature& closest_signature(const Definition& definition, const OperationView& operation);

// Returns the feature level of the matching signature, without the levels that individual operand types need.
// If none matches, returns BAD_DATA and names the first operand that violates the closest signature.
Result<FeatureLevel> match_signature(const Definition& definition, const OperationView& operation);

// Runs all build-time validation of a definition: its signatures, then its `check`. Returns the feature
// level.
Result<FeatureLevel> check_against(const Definition& definition, const OperationView& operation);

// Returns a phrase for messages, such as "input 1 (filter)".
std::string describe_slot(std::string_view side, std::size_t index, const Slot& slot);

}  // namespace nnemu::ops
