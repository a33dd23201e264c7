#include "emulator/simulation/devices/values/output_cache.h"

#include <algorithm>

#include "runtime/core/assert.h"

namespace nnemu {

bool OutputCache::Entry::fits(std::span<const Argument> arguments) const {
  return std::ranges::equal(outputs, arguments, [](const Output& output, const Argument& argument) {
    return output.bytes.size() <= argument.length;
  });
}

std::size_t OutputCache::Entry::bytes() const {
  std::size_t total = 0;
  for (const Output& output : outputs) total += output.bytes.size();
  return total;
}

OutputCache::Key OutputCache::key_with_shapes_of(const ExecuteRequest& request) {
  const Key hashes = key_of(request);
  if (hashes == Key::kNone) return hashes;
  std::uint64_t key = mix(static_cast<std::uint64_t>(hashes), request.loop_timeout.count());
  for (const std::span<const Argument> arguments : {request.inputs, request.outputs}) {
    for (const Argument& argument : arguments) {
      if (argument.omitted()) continue;
      key = mix(key, argument.dimensions->size());
      for (const std::uint32_t size : *argument.dimensions) key = mix(key, size);
    }
  }
  return Key{key};
}

void OutputCache::copy(const Output& output, const Argument& argument) {
  NNEMU_ASSERT(output.bytes.size() <= argument.length);
  std::copy_n(output.bytes.data(), output.bytes.size(), argument.data);
  if (argument.hash != nullptr) *argument.hash = output.hash;
}

const OutputCache::Entry* OutputCache::look_up(Key key) {
  const auto found = entries_.find(key);
  if (found == entries_.end()) return nullptr;
  latest_key_ = key;
  return latest_ = found->second.get();
}

void OutputCache::add(Key key, std::shared_ptr<const Entry> entry) {
  if (key == Key::kNone || entries_.contains(key)) return;
  const std::size_t bytes = entry->bytes();
  const bool is_full = entries_.size() >= kMaxEntries || bytes_ + bytes > kMaxBytes;
  if (is_full && entries_.size() >= kEntriesForEachUser * users_ + varied_entries_) {
    entries_.clear();
    bytes_ = 0;
  }
  bytes_ += bytes;
  latest_key_ = key;
  latest_ = entries_.emplace(key, std::move(entry)).first->second.get();
}

}  // namespace nnemu
