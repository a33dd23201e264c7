#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/model/model.h"
#include "runtime/operations/signature.h"

namespace nnemu::tflite {

using ops::kB8;
using ops::kF16;
using ops::kF32;
using ops::kI32;
using ops::kPerChannel;
using ops::kQS;
using ops::kQU;
using ops::kS16;
using ops::kS8;
// Stands in for the types that NNAPI lacks, such as strings. Only foreign operations touch it.
inline constexpr OperandCode kOpaque = OperandCode::kTensorOemByte;

// Most NNAPI operations take no more dimensions than this.
inline constexpr std::size_t kCarriedRank = 4;

using Integers = std::vector<std::int32_t>;

// A tensor as TFLite sees it: every shape is exact, no dimensions is a scalar, and a dimension of 0 makes it
// empty. It is a constant, or else names the operand that will hold it at run time.
struct Value {
  OperandType type;
  std::shared_ptr<const Constant> constant;
  OperandIndex operand{};
  std::string name;  // Of a constant from the file.

  OperandCode code() const { return type.code; }
  const Dimensions& shape() const { return type.dimensions; }
  std::size_t rank() const { return type.rank(); }
  std::size_t elements() const { return type.elements(); }
  OperandType element_type() const { return type.with_dimensions({}); }
  bool is_quant8() const { return code() == kQU || code() == kQS; }

  // The rest throw Malformed if the tensor is not as they need it.
  std::uint32_t dimension(std::size_t axis) const;
  const Value& of_rank(std::size_t wanted) const;
  // The same elements in another shape. It costs nothing until an operation reads it.
  Value as(Dimensions shape) const;

  // These throw NoLowering unless it is a constant. They give the stored numbers.
  std::vector<double> numbers() const;
  Integers integers() const;
  double number() const;
};

using Values = std::vector<Value>;

// A constant from its stored numbers.
Value constant_of(OperandType type, std::span<const double> numbers);
Value integers_constant(Dimensions shape, Integers values);
// One number in the element type of `like`. A quantised one has the scale that makes it exact.
Value scalar_like(const Value& like, double real);

// The shape that NNAPI is given: [1] for a scalar, and with leading dimensions merged to fit kCarriedRank.
Dimensions carried_shape(const Dimensions& shape);
// The product of the dimensions from `first` up to `last`.
std::uint32_t extent(const Dimensions& shape, std::size_t first, std::size_t last);
// The axis in [0, rank) for one in [-rank, rank). Throws Malformed.
std::size_t axis_in(std::size_t rank, std::int64_t axis);

// These throw Malformed for a size that cannot be, and TooLarge for a shape past the limits.
void check_size(const OperandType& type);
std::uint32_t to_size(std::int64_t size);
Dimensions to_shape(std::span<const std::int32_t> sizes);
inline Integers to_integers(const Dimensions& shape) { return {shape.begin(), shape.end()}; }

}  // namespace nnemu::tflite
