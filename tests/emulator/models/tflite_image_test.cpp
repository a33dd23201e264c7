#include <flatbuffers/flexbuffers.h>

#include <cmath>

#include "tests/emulator/models/tflite_writer.h"

namespace nnemu::test {
namespace {

constexpr fb::Padding kSame = fb::Padding::SAME;
constexpr fb::Padding kValid = fb::Padding::VALID;
constexpr fb::Activation kNoActivation = fb::Activation::NONE;

TEST_F(TfliteTest, PlainConvolutionSuitsTheOldestDrivers) {
  const int y =
      add(CONV_2D, {input(f32({1, 2, 3, 1}), counting(6)), constant(f32({1, 1, 2, 1}), {1, -2}), -1}, f32(),
          fb::CreateConv2DOptions(builder(), kSame, 2, 1, fb::Activation::RELU));
  EXPECT_THAT(run(y), is_array({1, 2, 2, 1}, {0, 2, 0, 5}));
  EXPECT_EQ(loaded().model->operations.front().level, FeatureLevel::k1);
}

TEST_F(TfliteTest, DilatedGroupedAndDepthwiseConvolutions) {
  const int row = input(f32({1, 1, 3, 1}), {1, 2, 3});
  const int pixel = input(f32({1, 1, 1, 4}), {1, 2, 3, 4});
  const auto plain = fb::CreateConv2DOptions(builder(), kValid, 1, 1);
  EXPECT_THAT(run_all({add(CONV_2D, {row, constant(f32({1, 1, 2, 1}), {10, 1}), constant(f32({1}), {0.5})},
                           f32(), fb::CreateConv2DOptions(builder(), kValid, 1, 1, kNoActivation, 2, 1)),
                       add(CONV_2D, {pixel, constant(f32({2, 1, 1, 2}), {1, 1, 10, 1})}, f32(), plain),
                       add(DEPTHWISE_CONV_2D, {row, constant(f32({1, 1, 2, 2}), {1, 10, 1, 0})}, f32(),
                           fb::CreateDepthwiseConv2DOptions(builder(), kValid, 1, 1, kNoActivation, 2, 1))}),
              ElementsAre(is_array({1, 1, 1, 1}, {13.5}), is_array({1, 1, 1, 2}, {3, 34}),
                          is_array({1, 1, 1, 2}, {4, 10})));
}

TEST_F(TfliteTest, TransposedConvolutionGivesExactlyTheWantedSize) {
  const int x = input(f32({1, 1, 2, 1}), {1, 10});
  const int filter = constant(f32({1, 1, 3, 1}), {1, 2, 3});
  const auto with_width = [&](double width, fb::Padding padding) {
    return add(TRANSPOSE_CONV, {ints({1, 1, width, 1}), filter, x}, f32(),
               fb::CreateTransposeConvOptions(builder(), padding, 2, 1));
  };
  EXPECT_THAT(run_all({with_width(3, kSame), with_width(4, kSame), with_width(6, kValid)}),
              ElementsAre(is_array({1, 1, 3, 1}, {2, 13, 20}), is_array({1, 1, 4, 1}, {1, 2, 13, 20}),
                          is_array({1, 1, 6, 1}, {1, 2, 13, 20, 30, 0})));
}

TEST_F(TfliteTest, BiasScaleIsTheProductWhateverTheFileSays) {
  const int bias = constant({fb::Element::INT32, {1}, {0.1251F}}, {8});
  const int y =
      add(FULLY_CONNECTED,
          {input(u8(0.5, 10, {2}), {12, 14}), constant(u8(0.25, 100, {1, 2}), {104, 108}), bias}, u8(0.5, 1));
  EXPECT_THAT(run(y), is_array({1, 1}, {13}));
}

TEST_F(TfliteTest, PerChannelFullyConnectedBecomesAConvolution) {
  const int weights = constant({fb::Element::INT8, {3, 2}, {1, 0.5, 0}}, {1, 1, 4, -8, 0, 0});
  const int y = add(FULLY_CONNECTED, {input(i8(1, 1, {1, 2, 2}), {2, 3, 4, 1}), weights}, i8(1, 0),
                    fb::CreateFullyConnectedOptions(builder(), kNoActivation, 0, true));
  EXPECT_THAT(run(y), is_array({1, 2, 3}, {3, -6, 0, 3, 6, 0}));
  EXPECT_THAT(operations(), ElementsAre("RESHAPE", "CONV_2D", "RESHAPE"));
}

TEST_F(TfliteTest, HybridWeightsAreDequantisedOnce) {
  const int x = input(f32({1, 2}), {1, 10});
  EXPECT_THAT(
      run_all({add(FULLY_CONNECTED, {x, constant(i8(0.5, 0, {1, 2}), {-2, 4})}),
               add(FULLY_CONNECTED, {x, constant(u8(0.5, 0, {1, 2}), {254, 4})}),
               add(FULLY_CONNECTED, {x, constant({fb::Element::INT8, {2, 2}, {0.5, 2}}, {-2, 4, 1, 1})})}),
      ElementsAre(is_array({1, 1}, {19}), is_array({1, 1}, {19}), is_array({1, 2}, {19, 22})));
  EXPECT_THAT(operations(), testing::Each("FULLY_CONNECTED"));
}

TEST_F(TfliteTest, BatchMatmulBroadcastsAndUsesFullyConnectedForWeights) {
  const int rows = input(f32({2, 1, 2}), {1, 2, 3, 4});
  const int matrix = input(f32({2, 2}), {1, 10, 100, 1000});
  EXPECT_THAT(run_all({add(BATCH_MATMUL, {rows, constant(f32({2, 1}), {1, 10})}),
                       add(BATCH_MATMUL, {matrix, rows}, f32(),
                           fb::CreateBatchMatMulOptions(builder(), true, true))}),
              ElementsAre(is_array({2, 1, 1}, {21, 43}), is_array({2, 2, 1}, {201, 2010, 403, 4030})));
  EXPECT_THAT(operations(), ElementsAre("FULLY_CONNECTED", "RESHAPE", "RESHAPE", "TILE", "BATCH_MATMUL"));
}

TEST_F(TfliteTest, Pools) {
  const int x = input(f32({1, 1, 3, 1}), {3, 4, -2});
  const auto window = fb::CreatePool2DOptions(builder(), kSame, 2, 1, 2, 1);
  EXPECT_THAT(run_all({add(AVERAGE_POOL_2D, {x}, f32(), window), add(MAX_POOL_2D, {x}, f32(), window),
                       add(L2_POOL_2D, {x}, f32(), window)}),
              ElementsAre(is_array({1, 1, 2, 1}, {3.5, -2}), is_array({1, 1, 2, 1}, {4, -2}),
                          is_array({1, 1, 2, 1}, {std::sqrt(12.5), 2})));
}

// The exact step of 2 / 3 would give 20000. TFLite's is 683 / 1024.
TEST_F(TfliteTest, ResizesInt16WithAStepOfTenBinaryPlaces) {
  const int x = input({fb::Element::INT16, {1, 1, 2, 1}, {0.5}}, {0, 30000});
  EXPECT_THAT(run(add(RESIZE_BILINEAR, {x, ints({1, 3})}, {fb::Element::INT16, {}, {0.5}})),
              is_array({1, 1, 3, 1}, {0, 20010, 30000}));
}

TEST_F(TfliteTest, ResizesHeightFirstAndRoundsNegativeBytesToNearest) {
  const int x = input(f32({1, 1, 2, 1}), {0, 4});
  const int bytes = input(i8(1, 0, {1, 1, 2, 1}), {-10, -20});
  EXPECT_THAT(run_all({add(RESIZE_BILINEAR, {x, ints({1, 4})}, f32(),
                           fb::CreateResizeBilinearOptions(builder(), false, true)),
                       add(RESIZE_NEAREST_NEIGHBOR, {x, ints({1, 3})}, f32(),
                           fb::CreateResizeNearestOptions(builder(), true)),
                       add(RESIZE_BILINEAR, {bytes, ints({1, 3})}, i8(1, 0),
                           fb::CreateResizeBilinearOptions(builder(), true))}),
              ElementsAre(is_array({1, 1, 4, 1}, {0, 1, 3, 4}), is_array({1, 1, 3, 1}, {0, 4, 4}),
                          is_array({1, 1, 3, 1}, {-10, -15, -20})));
}

TEST_F(TfliteTest, RearrangesBlocks) {
  const int image = input(f32({1, 2, 2, 1}), counting(4));
  const int sequence = input(f32({1, 3, 1}), {1, 2, 3});
  const int deep = add(SPACE_TO_DEPTH, {image}, f32(), fb::CreateSpaceToDepthOptions(builder(), 2));
  const int margins = constant(i32({1, 2}), {1, 0});
  const int batched = add(SPACE_TO_BATCH_ND, {sequence, ints({2}), margins});
  EXPECT_THAT(run_all({deep, add(DEPTH_TO_SPACE, {deep}, f32(), fb::CreateDepthToSpaceOptions(builder(), 2)),
                       batched, add(BATCH_TO_SPACE_ND, {batched, ints({2}), margins})}),
              ElementsAre(is_array({1, 1, 1, 4}, counting(4)), is_array({1, 2, 2, 1}, counting(4)),
                          is_array({2, 2, 1}, {0, 2, 1, 3}), is_array({1, 3, 1}, {1, 2, 3})));
}

// Three anchors, of which the first two are the same box, and two classes with no background column.
std::vector<Array> detect(bool regular, int classes_each) {
  flexbuffers::Builder options;
  options.Map([&] {
    for (const char* key : {"y_scale", "x_scale", "h_scale", "w_scale"}) options.Float(key, 1);
    options.Bool("use_regular_nms", regular);
    options.Int("max_detections", 2);
    options.Int("max_classes_per_detection", classes_each);
    options.Int("num_classes", 2);
    options.Float("nms_score_threshold", 0.5);
    options.Float("nms_iou_threshold", 0.5);
  });
  options.Finish();
  TfliteWriter file;
  const Indexes inputs{file.input(f32({1, 3, 4}), Numbers(12)),
                       file.input(u8(0.125, 0, {1, 3, 2}), {1, 7, 0, 6, 4, 2}),
                       file.constant(f32({3, 4}), {1, 1, 2, 2, 1, 1, 2, 2, 5, 6, 2, 2})};
  const Indexes outputs{file.tensor(f32()), file.tensor(f32()), file.tensor(f32()), file.tensor(f32())};
  file.add({.code = CUSTOM,
            .inputs = inputs,
            .outputs = outputs,
            .custom_name = "TFLite_Detection_PostProcess",
            .custom_options = options.GetBuffer()});
  return file.run_all(outputs);
}

TEST(TfliteDetection, KeepsAScoreThatEqualsTheThreshold) {
  EXPECT_THAT(detect(false, 1),
              ElementsAre(is_array({1, 2, 4}, {0, 0, 2, 2, 4, 5, 6, 7}), is_array({1, 2}, {1, 0}),
                          is_array({1, 2}, {0.875, 0.5}), is_array({1}, {2})));
}

TEST(TfliteDetection, CountsBoxesAndHasRoomForEveryClass) {
  EXPECT_THAT(detect(false, 2), ElementsAre(testing::_, is_array({1, 4}, {1, 0, 0, 1}),
                                            is_array({1, 4}, {0.875, 0.125, 0.5, 0.25}), is_array({1}, {2})));
  EXPECT_THAT(detect(true, 2), ElementsAre(testing::_, is_array({1, 4}, {1, 0, 0, 0}),
                                           is_array({1, 4}, {0.875, 0.5, 0, 0}), is_array({1}, {2})));
}

}  // namespace
}  // namespace nnemu::test
