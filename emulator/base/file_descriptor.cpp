#include "emulator/base/file_descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace nnemu {

FileDescriptor::~FileDescriptor() {
  if (valid()) ::close(number_);
}

FileDescriptor FileDescriptor::duplicate(int number) {
  return FileDescriptor(::fcntl(number, F_DUPFD_CLOEXEC, 0));
}

KeptDescriptor::KeptDescriptor(FileDescriptor descriptor)
    : descriptor_(std::move(descriptor)), file_(identify().value_or(FileId())) {}

KeptDescriptor::~KeptDescriptor() {
  if (!is_open()) descriptor_.release();
}

std::optional<KeptDescriptor::FileId> KeptDescriptor::identify() const {
  struct stat status{};
  if (!descriptor_.valid() || ::fstat(descriptor_.number(), &status) != 0) return std::nullopt;
  return FileId(status.st_dev, status.st_ino);
}

}  // namespace nnemu
