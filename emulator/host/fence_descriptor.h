#pragma once

#include "emulator/base/file_descriptor.h"
#include "runtime/async/fence.h"
#include "runtime/core/status.h"

namespace nnemu {

// Stands in for a kernel sync file: a descriptor that polls as POLLIN once signalled, as POLLERR once failed,
// and as nothing before. It is one end of a datagram socket pair, the one kind of descriptor that can be put
// in either state and that stays there when its other end is closed.
class FenceDescriptor {
 public:
  static Result<FenceDescriptor> make();

  // The program's end. Call it once.
  FileDescriptor take() { return std::move(theirs_); }
  void signal(Fence::State state) const;

 private:
  FenceDescriptor(FileDescriptor ours, FileDescriptor theirs)
      : ours_(std::move(ours)), theirs_(std::move(theirs)) {}

  KeptDescriptor ours_;
  FileDescriptor theirs_;
};

}  // namespace nnemu
