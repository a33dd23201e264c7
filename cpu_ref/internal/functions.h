#pragma once

#include <cstddef>
#include <functional>

#include "cpu_ref/elementwise/broadcast.h"
#include "runtime/operations/internal/elementwise.h"
#include "runtime/operations/internal/parameters.h"

// The functions of kUnary and kBinary. T is one of the types of with_wide_number(), and the function must be
// defined for it.
namespace nnemu::cpu::internal {

// `to` may be `from`.
template <class T>
using UnaryLoop = std::function<void(const T* from, T* to, std::size_t count)>;

// For float, the functions that networks spend time in get vector loops.
template <class T>
UnaryLoop<T> unary_loop(const ops::internal::UnaryParameters& unary);

template <class T>
using BinaryOperator = T (*)(T, T);

template <class T>
BinaryOperator<T> binary_operator(ops::internal::BinaryFunction function);

// The vector loop of one of NNAPI's binary operations, except that it lets infinities through.
BlockLoop unclamped_float_loop(OperationCode code);

}  // namespace nnemu::cpu::internal
