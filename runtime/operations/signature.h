#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/model/feature_level.h"
#include "runtime/model/operand_type.h"

// Types and helpers for declaring the operands of an operation, as in:
//
//   {.types = {{kF32, 1}, {kQU, 1}, {kF16, 3}, {kQS, 4}},
//    .inputs = {tensor("input").max_rank(4), real("beta"), integer("axis").trailing(3).defaults_to(-1)},
//    .outputs = {tensor("output")}}
//
// The number beside each type is the feature level that introduced it for that operation.
namespace nnemu::ops {

inline constexpr OperandCode kF32 = OperandCode::kTensorFloat32;
inline constexpr OperandCode kF16 = OperandCode::kTensorFloat16;
inline constexpr OperandCode kI32 = OperandCode::kTensorInt32;
inline constexpr OperandCode kB8 = OperandCode::kTensorBool8;
inline constexpr OperandCode kQU = OperandCode::kTensorQuant8Asymm;
inline constexpr OperandCode kQS = OperandCode::kTensorQuant8AsymmSigned;
inline constexpr OperandCode kS8 = OperandCode::kTensorQuant8Symm;
inline constexpr OperandCode kPerChannel = OperandCode::kTensorQuant8SymmPerChannel;
inline constexpr OperandCode kS16 = OperandCode::kTensorQuant16Symm;
inline constexpr OperandCode kU16 = OperandCode::kTensorQuant16Asymm;

// One position in an operation's list of inputs or outputs. Messages and support rules use its name.
struct Slot {
  enum class Kind : std::uint8_t {
    kMain,   // Accepts the signature's main type, which the first such slot determines.
    kReal,   // Accepts FLOAT16 if the main type is float16, and otherwise FLOAT32.
    kFixed,  // Accepts the types in `codes`.
    kAny,    // Accepts any type, for the values that IF and WHILE pass on.
  };

  std::string_view name;
  Kind kind = Kind::kMain;
  // It has one bit set for each allowed OperandCode.
  std::uint32_t codes = 0;
  // The highest allowed rank, or 0 for no limit. It is checked when the model is built, if the rank is known.
  std::uint8_t rank_limit = 0;
  // If this is not 0, the list may end before this slot, and including the slot needs this feature level.
  std::uint8_t trailing_level = 0;
  // The operand must be in the list, but need not have a value.
  bool may_be_omitted = false;
  // The slot accepts one or more operands.
  bool repeats = false;
  // The value is needed to decode the operation. This is true of every scalar.
  bool is_parameter = false;
  // A trailing input that has this value is removed from the model.
  std::optional<std::int32_t> default_value;

  constexpr Slot max_rank(std::uint8_t rank) const { return changed(&Slot::rank_limit, rank); }
  constexpr Slot trailing(std::uint8_t level) const { return changed(&Slot::trailing_level, level); }
  constexpr Slot omissible() const { return changed(&Slot::may_be_omitted, true); }
  constexpr Slot repeated() const { return changed(&Slot::repeats, true); }
  constexpr Slot parameter() const { return changed(&Slot::is_parameter, true); }
  constexpr Slot defaults_to(std::int32_t value) const { return changed(&Slot::default_value, value); }

  template <class Field, class Value>
  constexpr Slot changed(Field Slot::* field, Value value) const {
    Slot slot = *this;
    slot.*field = value;
    return slot;
  }
};

// Returns a slot for a tensor of the signature's main type.
constexpr Slot tensor(std::string_view name) { return {name}; }

constexpr Slot one_of(std::string_view name, std::initializer_list<OperandCode> codes) {
  Slot slot{name, Slot::Kind::kFixed};
  for (const OperandCode code : codes) slot.codes |= 1U << static_cast<unsigned>(code);
  return slot;
}

constexpr Slot tensor(std::string_view name, OperandCode code) { return one_of(name, {code}); }
constexpr Slot integer(std::string_view name) { return one_of(name, {OperandCode::kInt32}).parameter(); }
constexpr Slot integers(std::string_view name) { return one_of(name, {kI32}).parameter(); }
constexpr Slot boolean(std::string_view name) { return one_of(name, {OperandCode::kBool}).parameter(); }
constexpr Slot float32(std::string_view name) { return one_of(name, {OperandCode::kFloat32}).parameter(); }
constexpr Slot real(std::string_view name) { return Slot{name, Slot::Kind::kReal}.parameter(); }

// A tensor type that a signature's kMain slots can have, and the feature level that introduced it there.
struct MainType {
  OperandCode code;
  int level;
};

// One form of an operation. Its feature level is the highest among those of its main type, the trailing slots
// that are present, and the types of all its operands.
struct Signature {
  std::vector<MainType> types;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
};

// Concatenates lists of slots, so that several signatures can share them.
std::vector<Slot> join(std::initializer_list<std::vector<Slot>> runs);

}  // namespace nnemu::ops
