#pragma once

#include <memory>
#include <vector>

#include "runtime/compilation/compilation.h"

namespace nnemu {

// Implements ANeuralNetworksBurst. It holds a driver burst for each step of a finished compilation.
class Burst {
 public:
  explicit Burst(std::shared_ptr<const Compilation> compilation);

  const Compilation& compilation() const { return *compilation_; }
  // Returns null if the step runs without a burst.
  DeviceBurst* channel(const Step& step) const { return channels_[step.number].get(); }

  // A burst serves one computation at a time.
  bool busy() const { return busy_; }
  void set_busy(bool busy) { busy_ = busy; }

 private:
  std::shared_ptr<const Compilation> compilation_;
  std::vector<std::shared_ptr<DeviceBurst>> channels_;
  bool busy_ = false;
};

}  // namespace nnemu
