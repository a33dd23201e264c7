#pragma once

#include <span>
#include <vector>

#include "emulator/base/random.h"
#include "emulator/scenario/fault_spec.h"
#include "emulator/simulation/faults/fault_schedule.h"

namespace nnemu {

// Corrupts the values of one tensor of any type. Corrupt::kStale replaces them with `previous`, padded with
// zeros.
void corrupt(Corrupt kind, const OperandType& type, std::span<std::byte> bytes, Random& random,
             std::span<const std::byte> previous = {});

// Corrupts the outputs of one prepared model, whether they are in host memory or in driver memory.
class OutputCorrupter {
 public:
  // The arguments must outlive this object.
  OutputCorrupter(VirtualDevice& hardware, const FaultSchedule& schedule, const Model& model)
      : hardware_(hardware), schedule_(schedule), model_(model) {}

  // Call this after every successful execution on which a fault fired. If any fault returns stale outputs,
  // call it after every successful execution.
  void after_success(const ExecuteRequest& request, std::span<const OutputShape> shapes,
                     const FiredFaults& fired_faults);

 private:
  struct SavedOutput {
    std::vector<std::byte> bytes;
    ContentHash hash = ContentHash::kUnknown;
  };

  // Computes the step again, and corrupts the fault's target operands as they are written.
  void rerun_with_corrupt_operators(const ExecuteRequest& request, std::span<const OutputShape> shapes,
                                    const FiredFaults& fired_faults);
  // Returns the bytes of output `index`, limited to its shape if `shapes` has one. With no shapes, it works
  // for an input too.
  std::span<std::byte> bytes_of(const Argument& output, std::size_t index,
                                std::span<const OutputShape> shapes);

  VirtualDevice& hardware_;
  const FaultSchedule& schedule_;
  const Model& model_;
  std::vector<SavedOutput> previous_;  // The outputs of the previous execution.
};

}  // namespace nnemu
