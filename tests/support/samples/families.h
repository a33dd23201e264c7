#pragma once

#include "tests/support/sample.h"

// Small valid models that between them cover every operation and main type. registry.cpp calls each family.
namespace nnemu::test {

const Samples& all_samples();

// One line for each family.

}  // namespace nnemu::test
