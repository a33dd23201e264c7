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

// The adapter's conversion that shows an operand as a tensor of that code. Scalars need none.
std::optional<Conversion> conversion_to(OperandCode code, const OperandType& type, Side side);

// True of 8-bit integers that share one scale.
inline bool is_quantized_byte(const OperandType& type) {
  return is_quantized(type.code) && type.element_bytes() == 1 && !type.channels;
}

// One element of any type, at the start of the array.
struct Element {
  alignas(double) std::array<std::byte, sizeof(double)> bytes = {};

  // The element that stands for a real number, saturated to the type.
  static Element of(const OperandType& type, double number);
};

// Shows the inner kernel every real tensor as float32, and leaves integers alone.
KernelMaker via_floats(KernelMaker maker);

// Shows the inner kernel only the four types of with_wide_number().
KernelMaker via_wide_numbers(KernelMaker maker);

template <class Function>
auto with_wide_number(OperandCode code, Function&& function) {
  return with_element<float, double, std::int64_t, std::uint64_t>(code, function);
}

}  // namespace nnemu::cpu::internal
