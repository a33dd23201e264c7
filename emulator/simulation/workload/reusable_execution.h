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
    bool inputs_vary = false;  // It then has input buffers of its own, in place of pointing at an InputSet.
  };

  static Task<Result<std::unique_ptr<ReusableExecution>>> create(
      std::shared_ptr<const Compilation> compilation, const StreamSpec& stream, Options options,
      InputSet& inputs, WorkloadLimits& limits);
  ReusableExecution(WorkloadLimits& limits, const StreamSpec& stream) : room_(limits, stream) {}

  Execution& execution() { return *execution_; }
  InputSet& inputs() const { return *inputs_; }

  // Whether its buffers have the right shapes for these inputs and their outputs.
  bool can_take(InputSet& inputs) const { return &inputs == inputs_ || can_change_to(inputs); }
  // Puts other inputs into its buffers. This is not the application's work, so it takes no virtual time and
  // meets no faults. If a fault corrupted the present inputs, they stay, as they would on a phone.
  void change_inputs(InputSet& inputs, const VirtualDevices& devices);

  // Where stamps are not tracked, an output that nobody writes must not keep the last right answer.
  void spoil_outputs();
  bool outputs_are_on_a_device() const { return !device_outputs_.empty(); }
  // Copies those to the host, as an application must before it reads them.
  Task<Status> fetch_outputs();
  std::vector<cpu::Tensor> read_outputs() const;

 private:
  bool can_change_to(InputSet& inputs) const;
  Task<Status> set_input(std::size_t index, const cpu::Tensor& input, MemoryPlace place);
  Task<Status> set_output(std::size_t index, const StreamSpec& stream);
  Task<Result<std::shared_ptr<Memory>>> allocate_for(Direction direction, std::size_t index,
                                                     const Dimensions& dimensions);

  WorkloadLimits::Room room_;
  Options options_;
  InputSet* inputs_ = nullptr;
  std::shared_ptr<const Compilation> compilation_;
  std::shared_ptr<Execution> execution_;
  std::vector<std::shared_ptr<Memory>> input_buffers_;  // Empty if it points at its InputSet.
  std::vector<std::shared_ptr<Memory>> host_outputs_;
  std::vector<std::shared_ptr<Memory>> device_outputs_;
  bool timing_only_ = false;  // Buffers on the host are then never touched, and so take no memory.
  bool outputs_sized_by_reference_ = false;
};

}  // namespace nnemu
