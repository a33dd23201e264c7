#pragma once

#include <memory>
#include <vector>

#include "emulator/loop/descriptor.h"
#include "runtime/async/fence.h"

namespace nnemu {

// Pending fences that stand for descriptors which a program brought.
class OutsideFences {
 public:
  // The fence has already signalled if the descriptor has.
  SharedFence add(Descriptor descriptor);

  // Forgets the fences that nobody holds any more.
  bool any_pending() { return !watches_.empty() && prune(); }
  std::vector<std::shared_ptr<const Descriptor>> descriptors() const;

  // Signals the fences whose descriptors are ready, in the order they were added. True if there were any.
  bool signal_ready();

 private:
  struct Watch {
    std::shared_ptr<const Descriptor> descriptor;
    std::weak_ptr<Fence> fence;
  };

  bool prune();

  std::vector<Watch> watches_;
};

}  // namespace nnemu
