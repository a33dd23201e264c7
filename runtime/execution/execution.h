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

// The values are the C API's.
enum class DurationCode : std::int32_t {
  kOnHardware = 0,
  kInDriver = 1,
  kFencedOnHardware = 2,
  kFencedInDriver = 3
};

// ANeuralNetworksExecution, with its state rules. Always held by a shared_ptr, and kept by the caller while a
// task of it runs; an event keeps it by itself.
class Execution : public std::enable_shared_from_this<Execution> {
 public:
  // The compilation must be usable.
  explicit Execution(std::shared_ptr<const Compilation> compilation);
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution();

  // BAD_STATE once a computation has been asked for.
  Status check_preparing() const;

  // `type` may be null. A null buffer marks the argument omitted.
  Status set_argument(Direction direction, std::size_t index, const OperandType* type, const void* buffer,
                      std::size_t length);
  Status set_argument(Direction direction, std::size_t index, const OperandType* type,
                      std::shared_ptr<Memory> memory, std::size_t offset, std::size_t length);

  Status set_measure_timing(bool measure);
  Status set_timeout(Duration timeout);  // 0 is none.
  Status set_loop_timeout(Duration timeout);
  Status set_reusable(bool reusable);
  Status enable_padding(bool enable);
  Status add_extension_attribute(ExtensionAttribute attribute);

  // Which execution of its client the next computation is, for reports.
  void set_number(std::uint64_t number);
  // Tells devices that nobody will read the outputs.
  void set_timing_only(bool timing_only);
  // Passes stamps along with every buffer. The caller vouches for each input's, and leaves outputs untouched.
  void track_hashes(std::span<const ContentHash> input_hashes);

  // The refusals that leave the execution as it was.
  Status check_startable(const Burst* burst = nullptr) const;

  Task<Status> compute(Burst* burst = nullptr);
  Result<std::shared_ptr<Event>> start_compute();
  // Ends when the last step has been launched. A duration of 0 is none.
  Task<Result<std::shared_ptr<Event>>> start_compute_after(std::vector<std::shared_ptr<Event>> dependencies,
                                                           Duration duration);

  // After a hang, when the application may free its buffers: should the driver ever answer, nothing follows.
  void abandon() { computation_.abandon(); }

  bool in_flight() const { return state_ == State::kInFlight; }
  // BAD_STATE unless it has completed with success or OUTPUT_INSUFFICIENT_SIZE; BAD_DATA for a bad index.
  Result<OutputShape> output_shape(std::size_t index) const;
  // Empty if the device did not measure it.
  Result<std::optional<Duration>> duration(DurationCode code) const;

  // For reports and judging, about the latest computation, once its work has ended.
  bool fell_back() const;
  Status outcome() const;  // Even before a fenced one's event is waited on.
  std::span<const Value> inputs() const;
  std::span<const Value> outputs() const;
  const Compilation& compilation() const { return *compilation_; }

 private:
  enum class State { kPreparing, kInFlight, kCompleted };

  Status begin(bool fenced, const Burst* burst = nullptr);
  Status fenced_status() const;
  Status complete(Status status);
  std::shared_ptr<Event> launch_in_background();
  Task<> compute_in_background(SharedFence ended, std::shared_ptr<Status> status);

  Status check_argument(Direction direction, std::size_t index, const OperandType* type, bool omitted) const;
  Status place_argument(Direction direction, std::size_t index, const OperandType* type, std::byte* data,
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
  bool any_argument_tried_ = false;
  bool uses_descriptor_memory_ = false;
  std::size_t arguments_set_ = 0;
  Status status_;
};

}  // namespace nnemu
