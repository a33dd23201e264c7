#include "emulator/simulation/devices/values/result_cache.h"

#include "emulator/simulation/devices/values/content_hash.h"

namespace nnemu {
namespace {

std::size_t bytes_in(const std::vector<cpu::Tensor>& tensors) {
  std::size_t bytes = 0;
  for (const cpu::Tensor& tensor : tensors) bytes += tensor.bytes.size();
  return bytes;
}

}  // namespace

ResultCache::Outputs ResultCache::find(Key key) const {
  const ContentHash hash = hash_of(std::as_bytes(key));
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(hash);
  return found == entries_.end() ? nullptr : found->second;
}

void ResultCache::add(Key key, const Outputs& outputs) {
  const ContentHash hash = hash_of(std::as_bytes(key));
  const std::size_t bytes = bytes_in(*outputs);
  const std::lock_guard lock(mutex_);
  if (bytes > kMaxBytes || !entries_.emplace(hash, outputs).second) return;
  oldest_first_.push_back(hash);
  bytes_ += bytes;
  while (entries_.size() > kMaxEntries || bytes_ > kMaxBytes) {
    bytes_ -= bytes_in(*entries_.extract(oldest_first_.front()).mapped());
    oldest_first_.pop_front();
  }
}

}  // namespace nnemu
