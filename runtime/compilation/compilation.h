#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/compilation/cache.h"
#include "runtime/partition/partitioner.h"
#include "runtime/partition/plan.h"
#include "runtime/partition/step_roles.h"
#include "runtime/runtime.h"

namespace nnemu {

// What a compilation reports to the RuntimeObserver when it ends.
struct CompilationRecord {
  ClientIndex client = ClientIndex::kNobody;
  SharedModel model;
  Status status;
  std::shared_ptr<const Plan> plan;  // It is null if the compilation failed.
  PartitionRecord partition;
  Time began;
  Time ended;
  bool replaced_failed_plan = false;  // The whole model went to the CPU because compiling it failed.
  // The whole model went to one device without any driver being asked what it supports. That is the CPU,
  // unless skip_partitioning() was called with a named device.
  bool partitioning_off = false;
};

// Implements ANeuralNetworksCompilation, including its state checks. It must be held by a shared_ptr.
class Compilation : public std::enable_shared_from_this<Compilation> {
 public:
  // Passing `devices` makes the compilation explicit, which disables CPU fallback. The list must have passed
  // check_device_list().
  Compilation(Runtime& runtime, SharedModel model, ClientIndex client, std::vector<Connection*> devices = {});
  Compilation(const Compilation&) = delete;
  Compilation& operator=(const Compilation&) = delete;

  Status set_preference(Preference preference);
  Status set_priority(Priority priority);
  Status set_caching(CacheSettings cache);
  Status set_timeout(Duration timeout);  // A timeout of 0 means no timeout.
  Status add_extension_attribute(ExtensionAttribute attribute);

  // Notes that the application compiles again because an earlier compilation failed in this way. If the whole
  // model then goes to the CPU, that is reported as a fallback.
  void set_earlier_failure(Status failure) { earlier_failure_ = std::move(failure); }

  // Gives the whole model to the one named device, without asking what it supports.
  void skip_partitioning() { skips_partitioning_ = true; }
  // Marks this as one partition of a framework's plan, which reports all its partitions together. finish()
  // then tells the observer nothing, and numbers the steps from this position.
  void set_part_of_larger_plan(std::uint32_t first_plan_position) {
    first_plan_position_ = first_plan_position;
  }

  Task<Status> finish();

  // Returns BAD_STATE unless finish() has succeeded. plan() and step_roles() require that it has.
  Status check_usable() const;
  const Plan& plan() const { return *plan_; }
  const StepRoles& step_roles() const;
  // Returns true if the plan has operations on the CPU because compiling or connecting failed.
  bool fell_back() const { return fell_back_; }

  // The preferred alignment of an argument's buffer, and the multiple to which its length should be padded,
  // both in bytes.
  struct MemoryPreference {
    std::uint32_t alignment = 1;
    std::uint32_t padding = 1;
  };
  Result<MemoryPreference> memory_preference(Direction direction, std::size_t index) const;

  Runtime& runtime() const { return runtime_; }
  const SharedModel& model() const { return model_; }
  ClientIndex client() const { return client_; }
  const std::vector<Connection*>& named_devices() const { return devices_; }
  Preference preference() const { return preference_; }
  Priority priority() const { return priority_; }
  const std::optional<CacheSettings>& cache() const { return cache_; }
  // Returns true if the application named the devices to use.
  bool is_explicit() const { return !devices_.empty(); }
  bool allows_fallback() const;
  // Returns BAD_DATA unless the compilation names exactly one device. `what` names the feature that needs it.
  Status require_one_device(std::string_view what) const;

  // State that the executions of this compilation share. It may refer to the plan.
  struct ExecutionStore {
    virtual ~ExecutionStore() = default;
  };
  std::unique_ptr<ExecutionStore>& execution_store() const { return execution_store_; }

 private:
  Status check_unfinished() const;
  Task<Result<std::shared_ptr<Plan>>> partition_and_prepare(Deadline deadline, CompilationRecord& report);
  Task<Result<std::shared_ptr<Plan>>> prepare(std::shared_ptr<Plan> plan, Deadline deadline);
  Task<Status> prepare(const Plan& plan, Block& block, PrepareRequest& request);

  Runtime& runtime_;
  SharedModel model_;
  ClientIndex client_;
  std::vector<Connection*> devices_;
  Preference preference_ = Preference::kFastSingleAnswer;
  Priority priority_ = Priority::kMedium;
  std::optional<CacheSettings> cache_;
  Duration timeout_{};
  std::vector<ExtensionAttribute> attributes_;
  Status earlier_failure_;
  std::optional<std::uint32_t> first_plan_position_;
  bool skips_partitioning_ = false;
  bool finished_ = false;
  bool fell_back_ = false;
  std::shared_ptr<const Plan> plan_;
  mutable std::optional<StepRoles> step_roles_;
  mutable std::unique_ptr<ExecutionStore> execution_store_;
};

inline const std::vector<OperandIndex>& arguments_of(const Model& model, Direction direction) {
  return direction == Direction::kInput ? model.inputs : model.outputs;
}

// Returns BAD_DATA unless the model has that input or output.
Status check_argument_index(const Model& model, Direction direction, std::size_t index);

// Appends an attribute to the list, or returns BAD_DATA if the list already has it.
Status add_attribute(std::vector<ExtensionAttribute>& attributes, ExtensionAttribute attribute);

// Returns the deadline of work that starts now. A timeout of 0 means no deadline.
inline Deadline deadline_after(const Scheduler& scheduler, Duration timeout) {
  return timeout == Duration::zero() ? Deadline() : saturating_add(scheduler.now(), timeout);
}

}  // namespace nnemu
