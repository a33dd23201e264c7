#pragma once

#include <random>

#include "tests/support/sample.h"

namespace nnemu::test {

// The sample with one thing changed at random: a size, a parameter, a quantisation, the values of a tensor,
// or whether it is constant. The result need not be valid. Its outputs have types, but no shapes or values.
Sample varied(Sample sample, std::mt19937& random);

// The operation and its inputs, for a failure's message.
std::string describe(const Sample& sample);

}  // namespace nnemu::test
