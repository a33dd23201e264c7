#pragma once

#include <span>
#include <vector>

#include "emulator/simulation/faults/fault_schedule.h"

namespace nnemu {

// Corrupts the outputs of one prepared model, wherever they are.
class OutputTamperer {
 public:
  // Both must outlive it.
  OutputTamperer(VirtualDevice& hardware, const FaultSchedule& schedule, const Model& model)
      : hardware_(hardware), schedule_(schedule), model_(model) {}

  // After every successful execution on which a fault fired, and after all if any fault serves stale outputs.
  void after_success(const ExecuteRequest& request, std::span<const OutputShape> shapes,
                     const FiredFaults& fired_faults);

 private:
  struct Kept {
    std::vector<std::byte> bytes;
    ContentHash hash = ContentHash::kUnknown;
  };

  std::span<std::byte> bytes_of(const Argument& output, std::size_t index,
                                std::span<const OutputShape> shapes);

  VirtualDevice& hardware_;
  const FaultSchedule& schedule_;
  const Model& model_;
  std::vector<Kept> previous_;  // What the last execution computed.
};

}  // namespace nnemu
