#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/model/operand_type.h"

// These functions compute with exact shapes. They throw InvalidModel for an invalid shape or axis, and
// TooLarge for one that exceeds the limits.
namespace nnemu::source {

using Integers = std::vector<std::int32_t>;

// Returns the product of the dimensions from `first` up to, but not including, `last`.
std::uint32_t extent(const Dimensions& shape, std::size_t first, std::size_t last);
std::size_t element_count(const Dimensions& shape);

// Returns the axis in [0, rank) for one in [-rank, rank).
std::size_t axis_in(std::size_t rank, std::int64_t axis);

// These two check that each size is neither negative nor too large, and convert it to a dimension.
std::uint32_t to_size(std::int64_t size);
Dimensions to_shape(std::span<const std::int32_t> sizes);
inline Integers to_integers(const Dimensions& shape) { return {shape.begin(), shape.end()}; }
// Throws TooLarge if the type exceeds the limit on rank or on bytes.
void check_size(const OperandType& type);

// Puts ones in front of the shape until it has that rank.
Dimensions with_rank(const Dimensions& shape, std::size_t rank);
// Replaces the size of an existing axis.
Dimensions with_size(Dimensions shape, std::size_t axis, std::int64_t size);
// Inserts a new axis of that size at position `axis`.
Dimensions with_axis(Dimensions shape, std::size_t axis, std::int64_t size);
Dimensions without_axis(Dimensions shape, std::size_t axis);
// Returns the dimensions from `first` up to, but not including, `last`.
Dimensions axes_of(const Dimensions& shape, std::size_t first, std::size_t last);
Dimensions joined(Dimensions front, const Dimensions& back);
Dimensions permuted(const Dimensions& shape, const Integers& permutation);

// Broadcasts by NumPy's rules.
Dimensions broadcast_shape(const Dimensions& a, const Dimensions& b);

}  // namespace nnemu::source
