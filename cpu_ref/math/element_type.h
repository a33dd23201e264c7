#pragma once

#include <cstdint>

#include "runtime/core/assert.h"
#include "runtime/core/half.h"
#include "runtime/model/operand_type.h"

// Dispatches from an operand code to the C++ type that stores it, as in:
//
//   return with_element<float, std::uint8_t, std::int8_t>(code, [&]<class T>() { return make<T>(spec); });
namespace nnemu::cpu {

// Returns true if T is the C++ type of the elements of `code`.
template <class T>
constexpr bool stores(OperandCode code) {
  using enum OperandCode;
  if (std::is_same_v<T, float>) return code == kTensorFloat32 || code == kFloat32;
  if (std::is_same_v<T, double>) return code == kTensorFloat64;
  if (std::is_same_v<T, std::int64_t>) return code == kTensorInt64;
  if (std::is_same_v<T, std::uint64_t>) return code == kTensorUint64;
  if (std::is_same_v<T, Half>) return code == kTensorFloat16 || code == kFloat16;
  if (std::is_same_v<T, std::int32_t>) return code == kTensorInt32 || code == kInt32;
  if (std::is_same_v<T, std::uint32_t>) return code == kUint32 || code == kTensorUint32;
  if (std::is_same_v<T, std::int16_t>) return code == kTensorQuant16Symm || code == kTensorInt16;
  if (std::is_same_v<T, std::uint16_t>) return code == kTensorQuant16Asymm || code == kTensorUint16;
  if (std::is_same_v<T, std::int8_t>)
    return code == kTensorQuant8AsymmSigned || code == kTensorQuant8Symm ||
           code == kTensorQuant8SymmPerChannel || code == kTensorInt8;
  return std::is_same_v<T, std::uint8_t> && (code == kTensorQuant8Asymm || code == kTensorBool8 ||
                                             code == kBool || code == kTensorOemByte || code == kTensorUint8);
}

// Calls `function` with the listed type that stores `code`. Only those types are instantiated, and the
// operation's signature must rule out any other.
template <class T, class... Others, class Function>
auto with_element(OperandCode code, Function&& function) {
  if constexpr (sizeof...(Others) > 0) {
    if (!stores<T>(code)) return with_element<Others...>(code, function);
  }
  NNEMU_ASSERT(stores<T>(code));
  return function.template operator()<T>();
}

template <class Function>
auto with_quant8(OperandCode code, Function&& function) {
  return with_element<std::uint8_t, std::int8_t>(code, function);
}

template <class Function>
auto with_any_element(OperandCode code, Function&& function) {
  return with_element<float, Half, std::int32_t, std::uint32_t, std::int16_t, std::uint16_t, std::int8_t,
                      std::uint8_t, std::int64_t, std::uint64_t, double>(code, function);
}

// Calls `function` with the unsigned integer type of that size, for code that only copies elements.
template <class Function>
auto with_element_size(std::size_t bytes, Function&& function) {
  if (bytes == 1) return function.template operator()<std::uint8_t>();
  if (bytes == 2) return function.template operator()<std::uint16_t>();
  if (bytes == 8) return function.template operator()<std::uint64_t>();
  NNEMU_ASSERT(bytes == 4);
  return function.template operator()<std::uint32_t>();
}

}  // namespace nnemu::cpu
