#include "runtime/memory/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <algorithm>
#include <cstring>
#include <limits>
#include "runtime/device/connection.h"
#include "runtime/memory/byte_buffer.h"

namespace nnemu {
namespace {

// Checks the file's size, because accessing a mapping past the end of its file would raise SIGBUS.
bool file_holds(int fd, std::size_t offset, std::size_t size) {
  struct stat file{};
  if (fstat(fd, &file) != 0 || size > std::numeric_limits<std::size_t>::max() - offset) return false;
  return !S_ISREG(file.st_mode) || offset + size <= static_cast<std::size_t>(file.st_size);
}

// Checks that the two memories are compatible, and returns the shape that the destination will hold.
Result<Dimensions> check_copy(const Memory& source, const Memory& destination) {
  const auto& from = source.description();
  const auto& to = destination.description();
  if (from && !from->contents) return bad_data("the source memory is uninitialised");
  Dimensions dimensions;
  std::size_t destination_size = destination.size();
  if (to) {
    if (from && !from->type.same_elements(to->type))
      return bad_data("the two memories differ in type or quantisation");
    const auto merged = merge_dimensions(from ? *from->contents : Dimensions(), to->type.dimensions);
    if (!merged) {
      return bad_data("the source's shape {} contradicts the destination's, {}", to_string(*from->contents),
                      to_string(to->type.dimensions));
    }
    dimensions = *merged;
    destination_size = to->type.with_dimensions(dimensions).bytes();
  }
  if (source.size() != destination_size)
    return bad_data("the source holds {} bytes and the destination {}", source.size(), destination_size);
  return dimensions;
}

Task<Status> copy_bytes(const Memory& source, const Memory& destination, const Dimensions& dimensions) {
  const std::size_t size = source.size();
  const std::byte* from = source.data(Direction::kInput);
  std::byte* to = destination.data(Direction::kOutput);
  if ((from == nullptr && source.buffer() == nullptr) || (to == nullptr && destination.buffer() == nullptr)) {
    const bool through_driver = source.buffer() != nullptr || destination.buffer() != nullptr;
    co_return failure(through_driver ? ResultCode::kOpFailed : ResultCode::kUnmappable,
                      "one of the two memories cannot be mapped");
  }
  if (from != nullptr && to != nullptr) {
    std::memmove(to, from, size);
    co_return Status();
  }
  // A copy between two driver-owned memories passes through this buffer on the host.
  ByteBuffer staging;
  if (from == nullptr) {
    if (to == nullptr) staging = ByteBuffer(size);
    const std::span<std::byte> target(to != nullptr ? to : staging.data(), size);
    Status copied = co_await source.device()->copy_to(*source.buffer(), target);
    if (!copied.ok() || to != nullptr) co_return copied;
    from = staging.data();
  }
  const std::span<const std::byte> bytes(from, size);
  co_return co_await destination.device()->copy_from(*destination.buffer(), bytes, dimensions);
}

}  // namespace

Result<std::shared_ptr<Memory>> Memory::from_fd(std::size_t size, int protection, int fd,
                                                std::size_t offset) {
  if (fcntl(fd, F_GETFD) < 0) return op_failed("{} is not an open file descriptor", fd);
  auto memory = std::make_shared<Memory>();
  memory->size_ = size;
  memory->protection_ = protection;
  memory->writable_ = (protection & PROT_WRITE) != 0;
  if ((protection & (PROT_READ | PROT_WRITE)) == 0 || !file_holds(fd, offset, size)) return memory;

  // mmap() needs an offset at a page boundary, so the mapping starts this many bytes early.
  const std::size_t lead = offset % sysconf(_SC_PAGESIZE);
  const std::size_t length = size + lead;
  void* mapping = mmap(nullptr, length, protection, MAP_SHARED, fd, static_cast<off_t>(offset - lead));
  if (mapping == MAP_FAILED) return memory;
  memory->storage_.reset(mapping, [length](void* address) { munmap(address, length); });
  memory->data_ = static_cast<std::byte*>(mapping) + lead;
  return memory;
}

std::shared_ptr<Memory> Memory::on_host(std::size_t size, std::optional<Description> description) {
  const auto bytes = std::make_shared<ByteBuffer>(size);
  auto memory = std::make_shared<Memory>();
  memory->storage_ = bytes;
  memory->data_ = bytes->data();
  memory->size_ = size;
  memory->description_ = std::move(description);
  return memory;
}

std::shared_ptr<Memory> Memory::on_device(Connection& device, std::shared_ptr<DeviceBuffer> buffer,
                                          Description description) {
  auto memory = std::make_shared<Memory>();
  memory->device_ = &device;
  memory->buffer_ = std::move(buffer);
  memory->description_ = std::move(description);
  return memory;
}

std::size_t Memory::size() const {
  if (!buffer_) return size_;
  const OperandType& type = description_->type;
  return description_->contents ? type.with_dimensions(*description_->contents).bytes() : type.bytes();
}

Status Memory::check_range(std::size_t offset, std::size_t length) const {
  if (offset > size_ || length > size_ - offset) {
    return bad_data("{} bytes at offset {} do not fit in a memory of {} bytes", length, offset, size_);
  }
  if (offset == 0 && length == 0)
    return bad_data("offset and length may both be 0 only for memory from a descriptor");
  return {};
}

Result<std::shared_ptr<const Constant>> Memory::constant(std::size_t offset, std::size_t length) const {
  if (description_) return bad_data("memory from a descriptor cannot hold a constant");
  NNEMU_TRY(check_range(offset, length));
  if ((protection_ & ~(PROT_READ | PROT_WRITE)) != 0) {
    return bad_data("memory that holds a constant may have no protection but PROT_READ and PROT_WRITE");
  }
  if (data_ == nullptr) return std::shared_ptr<const Constant>();
  return Constant::view_of({data_ + offset, length}, storage_);
}

Status Memory::check_use(const MemoryRole& role, const OperandType* type, std::size_t offset,
                         std::size_t length) const {
  if (!description_) return check_range(offset, length);
  if (std::ranges::find(description_->roles, role) == description_->roles.end()) {
    return bad_data("the memory's descriptor did not name this role");
  }
  if (offset != 0 || length != 0) return bad_data("memory from a descriptor takes offset 0 and length 0");
  if (type != nullptr && !merge_dimensions(type->dimensions, description_->type.dimensions)) {
    return bad_data("the shape {} contradicts the memory's, {}", to_string(type->dimensions),
                    to_string(description_->type.dimensions));
  }
  return {};
}

void Memory::set_contents(std::optional<Dimensions> dimensions) {
  if (description_) description_->contents = std::move(dimensions);
}

Task<Status> copy_memory(std::shared_ptr<Memory> source, std::shared_ptr<Memory> destination) {
  // Copying a memory to itself moves no bytes, but like any successful copy it leaves the destination
  // initialised.
  if (source == destination) {
    if (const auto& description = source->description(); description && !description->contents) {
      source->set_contents(description->type.dimensions);
    }
    co_return Status();
  }
  const Result<Dimensions> dimensions = check_copy(*source, *destination);
  Status status = dimensions.status();
  if (status.ok()) status = co_await copy_bytes(*source, *destination, *dimensions);
  destination->set_contents(status.ok() ? std::optional(*dimensions) : std::nullopt);
  co_return status;
}

}  // namespace nnemu
