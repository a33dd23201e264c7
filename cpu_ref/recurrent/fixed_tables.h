#pragma once

#include <cstdint>
#include <vector>

namespace nnemu::cpu::recurrent {

// A 16-bit fixed-point function, tabulated once for the process. Results have no integer bits.
class FixedTable {
 public:
  // The integer bits of a gate's sums.
  static constexpr int kGateBits = 3;

  static const FixedTable& logistic();                          // For arguments with kGateBits.
  static const FixedTable& tanh(int integer_bits = kGateBits);  // From 0 to 6.

  explicit FixedTable(std::int16_t (*function)(std::int16_t));

  // The argument must fit in 16 bits.
  std::int16_t operator()(std::int32_t argument) const {
    return results_[static_cast<std::uint16_t>(argument)];
  }

 private:
  std::vector<std::int16_t> results_;
};

}  // namespace nnemu::cpu::recurrent
