#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

using enum OperationCode;

TEST(Image, ComputesItsSamples) { expect_all_compute(add_image_samples); }

// Returns 2 x 5 x 7 images of each type, with channel counts on both sides of the vector widths.
std::vector<cpu::Tensor> random_images() {
  std::vector<cpu::Tensor> images;
  for (const std::uint32_t channels : {1, 3, 8, 21}) {
    const Dimensions shape = {2, 5, 7, channels};
    images.push_back(random_tensor({OperandCode::kTensorFloat32, shape}, channels));
    images.push_back(random_tensor({OperandCode::kTensorQuant8Asymm, shape, 1, 9}, channels));
    images.push_back(random_tensor({OperandCode::kTensorQuant8AsymmSigned, shape, 1, 9}, channels));
  }
  return images;
}

// Calls result(pixel, y, x) for each output, where pixel(y, x) reads the same image and channel.
template <class Function>
cpu::Tensor map_image(const cpu::Tensor& image, std::uint32_t height, std::uint32_t width, Function result) {
  const std::uint32_t channels = image.type.dimensions[3];
  const Numbers numbers = image.numbers();
  Numbers results(2 * height * width * channels);
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::size_t batch = i / channels / width / height;
    const auto pixel = [&](int y, int x) {
      return numbers[((batch * 5 + y) * 7 + x) * channels + i % channels];
    };
    results[i] = result(pixel, static_cast<int>(i / channels / width % height),
                        static_cast<int>(i / channels % width));
  }
  return tensor_of(image.type.with_dimensions({2, height, width, channels}), results);
}

void expect_computes(const Sample& sample) {
  EXPECT_TRUE(computes(sample)) << name_of(sample.code) << " of " << to_string(sample.inputs[0].tensor->type);
}

double pooled(OperationCode code, const Numbers& cells, bool quantized) {
  const auto count = static_cast<double>(cells.size());
  if (code == kMaxPool2D) return std::ranges::max(cells);
  if (code == kL2Pool2D)
    return std::sqrt(std::inner_product(cells.begin(), cells.end(), cells.begin(), 0.0) / count);
  const double mean = std::accumulate(cells.begin(), cells.end(), 0.0) / count;
  return quantized ? std::round(mean) : mean;
}

TEST(Pooling, AgreesWithPlainLoops) {
  for (const cpu::Tensor& image : random_images()) {
    const bool quantized = is_quantized(image.type.code);
    for (const OperationCode code : {kAveragePool2D, kMaxPool2D, kL2Pool2D}) {
      if (quantized && code == kL2Pool2D) continue;
      // The window is 3 wide and 2 high, with strides of 2 and 1, and padding of 1 on every side.
      const cpu::Tensor expected = map_image(image, 6, 4, [&](auto pixel, int y, int x) {
        Numbers cells;
        for (int row = std::max(y - 1, 0); row < std::min(y + 1, 5); ++row) {
          for (int column = std::max(2 * x - 1, 0); column < std::min(2 * x + 2, 7); ++column)
            cells.push_back(pixel(row, column));
        }
        return pooled(code, cells, quantized);
      });
      expect_computes({"", code, {image, 1, 1, 1, 1, 2, 1, 3, 2, 0}, {expected}});
    }
  }
}

TEST(Pooling, AveragesALargeWindowExactly) {
  // The mean is below 254.5 by less than float32 can represent.
  Numbers numbers(401 * 401, 254);
  std::fill_n(numbers.begin(), numbers.size() / 2, 255);
  expect_computes({"",
                   kAveragePool2D,
                   {qu8({1, 401, 401, 1}, 1, 0, numbers), 2, 1, 1, 401, 401, 0},
                   {qu8({1, 1, 1, 1}, 1, 0, {254})}});
}

TEST(Pooling, AveragesAWindowWhoseSumExceeds32Bits) {
  constexpr std::int32_t kSide = 3000;
  cpu::Tensor image{{OperandCode::kTensorQuant8Asymm, {1, kSide, kSide, 1}, 1}};
  image.bytes.assign(image.type.bytes(), std::byte{255});
  std::fill_n(image.bytes.begin(), kSide * kSide / 2, std::byte{254});
  const auto mean = run(kAveragePool2D, {image, 2, 1, 1, kSide, kSide, 0}, {image.type.with_dimensions({})});
  EXPECT_TRUE(matches(mean->front(), qu8({1, 1, 1, 1}, 1, 0, {255})));
}

TEST(Pooling, AveragesAlikeWithWideAndNarrowSums) {
  // Both windows cover the whole image from every position, but the first is too large for 32-bit sums.
  for (const cpu::Tensor& image : random_images()) {
    if (!is_quantized(image.type.code)) continue;
    const auto expected = run(kAveragePool2D, {image, 1, 2, 1, 99, 99, 3}, {image.type.with_dimensions({})});
    expect_computes({"", kAveragePool2D, {image, 1, 2, 1, 9999, 9999, 3}, *expected});
  }
}

TEST(Pooling, SkipsNanWhereverItIsInAMaximum) {
  for (const std::size_t at : {0, 1, 2}) {
    Numbers cells = {1, 2, 3, 9};
    cells[at] = std::nan("");
    expect_computes({"", kMaxPool2D, {f32({1, 2, 2, 1}, cells), 2, 1, 1, 2, 2, 0}, {f32({1, 1, 1, 1}, {9})}});
  }
}

TEST(Pooling, Float16SumsStallAndOverflow) {
  const auto average = [](double value, std::uint32_t height, std::uint32_t width) {
    const cpu::Tensor image = f32({1, height, width, 1}, Numbers(height * width, value));
    const std::vector<Argument> inputs = {image, 2, 1, 1, static_cast<int>(width), static_cast<int>(height),
                                          0};
    return run(kAveragePool2D, inputs, {{}}, {.accumulation = cpu::Precision::kFloat16})
        ->front()
        .numbers()
        .front();
  };
  EXPECT_EQ(average(1, 1, 4096), 0.5);
  EXPECT_EQ(average(1, 4096, 1), 0.5);
  EXPECT_EQ(average(20, 64, 64), std::numeric_limits<float>::max());
}

TEST(Resizing, AgreesWithPlainLoops) {
  for (const cpu::Tensor& image : random_images()) {
    // The steps of 1/4 and 7/2 are exact in float32, so the 8-bit results must be exact too.
    const cpu::Tensor bilinear = map_image(image, 20, 2, [&](auto pixel, int y, int x) {
      const auto across = [&](int row) {
        return x == 0 ? pixel(row, 0) : (pixel(row, 3) + pixel(row, 4)) / 2;
      };
      const double value = std::lerp(across(y / 4), across(std::min(y / 4 + 1, 4)), y % 4 / 4.0);
      return is_quantized(image.type.code) ? std::trunc(value + 0.5) : value;
    });
    expect_computes({"", kResizeBilinear, {image, 2, 20}, {bilinear}});
    const cpu::Tensor nearest =
        map_image(image, 20, 2, [](auto pixel, int y, int x) { return pixel(y / 4, 3 * x); });
    expect_computes({"", kResizeNearestNeighbor, {image, 2, 20, false}, {nearest}});
  }
}

TEST(Image, RejectsBadParameters) {
  const cpu::Tensor image = f32({1, 1, 2, 1}, {1, 2});
  EXPECT_TRUE(fails(kMaxPool2D, {image, 1, 1, 1, 0, 1, 0}, {{}}, "window_w is 0"));
  EXPECT_TRUE(fails(kMaxPool2D, {f32({2}, {1, 2}), 1, 1, 1, 1, 1, 0}, {{}}, "rank 4"));
  EXPECT_TRUE(fails(kResizeBilinear, {image, 0, 1}, {{}}, "the new width is 0"));
  EXPECT_TRUE(fails(kResizeBilinear, {image, 500'000'000, 1}, {{}}, "from 1 to 16777216"));
  EXPECT_TRUE(fails(kResizeBilinear, {image, 1.0, 0.5}, {{}}, "the new height is 0"));
  EXPECT_TRUE(fails(kResizeNearestNeighbor, {image, 1, 1, false, true, true}, {{}}, "at most one"));
}

}  // namespace
}  // namespace nnemu::test
