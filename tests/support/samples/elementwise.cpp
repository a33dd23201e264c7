#include <limits>

#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

constexpr double kInfiniteValue = std::numeric_limits<double>::infinity();
constexpr double kNotANumber = std::numeric_limits<double>::quiet_NaN();

Samples arithmetic_samples() {
  using enum OperationCode;
  const cpu::Tensor a = f32({2, 2}, {1, -2, 3, 8});
  const cpu::Tensor b = f32({2}, {0.5, -4});
  const cpu::Tensor qa = qu8({2, 2}, 0.5F, 10, {12, 6, 16, 250});  // 1, -2, 3, 120
  const cpu::Tensor qb = qu8({2}, 0.25F, 100, {102, 84});          // 0.5, -4
  const cpu::Tensor ia = i32({4}, {7, -7, 7, -7});
  const cpu::Tensor ib = i32({4}, {2, 2, -2, 0});
  return {
      {"add", kAdd, {a, b, 0}, {f32({2, 2}, {1.5, -6, 3.5, 4})}},
      {"add_relu1", kAdd, {a, constant(f32({1}, {-0.5})), 2}, {f32({2, 2}, {0.5, -1, 1, 1})}},
      {"add_outer",
       kAdd,
       {f32({2, 1}, {10, 20}), f32({3}, {1, 2, 3}), 0},
       {f32({2, 3}, {11, 12, 13, 21, 22, 23})}},
      {"sub_relu", kSub, {b, a, 1}, {f32({2, 2}, {0, 0, 0, 0})}},
      {"sub", kSub, {a, b, 0}, {f32({2, 2}, {0.5, 2, 2.5, 12})}},
      {"mul_relu6", kMul, {a, b, 3}, {f32({2, 2}, {0.5, 6, 1.5, 0})}},
      {"div", kDiv, {a, b, 0}, {f32({2, 2}, {2, 0.5, 6, -2})}},
      {"add_quantized", kAdd, {qa, qb, 0}, {qu8({2, 2}, 1, 128, {130, 122, 132, 244})}},
      {"add_quantized_relu6", kAdd, {qa, qb, 3}, {qu8({2, 2}, 0.5F, 20, {23, 20, 27, 32})}},
      {"sub_quantized", kSub, {qa, qb, 0}, {qu8({2, 2}, 0.5F, 20, {21, 24, 25, 255})}},
      {"mul_quantized", kMul, {qa, qb, 0}, {qu8({2, 2}, 0.5F, 128, {129, 144, 131, 0})}},
      {"add_int32", kAdd, {ia, ib, 0}, {i32({4}, {9, -5, 5, -7})}},
      {"add_int32_wraps", kAdd, {i32({1}, {2147483647}), i32({1}, {1}), 0}, {i32({1}, {-2147483648})}},
      {"sub_int32", kSub, {ia, ib, 0}, {i32({4}, {5, -9, 9, -7})}},
      {"mul_int32", kMul, {ia, ib, 0}, {i32({4}, {14, -14, -14, 0})}},
      {"div_int32", kDiv, {ia, ib, 0}, {i32({4}, {3, -4, -4, 0})}},
      {"div_int32_wraps", kDiv, {i32({1}, {-2147483648}), i32({1}, {-1}), 0}, {i32({1}, {-2147483648})}},
      {"maximum", kMaximum, {a, b}, {f32({2, 2}, {1, -2, 3, 8})}},
      {"minimum", kMinimum, {a, b}, {f32({2, 2}, {0.5, -4, 0.5, -4})}},
      {"maximum_int32", kMaximum, {ia, ib}, {i32({4}, {7, 2, 7, 0})}},
      {"minimum_int32", kMinimum, {ia, ib}, {i32({4}, {2, -7, -2, -7})}},
      {"maximum_quantized", kMaximum, {qa, qb}, {qu8({2, 2}, 0.25F, 30, {34, 22, 42, 255})}},
      {"minimum_quantized", kMinimum, {qa, qb}, {qu8({2, 2}, 0.25F, 30, {32, 14, 32, 14})}},
      {"pow", kPow, {a, f32({2}, {2, 3})}, {f32({2, 2}, {1, -8, 9, 512})}},
      {"prelu", kPrelu, {a, constant(b)}, {f32({2, 2}, {1, 8, 3, 8})}},
      {"prelu_wider_alpha", kPrelu, {f32({1}, {-2}), b}, {f32({2}, {-1, 8})}},
      {"prelu_quantized", kPrelu, {qa, constant(qb)}, {qu8({2, 2}, 0.25F, 5, {9, 37, 17, 255})}},
  };
}

Samples choice_samples() {
  using enum OperationCode;
  const cpu::Tensor condition = b8({3}, {1, 0, 7});
  Samples samples = {
      {"logical_and", kLogicalAnd, {b8({2, 1}, {0, 2}), b8({2}, {0, 1})}, {b8({2, 2}, {0, 0, 0, 1})}},
      {"logical_or", kLogicalOr, {b8({2, 1}, {0, 2}), b8({2}, {0, 1})}, {b8({2, 2}, {0, 1, 1, 1})}},
      {"logical_not", kLogicalNot, {condition}, {b8({3}, {0, 1, 0})}},
      {"select", kSelect, {condition, f32({3}, {1, 2, 3}), f32({3}, {4, 5, 6})}, {f32({3}, {1, 5, 3})}},
      {"select_int32", kSelect, {condition, i32({3}, {1, 2, 3}), i32({3}, {4, 5, 6})}, {i32({3}, {1, 5, 3})}},
      {"select_quantized",
       kSelect,
       {condition, qu8({3}, 1, 0, {1, 2, 3}), qu8({3}, 2, 1, {4, 5, 6})},
       {qu8({3}, 0.5F, 10, {12, 26, 16})}},
  };
  // The first input is below, equal to and above the second.
  const std::vector<std::pair<OperationCode, Numbers>> comparisons = {
      {kEqual, {0, 1, 0}},     {kNotEqual, {1, 0, 1}}, {kLess, {1, 0, 0}},
      {kLessEqual, {1, 1, 0}}, {kGreater, {0, 0, 1}},  {kGreaterEqual, {0, 1, 1}}};
  const std::vector<std::vector<Argument>> operands = {
      {f32({3}, {-1, 2, 3}), f32({1}, {2})},
      {i32({3}, {-1, 2, 3}), i32({1}, {2})},
      {b8({3}, {0, 1, 1}), b8({3}, {1, 1, 0})},
      {qu8({3}, 0.5F, 8, {6, 12, 14}), qu8({1}, 2, 200, {201})}};
  for (const auto& [code, answers] : comparisons) {
    for (const std::vector<Argument>& inputs : operands) {
      samples.push_back({fmt::format("{}_{}", name_of(code), element_name(inputs[0].tensor->type.code)),
                         code,
                         inputs,
                         {b8({3}, answers)}});
    }
    samples.push_back({fmt::format("{}_nan", name_of(code)),
                       code,
                       {f32({1}, {kNotANumber}), f32({1}, {1})},
                       {b8({1}, {code == kNotEqual ? 1.0 : 0.0})}});
  }
  return samples;
}

Samples activation_samples() {
  using enum OperationCode;
  const cpu::Tensor x = f32({5}, {-4, -0.5, 0, 2, 7});
  // These represent the same values as x.
  const cpu::Tensor q = qu8({5}, 0.25F, 100, {84, 98, 100, 108, 128});
  return {
      {"relu", kRelu, {x}, {f32({5}, {0, 0, 0, 2, 7})}},
      {"relu1", kRelu1, {x}, {f32({5}, {-1, -0.5, 0, 1, 1})}},
      {"relu6", kRelu6, {x}, {f32({5}, {0, 0, 0, 2, 6})}},
      {"logistic", kLogistic, {x}, {f32({5}, {0.0179862, 0.3775407, 0.5, 0.8807971, 0.9990889})}},
      {"tanh", kTanh, {x}, {f32({5}, {-0.9993293, -0.4621172, 0, 0.9640276, 0.9999983})}},
      {"hard_swish", kHardSwish, {x}, {f32({5}, {0, -0.2083333, 0, 1.6666667, 7})}},
      {"elu", kElu, {x, 0.5}, {f32({5}, {-0.4908422, -0.1967347, 0, 2, 7})}},
      {"relu_quantized", kRelu, {q}, {qu8({5}, 0.25F, 100, {100, 100, 100, 108, 128})}},
      {"relu1_quantized", kRelu1, {q}, {qu8({5}, 0.25F, 100, {96, 98, 100, 104, 104})}},
      {"relu6_quantized", kRelu6, {q}, {qu8({5}, 0.25F, 100, {100, 100, 100, 108, 124})}},
      {"logistic_quantized", kLogistic, {q}, {qu8({5}, 1.0F / 256, 0, {5, 97, 128, 225, 255})}},
      {"tanh_quantized", kTanh, {q}, {qu8({5}, 1.0F / 128, 128, {0, 69, 128, 251, 255})}},
      {"hard_swish_quantized", kHardSwish, {q}, {qu8({5}, 0.0625F, 10, {10, 7, 10, 37, 122})}},
  };
}

Samples function_samples() {
  using enum OperationCode;
  const cpu::Tensor x = f32({4}, {-1.5, 0, 0.25, 4});
  return {
      {"floor", kFloor, {x}, {f32({4}, {-2, 0, 0, 4})}},
      {"abs", kAbs, {x}, {f32({4}, {1.5, 0, 0.25, 4})}},
      {"neg", kNeg, {x}, {f32({4}, {1.5, 0, -0.25, -4})}},
      {"exp", kExp, {x}, {f32({4}, {0.2231302, 1, 1.2840254, 54.59815})}},
      {"log", kLog, {x}, {f32({4}, {kNotANumber, -kInfiniteValue, -1.3862944, 1.3862944})}},
      {"sin", kSin, {x}, {f32({4}, {-0.997495, 0, 0.247404, -0.7568025})}},
      {"sqrt", kSqrt, {x}, {f32({4}, {kNotANumber, 0, 0.5, 2})}},
      {"rsqrt", kRsqrt, {x}, {f32({4}, {kNotANumber, kInfiniteValue, 2, 0.5})}},
      {"rsqrt_quantized", kRsqrt, {qu8({3}, 0.25F, 4, {4, 5, 20})}, {qu8({3}, 0.125F, 3, {255, 19, 7})}},
      {"abs_int32", kAbs, {i32({2}, {-3, 4})}, {i32({2}, {3, 4})}},
      {"neg_int32", kNeg, {i32({2}, {-3, 4})}, {i32({2}, {3, -4})}},
  };
}

Samples conversion_samples() {
  using enum OperationCode;
  const cpu::Tensor symmetric = tensor_of({OperandCode::kTensorQuant8Symm, {2}, 0.5F}, {-128, 3});
  const cpu::Tensor channels = per_channel({2, 2, 2}, {1, {0.5F, 2}}, {1, 2, 3, 4, -1, -2, -3, -4});
  Samples samples;
  for (const auto real : {f32, f16}) {
    const std::string type(element_name(real({1}, {0}).type.code));
    const Sample quantize{"quantize_" + type,
                          kQuantize,
                          {real({5}, {-900, -0.75, 0.25, 1, 900})},
                          {qu8({5}, 0.5F, 10, {0, 8, 11, 12, 255})}};
    const Sample dequantize{
        "dequantize_" + type, kDequantize, {qu8({3}, 0.5F, 10, {0, 11, 255})}, {real({3}, {-5, 0.5, 122.5})}};
    samples.insert(
        samples.end(),
        {quantize,
         as_signed(quantize),
         dequantize,
         as_signed(dequantize),
         {"dequantize_symmetric_" + type, kDequantize, {symmetric}, {real({2}, {-64, 1.5})}},
         {"dequantize_channels_" + type,
          kDequantize,
          {channels},
          {real({2, 2, 2}, {0.5, 1, 6, 8, -0.5, -1, -6, -8})}},
         {"cast_to_int32_" + type,
          kCast,
          {real({3}, {-2.75, 2.75, kInfiniteValue})},
          {i32({3}, {-2, 2, 2147483647})}},
         {"cast_to_bytes_" + type, kCast, {real({3}, {-2, 2.75, 300})}, {qu8({3}, 4, 9, {0, 2, 255})}},
         {"cast_from_int32_" + type, kCast, {i32({2}, {-3, 300})}, {real({2}, {-3, 300})}},
         {"cast_from_bytes_" + type, kCast, {qu8({2}, 4, 9, {0, 200})}, {real({2}, {0, 200})}}});
  }
  samples.push_back({"cast_narrows", kCast, {f32({2}, {0.5, 70000})}, {f16({2}, {0.5, kInfiniteValue})}});
  samples.push_back({"cast_int32_to_bytes", kCast, {i32({3}, {-1, 7, 256})}, {qu8({3}, 1, 0, {0, 7, 255})}});
  for (const cpu::Tensor& tensor : {b8({2}, {0, 1}), qs8({2}, 1, -3, {-128, 5}), symmetric,
                                    tensor_of({OperandCode::kTensorQuant16Symm, {2}, 1}, {-300, 300}),
                                    tensor_of({OperandCode::kTensorQuant16Asymm, {2}, 1}, {0, 60000})})
    samples.push_back(
        {fmt::format("cast_copies_{}", element_name(tensor.type.code)), kCast, {tensor}, {tensor}});
  return samples;
}

}  // namespace

void add_elementwise_samples(Samples& all) {
  for (const Samples& samples :
       {arithmetic_samples(), choice_samples(), activation_samples(), function_samples()})
    add_with_twins(all, samples);
  const Samples conversions = conversion_samples();
  all.insert(all.end(), conversions.begin(), conversions.end());
}

}  // namespace nnemu::test
