#pragma once

#include "tests/support/sample.h"

// Small valid models that between them cover every operation and main type. registry.cpp calls each family.
namespace nnemu::test {

const Samples& all_samples();

// One line for each family.
void add_sampling_samples(Samples& all);
void add_detection_samples(Samples& all);
void add_recurrent_samples(Samples& all);
void add_movement_samples(Samples& all);
void add_elementwise_samples(Samples& all);
void add_reduction_samples(Samples& all);
void add_control_flow_samples(Samples& all);
void add_convolution_samples(Samples& all);
void add_image_samples(Samples& all);
void add_normalization_samples(Samples& all);

}  // namespace nnemu::test
