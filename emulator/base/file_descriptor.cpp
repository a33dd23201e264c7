#include "emulator/base/file_descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace nnemu {

Descriptor::~Descriptor() {
  if (valid()) ::close(number_);
}

Descriptor Descriptor::duplicate(int number) { return Descriptor(::fcntl(number, F_DUPFD_CLOEXEC, 0)); }

KeptDescriptor::KeptDescriptor(Descriptor descriptor)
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
