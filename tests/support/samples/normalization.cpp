#include <cmath>

#include "tests/support/samples/families.h"

namespace nnemu::test {

void add_normalization_samples(Samples& all) {
  using enum OperationCode;
  const double log3 = std::log(3.0);
  const double log4 = std::log(4.0);

  const Samples samples = {
      {"softmax", kSoftmax, {f32({2, 2}, {0, log3, 7, 7}), 1.0}, {f32({2, 2}, {0.25, 0.75, 0.5, 0.5})}},
      {"softmax_first_axis",
       kSoftmax,
       {f32({2, 2}, {0, 7, log3, 7}), 2.0, 0},
       {f32({2, 2}, {0.1, 0.5, 0.9, 0.5})}},
      {"softmax_quantized",
       kSoftmax,
       {qu8({2, 2}, static_cast<float>(log3 / 10), 7, {20, 30, 0, 255}), 1.0},
       {qu8({2, 2}, 1.0F / 256, 0, {64, 192, 0, 255})}},
      {"log_softmax", kLogSoftmax, {f32({2}, {0, log3}), 1.0, -1}, {f32({2}, {-log4, log3 - log4})}},
      {"l2_normalization",
       kL2Normalization,
       {f32({1, 1, 2, 2}, {3, -4, 0, 0})},
       {f32({1, 1, 2, 2}, {0.6, -0.8, 0, 0})}},
      {"l2_normalization_quantized",
       kL2Normalization,
       {qu8({2, 2}, 0.1, 100, {130, 100, 60, 105}), 0},
       {qu8({2, 2}, 1.0F / 128, 128, {205, 128, 26, 255})}},
      {"local_response",
       kLocalResponseNormalization,
       {f32({1, 1, 1, 3}, {1, 1, 2}), 1, 1.0, 4.0, 0.5},
       {f32({1, 1, 1, 3}, {1.0 / 3, 0.2, 2 / std::sqrt(21.0)})}},
      {"instance_normalization",
       kInstanceNormalization,
       {f32({1, 1, 2, 2}, {1, 5, 7, 5}), 10.0, 1.0, 16.0, false},
       {f32({1, 1, 2, 2}, {-5, 1, 7, 1})}},
      {"instance_normalization_nchw",
       kInstanceNormalization,
       {f32({1, 2, 1, 2}, {1, 7, 5, 5}), 10.0, 1.0, 16.0, true},
       {f32({1, 2, 1, 2}, {-5, 7, 1, 1})}},
  };
  add_with_twins(all, samples);
}

}  // namespace nnemu::test
