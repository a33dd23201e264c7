#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "cpu_ref/elementwise/broadcast.h"
#include "runtime/operations/internal/elementwise.h"
#include "runtime/operations/internal/parameters.h"

// The functions of kUnary and kBinary. T is one of the types of with_wide_number(), and the function must be
// defined for it.
namespace nnemu::cpu::internal {

// A loop may work in place, with `to` equal to `from`.
template <class T>
using UnaryLoop = std::function<void(const T* from, T* to, std::size_t count)>;

// Returns the loop for a function. For float, the functions that are common in networks have vector loops.
template <class T>
UnaryLoop<T> unary_loop(const ops::internal::UnaryParameters& unary);

template <class T>
using BinaryOperator = T (*)(T, T);

template <class T>
BinaryOperator<T> binary_operator(ops::internal::BinaryFunction function);

// Returns the NNAPI operation whose vector loop computes a function, if there is one.
std::optional<OperationCode> nnapi_equivalent(ops::internal::BinaryFunction function);

// Returns the vector loop of one of NNAPI's binary operations, without NNAPI's clamping of infinities.
BlockLoop unclamped_float_loop(OperationCode code);

}  // namespace nnemu::cpu::internal
