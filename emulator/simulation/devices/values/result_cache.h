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

// Outputs that several worlds share, on any threads. The oldest make room for new ones.
//
// Which are here depends on how threads are scheduled. That reaches no report, provided that a key is made
// from all that decides the outputs, and from the bytes themselves, not from what a world believes of them.
class ResultCache {
 public:
  using Key = std::span<const ContentHash>;
  using Outputs = std::shared_ptr<const std::vector<cpu::Tensor>>;

  static constexpr std::size_t kMaxEntries = 16'384;
  static constexpr std::size_t kMaxBytes = std::size_t{256} << 20;

  // Null if they are not known.
  Outputs find(Key key) const;
  void add(Key key, const Outputs& outputs);

  // `compute` returns Outputs, which are null if it fails. A failure is not kept.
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
