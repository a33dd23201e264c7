#pragma once

#include <cstdint>

#include "emulator/simulation/devices/device_context.h"

namespace nnemu {

// Accounts for the memory and handles that a driver process uses and leaks.
class ResourcePool {
 public:
  // Holds one handle and some memory, and returns them on destruction. The pool must outlive its leases.
  class Lease {
   public:
    Lease(Lease&& other) noexcept;
    Lease& operator=(Lease&&) = delete;
    ~Lease();

    // Returns false once the driver process that granted the lease has died.
    bool alive() const { return generation_ == pool_->generation_; }
    Status grow_to(Bytes bytes, const Origin& origin);

   private:
    friend ResourcePool;
    Lease(ResourcePool& pool, std::uint64_t bytes)
        : pool_(&pool), generation_(pool.generation_), bytes_(bytes) {}

    ResourcePool* pool_;  // It is null after a move.
    std::uint64_t generation_;
    std::uint64_t bytes_;
  };

  explicit ResourcePool(const DeviceContext& device);

  // Reserves resources for the object that a prepare or allocate call creates. The call's leak is charged
  // first.
  Result<Lease> lease(Call call, Bytes bytes, const Origin& origin);

  bool executions_leak() const { return execute_leak_.memory != 0 || execute_leak_.handles != 0; }
  Status leak_for_execution(const Origin& origin) { return leak(execute_leak_, origin); }

  // Frees everything, including leaks. It is called when the driver process dies.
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
  Amount used_;  // Includes what has leaked.
  Amount leaked_;
  // Counts the calls of reset(). A lease from an earlier generation is dead.
  std::uint64_t generation_ = 0;
  DeviceTotals totals_;
};

}  // namespace nnemu
