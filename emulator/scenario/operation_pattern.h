#pragma once

#include <compare>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/base/input_error.h"
#include "emulator/scenario/quantities.h"
#include "runtime/model/operand_type.h"
#include "runtime/model/operation_code.h"

namespace nnemu {

// Names an NNAPI operation, or an operator of a model file. Letter case does not matter, and TFLite's name
// for an NNAPI operation equals NNAPI's own: SUM equals REDUCE_SUM.
class OperatorName {
 public:
  // Marks a name as that of a custom operator, which a scenario may use without having a model that holds it.
  static constexpr std::string_view kCustomPrefix = "custom:";

  // Says where a scenario gave a name that can only be checked once its models are loaded.
  struct Mention {
    SourceLocation where;
    std::string key;
  };

  OperatorName() = default;
  OperatorName(OperationCode code) : code_(code) {}
  OperatorName(std::string_view text, std::shared_ptr<const Mention> mention = nullptr);
  OperatorName(const char* text) : OperatorName(std::string_view(text)) {}

  // Returns the NNAPI operation of this name, if there is one.
  std::optional<OperationCode> code() const { return code_; }
  // Returns the name as a scenario writes it.
  std::string_view text() const { return code_ && text_.empty() ? name_of(*code_) : text_; }
  bool is_marked_custom() const { return text_.starts_with(kCustomPrefix); }
  const Mention* mention() const { return mention_.get(); }

  bool operator==(const OperatorName& other) const { return code_ == other.code_ && key_ == other.key_; }
  std::strong_ordering operator<=>(const OperatorName& other) const {
    return code_ == other.code_ ? key_ <=> other.key_ : code_ <=> other.code_;
  }

 private:
  std::optional<OperationCode> code_;
  std::string text_;  // The name as written. It is empty for NNAPI's own spelling.
  std::string key_;   // The name in lower case and without its prefix. It is empty if there is a code.
  std::shared_ptr<const Mention> mention_;
};

// Selects NNAPI operations or a file's nodes, for the keys `except`, `matching` and `target`. All the
// conditions that are set must hold.
struct OperationPattern {
  std::vector<OperatorName> operations;  // The operation must be one of these (key `operation`).
  // The operation's first input must have one of these types (key `type`). A model file's 8-bit and 16-bit
  // types count as quantised.
  std::vector<OperandCode> types;
  std::optional<Bound> version;  // The operator's version in the file. An NNAPI operation has version 1.
  // The operation's number in its model must be one of these (key `number`).
  std::vector<std::uint32_t> numbers;

  // Conditions on tensors. Each is met if any tensor that the operation reads or writes meets it, including
  // constants. Small parameter tensors, such as axes and paddings, are ignored.
  std::optional<Bound> rank;
  std::optional<Bound> dimension;  // Any one dimension of a tensor may meet this bound.
  std::optional<Bound> bytes;
  std::optional<bool> unknown_shape;

  // Conditions on the first input and the first output. Each is met if either of the two meets it.
  std::vector<std::pair<std::int32_t, Bound>> axes;  // A negative axis counts from the end.
  std::optional<Bound> channels;
  std::optional<std::uint32_t> channels_not_multiple_of;

  // Conditions on a convolution or pooling. Each is met if any spatial axis meets it.
  std::optional<Bound> kernel;
  std::optional<Bound> stride;
  std::optional<Bound> dilation;

  // Conditions on scalar inputs, by parameter name, such as {half_pixel: true} or {stride_w: "> 2"}.
  std::vector<std::pair<std::string, Bound>> parameters;
  std::vector<OperatorName> feeds;  // One of these operators must read a result of the operation.
};

}  // namespace nnemu
