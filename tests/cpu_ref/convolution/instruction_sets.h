#pragma once

#include <gtest/gtest.h>

#include <functional>

namespace nnemu::test {

// Runs a check with each instruction set that this processor has. If `is_8_bit` is true, it also runs it with
// the 8-bit kernels of the other instruction sets, under emulation. Returns the first failure.
::testing::AssertionResult on_every_instruction_set(bool is_8_bit,
                                                    const std::function<::testing::AssertionResult()>& check);

}  // namespace nnemu::test
