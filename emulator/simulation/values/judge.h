#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "emulator/simulation/devices/values/value_taints.h"
#include "emulator/simulation/devices/virtual_device.h"
#include "emulator/simulation/values/difference.h"
#include "emulator/simulation/values/input_set.h"
#include "runtime/partition/plan.h"

namespace nnemu {

// What a successful execution was given and what it returned, whoever started it.
struct ExecutionValues {
  const Plan& plan;
  std::span<const ValueTaint> taints;
  InputSet* inputs = nullptr;  // Null if its arguments can no longer be read.
  // It is called only if the verdict is not known already.
  std::function<std::vector<cpu::Tensor>()> read_outputs;
  // If the stamps of these can be trusted, they save comparing the same outputs again. Otherwise it is empty.
  std::span<const Value> hashed_outputs;
};

// Decides whether results are right, for a scenario's streams and for programs alike. A client's tolerance is
// that of its stream in the scenario.
//
// The functions that take an ExecutionEnded fill in its outcome, its error and whether it was verified.
class Judge {
 public:
  explicit Judge(const WorldContext& world_context) : world_context_(world_context) {}

  // Returns the taints of an execution that has ended, and forgets them. Call it after failures too.
  std::vector<ValueTaint> take_taints(const Origin& origin, const Plan& plan) const {
    return world_context_.taints->take(origin, *plan.main.source);
  }
  // False if the execution was only timed, so that there is nothing to judge.
  bool has_values(std::span<const ValueTaint> taints) const {
    return world_context_.scenario.values != Values::kNever &&
           (taints.empty() || !has_taint(taints, ValueTaint::Cause::kNotComputed));
  }

  // Compares the outputs with the reference.
  void judge(const ExecutionValues& values, ExecutionEnded& ended);

  // For an execution with no taint, whose outputs are what the reference would give, so that computing the
  // reference can be saved. `outputs_are_usable` is whether they can serve as a reference.
  static void accept_untainted(bool outputs_are_usable, ExecutionEnded& ended);

  // Judges what the same devices would return for more inputs, and counts the execution as wrong if any of
  // those results is. Returns the inputs that were verified.
  std::vector<InputSet*> judge_more_inputs(const ExecutionValues& values, std::span<InputSet* const> inputs,
                                           ExecutionEnded& ended);

  // For a result that was reported as right, and has since been copied out of `device`'s memory. If the copy
  // is out of tolerance, this revises the execution's outcome and returns false.
  bool judge_copy(const Origin& origin, DeviceIndex device, const std::string& tensor,
                  const cpu::Tensor& copy, const cpu::Tensor& reference);

 private:
  Tolerance tolerance_of(ClientIndex client) const;
  void report_wrong(const Plan& plan, std::span<const ValueTaint> taints, const InputSet& inputs,
                    ExecutionEnded& ended);

  WorldContext world_context_;
  std::map<ClientIndex, int> mismatches_explained_;
};

}  // namespace nnemu
