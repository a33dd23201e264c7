#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/compilation/compilation.h"
#include "runtime/execution/burst.h"
#include "runtime/execution/computation.h"
#include "runtime/execution/event.h"
#include "runtime/execution/value.h"
#include "runtime/memory/memory.h"

namespace nnemu {

// The values match the C API.
enum class DurationCode : std::int32_t {
  kOnHardware = 0,
  kInDriver = 1,
  kFencedOnHardware = 2,
  kFencedInDriver = 3
};

// Implements ANeuralNetworksExecution, including its state checks. It must be held by a shared_ptr. The
// caller keeps it alive while one of its tasks runs, except for work that returned an Event.
class Execution : public std::enable_shared_from_this<Execution> {
 public:
  // The compilation must have finished successfully.
  explicit Execution(std::shared_ptr<const Compilation> compilation);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  // Returns BAD_STATE once a computation has been started.
  Status check_preparing() const;

  // Sets an input or output. `type` may be null. A null buffer marks the argument as omitted.
  Status set_argument(Direction direction, std::size_t index, const OperandType* type, const void* buffer,
                      std::size_t length);
  Status set_argument(Direction direction, std::size_t index, const OperandType* type,
                      std::shared_ptr<Memory> memory, std::size_t offset, std::size_t length);

  Status set_measure_timing(bool measure);
  Status set_timeout(Duration timeout);  // A timeout of 0 means no timeout.
  Status set_loop_timeout(Duration timeout);
  Status set_reusable(bool reusable);
  Status enable_padding(bool enable);
  Status add_extension_attribute(ExtensionAttribute attribute);

  // Sets the number by which reports identify the next computation among those of its client.
  void set_number(std::uint64_t number);
  // Tells devices that nobody will read the outputs.
  void set_timing_only(bool timing_only);
  // Passes a content hash to drivers with every buffer. The caller guarantees that the input hashes are
  // correct, and must not modify the output buffers.
  void track_hashes(std::span<const ContentHash> input_hashes);
  // Makes the next computation read an input that was set as a pointer from another buffer of the same size.
  void move_input(std::size_t index, const std::byte* data);

  // Returns the error, if any, for which a computation would be refused. This check does not change the
  // execution's state.
  Status check_startable(const Burst* burst = nullptr) const;

  Task<Status> compute(Burst* burst = nullptr);
  Result<std::shared_ptr<Event>> start_compute();
  // Starts a fenced execution, and returns when the last step has been launched. `duration` limits the time
  // that the work may take once its dependencies have signalled, and 0 means no limit.
  Task<Result<std::shared_ptr<Event>>> start_compute_after(std::vector<std::shared_ptr<Event>> dependencies,
                                                           Duration duration);

  // Stops a hung execution from continuing if its driver ever answers, so the application can free its
  // buffers.
  void abandon() { computation_.abandon(); }

  bool in_flight() const { return state_ == State::kInFlight; }
  // Returns BAD_STATE unless the execution completed with success or OUTPUT_INSUFFICIENT_SIZE, and BAD_DATA
  // for an invalid index.
  Result<OutputShape> output_shape(std::size_t index) const;
  // Returns an empty optional if the device did not measure the duration.
  Result<std::optional<Duration>> duration(DurationCode code) const;

  // The next four functions describe the latest computation once its work has finished. Reports and the judge
  // use them.
  bool fell_back() const;
  Status outcome() const;  // It is valid even before a fenced execution's event has been waited on.
  std::span<const Value> inputs() const;
  std::span<const Value> outputs() const;
  const Compilation& compilation() const { return *compilation_; }
  const ExecutionSettings& settings() const { return settings_; }

 private:
  enum class State { kPreparing, kInFlight, kCompleted };

  Status begin(bool fenced, const Burst* burst = nullptr);
  Status fenced_status() const;
  Status complete(Status status);
  std::shared_ptr<Event> launch_in_background();
  Task<> compute_in_background(SharedFence ended, std::shared_ptr<Status> status);

  Status check_argument(Direction direction, std::size_t index, const OperandType* type, bool omitted) const;
  Status store_argument(Direction direction, std::size_t index, const OperandType* type, std::byte* data,
                        std::size_t length, const std::shared_ptr<Memory>& memory);
  Status check_arguments_are_set() const;
  Status check_input_memories() const;
  Status check_outputs_have_known_size() const;
  Status record_output_memories(Status status);

  std::shared_ptr<const Compilation> compilation_;
  std::unique_ptr<Workspace> workspace_;
  ExecutionSettings settings_;
  Computation computation_;
  State state_ = State::kPreparing;
  bool padding_enabled_ = false;
  // It is set by the first attempt to store an argument, even if the length then proves invalid.
  bool any_argument_tried_ = false;
  // True if an argument is in memory that was created from a MemoryDescriptor.
  bool uses_descriptor_memory_ = false;
  std::size_t arguments_set_ = 0;
  Status status_;
};

}  // namespace nnemu
