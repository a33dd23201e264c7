#pragma once

#include <memory>
#include <vector>

#include "emulator/base/file_descriptor.h"
#include "runtime/async/fence.h"

namespace nnemu {

// Tracks the pending fences that represent file descriptors passed in by a program.
class ExternalFences {
 public:
  // Returns a fence for the descriptor. It has already signalled if the descriptor is ready.
  SharedFence add(FileDescriptor descriptor);

  // Removes the fences that have signalled or have no owner any more. Returns true if any fences remain.
  bool forget_finished();
  bool any_pending() { return !watches_.empty() && forget_finished(); }
  std::vector<std::shared_ptr<const FileDescriptor>> descriptors() const;

  // Signals the fences whose descriptors are ready, in the order in which they were added. A fence fails if
  // the program has closed nnemu's duplicate of its descriptor. Returns true if any fence signalled or
  // failed.
  bool signal_ready();

 private:
  struct Watch {
    std::shared_ptr<const KeptDescriptor> kept;
    std::weak_ptr<Fence> fence;
  };

  std::vector<Watch> watches_;
};

}  // namespace nnemu
