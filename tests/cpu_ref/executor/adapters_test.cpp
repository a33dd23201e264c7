#include "tests/cpu_ref/executor/fixtures.h"

namespace nnemu::test {
namespace {

TEST(Adapters, TransposeImagesAndTheirStatedShapeTogether) {
  // The input has two channels of 1 x 2 pixels. The stride is 2, and the filter adds the channels.
  const Argument filter = constant(f32({1, 2, 2, 2}, {1, 1, 0, 0, 0, 0, 0, 0}));
  const Sample sample{"",
                      kTransposeConv2D,
                      {f32({1, 2, 1, 2}, {1, 2, 10, 20}), filter, constant(f32({1}, {0})), ints({1, 1, 2, 3}),
                       1, 2, 2, 0, true},
                      {f32({1, 1, 2, 3}, {11, 0, 22, 0, 0, 0})}};
  EXPECT_TRUE(computes(sample));
  EXPECT_TRUE(computes(as_float16(sample)));
}

}  // namespace
}  // namespace nnemu::test
