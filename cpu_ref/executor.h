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
  std::byte* data = nullptr;  // It is null if the argument is omitted. Inputs are never written.
  std::size_t length = 0;
  // It refines the model's shape. If it is null or empty, the model's shape is used.
  const Dimensions* dimensions = nullptr;
};

// Observes a run. If a call returns a failure the run ends with that status, which is how time limits work.
class RunObserver {
 public:
  virtual ~RunObserver() = default;

  // It is called after each operation with its exact shapes and data, including operations of referenced
  // models and those on constants alone. IF and WHILE are reported after the operations that they ran.
  virtual Status operation_ran(const Model& model, OperationIndex index, const OperationView& operation,
                               std::span<std::byte* const> outputs) = 0;

  // If this returns false, the executor may skip writing a temporary whose only reader does not need it.
  virtual bool reads_values() const { return true; }

  virtual void loop_entered() {}
  // It is called after each true condition of a WHILE, before its body runs.
  virtual Status loop_continues() { return {}; }
  virtual void loop_left() {}
};

// Runs a model on the CPU. The cpu_ref/ library computes every value in nnemu, both for the reference and,
// with other Numerics, for virtual devices.
//
// An executor plans its buffers and creates its kernels on the first run, and reuses them afterwards. The
// model must be valid. An error that only a run can reveal gives a failure that names the operation. Only one
// thread may use an executor at a time. Without an observer, a run fails after a million loop iterations.
class Executor {
 public:
  explicit Executor(SharedModel model, const Numerics& numerics = {});
  Executor(Executor&&) noexcept;
  Executor& operator=(Executor&&) noexcept;
  ~Executor();

  // Runs the model once. After success or OUTPUT_INSUFFICIENT_SIZE, output_shapes() has an entry for each
  // output. A model with fixed shapes allocates nothing after its second run. Returns OUT_OF_MEMORY if an
  // allocation fails.
  Status run(std::span<const Binding> inputs, std::span<const Binding> outputs,
             RunObserver* observer = nullptr);

  const std::vector<OutputShape>& output_shapes() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace nnemu::cpu
