#include "emulator/simulation/values/first_mismatch.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "emulator/simulation/devices/source_nodes.h"
#include "emulator/simulation/devices/support/operation_matcher.h"
#include "emulator/simulation/values/difference.h"
#include "emulator/simulation/values/error_history.h"
#include "runtime/device/connection.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxKindsKept = 6;  // Each operation type that the advice tries costs one replay.

using TensorVisitor = std::function<void(const Operation&, std::size_t output, cpu::Tensor)>;

// Runs a model, and passes each result of its operations to `visit`. Results inside IF and WHILE are left
// out.
Result<std::vector<cpu::Tensor>> evaluate_watching(const SharedModel& model,
                                                   std::span<const cpu::Tensor> inputs,
                                                   const cpu::Numerics& numerics,
                                                   const TensorVisitor& visit) {
  class Watcher final : public cpu::RunObserver {
   public:
    Watcher(const Model& model, const TensorVisitor& visit) : model_(model), visit_(visit) {}

    Status operation_ran(const Model& model, OperationIndex index, const OperationView& operation,
                         std::span<std::byte* const> outputs) override {
      for (std::size_t at = 0; at < outputs.size() && &model == &model_; ++at) {
        cpu::Tensor tensor{operation.outputs[at]};
        if (outputs[at] != nullptr) tensor.bytes.assign(outputs[at], outputs[at] + tensor.type.bytes());
        visit_(model.operations[index], at, std::move(tensor));
      }
      return {};
    }

    Status loop_continues() override {
      return ++iterations_ < 1'000'000 ? Status() : op_failed("the loop does not end");
    }

   private:
    const Model& model_;
    const TensorVisitor& visit_;
    int iterations_ = 0;
  } watcher(*model, visit);
  return cpu::evaluate(model, inputs, numerics, &watcher);
}

std::string describe_difference(const Difference& difference, const cpu::Numerics& numerics) {
  if (difference.other_shape) return "its shape differs from the reference's";
  if (difference.wrong_labels > 0) {
    return fmt::format("element {} is {:.0f} where the reference has {:.0f}; labels that differ: {}",
                       difference.element, difference.actual, difference.expected, difference.wrong_labels);
  }
  std::string text = fmt::format("element {} is {:.6g} where the reference has {:.6g}", difference.element,
                                 difference.actual, difference.expected);
  if (difference.steps > 0) {
    return text + fmt::format(", {} quantisation step{} away; the device's rounding is {}", difference.steps,
                              difference.steps == 1 ? "" : "s", name_of(numerics.rounding));
  }
  if (!std::isfinite(difference.actual) && std::isfinite(difference.expected)) {
    text += fmt::format("; float16 overflows above {}", kLargestFloat16);
    if (std::abs(difference.expected) <= kLargestFloat16) text += ", as an input or a partial sum did";
  } else {
    text += fmt::format(", off by {:.3g}% of the largest magnitude in float16", 100 * difference.error);
  }
  return text;
}

void append_sentence(std::string& text, const std::string& sentence) {
  if (!sentence.empty()) text += ". " + sentence;
}

class MismatchSearch {
 public:
  MismatchSearch(const Scenario& scenario, const WrongExecution& execution)
      : scenario_(scenario), execution_(execution), block_(execution.plan.main), model_(*block_.source) {
    for (const OperationIndex index : model_.operations.indices())
      by_number_[model_.operations[index].number] = index;
  }

  ValuesMismatched run() {
    for (std::size_t at = 0; at < model_.inputs.size(); ++at)
      replayed_[model_.inputs[at]] = execution_.inputs[at];
    const auto remember = [&](const Operation& operation, std::size_t output, cpu::Tensor tensor) {
      reference_[operation.outputs[output]] = std::move(tensor);
    };
    if (evaluate_watching(block_.source, execution_.inputs, {}, remember).ok()) {
      for (const Stage& stage : block_.stages) {
        std::visit([&](const auto& either) { replay(either); }, stage);
        if (found_ && !by_arithmetic_) return *found_;
      }
    }
    if (found_) {
      append_sentence(found_->detail,
                      by_rounding_ ? history_.describe_drift() : history_.describe_headroom());
      return *found_;
    }
    // The replay matched the reference, so the device did something that its numerics do not explain.
    if (!execution_.taints.empty()) {
      const auto other = std::ranges::find_if(execution_.taints, [](const ValueTaint& each) {
        return each.cause != ValueTaint::Cause::kNumerics;
      });
      const ValueTaint& taint = other != execution_.taints.end() ? *other : execution_.taints.front();
      return blame(first_output_of(taint.step), taint.device, describe_cause(taint));
    }
    return blame(model_.outputs.front(), writer_device(model_.outputs.front()),
                 "its driver reported success but returned different values");
  }

 private:
  const ValueTaint* taint_in(const Model* step, ValueTaint::Cause cause) const {
    const auto found = std::ranges::find_if(execution_.taints, [&](const ValueTaint& taint) {
      return taint.step == step && taint.cause == cause;
    });
    return found == execution_.taints.end() ? nullptr : &*found;
  }

  void replay(const Step& step) {
    const ValueTaint* device = taint_in(step.model.get(), ValueTaint::Cause::kNumerics);
    const DeviceIndex index = device != nullptr ? device->device : step.device->index();
    const cpu::Numerics numerics = device != nullptr ? scenario_.device(index).numerics : cpu::Numerics();
    std::vector<cpu::Tensor> inputs;
    for (const BoundaryIndex input : step.inputs)
      inputs.push_back(replayed_[block_.boundaries[input].operand]);

    const bool found_before = found_.has_value();
    auto outputs = evaluate_watching(
        step.model, inputs, numerics,
        [&](const Operation& operation, std::size_t output, const cpu::Tensor& tensor) {
          inspect(source_of(operation), output, tensor, index, numerics.for_model(step.model->relaxed));
        });
    if (found_ && !found_before && !by_rounding_)
      append_sentence(found_->detail, advice_for_float16(step, inputs, numerics));
    const ValueTaint* fault = taint_in(step.model.get(), ValueTaint::Cause::kFault);
    if (fault != nullptr && !found_)
      found_ = blame(first_corrupted(step, *fault), fault->device, describe_cause(*fault));
    for (std::size_t at = 0; at < step.outputs.size(); ++at) {
      const OperandIndex operand = block_.boundaries[step.outputs[at]].operand;
      replayed_[operand] = outputs.ok() ? std::move((*outputs)[at]) : reference_[operand];
    }
  }

  // The steps inside IF and WHILE are not replayed. If one of them is tainted, the IF or WHILE operation is
  // blamed.
  void replay(const Interpreted& stage) {
    for (const Block& inner : stage.blocks) {
      for_each_stage(inner, [&](const Block&, const Stage& nested) {
        const Step* step = std::get_if<Step>(&nested);
        for (const ValueTaint& taint : execution_.taints) {
          if (found_ || step == nullptr || taint.step != step->model.get()) continue;
          found_ =
              blame(model_.operations[stage.operation].outputs.front(), taint.device, describe_cause(taint));
        }
      });
    }
    for (const OperandIndex output : model_.operations[stage.operation].outputs)
      replayed_[output] = reference_[output];
  }

  // Compares one replayed result with the reference, and sets `found_` if it is the first that is out of
  // tolerance. `operation` belongs to the whole model, and not to a step's model.
  void inspect(const Operation& operation, std::size_t output, const cpu::Tensor& tensor, DeviceIndex device,
               const cpu::Numerics& numerics) {
    const OperandIndex operand = operation.outputs[output];
    const Difference difference = compare(tensor, reference_[operand], execution_.tolerance);
    if (is_quantized(tensor.type.code)) history_.add_quantized(operation, difference);
    if (tensor.type.code == OperandCode::kTensorFloat32 && numerics.stores_float16(operation))
      history_.add_float16(describe(model_, operand), reference_[operand]);
    if (found_) return;
    if (!difference.right) {
      std::string detail = describe_difference(difference, numerics);
      if (drift_began_)
        append_sentence(detail, "The drift began at " + describe_operation(block_.source, *drift_began_));
      found_ = blame(operand, device, std::move(detail));
      by_arithmetic_ = true;
      by_rounding_ = difference.steps > 0;
    } else if (difference.steps > 0 && !drift_began_) {
      drift_began_ = by_number_.at(operation.number);
    }
  }

  // Returns the step's first operation whose result is out of tolerance.
  std::optional<Operation> first_out_of_tolerance(const Step& step, std::span<const cpu::Tensor> inputs,
                                                  const cpu::Numerics& numerics) {
    std::optional<Operation> first;
    const auto check = [&](const Operation& operation, std::size_t output, const cpu::Tensor& tensor) {
      const cpu::Tensor& reference = reference_[source_of(operation).outputs[output]];
      if (!first && !compare(tensor, reference, execution_.tolerance).right) first = operation;
    };
    // A replay that fails does not count as fixed.
    const bool ran = evaluate_watching(step.model, inputs, numerics, check).ok();
    return ran || first ? first : step.model->operations.front();
  }

  // Keeping one operation in float32 often just moves the overflow to the next one, so the advice is verified
  // by replaying.
  std::string advice_for_float16(const Step& step, std::span<const cpu::Tensor> inputs,
                                 cpu::Numerics numerics) {
    const cpu::Numerics applied = numerics.for_model(step.model->relaxed);
    if (applied.storage == cpu::Precision::kFloat32 && applied.accumulation == cpu::Precision::kFloat32)
      return {};
    std::string kinds;
    for (std::size_t kept = 0; kept <= kMaxKindsKept; ++kept) {
      const std::optional<Operation> next = first_out_of_tolerance(step, inputs, numerics);
      if (!next) return fmt::format("Keep {} in float32, which fixes this step", kinds);
      // A scenario cannot name an internal operation, so the advice names the operator that it came from.
      const std::string_view kind = is_internal(next->code)
                                        ? std::string_view(next->name).substr(0, next->name.find(':'))
                                        : name_of(next->code);
      if (std::ranges::count(numerics.keep_float32, next->code) > 0 ||
          std::ranges::count(numerics.keep_float32_operators, kind) > 0)
        break;
      if (!is_internal(next->code)) numerics.keep_float32.push_back(next->code);
      numerics.keep_float32_operators.emplace_back(kind);
      kinds += fmt::format("{}{}", kinds.empty() ? "" : ", ", kind);
    }
    return "Keep the whole step in float32, because keeping only the inaccurate operations in float32 is not "
           "enough";
  }

  // Returns the operation of the whole model from which an operation of a step's model was copied.
  const Operation& source_of(const Operation& in_step) const {
    return model_.operations[by_number_.at(in_step.number)];
  }

  std::string describe_cause(const ValueTaint& taint) const {
    if (taint.cause == ValueTaint::Cause::kFault) {
      const FaultSpec& fault = scenario_.faults[taint.fault];
      return fmt::format("a fault fired on {} ({})", fault.target ? "it" : "its step",
                         to_string(fault.effect));
    }
    if (taint.cause == ValueTaint::Cause::kStaleCache)
      return "the device ran a different model, which it loaded from a stale cache";
    if (taint.cause == ValueTaint::Cause::kCopy)
      return "a copy into or out of device memory changed the values";
    return "the device's numerics differ from the reference's";
  }

  OperandIndex first_corrupted(const Step& step, const ValueTaint& taint) const {
    const std::optional<OperationPattern>& target = scenario_.faults[taint.fault].target;
    const std::vector<OperandIndex> results =
        target ? results_of_matches(*target, step.model) : std::vector<OperandIndex>();
    if (results.empty()) return first_output_of(step.model.get());
    for (const Operation& operation : step.model->operations) {
      const auto output = std::ranges::find(operation.outputs, results.front());
      if (output != operation.outputs.end())
        return source_of(operation).outputs[output - operation.outputs.begin()];
    }
    return first_output_of(step.model.get());
  }

  OperandIndex first_output_of(const Model* step_model) const {
    for (const Stage& stage : block_.stages) {
      const Step* step = std::get_if<Step>(&stage);
      if (step != nullptr && step->model.get() == step_model)
        return block_.boundaries[step->outputs.front()].operand;
    }
    return model_.outputs.front();
  }

  OperationIndex writer_of(OperandIndex operand) const {
    const auto writes = [&](const Operation& operation) {
      return std::ranges::count(operation.outputs, operand) > 0;
    };
    return static_cast<OperationIndex>(std::ranges::find_if(model_.operations, writes) -
                                       model_.operations.begin());
  }

  DeviceIndex writer_device(OperandIndex operand) const {
    const OperationIndex writer = writer_of(operand);
    for (const Stage& stage : block_.stages) {
      const Step* step = std::get_if<Step>(&stage);
      if (step != nullptr && std::ranges::count(step->operations, writer) > 0) return step->device->index();
    }
    // This index is the CPU's, which comes after the scenario's devices.
    return static_cast<DeviceIndex>(scenario_.devices.size());
  }

  ValuesMismatched blame(OperandIndex operand, DeviceIndex device, std::string detail) const {
    return {execution_.origin, describe(model_, operand),
            describe_operation(block_.source, writer_of(operand)), device, std::move(detail)};
  }

  const Scenario& scenario_;
  const WrongExecution& execution_;
  const Block& block_;
  const Model& model_;
  std::map<std::uint32_t, OperationIndex> by_number_;
  std::map<OperandIndex, cpu::Tensor> reference_;
  std::map<OperandIndex, cpu::Tensor> replayed_;
  // The first operation whose quantised result differed from the reference while still within tolerance.
  std::optional<OperationIndex> drift_began_;
  std::optional<ValuesMismatched> found_;
  // True if a device's numerics caused the mismatch. The replay then continues, to record how the error
  // grows.
  bool by_arithmetic_ = false;
  // True if the mismatch is in a quantised tensor. Any other arithmetic mismatch is explained as a float16
  // error.
  bool by_rounding_ = false;
  ErrorHistory history_;
};

}  // namespace

ValuesMismatched find_first_mismatch(const Scenario& scenario, const WrongExecution& execution) {
  return MismatchSearch(scenario, execution).run();
}

}  // namespace nnemu
