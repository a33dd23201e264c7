#include "emulator/host/fence_descriptor.h"

#include <sys/socket.h>

#include <cerrno>
#include <system_error>

namespace nnemu {
namespace {

void send_a_byte(const FileDescriptor& from) { ::send(from.number(), "", 1, MSG_DONTWAIT | MSG_NOSIGNAL); }

}  // namespace

Result<FenceDescriptor> FenceDescriptor::make() {
  int ends[2];
  if (::socketpair(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) != 0) {
    return op_failed("cannot make a descriptor for the fence: {}", std::generic_category().message(errno));
  }
  FenceDescriptor made{FileDescriptor(ends[0]), FileDescriptor(ends[1])};
  // This byte is never read. signal() needs it to be pending in order to report a failure.
  send_a_byte(made.theirs_);
  return made;
}

void FenceDescriptor::signal(Fence::State state) const {
  if (!ours_.is_open()) return;
  if (state == Fence::State::kSignalled) return send_a_byte(ours_.descriptor());
  // Disconnecting while the byte from the program's end is unread resets that end, which then polls as
  // POLLERR.
  const sockaddr nowhere{.sa_family = AF_UNSPEC};
  static_cast<void>(::connect(ours_.descriptor().number(), &nowhere, sizeof nowhere));
}

}  // namespace nnemu
