#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emulator/simulation/devices/memory/memory_contents.h"
#include "emulator/simulation/values/judge.h"

namespace nnemu {

class Execution;

// Passes the values of a program's executions to the judge. They are in the program's own buffers and differ
// every time, so the reference is computed only for an execution that something may have changed.
//
// A program fills and reads device memory with copies that belong to no execution, so this class tracks those
// too.
class ProgramValues {
 public:
  // If `has_mocks` is true, drivers may change values without recording a ValueTaint, so every execution is
  // compared with the reference.
  ProgramValues(const Scenario& scenario, const VirtualDevices& devices, Judge& judge, bool has_mocks);

  // Fills in the outcome, the error and whether the values were verified.
  void judge(const Execution& execution, ExecutionEnded& ended);

  // Copies memory, and notes whether the destination received what the source held.
  Task<Status> copy(std::shared_ptr<Memory> source, std::shared_ptr<Memory> destination);

 private:
  // An output in device memory whose execution was reported as ok.
  struct StoredResult {
    Origin origin;
    // The output's name, for messages.
    std::string tensor;
    cpu::Tensor reference;
    // It is true once the execution has been reported as wrong after all. All outputs of the execution share
    // this flag, so that it is reported only once.
    std::shared_ptr<bool> revised;
  };
  // Records what is known about the contents of memory that a driver owns.
  struct Contents {
    // The memory would hold these bytes if a copy had not been corrupted.
    std::optional<std::vector<std::byte>> intended;
    // It is null unless the memory holds an output of an execution that was reported as ok.
    std::shared_ptr<const StoredResult> result;
  };

  std::optional<std::span<std::byte>> bytes_of(const Value& value, const OperandType& declared) const;
  struct Arguments;
  std::optional<Arguments> read_arguments(const Execution& execution, Direction direction) const;
  bool outputs_are_usable(const Execution& execution) const;
  void add_copy_taints(const Execution& execution, std::vector<ValueTaint>& taints) const;
  std::optional<std::vector<cpu::Tensor>> compare_with_reference(const Execution& execution,
                                                                 std::span<const ValueTaint> taints,
                                                                 ExecutionEnded& ended);
  void note_results(const Execution& execution, const ExecutionEnded& ended,
                    const std::optional<std::vector<cpu::Tensor>>& reference);
  void note_copy(const std::shared_ptr<Memory>& source, const std::shared_ptr<Memory>& destination);

  const Contents* find_contents(const std::shared_ptr<Memory>& memory) const;
  void set_contents(const std::shared_ptr<Memory>& memory, Contents contents);

  const VirtualDevices& devices_;
  Judge& judge_;
  bool has_mocks_;
  // True if a fault or a mock may corrupt a copy. Otherwise copies are not tracked.
  bool watches_copies_;
  std::map<std::weak_ptr<Memory>, Contents, std::owner_less<>> contents_;
  // When `contents_` reaches this size, the entries of freed memory are removed.
  std::size_t sweep_at_ = 0;
};

}  // namespace nnemu
