#pragma once

#include <random>

#include "tests/support/sample.h"

namespace nnemu::test {

// Returns the sample with one random change: to a size, a parameter, a quantisation, a tensor's values, or
// whether a tensor is constant. The result may be invalid. Its outputs have types but no shapes or values.
Sample varied(Sample sample, std::mt19937& random);

// Describes the operation and its inputs for a failure message.
std::string describe(const Sample& sample);

}  // namespace nnemu::test
