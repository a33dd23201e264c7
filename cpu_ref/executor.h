#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cpu_ref/math/numerics.h"
#include "runtime/core/status.h"
#include "runtime/model/model.h"
#include "runtime/model/output_shape.h"
#include "runtime/operations/operation_view.h"

namespace nnemu::cpu {

// The caller's buffer for one model input or output. It need not be aligned.
struct Binding {
  std::byte* data = nullptr;  // Null if omitted. Inputs are only read.
  std::size_t length = 0;
  const Dimensions* dimensions = nullptr;  // More exact than the model's. Null or empty keeps the model's.
};

// Watches a run. A failure from any call ends the run with that status, which is how time limits apply.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  // After each operation, in referenced models too, with exact shapes and all data. IF and WHILE come after
  // the operations that they ran. Operations on constants alone are reported as well.
  virtual Status operation_ran(const Model& model, OperationIndex index, const OperationView& operation,
                               std::span<std::byte* const> outputs) = 0;

  // If false, a run may leave a temporary unwritten when its only reader can do without it.
  virtual bool reads_values() const { return true; }

  virtual void loop_entered() {}
  // After each true condition, before the body.
  virtual Status loop_continues() { return {}; }
  virtual void loop_left() {}
};

// Runs one model, again and again. It plans its buffers and makes its kernels once, at the first run. The
// model must be valid; what only a run can show fails cleanly, with the operation named. One thread at a
// time. With no observer to time them, the loops of a run end after a million rounds in all.
class Executor {
 public:
  explicit Executor(SharedModel model, const Numerics& numerics = {});
  Executor(Executor&&) noexcept;
  Executor& operator=(Executor&&) noexcept;
  ~Executor();

  // After success or OUTPUT_INSUFFICIENT_SIZE, output_shapes() has an entry for each output. Runs of a model
  // with fixed shapes allocate nothing after the second. Exhausted memory is OUT_OF_MEMORY.
  Status run(std::span<const Binding> inputs, std::span<const Binding> outputs,
             RunObserver* observer = nullptr);

  const std::vector<OutputShape>& output_shapes() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace nnemu::cpu
