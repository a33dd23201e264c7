#include "emulator/loop/descriptor.h"

#include <fcntl.h>
#include <unistd.h>

namespace nnemu {

Descriptor::~Descriptor() {
  if (valid()) ::close(number_);
}

Descriptor Descriptor::duplicate(int number) { return Descriptor(::fcntl(number, F_DUPFD_CLOEXEC, 0)); }

}  // namespace nnemu
