#pragma once

#include <cstdint>
#include <vector>

namespace nnemu::cpu::recurrent {

// A lookup table for a 16-bit fixed-point function, built once for the process. Results have no integer bits.
class FixedTable {
 public:
  // The number of integer bits in the sums of an LSTM gate.
  static constexpr int kGateBits = 3;

  // Its argument has kGateBits integer bits.
  static const FixedTable& logistic();
  // `integer_bits` is from 0 to 6.
  static const FixedTable& tanh(int integer_bits = kGateBits);

  explicit FixedTable(std::int16_t (*function)(std::int16_t));

  // The argument must fit in 16 bits.
  std::int16_t operator()(std::int32_t argument) const {
    return results_[static_cast<std::uint16_t>(argument)];
  }

 private:
  std::vector<std::int16_t> results_;
};

}  // namespace nnemu::cpu::recurrent
