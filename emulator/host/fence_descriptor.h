#pragma once

#include "emulator/base/file_descriptor.h"
#include "runtime/async/fence.h"
#include "runtime/core/status.h"

namespace nnemu {

// Emulates a kernel sync file. The descriptor polls as POLLIN once the fence has signalled, as POLLERR once
// it has failed, and as not ready before. It is one end of a datagram socket pair, because that is the only
// kind of descriptor that can be put in either state and that keeps the state when its other end is closed.
class FenceDescriptor {
 public:
  static Result<FenceDescriptor> make();

  // Returns the program's end of the socket pair. Call it only once.
  FileDescriptor take() { return std::move(theirs_); }
  void signal(Fence::State state) const;

 private:
  FenceDescriptor(FileDescriptor ours, FileDescriptor theirs)
      : ours_(std::move(ours)), theirs_(std::move(theirs)) {}

  KeptDescriptor ours_;
  FileDescriptor theirs_;
};

}  // namespace nnemu
