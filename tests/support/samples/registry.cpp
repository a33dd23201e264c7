#include "tests/support/samples/families.h"

namespace nnemu::test {

const Samples& all_samples() {
  static const Samples kSamples = [] {
    Samples all;
    add_elementwise_samples(all);
    add_reduction_samples(all);
    add_control_flow_samples(all);
    add_convolution_samples(all);
    add_image_samples(all);
    add_normalization_samples(all);
    add_movement_samples(all);
    add_recurrent_samples(all);
    add_detection_samples(all);
    add_sampling_samples(all);
    return all;
  }();
  return kSamples;
}

}  // namespace nnemu::test
