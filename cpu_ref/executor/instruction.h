#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cpu_ref/executor/execution_plan.h"
#include "cpu_ref/executor/value.h"

namespace nnemu::cpu {

class Context;

// One operation of a model, bound to the values that it reads and writes.
class Instruction {
 public:
  // Identifies one operation of a model, and gives what is needed to create its instruction.
  struct Site {
    Context& context;
    const Model& model;
    const ExecutionPlan& plan;
    OperationIndex index;
    IndexedVector<OperandIndex, Value>& values;
    std::span<const std::unique_ptr<Instruction>> earlier;  // The instructions of the operations before it.
  };

  explicit Instruction(const Site& site);
  Instruction(const Instruction&) = delete;
  Instruction& operator=(const Instruction&) = delete;
  virtual ~Instruction() = default;

  // Executes the operation, and then notifies the observer.
  Status run();

  const Operation& operation() const { return model_.operations[index_]; }
  OperationView view() const { return {code_, inputs_, output_types_}; }
  // Returns a number that changes whenever the types or parameters of the operation do.
  std::uint64_t revision() const { return revision_; }
  // Does the work that run() left to the last operation of a fused group.
  virtual Status compute() { return {}; }

 protected:
  struct Output {
    Value* value;
    OperandIndex index;
  };

  // `retyped` is false if the previous call succeeded and every input has the same type as it had then.
  virtual Status execute(bool retyped) = 0;

  // Sets the exact type of a result. Fails if it contradicts the model.
  Status set_output_type(std::size_t output, const OperandType& type);
  // Checks that the results which are outputs of the main model fit the caller's buffers and shapes.
  Status check_outputs_fit();
  // Assigns memory to each result, using the caller's buffer where possible.
  void place_outputs();
  // Sets the address of a result, both for later instructions and for this instruction's kernel.
  void publish(std::size_t output, const std::byte* data);

  Context& context_;
  const Model& model_;
  const OperationIndex index_;
  const OperationCode code_;
  // The frame's value for each input. run() copies their current views into inputs_.
  std::vector<const Value*> sources_;
  std::vector<OperandView> inputs_;
  std::vector<Output> outputs_;
  std::vector<OperandType> output_types_;
  std::vector<std::byte*> output_data_;
  std::uint64_t revision_ = 0;

 private:
  static constexpr std::uint64_t kNeverRan = ~std::uint64_t{0};

  [[gnu::cold]] Status explained(const Status& status) const;
  [[gnu::cold]] Status output_error() const;

  // The sum of the inputs' revisions at the last successful run. Revisions only increase, so their sum
  // changes whenever one does.
  std::uint64_t revisions_seen_ = kNeverRan;
};

// Creates the instruction for any operation except IF and WHILE.
std::unique_ptr<Instruction> make_operation_instruction(const Instruction::Site& site);
std::unique_ptr<Instruction> make_if_instruction(const Instruction::Site& site);
std::unique_ptr<Instruction> make_while_instruction(const Instruction::Site& site);

}  // namespace nnemu::cpu
