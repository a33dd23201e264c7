#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <span>
#include <unordered_map>
#include <vector>

#include "cpu_ref/tensor.h"
#include "runtime/device/request.h"

namespace nnemu {

// A thread-safe cache of outputs that several worlds share. When it is full, the oldest entries are evicted.
//
// Its contents depend on thread scheduling. That cannot affect any report, provided that each key covers
// everything that determines the outputs, and is computed from the actual bytes and not from the hashes that
// a world has tracked.
class ResultCache {
 public:
  using Key = std::span<const ContentHash>;
  using Outputs = std::shared_ptr<const std::vector<cpu::Tensor>>;

  static constexpr std::size_t kMaxEntries = 16'384;
  static constexpr std::size_t kMaxBytes = std::size_t{256} << 20;

  // Returns null on a miss.
  Outputs find(Key key) const;
  void add(Key key, const Outputs& outputs);

  // `compute` returns Outputs, which are null if it fails. Failures are not cached.
  Outputs find_or_compute(Key key, const auto& compute) {
    if (Outputs known = find(key)) return known;
    Outputs computed = compute();
    if (computed) add(key, computed);
    return computed;
  }

 private:
  mutable std::mutex mutex_;
  std::unordered_map<ContentHash, Outputs> entries_;
  std::deque<ContentHash> oldest_first_;
  std::size_t bytes_ = 0;
};

}  // namespace nnemu
