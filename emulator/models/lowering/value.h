#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "emulator/models/graph/shapes.h"
#include "runtime/model/model.h"
#include "runtime/operations/signature.h"

namespace nnemu::source {

using ops::kB8;
using ops::kF16;
using ops::kF32;
using ops::kI32;
using ops::kPerChannel;
using ops::kQS;
using ops::kQU;
using ops::kS16;
using ops::kS8;
inline constexpr OperandCode kI64 = OperandCode::kTensorInt64;
// A complex64 is carried as eight opaque bytes, so that every operator that only copies elements takes it.
inline constexpr OperandCode kComplex = OperandCode::kTensorUint64;
// Stands in for the types on which nnemu cannot compute, such as strings. Only custom operations touch it.
inline constexpr OperandCode kOpaque = OperandCode::kTensorOemByte;

// Most NNAPI operations take no more dimensions than this.
inline constexpr std::size_t kCarriedRank = 4;

// A tensor while it is being lowered. Its shape is exact: no dimensions means a scalar, and a dimension of 0
// an empty tensor. It is either a constant, or names the operand that will hold it at run time.
struct Value {
  OperandType type;
  std::shared_ptr<const Constant> constant;
  OperandIndex operand{};
  // The tensor's name, if it is a constant that is stored in the model file.
  std::string name;
  // True if the shape is only an estimate. An operator never sees such a value, unless a subgraph returns it.
  bool has_run_time_shape = false;

  OperandCode code() const { return type.code; }
  const Dimensions& shape() const { return type.dimensions; }
  std::size_t rank() const { return type.rank(); }
  std::size_t elements() const { return type.elements(); }
  OperandType element_type() const { return type.with_dimensions({}); }
  bool is_quant8() const { return code() == kQU || code() == kQS; }

  // The remaining functions throw InvalidModel if the axis, rank or number of elements does not fit.
  std::uint32_t dimension(std::size_t axis) const;
  // Checks the rank, and returns this value.
  const Value& of_rank(std::size_t wanted) const;
  // Returns the same elements in another shape. This costs nothing until an operation reads the result.
  Value as(Dimensions shape) const;

  // These return the stored numbers of a constant, and throw NeedsRunTimeValues for any other value.
  std::vector<double> numbers() const;
  Integers integers() const;
  double number() const;
};

using Values = std::vector<Value>;

// Returns true for the integer types that have no scale, such as int32 and int64. 8-bit and int16 tensors
// always count as quantised, with a scale of 1 if the file gives none.
bool is_plain_integer(OperandCode code);

// Makes a constant from its stored numbers.
Value constant_of(OperandType type, std::span<const double> numbers);
Value integers_constant(Dimensions shape, Integers values);
// Makes a scalar with the element type of `like`. A quantised one gets the scale that makes it exact.
Value scalar_like(const Value& like, double real);

// Returns the shape of the operand that holds a value: [1] if it is a scalar or empty, and with the leading
// dimensions merged if the rank is above kCarriedRank.
Dimensions carried_shape(const Dimensions& shape);

}  // namespace nnemu::source
