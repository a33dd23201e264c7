// Types and operators that NNAPI does not have.

#include <cmath>

#include <numbers>
#include <span>

#include "tests/emulator/models/tflite_writer.h"

namespace nnemu::test {
namespace {

class BeyondNnapi : public TfliteTest {
 protected:
  static Spec i16(float scale, Indexes shape = {}, int zero_point = 0) {
    return {fb::Element::INT16, std::move(shape), {scale}, zero_point};
  }

  Indexes media_pipe(const char* name, const Indexes& inputs, int outputs,
                     const std::vector<std::int32_t>& fields) {
    Operator op{.code = CUSTOM, .inputs = inputs, .custom_name = name};
    for (const std::byte byte : std::as_bytes(std::span(fields)))
      op.custom_options.push_back(std::to_integer<std::uint8_t>(byte));
    for (int at = 0; at < outputs; ++at) op.outputs.push_back(tensor(f32()));
    add(op);
    return op.outputs;
  }
};

TEST_F(BeyondNnapi, Int16LayerWithAnInt64Bias) {
  const int x = input(i16(0.5, {1, 2}), {1000, -3000});
  const int weights = constant({fb::Element::INT8, {2, 2}, {0.25, 2}}, {4, 1, -1, 2});
  const int y = add(FULLY_CONNECTED, {x, weights, constant(i64({2}), {80, 5})}, i16(0.25));
  EXPECT_THAT(run(y), is_array({1, 2}, {540, -27980}));
}

TEST_F(BeyondNnapi, Int16WithAZeroPointAndScaledInt32) {
  const int probabilities = add(SOFTMAX, {input(i8(1, 0, {1, 2}), {3, 3})}, i16(1.0F / 65536, {}, -32768),
                                fb::CreateSoftmaxOptions(builder(), 1));
  const int scaled = add(QUANTIZE, {probabilities}, {fb::Element::INT32, {}, {0.001F}, 7});
  EXPECT_THAT(run_all({probabilities, scaled}),
              ElementsAre(is_array({1, 2}, {0, 0}), is_array({1, 2}, {507, 507})));
}

// The expected numbers come from TFLite 2.19. The exact results for an input of 20 are 7071, -3912 and 1020.
TEST_F(BeyondNnapi, Int16FunctionsAreInterpolated) {
  const int x = input(i16(0.001F, {2, 2}), {20, 243, 1000, 20000});
  EXPECT_THAT(run_all({add(RSQRT, {x}, i16(0.001F)), add(LOG, {x}, i16(0.001F)), add(EXP, {x}, i16(0.001F))}),
              ElementsAre(is_array({2, 2}, {22249, 2044, 1000, 223}, 1),
                          is_array({2, 2}, {-21782, -1423, -1, 2996}, 1),
                          is_array({2, 2}, {1020, 1273, 2717, 32767}, 1)));
}

TEST_F(BeyondNnapi, Int16ComparisonsIgnoreTheScales) {
  const int a = input(i16(0.25, {4}), {50, 100, 150, 200});
  const int b = input(i16(0.5, {1}), {100});
  EXPECT_THAT(
      run_all({add(EQUAL, {a, b}, flags()), add(LESS, {a, b}, flags()), add(GREATER_EQUAL, {a, b}, flags())}),
      ElementsAre(is_array({4}, {0, 1, 0, 0}), is_array({4}, {1, 0, 0, 0}), is_array({4}, {0, 1, 1, 1})));
}

TEST_F(BeyondNnapi, BitcastToInt64KeepsTheHighHalf) {
  EXPECT_THAT(run(add(BITCAST, {input(i32({1, 2}), {2, 9})}, i64())), is_array({1}, {38'654'705'666}));
}

TEST_F(BeyondNnapi, Int64ProductsKeepAllTheirBits) {
  const int x = input(i64({2}), {2'000'000'011, -7});
  const int y = add(FLOOR_MOD, {add(MUL, {x, x}, i64()), constant(i64(), {1000})}, i64());
  EXPECT_THAT(run(y), is_array({2}, {121, 49}));
}

TEST_F(BeyondNnapi, IntegersWithoutAScaleWrap) {
  const int x = input({fb::Element::INT8, {2}}, {100, -8});
  const Spec result{fb::Element::INT8};
  EXPECT_THAT(run_all({add(ADD, {x, x}, result), add(RIGHT_SHIFT, {x, constant(result, {2})}, result),
                       add(BITWISE_XOR, {x, constant(result, {1})}, result)}),
              ElementsAre(is_array({2}, {-56, -16}), is_array({2}, {25, -2}), is_array({2}, {101, -7})));
}

TEST_F(BeyondNnapi, AsymmetricPerChannelWeights) {
  const int weights = constant({fb::Element::INT8, {2, 2}, {0.5, 2}, 3}, {5, 1, 4, -3});
  EXPECT_THAT(run(add(FULLY_CONNECTED, {input(f32({1, 2}), {1, 10}), add(DEQUANTIZE, {weights})})),
              is_array({1, 2}, {-9, -118}));
}

TEST_F(BeyondNnapi, BlockwiseInt4Weights) {
  const int scales = constant({fb::Element::FLOAT16, {2, 2}}, {1, 10, 0.5, 2});
  const Spec spec{.element = fb::Element::INT4,
                  .shape = {2, 4},
                  .blocks = fb::CreateBlockwiseQuantization(builder(), scales, -1, 2)};
  const int weights = raw_constant(spec, {0x21, 0xF3, 0x44, 0x80});  // The rows are 1 2 3 -1 and 4 4 0 -8.
  EXPECT_THAT(run(add(FULLY_CONNECTED, {input(f32({1, 4}), {1, 1, 1, 1}), weights})),
              is_array({1, 2}, {23, -12}));
}

TEST_F(BeyondNnapi, AChannelWithAnInfiniteScaleGivesZero) {
  const int weights = constant({fb::Element::INT8, {2, 1}, {1, INFINITY}}, {2, 0});
  EXPECT_THAT(run(add(FULLY_CONNECTED, {input(i8(1, 0, {1, 1}), {3}), weights}, i8(1, 5))),
              is_array({1, 2}, {11, 5}));
}

TEST_F(BeyondNnapi, SoftmaxWithATinyScaleIsUniform) {
  const int y = add(SOFTMAX, {input(i8(1e-12F, 0, {1, 4}), {1, 90, -70, 0})}, i8(1.0F / 256, -128),
                    fb::CreateSoftmaxOptions(builder(), 1));
  EXPECT_THAT(run(y), is_array({1, 4}, {-64, -64, -64, -64}));
}

TEST_F(BeyondNnapi, Convolution3DAndItsTranspose) {
  const auto options = fb::CreateConv3DOptions(builder(), fb::Padding::VALID, 2, 1, 1);
  const int filter = constant(f32({2, 1, 1, 1, 1}), {1, 10});
  const int y = add(CONV_3D, {input(f32({1, 4, 1, 1, 1}), {1, 2, 3, 4}), filter, constant(f32({1}), {0.5})},
                    f32(), options);
  const int back = add(CONV_3D_TRANSPOSE, {ints({1, 4, 1, 1, 1}), filter, y}, f32(), options);
  EXPECT_THAT(run_all({y, back}), ElementsAre(is_array({1, 2, 1, 1, 1}, {21.5, 43.5}),
                                              is_array({1, 4, 1, 1, 1}, {21.5, 215, 43.5, 435})));
}

TEST_F(BeyondNnapi, DilatedGroupedConvolution) {
  const int x = input(f32({1, 1, 3, 4}), counting(12));
  const int filter = constant(f32({2, 1, 2, 2}), {1, 0, 0, 1, 1, 1, 0, 0});
  const auto options =
      fb::CreateConv2DOptions(builder(), fb::Padding::VALID, 1, 1, fb::Activation::NONE, 2, 1);
  EXPECT_THAT(run(add(CONV_2D, {x, filter}, f32(), options)), is_array({1, 1, 1, 2}, {9, 5}));
}

TEST_F(BeyondNnapi, ACompositeRunsItsDecomposition) {
  const int body = begin_subgraph();
  const int inner = input(f32());
  end_subgraph({add(MUL, {inner, add(RSQRT, {add(SUM, {add(SQUARE, {inner}), ints({0})})})})});
  const int y = add(STABLEHLO_COMPOSITE, {input(f32({2}), {3, 4})}, f32(),
                    fb::CreateCompositeOptionsDirect(builder(), "odml.l2_norm", body));
  EXPECT_THAT(run(y), is_array({2}, {0.6, 0.8}));
}

TEST_F(BeyondNnapi, MediaPipeUnpoolsWhatItPooled) {
  const std::vector<std::int32_t> window{1, 2, 2, 2, 2, 0};
  const Indexes pooled =
      media_pipe("MaxPoolingWithArgmax2D", {input(f32({1, 2, 4, 1}), {1, 9, 2, 3, 4, 5, 8, 6})}, 2, window);
  EXPECT_THAT(run_all({pooled[0], pooled[1], media_pipe("MaxUnpooling2D", pooled, 1, window)[0]}),
              ElementsAre(is_array({1, 1, 2, 1}, {9, 8}), is_array({1, 1, 2, 1}, {1, 2}),
                          is_array({1, 2, 4, 1}, {0, 9, 0, 0, 0, 0, 8, 0})));
}

TEST_F(BeyondNnapi, MediaPipeTransposedConvolutionAndResampler) {
  const int x = input(f32({1, 1, 2, 1}), {1, 2});
  const Indexes arguments{x, constant(f32({1, 1, 2, 1}), {1, 10}), constant(f32({1}), {0.5})};
  const int positions = constant(f32({1, 1, 2, 2}), {0.25, 0, 1.5, 0});
  EXPECT_THAT(run_all({media_pipe("Convolution2DTransposeBias", arguments, 1, {1, 2, 1})[0],
                       media_pipe("Resampler", {x, positions}, 1, {})[0]}),
              ElementsAre(is_array({1, 1, 4, 1}, {1.5, 10.5, 2.5, 20.5}), is_array({1, 1, 2, 1}, {1.25, 1})));
}

TEST_F(BeyondNnapi, IndicesAndSizesMayBeInputs) {
  const int x = input(f32({4}), {4, 1, 3, 2});
  const int two = input(i32({1}), {2});
  const int updated = add(DYNAMIC_UPDATE_SLICE, {x, constant(f32({1}), {9}), two});
  const int padded = add(PADV2, {x, constant(i32({1, 2}), {1, 0}), input(f32(), {7})});
  const int tail = add(SLICE, {x, two, ints({-1})});
  EXPECT_THAT(run_all({updated, padded, tail, add(SUM, {tail, ints({0})}), add(SHAPE, {tail}, i32())}),
              ElementsAre(is_array({4}, {4, 1, 9, 2}), is_array({5}, {7, 4, 1, 3, 2}), is_array({2}, {3, 2}),
                          is_array({}, {5}), is_array({1}, {2})));
}

TEST_F(BeyondNnapi, NonMaxSuppressionFillsUpWithZeros) {
  const int boxes = input(f32({3, 4}), {0, 0, 1, 1, 0, 0, 1, 0.9, 2, 2, 3, 3});
  const Indexes inputs{boxes, input(f32({3}), {0.5, 0.9, 0.3}), scalar(3), constant(f32(), {0.5}),
                       constant(f32(), {0})};
  EXPECT_THAT(run_all(add_many(NON_MAX_SUPPRESSION_V4, inputs, {i32(), i32()})),
              ElementsAre(is_array({3}, {1, 2, 0}), is_array({}, {2})));
}

TEST_F(BeyondNnapi, SmallerOperators) {
  const int x = input(f32({2, 3}), {1, 2, 3, 4, 5, 6});
  const int pair = input(f32({2}), {-1, 0.26});
  const std::vector<std::int64_t> one{1};
  const std::vector<std::int64_t> minus_one{-1};
  EXPECT_THAT(
      run_all(
          {add(ATAN2, {constant(f32({2}), {-1, 0}), pair}), add(MATRIX_SET_DIAG, {x, pair}),
           add(REVERSE_SEQUENCE, {x, ints({2, 3})}, f32(), fb::CreateReverseSequenceOptions(builder(), 1, 0)),
           add(DILATE, {pair, ints({2}), constant(f32(), {7})}),
           add(STABLEHLO_PAD, {pair, constant(f32(), {7})}, f32(),
               fb::CreateStablehloPadOptionsDirect(builder(), &one, &minus_one, &one)),
           add(FAKE_QUANT, {pair}, f32(), fb::CreateFakeQuantOptions(builder(), 0, 0.75, 2)),
           add(BITCAST, {input(f32(), {1})}, {fb::Element::UINT8})}),
      ElementsAre(is_array({2}, {-0.75 * std::numbers::pi, 0}), is_array({2, 3}, {-1, 2, 3, 4, 0.26, 6}),
                  is_array({2, 3}, {2, 1, 3, 6, 5, 4}), is_array({3}, {-1, 7, 0.26}),
                  is_array({3}, {7, -1, 7}), is_array({2}, {0, 0.25}), is_array({4}, {0, 0, 0x80, 0x3f})));
}

}  // namespace
}  // namespace nnemu::test
