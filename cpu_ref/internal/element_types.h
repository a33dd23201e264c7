#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>

#include "cpu_ref/adapters.h"
#include "cpu_ref/kernel.h"
#include "cpu_ref/math/element_type.h"

// The internal operations take many element types, but are compiled for few. The rest are converted.
namespace nnemu::cpu::internal {

// Converts the first `count` elements of a tensor, as kCast does.
using ElementConverter = std::function<void(const std::byte* from, std::byte* to, std::size_t count)>;
ElementConverter element_converter(const OperandType& from, const OperandType& to);

// Returns the conversion that presents an operand to a kernel as a tensor of type `code`. Returns nothing for
// a scalar, or if the operand already has that type.
std::optional<Conversion> conversion_to(OperandCode code, const OperandType& type, Side side);

// Returns true for 8-bit quantised types with one scale for the whole tensor.
inline bool is_quantized_byte(const OperandType& type) {
  return is_quantized(type.code) && type.element_bytes() == 1 && !type.channels;
}

// Holds one element of any type, at the start of `bytes`.
struct Element {
  alignas(double) std::array<std::byte, sizeof(double)> bytes = {};

  // Returns the element that represents a real number, saturated to the range of the type.
  static Element of(const OperandType& type, double number);
};

// Wraps a kernel so that it sees every float or quantised tensor as float32. Plain integers are unchanged.
KernelMaker via_floats(KernelMaker maker);

// Wraps a kernel so that it sees only float32, float64, int64 and uint64 tensors.
KernelMaker via_wide_numbers(KernelMaker maker);

template <class Function>
auto with_wide_number(OperandCode code, Function&& function) {
  return with_element<float, double, std::int64_t, std::uint64_t>(code, function);
}

}  // namespace nnemu::cpu::internal
