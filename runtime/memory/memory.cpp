#include "runtime/memory/memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <limits>

#include "runtime/memory/byte_buffer.h"

namespace nnemu {
namespace {

// Touching a mapping past the end of its file would kill the process.
bool file_holds(int fd, std::size_t offset, std::size_t size) {
  struct stat file{};
  if (fstat(fd, &file) != 0 || size > std::numeric_limits<std::size_t>::max() - offset) return false;
  return !S_ISREG(file.st_mode) || offset + size <= static_cast<std::size_t>(file.st_size);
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

}  // namespace nnemu
