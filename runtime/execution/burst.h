#pragma once

#include <memory>
#include <vector>

#include "runtime/compilation/compilation.h"

namespace nnemu {

// ANeuralNetworksBurst: a channel for each driver step of a usable compilation.
class Burst {
 public:
  explicit Burst(std::shared_ptr<const Compilation> compilation);

  const Compilation& compilation() const { return *compilation_; }
  // Null where the step runs the ordinary way.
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
