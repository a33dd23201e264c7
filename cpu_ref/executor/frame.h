#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "cpu_ref/executor.h"
#include "cpu_ref/executor/instruction.h"

namespace nnemu::cpu {

// The run-time form of one model, with a Value for each operand and an Instruction for each operation.
class Frame {
 public:
  // `destinations` has an entry for each output of the main model. It is empty for a referenced model.
  Frame(Context& context, const Model& model, std::span<Destination> destinations = {});
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() = default;

  // Gives an input its data, its exact shape and the quantisation of `type`. Null data marks it as omitted.
  Status set_input(std::size_t input, const OperandType& type, const Dimensions& dimensions,
                   const std::byte* data);
  Status run();

  Value& input(std::size_t input) { return values_[model_.inputs[input]]; }
  const Value& output(std::size_t output) const { return values_[model_.outputs[output]]; }
  std::size_t output_count() const { return model_.outputs.size(); }

 private:
  void declare(OperandIndex index);

  const Model& model_;
  IndexedVector<OperandIndex, Value> values_;
  std::vector<OperandType> input_types_;
  IndexedVector<BufferIndex, Buffer> buffers_;
  std::vector<std::unique_ptr<Instruction>> instructions_;
  Status unusable_;  // It is a failure if the model can never run.
};

// The state that the main model and all its referenced models share.
class Context {
 public:
  explicit Context(Numerics numerics) : numerics_(std::move(numerics)) {}

  const Numerics& numerics() const { return numerics_; }

  void start_run(RunObserver* run_observer) {
    observer = run_observer;
    calls_in_iteration_ = 0;
    unobserved_iterations_ = 0;
  }

  // Runs a referenced model. References cannot form cycles, so all calls of a model can share one frame.
  Result<const Frame*> call(const Model& model, std::span<const OperandView> arguments);
  // It is called before each loop iteration, and fails if the loop has run for too long.
  Status loop_continues();

  RunObserver* observer = nullptr;
  ScratchBuffer scratch;

 private:
  Numerics numerics_;
  std::map<const Model*, Frame> frames_;
  int calls_in_iteration_ = 0;
  int unobserved_iterations_ = 0;
};

}  // namespace nnemu::cpu
