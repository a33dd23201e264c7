#include "tests/support/samples/families.h"

namespace nnemu::test {

void add_image_samples(Samples& all) {
  using enum OperationCode;
  constexpr std::int32_t kSame = 1;
  constexpr std::int32_t kValid = 2;
  const cpu::Tensor image = f32({1, 2, 3, 1}, {1, 2, 3, 4, 5, 9});
  const cpu::Tensor stored_image = qu8({1, 2, 3, 1}, 0.5, 4, {1, 2, 3, 4, 5, 9});
  const cpu::Tensor line = f32({1, 1, 2, 1}, {0, 12});
  const cpu::Tensor stored_line = qu8({1, 1, 2, 1}, 1, 0, {200, 203});

  const Samples samples = {
      {"average_skips_padding", kAveragePool2D, {image, kSame, 2, 2, 2, 2, 0}, {f32({1, 1, 2, 1}, {3, 6})}},
      {"average_nchw",
       kAveragePool2D,
       {f32({1, 2, 1, 2}, {1, 3, 10, 30}), 0, 0, 0, 0, 1, 1, 2, 1, 0, true},
       {f32({1, 2, 1, 1}, {2, 20})}},
      {"average_quantized",
       kAveragePool2D,
       {stored_image, kValid, 1, 1, 2, 2, 0},
       {qu8({1, 1, 2, 1}, 0.5, 4, {3, 5})}},
      {"max_relu6", kMaxPool2D, {image, 1, 0, 0, 0, 1, 1, 2, 2, 3}, {f32({1, 1, 3, 1}, {4, 5, 6})}},
      {"max_quantized_relu",
       kMaxPool2D,
       {stored_image, kValid, 1, 1, 3, 1, 1},
       {qu8({1, 2, 1, 1}, 0.5, 4, {4, 9})}},
      {"l2_pool", kL2Pool2D, {f32({1, 1, 2, 1}, {1, -7}), kValid, 1, 1, 2, 1, 0}, {f32({1, 1, 1, 1}, {5})}},

      {"bilinear", kResizeBilinear, {line, 4, 1}, {f32({1, 1, 4, 1}, {0, 6, 12, 12})}},
      {"bilinear_align_corners",
       kResizeBilinear,
       {line, 4, 1, false, true},
       {f32({1, 1, 4, 1}, {0, 4, 8, 12})}},
      {"bilinear_half_pixel_down",
       kResizeBilinear,
       {f32({1, 1, 2, 1}, {0, 12}), 1.0, 2.0, true, false, true},
       {f32({1, 1, 4, 1}, {0, 3, 9, 12})}},
      {"bilinear_quantized",
       kResizeBilinear,
       {stored_line, 4, 1},
       {qu8({1, 1, 4, 1}, 1, 0, {200, 202, 203, 203})}},
      {"nearest", kResizeNearestNeighbor, {line, 3, 2, false}, {f32({1, 2, 3, 1}, {0, 0, 12, 0, 0, 12})}},
      {"nearest_align_corners",
       kResizeNearestNeighbor,
       {line, 3, 1, false, true},
       {f32({1, 1, 3, 1}, {0, 12, 12})}},
      {"nearest_half_pixel_quantized",
       kResizeNearestNeighbor,
       {stored_line, 0.5, 1.0, false, false, true},
       {qu8({1, 1, 1, 1}, 1, 0, {203})}},
  };
  add_with_twins(all, samples);
}

}  // namespace nnemu::test
