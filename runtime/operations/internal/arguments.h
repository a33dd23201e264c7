#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/operations/operation_view.h"

namespace nnemu::ops::internal {

using IntegerList = std::vector<std::int64_t>;
using AxisList = std::vector<std::size_t>;

// Reads the parameters of an operation. `index` is always the position of an input. An input is absent if it
// is omitted or the list of inputs ends before it, and it then reads as `otherwise`. A value that is out of
// range gives OP_FAILED, with a message that names the input.
class Arguments {
 public:
  explicit Arguments(const OperationView& operation) : operation_(operation) {}

  bool has(std::size_t index) const;
  std::int32_t integer(std::size_t index, std::int32_t otherwise = 0) const;
  bool flag(std::size_t index) const;
  float real(std::size_t index, float otherwise = 0) const;

  // These two give an empty list for an absent input.
  IntegerList list(std::size_t index) const;
  std::vector<float> reals(std::size_t index) const;

  // Returns a list that must have `count` entries. If it is absent, each entry is `otherwise`.
  Result<IntegerList> list_of(std::size_t index, std::size_t count, std::int64_t otherwise = 0) const;
  // Returns the value of a list of one entry, or of an INT32 scalar.
  Result<std::int64_t> single(std::size_t index, std::int64_t otherwise = 0) const;

  // Returns an axis in [0, rank). A negative input counts from the end.
  Result<std::size_t> axis(std::size_t index, std::size_t rank) const;
  // Returns the listed axes in order, and fails if one is repeated. An absent list means all axes.
  Result<AxisList> axes(std::size_t index, std::size_t rank) const;

  // Reads an INT32 scalar as a value of `Enum`, from 0 to Enum::kLast. An absent input reads as 0.
  template <class Enum>
  Result<Enum> choice(std::size_t index) const {
    const std::int32_t value = integer(index);
    NNEMU_TRY(require_within(index, value, 0, static_cast<std::int64_t>(Enum::kLast)));
    return static_cast<Enum>(value);
  }

  // Checks that `value` is in [lowest, highest]. `index` is used only to name the input in the message.
  Status require_within(std::size_t index, std::int64_t value, std::int64_t lowest,
                        std::int64_t highest) const;
  // The next three checks succeed if the input is absent.
  Status require_elements(std::size_t index, std::size_t count) const;
  Status require_shape(std::size_t index, const Dimensions& shape) const;
  Status require_rank_at_least(std::size_t index, std::size_t rank) const;

 private:
  Result<std::size_t> resolve(std::size_t index, std::int64_t axis, std::size_t rank) const;

  OperationView operation_;
};

// Returns the product of the dimensions from `first` up to `end`.
std::size_t elements_between(const Dimensions& shape, std::size_t first, std::size_t end);
inline std::size_t elements_from(const Dimensions& shape, std::size_t first) {
  return elements_between(shape, first, shape.size());
}

// Returns the shape that both broadcast to, or OP_FAILED if there is none.
Result<Dimensions> broadcast_shape(const Dimensions& a, const Dimensions& b);

// Returns OP_FAILED if a size is negative or too large.
Result<Dimensions> to_dimensions(const IntegerList& sizes);

}  // namespace nnemu::ops::internal
