#pragma once

#include <string>
#include <vector>

#include "emulator/simulation/values/difference.h"

namespace nnemu {

inline constexpr double kLargestFloat16 = 65504;

// Records the error in each tensor during a replay, to show how a numerical error built up.
class ErrorHistory {
 public:
  // Records the error in a quantised result. Results are ignored until the first one that has an error.
  void add_quantized(const Operation& operation, const Difference& difference);
  // Records the largest magnitude of a tensor that its device stores as float16.
  void add_float16(std::string tensor, const cpu::Tensor& reference);

  // These return a sentence without its full stop, or an empty string if there is nothing to report. The
  // first shows how the quantisation error grows through the model. The second names the tensors that come
  // closest to the largest float16, or exceed it.
  std::string describe_drift() const;
  std::string describe_headroom() const;

 private:
  // The largest error in one result, in quantisation steps. `operation` is an Operation::number.
  struct Drift {
    std::uint32_t operation = 0;
    double steps = 0;
  };
  struct Peak {
    std::string tensor;
    double magnitude = 0;
  };

  std::vector<Drift> drift_;
  std::vector<Peak> peaks_;
};

}  // namespace nnemu
