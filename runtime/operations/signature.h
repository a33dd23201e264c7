#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

#include "runtime/model/feature_level.h"
#include "runtime/model/operand_type.h"

// The vocabulary in which operations state what they take:
//
//   {.types = {{kF32, 1}, {kQU, 1}, {kF16, 3}, {kQS, 4}},
//    .inputs = {tensor("input").max_rank(4), real("beta"), integer("axis").trailing(3).defaults_to(-1)},
//    .outputs = {tensor("output")}}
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

// One place in an operation's list of inputs or outputs. Its name appears in messages and support rules.
struct Slot {
  enum class Kind : std::uint8_t {
    kMain,   // The signature's main type. The first such slot decides which that is.
    kReal,   // FLOAT16 if the main type is float16, else FLOAT32.
    kFixed,  // One of `codes`.
    kAny,    // What IF and WHILE pass on.
  };

  std::string_view name;
  Kind kind = Kind::kMain;
  std::uint32_t codes = 0;          // A bit for each allowed OperandCode.
  std::uint8_t rank_limit = 0;      // Checked when the model is built, if the rank is known. 0 is none.
  std::uint8_t trailing_level = 0;  // If not 0 the list may end before this slot; giving it needs that level.
  bool may_be_omitted = false;      // It keeps its place but may have no value.
  bool repeats = false;             // One or more.
  bool is_parameter = false;        // Its value is needed to decode the operation. True of every scalar.
  std::optional<std::int32_t> default_value;  // A trailing input with this value is dropped from the model.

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

struct MainType {
  OperandCode code;
  int level;
};

// One form of an operation. It needs the highest level among its main type, the trailing slots given, and the
// types of all its operands.
struct Signature {
  std::vector<MainType> types;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
};

// Joins runs of slots that several signatures share.
std::vector<Slot> join(std::initializer_list<std::vector<Slot>> runs);

}  // namespace nnemu::ops
