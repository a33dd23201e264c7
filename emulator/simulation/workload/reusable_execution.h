#pragma once

#include <memory>
#include <span>
#include <vector>

#include "emulator/simulation/devices/memory/memory_contents.h"
#include "emulator/simulation/values/input_set.h"
#include "emulator/simulation/workload/workload_limits.h"
#include "runtime/execution/execution.h"

namespace nnemu {

// A reusable execution with its buffers. A stream has one for each execution that it keeps in flight.
class ReusableExecution {
 public:
  struct Options {
    Values values = Values::kAuto;
    // If true, the execution has its own input buffers instead of pointing into an InputSet.
    bool inputs_vary = false;
  };

  static Task<Result<std::unique_ptr<ReusableExecution>>> create(
      std::shared_ptr<const Compilation> compilation, const StreamSpec& stream, Options options,
      InputSet& inputs, WorkloadLimits& limits);
  ReusableExecution(WorkloadLimits& limits, const StreamSpec& stream) : reservation_(limits, stream) {}

  Execution& execution() { return *execution_; }
  InputSet& inputs() const { return *inputs_; }

  // Returns whether the buffers have the right shapes for these inputs and their outputs.
  bool can_take(InputSet& inputs) const { return &inputs == inputs_ || can_change_to(inputs); }
  // Writes other inputs into the buffers. A real application would not do this, so it takes no virtual time
  // and triggers no faults. If a fault has corrupted the current inputs, they are kept, as they would be on a
  // phone.
  void change_inputs(InputSet& inputs, const VirtualDevices& devices);

  // With `values: always`, fills the outputs with 0xff, so that an output that is never written cannot keep
  // the previous correct result.
  void poison_outputs();
  bool outputs_are_on_a_device() const { return !device_outputs_.empty(); }
  // Copies outputs from device memory to the host, as an application must before it reads them.
  Task<Status> fetch_outputs();
  std::vector<cpu::Tensor> read_outputs() const;

 private:
  bool can_change_to(InputSet& inputs) const;
  Task<Status> set_input(std::size_t index, const cpu::Tensor& input, MemoryPlace place);
  Task<Status> set_output(std::size_t index, const StreamSpec& stream);
  Task<Result<std::shared_ptr<Memory>>> allocate_for(Direction direction, std::size_t index,
                                                     const Dimensions& dimensions);

  WorkloadLimits::MemoryReservation reservation_;
  Options options_;
  InputSet* inputs_ = nullptr;
  std::shared_ptr<const Compilation> compilation_;
  std::shared_ptr<Execution> execution_;
  // Is empty if the execution points into its InputSet.
  std::vector<std::shared_ptr<Memory>> input_buffers_;
  std::vector<std::shared_ptr<Memory>> host_outputs_;
  std::vector<std::shared_ptr<Memory>> device_outputs_;
  bool timing_only_ = false;  // If true, host buffers are never touched, so they use no physical memory.
  bool outputs_sized_by_reference_ = false;
};

}  // namespace nnemu
