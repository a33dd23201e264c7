#include "emulator/simulation/devices/timing/weight_cache.h"

#include "emulator/simulation/devices/timing/latency_model.h"

namespace nnemu {

Duration WeightCache::load(Owner owner, Bytes weights) {
  const std::uint64_t kept = position(std::min(weights, spec_.size));
  std::uint64_t missing = position(weights);
  if (const auto found = positions_.find(owner); found != positions_.end()) {
    residents_.splice(residents_.end(), residents_, found->second);
    missing -= kept;
  } else if (kept > 0) {
    while (used_ + kept > position(spec_.size)) evict(residents_.front().owner);
    positions_[owner] = residents_.insert(residents_.end(), {owner, kept});
    used_ += kept;
  }
  return to_duration(time_to_move(static_cast<double>(missing), spec_.reload));
}

void WeightCache::evict(Owner owner) {
  const auto found = positions_.find(owner);
  if (found == positions_.end()) return;
  used_ -= found->second->bytes;
  residents_.erase(found->second);
  positions_.erase(found);
}

void WeightCache::clear() {
  positions_.clear();
  residents_.clear();
  used_ = 0;
}

}  // namespace nnemu
