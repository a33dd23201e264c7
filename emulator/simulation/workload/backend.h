#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "emulator/models/loaded_model.h"
#include "emulator/simulation/devices/memory/memory_contents.h"
#include "emulator/simulation/devices/virtual_device.h"
#include "emulator/simulation/values/executed_plan.h"
#include "emulator/simulation/workload/workload_limits.h"
#include "runtime/compilation/cache.h"
#include "runtime/execution/event.h"
#include "runtime/runtime.h"

// The interface between a stream and what its application calls: NNAPI itself, or a framework such as TFLite.
// A Backend compiles the model to a CompiledModel, which creates ReusableExecutions. Arrivals, retries and
// judging are the stream's, and are the same for every backend.
namespace nnemu {

// The buffer size for an output whose size even the reference cannot determine.
inline constexpr std::size_t kUnknownOutputBytes = 1 << 20;
// An estimate of the memory that the runtime uses for each stage of an execution.
inline constexpr std::size_t kBytesOfBookkeeping = 512;

// An execution with its buffers. A stream has one for each execution that it keeps in flight. It must not
// outlive its CompiledModel.
class ReusableExecution {
 public:
  ReusableExecution(const ReusableExecution&) = delete;
  ReusableExecution& operator=(const ReusableExecution&) = delete;
  virtual ~ReusableExecution() = default;

  InputSet& inputs() const { return *inputs_; }
  const ExecutedPlan& plan() const { return plan_; }

  // Returns whether the buffers have the right shapes for these inputs and their outputs.
  bool can_take(InputSet& inputs) const { return &inputs == inputs_ || can_change_to(inputs); }
  // Gives the execution other inputs. A real application would not do this, so it takes no virtual time
  // and triggers no faults. If a fault has corrupted the current inputs, they are kept, as they would be on a
  // phone.
  virtual void change_inputs(InputSet& inputs) = 0;

  // Runs the model as the stream's execution of this number. Await the task immediately.
  virtual Task<Status> compute(std::uint64_t number) = 0;
  // Starts a fenced execution that waits for `after`, which may be null.
  virtual Task<Result<std::shared_ptr<Event>>> launch(std::uint64_t /*number*/,
                                                      std::shared_ptr<Event> /*after*/) {
    co_return bad_state("only NNAPI has fenced executions");
  }

  // Returns a device that owns the memory of an input or output, or null if all are on the host.
  const Connection* memory_owner() const { return memory_owner_; }
  // Returns true if the outputs are in device memory, so that fetch_outputs() must precede read_outputs().
  bool must_fetch_outputs() const { return must_fetch_outputs_; }
  // Copies outputs from device memory to the host, as an application must before it reads them.
  virtual Task<Status> fetch_outputs() { co_return Status(); }

  // The remaining functions describe the latest computation.
  virtual bool fell_back() const = 0;
  // Returns true if steps ran elsewhere than plan() says. A fallback during compilation is part of the plan.
  virtual bool fell_back_while_running() const { return false; }
  virtual std::vector<cpu::Tensor> read_outputs() const = 0;
  std::span<const Value> hashed_outputs() const { return hashed_outputs_; }

 protected:
  ReusableExecution(ExecutedPlan plan, InputSet& inputs) : plan_(plan), inputs_(&inputs) {}

  virtual bool can_change_to(InputSet& inputs) const = 0;

  // These are fields and not virtual functions because the stream reads them for every execution.
  ExecutedPlan plan_;
  InputSet* inputs_;
  std::span<const Value> hashed_outputs_;
  const Connection* memory_owner_ = nullptr;
  bool must_fetch_outputs_ = false;
};

// One compilation of a stream's model, which may have failed.
class CompiledModel {
 public:
  CompiledModel() = default;
  CompiledModel(const CompiledModel&) = delete;
  CompiledModel& operator=(const CompiledModel&) = delete;
  virtual ~CompiledModel() = default;

  // Requires that `status` is ok.
  virtual Task<Result<std::unique_ptr<ReusableExecution>>> create_execution(InputSet& inputs) = 0;

  Status status;
  // Executions that are not in flight and can be used again. They may refer to members of a derived class, so
  // its destructor must clear this list.
  std::vector<std::unique_ptr<ReusableExecution>> idle_executions;
};

// What a backend needs of its stream. All references outlive the backend.
struct BackendContext {
  WorldContext world;
  Runtime& runtime;
  const VirtualDevices& devices;
  WorkloadLimits& limits;
  const StreamSpec& stream;
  ClientIndex client{};
  std::optional<CacheSettings> cache;

  // Returns the scenario's `values`, unless the stream's model can only be timed.
  Values values() const { return stream.model->has_values() ? world.scenario.values : Values::kNever; }
};

class Backend {
 public:
  // Says whether to use the stream's own `devices` or `delegates`, or those of its `on_error`.
  enum class Targets { kUsual, kOnError };

  virtual ~Backend() = default;

  // Compiles the model and sends one CompilationEnded. If `earlier_failure` is not ok and the whole model
  // goes to the CPU, that is reported as a fallback.
  virtual Task<std::shared_ptr<CompiledModel>> compile(Targets targets, Status earlier_failure) = 0;
};

}  // namespace nnemu
