#pragma once

#include <memory>
#include <vector>

#include "emulator/workload/stimulus.h"
#include "emulator/workload/workload_limits.h"
#include "runtime/execution/execution.h"

namespace nnemu {

// A reusable execution with its buffers. A stream has one for each execution that it keeps in flight.
class Lane {
 public:
  static Task<Result<std::unique_ptr<Lane>>> create(std::shared_ptr<const Compilation> compilation,
                                                    const StreamSpec& stream, Values values,
                                                    Stimulus& stimulus, WorkloadLimits& limits);
  Lane(WorkloadLimits& limits, const StreamSpec& stream) : room_(limits, stream) {}

  Execution& execution() { return *execution_; }

  // Where stamps are not tracked, an output that nobody writes must not keep the last right answer.
  void spoil_outputs();
  bool outputs_are_on_a_device() const { return !device_outputs_.empty(); }
  // Copies those to the host, as an application must before it reads them.
  Task<Status> fetch_outputs();
  std::vector<cpu::Tensor> read_outputs() const;

 private:
  Task<Status> set_input(std::size_t index, const cpu::Tensor& input, MemoryPlace place);
  Task<Status> set_output(std::size_t index, const StreamSpec& stream, Stimulus& stimulus);
  Task<Result<std::shared_ptr<Memory>>> allocate_for(Direction direction, std::size_t index,
                                                     const Dimensions& dimensions);

  WorkloadLimits::Room room_;
  std::shared_ptr<const Compilation> compilation_;
  std::shared_ptr<Execution> execution_;
  std::vector<std::shared_ptr<Memory>> host_outputs_;
  std::vector<std::shared_ptr<Memory>> device_outputs_;
  bool timing_only_ = false;  // Buffers on the host are then never touched, and so take no memory.
  bool spoils_outputs_ = false;
};

}  // namespace nnemu
