#pragma once

#include <cstdint>
#include <optional>

#include "emulator/models/lowering/lowering.h"
#include "runtime/operations/internal/elementwise.h"
#include "runtime/operations/internal/reduction.h"

namespace nnemu::source::onnx {

namespace internal = ops::internal;
using internal::BinaryFunction;
using internal::Comparison;
using internal::Reduction;
using internal::UnaryFunction;

// Emits internal operations through short calls, for the operators that take several of them to compute.
// Every result has its exact shape, and arguments broadcast as in NumPy.
class Math {
 public:
  explicit Math(Emitter& emitter) : emitter_(emitter) {}

  Value cast(const Value& x, const OperandType& type) const;
  // Widens float16 and quantised numbers to float32, so that a series of operations rounds only at its end.
  Value real(const Value& x) const;
  std::optional<Value> real(const std::optional<Value>& x) const;
  Value int32(const Value& x) const { return cast(x, {kI32}); }

  Value unary(UnaryFunction function, const Value& x, double alpha = 0, double beta = 0) const;
  // Computes x * factor + offset.
  Value scaled(const Value& x, double factor, double offset = 0) const;
  Value binary(BinaryFunction function, const Value& a, const Value& b) const;
  Value add(const Value& a, const Value& b) const { return binary(BinaryFunction::kAdd, a, b); }
  Value subtract(const Value& a, const Value& b) const { return binary(BinaryFunction::kSubtract, a, b); }
  Value multiply(const Value& a, const Value& b) const { return binary(BinaryFunction::kMultiply, a, b); }
  Value divide(const Value& a, const Value& b) const { return binary(BinaryFunction::kDivide, a, b); }
  Value compare(Comparison comparison, const Value& a, const Value& b) const;
  Value select(const Value& condition, const Value& a, const Value& b) const;

  Value reduce(Reduction reduction, const Value& x, const Integers& axes, bool keep_axes) const;
  Value softmax(const Value& x, std::size_t axis, bool logarithm = false) const;
  // Both must have rank 2 or more.
  Value matmul(const Value& a, const Value& b, bool transpose_a = false, bool transpose_b = false) const;

  Value gather(const Value& x, std::size_t axis, const Value& indices) const;
  Value slice(const Value& x, std::size_t axis, const AxisRange& range) const;
  Value concatenate(const Values& parts, std::size_t axis) const;
  Value transpose(const Value& x, const Integers& order) const;
  Value broadcast(const Value& x, const Dimensions& shape) const;
  // Appends `count` positions that hold `value` to an axis.
  Value extend(const Value& x, std::size_t axis, std::uint32_t count, double value = 0) const;
  // Returns the int32 numbers from 0 upwards in that shape.
  Value positions(const Dimensions& shape) const;
  // Copies `update` into `cache`. `rows` is [batch, rows of the update], and gives their positions along
  // `axis`.
  Value write_rows(const Value& cache, std::size_t axis, const Value& rows, const Value& update) const;

 private:
  Emitter& emitter_;
};

// Returns an input for arithmetic. If the file gives an 8-bit or 16-bit tensor no scale, it is returned as
// plain integers, whose arithmetic wraps around on overflow.
Value numeric_input(const Lowering& node, Emitter& emitter, std::size_t at);

// These make arguments for Emitter::emit.
inline std::int32_t as_int(std::size_t number) { return static_cast<std::int32_t>(number); }
Emitter::Argument or_omitted(const std::optional<Value>& value);
Emitter::Argument or_omitted(const Integers& list);

// Returns the axes from `first` up to, but not including, `last`.
Integers axes_from(std::size_t first, std::size_t last);
// Returns a shape of that rank which is 1 everywhere but on `axis`.
Dimensions along(std::size_t axis, std::size_t rank, std::uint32_t size);
// Returns the shape of a matrix product, in which either side may be a vector as in NumPy's matmul.
Dimensions product_shape(const Dimensions& a, const Dimensions& b);
// These make a vector into the matrix that stands for it on one side of a product.
inline Value as_left_matrix(const Value& x) { return x.rank() == 1 ? x.as({1, x.dimension(0)}) : x; }
inline Value as_right_matrix(const Value& x) { return x.rank() == 1 ? x.as({x.dimension(0), 1}) : x; }
// Divides a size into equal parts, and throws InvalidModel if that leaves a remainder.
std::uint32_t exact_quotient(std::uint32_t size, std::int64_t parts);
// Returns the axes that an argument lists, or the first `count` if it is omitted.
std::vector<std::size_t> listed_axes(const NodeView& node, std::size_t at, std::size_t rank,
                                     std::size_t count);

}  // namespace nnemu::source::onnx
