#pragma once

#include <bitset>

#include "runtime/operations/definition.h"

namespace nnemu::ops {

// The parameters of MEAN and the REDUCE operations.
struct Reduction {
  static constexpr std::size_t kMaxRank = 4;
  // The bit of each axis that is reduced is set.
  std::bitset<kMaxRank> axes;
  bool keep_dims = false;

  static Result<Reduction> decode(const OperationView& operation);
};

// The parameters of ARGMAX and ARGMIN.
struct ArgExtreme {
  std::size_t axis = 0;

  static Result<ArgExtreme> decode(const OperationView& operation);
};

struct TopK {
  std::uint32_t k = 0;

  static Result<TopK> decode(const OperationView& operation);
};

}  // namespace nnemu::ops
