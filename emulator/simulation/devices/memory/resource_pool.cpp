#include "emulator/simulation/devices/memory/resource_pool.h"

#include <algorithm>
#include <utility>

namespace nnemu {

ResourcePool::Lease::Lease(Lease&& other) noexcept
    : pool_(std::exchange(other.pool_, nullptr)), generation_(other.generation_), bytes_(other.bytes_) {}

ResourcePool::Lease::~Lease() {
  if (pool_ == nullptr) return;
  // A client holds its object even after the driver dies, but reset() has then freed the resources.
  --pool_->totals_.live_objects;
  // reset() has already freed the resources of a process that died.
  if (!alive()) return;
  pool_->used_.memory -= bytes_;
  --pool_->used_.handles;
}

Status ResourcePool::Lease::grow_to(Bytes bytes, const Origin& origin) {
  if (position(bytes) <= bytes_) return {};
  NNEMU_TRY(pool_->take({.memory = position(bytes) - bytes_}, origin));
  bytes_ = position(bytes);
  return {};
}

ResourcePool::ResourcePool(const DeviceContext& device)
    : device_(device),
      prepare_leak_(leak_of(Call::kPrepare)),
      allocate_leak_(leak_of(Call::kAllocate)),
      execute_leak_(leak_of(Call::kExecute)) {}

ResourcePool::Amount ResourcePool::leak_of(Call call) const {
  const auto& leaks = device_.spec.resources.leaks;
  const auto found = leaks.find(std::string(name_of(call)));
  return found == leaks.end() ? Amount() : Amount{position(found->second.memory), found->second.handles};
}

Result<ResourcePool::Lease> ResourcePool::lease(Call call, Bytes bytes, const Origin& origin) {
  NNEMU_TRY(leak(call == Call::kAllocate ? allocate_leak_ : prepare_leak_, origin));
  NNEMU_TRY(take({position(bytes), 1}, origin));
  ++totals_.live_objects;
  return Lease(*this, position(bytes));
}

Status ResourcePool::leak(Amount amount, const Origin& origin) {
  NNEMU_TRY(take(amount, origin));
  leaked_.memory += amount.memory;
  leaked_.handles += amount.handles;
  totals_.leaked_memory_bytes += amount.memory;
  totals_.leaked_handles += amount.handles;
  return {};
}

Status ResourcePool::take(Amount amount, const Origin& origin) {
  // A shortage is transient if clients could end it by freeing their objects.
  const auto check = [&](std::uint64_t Amount::* kind, std::uint64_t limit, const auto& text) -> Status {
    if (amount.*kind <= limit - used_.*kind) return {};
    const bool transient = amount.*kind <= limit - leaked_.*kind;
    Status status = failure(
        transient ? ResultCode::kResourceExhaustedTransient : ResultCode::kResourceExhaustedPersistent,
        "it needs {} of its {}, but clients hold {} and it has leaked {}", text(amount.*kind), text(limit),
        text(used_.*kind - leaked_.*kind), text(leaked_.*kind));
    device_.report(DeviceIncident::Kind::kOutOfResources, origin, status.message());
    return status;
  };
  const auto as_bytes = [](std::uint64_t count) { return to_string(Bytes{count}); };
  const auto as_handles = [](std::uint64_t count) {
    return fmt::format("{} handle{}", count, count == 1 ? "" : "s");
  };
  const Resources& limits = device_.spec.resources;
  if (limits.memory) NNEMU_TRY(check(&Amount::memory, position(*limits.memory), as_bytes));
  if (limits.handles) NNEMU_TRY(check(&Amount::handles, *limits.handles, as_handles));

  used_.memory += amount.memory;
  used_.handles += amount.handles;
  totals_.peak_memory_bytes = std::max(totals_.peak_memory_bytes, used_.memory);
  totals_.peak_handles = std::max(totals_.peak_handles, used_.handles);
  return {};
}

void ResourcePool::reset() {
  ++generation_;
  used_ = {};
  leaked_ = {};
}

}  // namespace nnemu
