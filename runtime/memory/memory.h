#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/async/task.h"
#include "runtime/device/device.h"

namespace nnemu {

class Compilation;
class Connection;

// One input or output of one compilation.
struct MemoryRole {
  std::shared_ptr<const Compilation> compilation;
  Direction direction = Direction::kInput;
  std::size_t index = 0;
  bool operator==(const MemoryRole&) const = default;
};

// ANeuralNetworksMemory: bytes that the application shares, or memory made from a descriptor, which serves
// only its declared roles and which a driver may own.
class Memory {
 public:
  // What memory from a descriptor knows about itself.
  struct Description {
    OperandType type;  // With the shape given at creation.
    std::vector<MemoryRole> roles;
    std::optional<Dimensions> contents;  // The current shape; empty while uninitialised.
  };

  // Maps the file at once. If that fails the memory still exists, and is UNMAPPABLE where it is used.
  static Result<std::shared_ptr<Memory>> from_fd(std::size_t size, int protection, int fd,
                                                 std::size_t offset);
  static std::shared_ptr<Memory> on_host(std::size_t size, std::optional<Description> description = {});
  static std::shared_ptr<Memory> on_device(Connection& device, std::shared_ptr<DeviceBuffer> buffer,
                                           Description description);

  // For driver-owned memory, the size of its current contents or else of its creation shape.
  std::size_t size() const;
  // Null if a driver owns it, or if it cannot be mapped for reading (kInput) or writing (kOutput).
  std::byte* data(Direction direction) const {
    return direction == Direction::kInput || writable_ ? data_ : nullptr;
  }
  Connection* device() const { return device_; }
  DeviceBuffer* buffer() const { return buffer_.get(); }
  const std::optional<Description>& description() const { return description_; }

  // The value for Model_setOperandValueFromMemory; null if the memory cannot be mapped. Safe from any thread.
  Result<std::shared_ptr<const Constant>> constant(std::size_t offset, std::size_t length) const;

  // BAD_DATA unless that part of this memory may serve in that role with that shape.
  Status check_use(const MemoryRole& role, const OperandType* type, std::size_t offset,
                   std::size_t length) const;

  // Records a write: the shape written, or nothing if it failed.
  void set_contents(std::optional<Dimensions> dimensions);

 private:
  Status check_range(std::size_t offset, std::size_t length) const;

  std::shared_ptr<void> storage_;
  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  bool writable_ = true;
  int protection_ = 0;
  Connection* device_ = nullptr;
  std::shared_ptr<DeviceBuffer> buffer_;
  std::optional<Description> description_;
};

// ANeuralNetworksMemory_copy.
Task<Status> copy_memory(std::shared_ptr<Memory> source, std::shared_ptr<Memory> destination);

}  // namespace nnemu
