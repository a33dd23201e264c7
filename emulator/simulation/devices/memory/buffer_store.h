#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "emulator/simulation/devices/memory/resource_pool.h"

namespace nnemu {

// The contents of one buffer that a driver owns.
struct BufferContents {
  OperandType type;  // The type given at allocation, whose size may be unknown.
  ResourcePool::Lease lease;
  std::vector<std::byte> bytes;
  ContentHash hash = ContentHash::kUnknown;
  bool initialised = false;

  Status resize(std::size_t size, const Origin& origin);
  Status read(std::span<std::byte> destination) const;
  Status write(std::span<const std::byte> source, const Dimensions& dimensions);
};

// Holds a driver's buffers by token. Tokens are never reused.
class BufferStore {
 public:
  BufferToken add(OperandType type, ResourcePool::Lease lease);
  void remove(BufferToken token) { buffers_.erase(token); }
  // Returns null if the token is unknown, or if its buffer was lost when the driver process died.
  BufferContents* find(BufferToken token);

 private:
  std::unordered_map<BufferToken, BufferContents> buffers_;
  std::uint32_t last_token_ = 0;
};

// A copy of a request in which each argument in driver memory points directly at its buffer's bytes.
class BoundRequest {
 public:
  // `request` must outlive this object.
  explicit BoundRequest(const ExecuteRequest& request) : original_(request), bound_(request) {}
  BoundRequest(const BoundRequest&) = delete;
  BoundRequest& operator=(const BoundRequest&) = delete;
  ~BoundRequest() = default;

  // Looks up the buffers, and reserves space in those of the outputs. Call it before request().
  Status bind(BufferStore& store);
  const ExecuteRequest& request() const { return bound_; }

  // Call this after OUTPUT_INSUFFICIENT_SIZE. Returns true if the outputs that were too small are driver
  // buffers and have now grown.
  Result<bool> grow(std::span<const OutputShape> shapes);
  // Marks the output buffers as initialised after a success, and as uninitialised after a failure.
  void commit(bool succeeded, std::span<const OutputShape> shapes);

 private:
  Status reserve_output(std::size_t output, const Dimensions& dimensions);

  const ExecuteRequest& original_;
  ExecuteRequest bound_;
  std::vector<Argument> inputs_;
  std::vector<Argument> outputs_;
  // The buffer of each output, or null for an output that is not in driver memory.
  std::vector<BufferContents*> written_;
};

}  // namespace nnemu
