#pragma once

#include <list>
#include <unordered_map>

#include "emulator/scenario/device_spec.h"

namespace nnemu {

// Models on-chip memory for weights, as on an Edge TPU. A prepared model keeps as much of its weights there
// as fits, and streams the rest on every run. When the memory is full, whole models are evicted, least
// recently used first.
class WeightCache {
 public:
  using Owner = const void*;

  explicit WeightCache(const WeightMemory& spec) : spec_(spec) {}

  // Returns the time to load the weights that one run needs and that are not on the chip.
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
  std::list<Resident> residents_;  // The least recently used model comes first.
  std::unordered_map<Owner, std::list<Resident>::iterator> positions_;
};

}  // namespace nnemu
