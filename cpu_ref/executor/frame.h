#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "cpu_ref/executor.h"
#include "cpu_ref/executor/instruction.h"

namespace nnemu::cpu {

// One model, laid out for running: a value for each operand and an instruction for each operation.
class Frame {
 public:
  // `destinations` has an entry for each output of the main model. A referenced model has none.
  Frame(Context& context, const Model& model, std::span<Destination> destinations = {});
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame() = default;

  // Gives an input the quantisation of `type` and an exact shape. Null data omits it.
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
  Status unusable_;  // Why it can never run.
};

// What the main model and all that it refers to share.
class Context {
 public:
  explicit Context(Numerics numerics) : numerics_(std::move(numerics)) {}

  const Numerics& numerics() const { return numerics_; }

  void start_run(RunObserver* watcher) {
    observer = watcher;
    calls_in_round_ = 0;
    unwatched_rounds_ = 0;
  }

  // Runs a referenced model. References have no cycles, so one frame serves every place that calls it.
  Result<const Frame*> call(const Model& model, std::span<const OperandView> arguments);
  // Fails when a loop has gone on for too long.
  Status loop_continues();

  RunObserver* observer = nullptr;
  ScratchBuffer scratch;

 private:
  Numerics numerics_;
  std::map<const Model*, Frame> frames_;
  int calls_in_round_ = 0;
  int unwatched_rounds_ = 0;
};

}  // namespace nnemu::cpu
