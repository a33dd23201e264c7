#pragma once

#include <memory>
#include <vector>

#include "emulator/base/file_descriptor.h"
#include "runtime/async/fence.h"

namespace nnemu {

// Pending fences that stand for descriptors which a program brought.
class OutsideFences {
 public:
  // The fence has already signalled if the descriptor has.
  SharedFence add(FileDescriptor descriptor);

  // Forgets the fences that have signalled or that nobody holds any more. True if any remain.
  bool forget_finished();
  bool any_pending() { return !watches_.empty() && forget_finished(); }
  std::vector<std::shared_ptr<const FileDescriptor>> descriptors() const;

  // Signals the fences whose descriptors are ready, in the order they were added. A fence fails if the
  // program has closed our descriptor. True if any fence signalled or failed.
  bool signal_ready();

 private:
  struct Watch {
    std::shared_ptr<const KeptDescriptor> kept;
    std::weak_ptr<Fence> fence;
  };

  std::vector<Watch> watches_;
};

}  // namespace nnemu
