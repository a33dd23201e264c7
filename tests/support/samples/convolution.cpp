#include "tests/support/samples/families.h"

namespace nnemu::test {

void add_convolution_samples(Samples& all) {
  using enum OperationCode;
  constexpr std::int32_t kSame = 1;
  constexpr std::int32_t kValid = 2;
  const Numbers one_to_nine = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  const cpu::Tensor image = f32({1, 3, 3, 1}, one_to_nine);
  const Argument filter = constant(f32({1, 2, 2, 1}, {1, 0, 0, 2}));
  const Argument bias = constant(f32({1}, {0.5}));
  const Argument two_biases = constant(f32({2}, {0, 10}));
  const auto int_bias = [](float scale, const Numbers& values) {
    return constant(
        tensor_of({OperandCode::kTensorInt32, {static_cast<std::uint32_t>(values.size())}, scale}, values));
  };
  // These are two pixels of two channels, with the real values (1, 2) and (3, 4).
  const cpu::Tensor pixels = f32({1, 1, 2, 2}, {1, 2, 3, 4});
  const cpu::Tensor stored_pixels = qu8({1, 1, 2, 2}, 0.5, 100, {102, 104, 106, 108});

  const Samples convolutions = {
      {"conv_valid",
       kConv2D,
       {image, filter, bias, kValid, 1, 1, 0},
       {f32({1, 2, 2, 1}, {11.5, 14.5, 20.5, 23.5})}},
      {"conv_same_strided",
       kConv2D,
       {image, filter, bias, kSame, 2, 2, 0},
       {f32({1, 2, 2, 1}, {11.5, 3.5, 7.5, 9.5})}},
      {"conv_explicit_relu6",
       kConv2D,
       {image, filter, bias, 1, 0, 0, 0, 1, 3, 3},
       {f32({1, 1, 3, 1}, {6, 6, 6})}},
      {"conv_dilated_nchw",
       kConv2D,
       {f32({1, 1, 3, 3}, one_to_nine), filter, bias, kValid, 1, 1, 0, true, 2, 1},
       {f32({1, 1, 2, 1}, {13.5, 22.5})}},
      {"conv_quantized",
       kConv2D,
       {stored_pixels, constant(qu8({1, 1, 1, 2}, 0.25, 10, {14, 2})), int_bias(0.125, {8}), kValid, 1, 1, 0},
       {qu8({1, 1, 2, 1}, 0.5, 20, {16, 12})}},
      {"conv_per_channel",
       kConv2D,
       {stored_pixels, constant(per_channel({2, 1, 1, 2}, {0, {1, 0.5}}, {1, 1, 1, -1})), int_bias(0, {2, 4}),
        kValid, 1, 1, 0},
       {qu8({1, 1, 2, 2}, 0.5, 20, {28, 21, 36, 21})}},

      {"depthwise_multiplier",
       kDepthwiseConv2D,
       {pixels, constant(f32({1, 1, 2, 4}, {1, 0, 1, 0, 0, 1, 1, -1})), constant(f32({4}, {0, 0, 0, 1})),
        kValid, 1, 1, 2, 0},
       {f32({1, 1, 1, 4}, {1, 3, 6, -3})}},
      {"depthwise_explicit_dilated",
       kDepthwiseConv2D,
       {image, filter, bias, 0, 0, 0, 0, 1, 1, 1, 0, false, 2, 2},
       {f32({1, 1, 1, 1}, {19.5})}},
      {"depthwise_quantized",
       kDepthwiseConv2D,
       {stored_pixels, constant(qu8({1, 1, 2, 2}, 0.5, 10, {12, 8, 12, 12})), int_bias(0.25, {0, 4}), kSame,
        1, 1, 1, 1},
       {qu8({1, 1, 2, 2}, 1, 20, {24, 23, 23, 20})}},
      {"depthwise_per_channel",
       kDepthwiseConv2D,
       {stored_pixels, constant(per_channel({1, 1, 1, 2}, {3, {1, 0.5}}, {2, -2})), int_bias(0, {0, 0}),
        kValid, 1, 1, 1, 0},
       {qu8({1, 1, 2, 2}, 1, 20, {22, 18, 26, 16})}},

      {"grouped",
       kGroupedConv2D,
       {f32({1, 1, 1, 4}, {1, 2, 3, 4}), constant(f32({2, 1, 1, 2}, {1, 1, 1, -1})), two_biases, kValid, 1, 1,
        2, 0, false},
       {f32({1, 1, 1, 2}, {3, 9})}},
      {"grouped_quantized",
       kGroupedConv2D,
       {stored_pixels, constant(qu8({2, 1, 2, 1}, 1, 10, {11, 11, 11, 9})), int_bias(0.5, {0, 2}), 0, 0, 0, 0,
        1, 1, 2, 0, false},
       {qu8({1, 1, 1, 2}, 1, 20, {24, 19})}},

      {"transposed_overlapping",
       kTransposeConv2D,
       {f32({1, 1, 2, 1}, {1, 10}), constant(f32({1, 1, 3, 1}, {1, 2, 3})), bias, 0, 0, 0, 0, 2, 1, 0, false},
       {f32({1, 1, 5, 1}, {1.5, 2.5, 13.5, 20.5, 30.5})}},
      {"transposed_same_with_gaps",
       kTransposeConv2D,
       {f32({1, 1, 2, 1}, {1, 10}), constant(f32({1, 1, 1, 1}, {2})), bias, ints({1, 1, 4, 1}), kSame, 2, 1,
        0, false},
       {f32({1, 1, 4, 1}, {2.5, 0.5, 20.5, 0.5})}},
      {"transposed_same_nchw",
       kTransposeConv2D,
       {f32({1, 1, 1, 2}, {1, 10}), constant(f32({1, 1, 3, 1}, {1, 2, 3})), bias, ints({1, 1, 1, 4}), kSame,
        2, 1, 0, true},
       {f32({1, 1, 1, 4}, {1.5, 2.5, 13.5, 20.5})}},
      {"transposed_quantized",
       kTransposeConv2D,
       {stored_pixels, constant(qu8({1, 1, 2, 2}, 1, 10, {11, 10, 10, 11})), int_bias(0.5, {2}), 0, 0, 0, 0,
        1, 1, 0, false},
       {qu8({1, 1, 3, 1}, 1, 20, {22, 26, 25})}},
  };
  add_with_twins(all, convolutions);

  const cpu::Tensor a = f32({2, 2}, {1, 2, 3, 4});
  const cpu::Tensor b = f32({2, 2}, {1, 0, 1, 2});
  const Samples products = {
      {"fully_connected",
       kFullyConnected,
       {pixels, constant(b), two_biases, 0},
       {f32({2, 2}, {1, 15, 3, 21})}},
      {"fully_connected_quantized",
       kFullyConnected,
       {stored_pixels, constant(qu8({1, 4}, 0.5, 10, {12, 12, 8, 14})), int_bias(0.25, {4}), 0},
       {qu8({1, 1}, 1, 20, {29})}},
      {"batch_matmul", kBatchMatmul, {a, b, false, false}, {f32({2, 2}, {3, 4, 7, 8})}},
      {"batch_matmul_transposed", kBatchMatmul, {a, b, true, true}, {f32({2, 2}, {1, 7, 2, 10})}},
      {"batch_matmul_repeats_b",
       kBatchMatmul,
       {i32({2, 1, 2}, {1, 2, 3, 4}), constant(i32({1, 2, 1}, {100, -1})), false, false},
       {i32({2, 1, 1}, {98, 296})}},
      {"batch_matmul_quantized",
       kBatchMatmul,
       {qs8({1, 2}, 0.5, 1, {3, 5}), qs8({2, 1}, 2, -1, {0, 1}), false, false},
       {qs8({1, 1}, 2, 3, {8})}},
  };
  add_with_twins(all, products);
}

}  // namespace nnemu::test
