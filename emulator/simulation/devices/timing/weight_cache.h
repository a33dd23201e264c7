#pragma once

#include <list>
#include <unordered_map>

#include "emulator/scenario/device_spec.h"

namespace nnemu {

// On-chip memory for weights, as on an Edge TPU. A prepared model keeps as much there as fits, and streams
// the rest on every run. Room is made by evicting whole models, the least recently used first.
class WeightCache {
 public:
  using Owner = const void*;

  explicit WeightCache(const WeightMemory& spec) : spec_(spec) {}

  // The time to bring in what one run needs and the memory lacks.
  Duration load(Owner owner, Bytes weights);
  void evict(Owner owner);
  void clear();

 private:
  struct Resident {
    Owner owner;
    std::uint64_t bytes;
  };

  WeightMemory spec_;
  std::uint64_t used_ = 0;
  std::list<Resident> residents_;  // The least recently used first.
  std::unordered_map<Owner, std::list<Resident>::iterator> places_;
};

}  // namespace nnemu
