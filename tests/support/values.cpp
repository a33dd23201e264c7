#include "tests/support/values.h"

#include <cmath>
#include <random>

namespace nnemu::test {
namespace {

bool holds_floats(const OperandType& type) { return element_name(type.code).starts_with("float"); }

double default_tolerance(const OperandType& type) {
  if (!holds_floats(type)) return 0;
  return type.element_bytes() == 2 ? 2e-3 : 1e-5;
}

}  // namespace

cpu::Tensor tensor_of(OperandType type, const Numbers& numbers) {
  return cpu::Tensor::from_numbers(std::move(type), numbers);
}

cpu::Tensor f32(Dimensions shape, const Numbers& numbers) {
  return tensor_of({OperandCode::kTensorFloat32, std::move(shape)}, numbers);
}

cpu::Tensor f16(Dimensions shape, const Numbers& numbers) {
  return tensor_of({OperandCode::kTensorFloat16, std::move(shape)}, numbers);
}

cpu::Tensor i32(Dimensions shape, const Numbers& numbers) {
  return tensor_of({OperandCode::kTensorInt32, std::move(shape)}, numbers);
}

cpu::Tensor b8(Dimensions shape, const Numbers& numbers) {
  return tensor_of({OperandCode::kTensorBool8, std::move(shape)}, numbers);
}

cpu::Tensor qu8(Dimensions shape, float scale, std::int32_t zero_point, const Numbers& numbers) {
  return tensor_of({OperandCode::kTensorQuant8Asymm, std::move(shape), scale, zero_point}, numbers);
}

cpu::Tensor qs8(Dimensions shape, float scale, std::int32_t zero_point, const Numbers& numbers) {
  return tensor_of({OperandCode::kTensorQuant8AsymmSigned, std::move(shape), scale, zero_point}, numbers);
}

cpu::Tensor per_channel(Dimensions shape, ChannelScales scales, const Numbers& numbers) {
  return tensor_of({.code = OperandCode::kTensorQuant8SymmPerChannel,
                    .dimensions = std::move(shape),
                    .channels = std::make_shared<const ChannelScales>(std::move(scales))},
                   numbers);
}

cpu::Tensor random_tensor(OperandType type, std::uint32_t seed) {
  std::mt19937 generator(seed);
  if (is_quantized(type.code) || (is_internal(type.code) && !is_float(type.code))) {
    std::vector<std::byte> bytes(type.bytes());
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(generator());
    return {std::move(type), std::move(bytes)};
  }
  const double size = type.code == OperandCode::kTensorInt32 ? 100 : 1;
  const double lowest = type.code == OperandCode::kTensorBool8 ? 0 : -size;
  Numbers numbers(type.elements());
  for (double& number : numbers) number = lowest + (size - lowest) * std::ldexp(generator(), -32);
  return tensor_of(std::move(type), numbers);
}

::testing::AssertionResult matches(const cpu::Tensor& actual, const cpu::Tensor& expected,
                                   std::optional<double> tolerance) {
  if (actual.type.dimensions != expected.type.dimensions || !actual.type.same_elements(expected.type)) {
    return ::testing::AssertionFailure()
           << "the type is " << to_string(actual.type) << " (scale " << actual.type.scale << ", zero point "
           << actual.type.zero_point << "), not " << to_string(expected.type) << " (scale "
           << expected.type.scale << ", zero point " << expected.type.zero_point << ")";
  }
  const double allowed = tolerance.value_or(default_tolerance(expected.type));
  const double relative = holds_floats(expected.type) ? allowed : 0;
  const Numbers got = actual.numbers();
  const Numbers wanted = expected.numbers();
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    if (got[i] == wanted[i] || (std::isnan(got[i]) && std::isnan(wanted[i]))) continue;
    if (std::isfinite(wanted[i]) && std::abs(got[i] - wanted[i]) <= allowed + relative * std::abs(wanted[i]))
      continue;
    return ::testing::AssertionFailure() << "element " << i << " is " << got[i] << ", not " << wanted[i];
  }
  return ::testing::AssertionSuccess();
}

}  // namespace nnemu::test
