#pragma once

#include <cstdint>

#include "emulator/simulation/devices/device_context.h"

namespace nnemu {

// The memory and handles of a driver's process, and those that it has lost.
class ResourcePool {
 public:
  // One handle and some memory, given back with the object. The pool must outlive it.
  class Lease {
   public:
    Lease(Lease&& other) noexcept;
    Lease& operator=(Lease&&) = delete;
    ~Lease();

    // False once the process that granted it has died.
    bool alive() const { return life_ == pool_->life_; }
    Status grow_to(Bytes bytes, const Origin& origin);

   private:
    friend ResourcePool;
    Lease(ResourcePool& pool, std::uint64_t bytes) : pool_(&pool), life_(pool.life_), bytes_(bytes) {}

    ResourcePool* pool_;  // Null once moved from.
    std::uint64_t life_;
    std::uint64_t bytes_;
  };

  explicit ResourcePool(const DeviceContext& device);

  // For the object that a prepare or allocate call makes. The call leaks first.
  Result<Lease> lease(Call call, Bytes bytes, const Origin& origin);

  bool executions_leak() const { return execute_leak_.memory != 0 || execute_leak_.handles != 0; }
  Status leak_for_execution(const Origin& origin) { return leak(execute_leak_, origin); }

  // The process dies, and the next has everything again.
  void reset();

  const DeviceTotals& totals() const { return totals_; }

 private:
  struct Amount {
    std::uint64_t memory = 0;
    std::uint64_t handles = 0;
  };

  Amount leak_of(Call call) const;
  Status leak(Amount amount, const Origin& origin);
  Status take(Amount amount, const Origin& origin);

  const DeviceContext& device_;
  Amount prepare_leak_;
  Amount allocate_leak_;
  Amount execute_leak_;
  Amount used_;  // With what has leaked.
  Amount leaked_;
  std::uint64_t life_ = 0;
  DeviceTotals totals_;
};

}  // namespace nnemu
