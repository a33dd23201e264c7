#pragma once

#include "tests/support/sample.h"

// Returns small valid models that together cover every operation and main type.
namespace nnemu::test {

const Samples& all_samples();

// Each of these adds the samples of one family. registry.cpp calls them all.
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
