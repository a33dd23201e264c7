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

// Implements ANeuralNetworksMemory. It is either memory that the application shares, or memory created from a
// descriptor. The second kind can be used only in its declared roles, and a driver may own it.
class Memory {
 public:
  // The metadata of memory that was created from a descriptor.
  struct Description {
    OperandType type;  // It has the shape that was given at creation.
    std::vector<MemoryRole> roles;
    std::optional<Dimensions> contents;  // The current shape, or empty while uninitialised.
  };

  // Maps the file immediately. If mapping fails the memory is still created, and using it gives UNMAPPABLE.
  static Result<std::shared_ptr<Memory>> from_fd(std::size_t size, int protection, int fd,
                                                 std::size_t offset);
  static std::shared_ptr<Memory> on_host(std::size_t size, std::optional<Description> description = {});
  static std::shared_ptr<Memory> on_device(Connection& device, std::shared_ptr<DeviceBuffer> buffer,
                                           Description description);

  // Returns the size in bytes. For driver-owned memory, that is the size of its current contents, or of its
  // initial shape if it is uninitialised.
  std::size_t size() const;
  // Returns null if a driver owns the memory, or if it is not mapped for reading (kInput) or writing
  // (kOutput).
  std::byte* data(Direction direction) const {
    return direction == Direction::kInput || writable_ ? data_ : nullptr;
  }
  // These two return null unless a driver owns the memory.
  Connection* device() const { return device_; }
  DeviceBuffer* buffer() const { return buffer_.get(); }
  const std::optional<Description>& description() const { return description_; }

  // Returns the value for ANeuralNetworksModel_setOperandValueFromMemory, or null if the memory is not
  // mapped. It is thread-safe.
  Result<std::shared_ptr<const Constant>> constant(std::size_t offset, std::size_t length) const;

  // Returns BAD_DATA unless that range of this memory can be used in that role with that shape.
  Status check_use(const MemoryRole& role, const OperandType* type, std::size_t offset,
                   std::size_t length) const;

  // Records the shape that was written. An empty optional marks the memory as uninitialised.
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

// Implements ANeuralNetworksMemory_copy.
Task<Status> copy_memory(std::shared_ptr<Memory> source, std::shared_ptr<Memory> destination);

}  // namespace nnemu
