#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "emulator/simulation/devices/values/value_taints.h"
#include "emulator/simulation/devices/virtual_device.h"
#include "emulator/simulation/values/difference.h"
#include "emulator/simulation/values/executed_plan.h"
#include "emulator/simulation/values/input_set.h"

namespace nnemu {

// The inputs and outputs of a successful execution, from either a stream or a program.
struct ExecutionValues {
  ExecutedPlan plan;
  std::span<const ValueTaint> taints;
  InputSet* inputs = nullptr;  // It is null if the execution's arguments can no longer be read.
  // Returns the outputs. It is called only if the verdict is not cached.
  std::function<std::vector<cpu::Tensor>()> read_outputs;
  // The outputs with their content hashes, which avoid comparing the same outputs twice. It is empty if the
  // hashes cannot be trusted.
  std::span<const Value> hashed_outputs;
};

// Decides whether results are right, for a scenario's streams and for programs alike. A client's tolerance is
// that of its stream or stage in the scenario.
//
// The functions that take an ExecutionEnded fill in its outcome, its error and whether it was verified.
class Judge {
 public:
  explicit Judge(const WorldContext& world_context);

  // Returns the taints of an execution that has ended, and removes them. Call it for failed executions too.
  std::vector<ValueTaint> take_taints(const Origin& origin, const ExecutedPlan& plan) const {
    return world_context_.taints->take(origin, plan.whole_model());
  }
  // Returns false if the execution was only timed, so that there are no values to check.
  bool has_values(std::span<const ValueTaint> taints) const {
    return world_context_.scenario.values != Values::kNever &&
           (taints.empty() || !has_taint(taints, ValueTaint::Cause::kNotComputed));
  }

  // Compares the outputs with the reference.
  void judge(const ExecutionValues& values, ExecutionEnded& ended);

  // Accepts an execution with no taint, without computing the reference, since its outputs must equal the
  // reference's. `outputs_are_usable` is the result of can_serve_as_reference() for them.
  static void accept_untainted(bool outputs_are_usable, ExecutionEnded& ended);

  // Judges what the same devices would return for more inputs, and counts the execution as wrong if any of
  // those results is. Returns the inputs that were verified.
  std::vector<InputSet*> judge_more_inputs(const ExecutionValues& values, std::span<InputSet* const> inputs,
                                           ExecutionEnded& ended);

  // Checks a result that was reported as right and has since been copied out of `device`'s memory. If the
  // copy is out of tolerance, this revises the execution's outcome and returns false.
  bool judge_copy(const Origin& origin, DeviceIndex device, const std::string& tensor,
                  const cpu::Tensor& copy, const cpu::Tensor& reference);

 private:
  Tolerance tolerance_of(ClientIndex client) const;
  void report_wrong(const ExecutedPlan& plan, std::span<const ValueTaint> taints, const InputSet& inputs,
                    ExecutionEnded& ended);

  WorldContext world_context_;
  std::vector<WorkloadClient> clients_;  // It is empty if the clients belong to a program.
  std::map<ClientIndex, int> mismatches_explained_;
};

}  // namespace nnemu
