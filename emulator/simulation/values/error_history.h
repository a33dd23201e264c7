#pragma once

#include <string>
#include <vector>

#include "emulator/simulation/values/difference.h"

namespace nnemu {

inline constexpr double kLargestFloat16 = 65504;

// What a replay saw of each tensor in turn, which shows how a numerical error came about.
class ErrorHistory {
 public:
  void add_quantized(const Operation& operation, const Difference& difference);
  // For a tensor that its device stores as float16.
  void add_float16(std::string tensor, const cpu::Tensor& reference);

  // Each is a sentence without its full stop, or empty if there is nothing to say.
  std::string describe_drift() const;
  std::string describe_headroom() const;

 private:
  struct Drift {
    std::uint32_t operation = 0;
    double steps = 0;
  };
  struct Reach {
    std::string tensor;
    double magnitude = 0;
  };

  std::vector<Drift> drift_;
  std::vector<Reach> reaches_;
};

}  // namespace nnemu
