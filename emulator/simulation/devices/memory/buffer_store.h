#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "emulator/simulation/devices/memory/resource_pool.h"

namespace nnemu {

// What one driver-owned buffer holds.
struct BufferContents {
  OperandType type;  // As allocated, so its size may be unknown.
  ResourcePool::Lease lease;
  std::vector<std::byte> bytes;
  ContentHash hash = ContentHash::kUnknown;
  bool initialised = false;

  Status resize(std::size_t size, const Origin& origin);
  Status read(std::span<std::byte> destination) const;
  Status write(std::span<const std::byte> source, const Dimensions& dimensions);
};

// A driver's buffers by token. A token is never used twice.
class BufferStore {
 public:
  BufferToken add(OperandType type, ResourcePool::Lease lease);
  void remove(BufferToken token) { buffers_.erase(token); }
  // Null if there is none, or if it died with an earlier process.
  BufferContents* find(BufferToken token);

 private:
  std::unordered_map<BufferToken, BufferContents> buffers_;
  std::uint32_t last_token_ = 0;
};

// A request in which every driver-owned argument points at its buffer's bytes.
class BoundRequest {
 public:
  // The request must outlive it.
  explicit BoundRequest(const ExecuteRequest& request) : original_(request), bound_(request) {}
  BoundRequest(const BoundRequest&) = delete;
  BoundRequest& operator=(const BoundRequest&) = delete;
  ~BoundRequest() = default;

  Status bind(BufferStore& store);
  const ExecuteRequest& request() const { return bound_; }

  // After OUTPUT_INSUFFICIENT_SIZE. True if buffers were what was too small, and they have grown.
  Result<bool> grow(std::span<const OutputShape> shapes);
  // Marks the output buffers as written, or as spoilt.
  void commit(bool succeeded, std::span<const OutputShape> shapes);

 private:
  Status make_room(std::size_t output, const Dimensions& dimensions);

  const ExecuteRequest& original_;
  ExecuteRequest bound_;
  std::vector<Argument> inputs_;
  std::vector<Argument> outputs_;
  std::vector<BufferContents*> written_;  // For each output; null unless it is driver-owned.
};

}  // namespace nnemu
