#include "cpu_ref/tensor.h"

#include <cmath>
#include <cstring>

#include "cpu_ref/math/element_type.h"
#include "cpu_ref/math/saturate.h"

namespace nnemu::cpu {
namespace {

template <class T>
T stored_as(double number) {
  if constexpr (std::is_integral_v<T>) {
    return saturate<T>(std::round(number));
  } else if constexpr (std::is_same_v<T, double>) {
    return number;
  } else {
    return T(static_cast<float>(number));
  }
}

bool holds_numbers(OperandCode code) {
  return !is_extension(code) && code != OperandCode::kModel && code != OperandCode::kOemScalar;
}

// Values that only a driver understands are treated as plain bytes.
OperandCode number_code(OperandCode code) { return holds_numbers(code) ? code : OperandCode::kTensorOemByte; }

}  // namespace

Tensor Tensor::from_numbers(OperandType type, std::span<const double> numbers) {
  std::vector<std::byte> bytes;
  with_any_element(number_code(type.code), [&]<class T>() {
    bytes.resize(numbers.size() * sizeof(T));
    T* stored = reinterpret_cast<T*>(bytes.data());
    for (const double number : numbers) *stored++ = stored_as<T>(number);
  });
  return {std::move(type), std::move(bytes)};
}

std::vector<double> Tensor::numbers() const {
  return with_any_element(number_code(type.code), [&]<class T>() {
    using Wide = std::conditional_t<std::is_same_v<T, Half>, float, double>;
    std::vector<double> result(bytes.size() / sizeof(T));
    const T* stored = reinterpret_cast<const T*>(bytes.data());
    for (double& number : result) number = static_cast<Wide>(*stored++);
    return result;
  });
}

std::vector<double> Tensor::real_values() const {
  std::vector<double> values = numbers();
  if (type.channels) {
    const std::vector<float>& scales = type.channels->scales;
    std::size_t inner = 1;
    for (std::size_t axis = type.channels->dimension + 1; axis < type.rank(); ++axis)
      inner *= type.dimensions[axis];
    for (std::size_t i = 0; i < values.size(); ++i) values[i] *= scales[i / inner % scales.size()];
  } else if (is_quantized(type.code)) {
    for (double& value : values) value = (value - type.zero_point) * type.scale;
  }
  return values;
}

}  // namespace nnemu::cpu
