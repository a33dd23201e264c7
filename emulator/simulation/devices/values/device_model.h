#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "emulator/simulation/devices/device_context.h"
#include "emulator/simulation/devices/source_nodes.h"
#include "emulator/simulation/devices/timing/step_timer.h"
#include "emulator/simulation/devices/values/output_cache.h"

namespace nnemu {

// The result of running a step.
struct RunResult {
  Status status;
  Duration elapsed{};
  std::vector<OutputShape> shapes;  // It is empty if the model declares all its output shapes.
};

// What a device knows about a model without running it. DeviceModel's functions describe the first fields.
struct ModelFacts {
  std::size_t bytes() const { return operation_times.size() * sizeof(OperationTime); }

  bool is_static = false;
  bool alters_values = false;
  bool has_no_values = false;
  bool has_custom = false;
  // True if a time or a name points into one world's scenario or models, so that no other world can use them.
  bool has_pointers = false;
  std::string_view unknown_cost;
  std::string unlike_fitted;
  StaticTime time;
  // The time of each node, if the model was lowered from nodes. For an NNAPI model it is the time of each
  // operation, and is filled in only when a run needs it.
  std::vector<OperationTime> operation_times;
  // A node that loops or branches at run time is timed by the operations that really run. The first list is
  // true for such nodes, by their position among the step's nodes. The second is true for their IF or WHILE
  // operations, by OperationIndex.
  std::vector<bool> is_node_timed_by_run;
  std::vector<bool> is_operation_timed_by_run;
};

// Everything that a device derives from a model: its timing, its kernels and its cached outputs. All prepared
// models for the same model share one of these. It does not own the model, so it may only be used while the
// model is alive.
class DeviceModel {
 public:
  // If the model was lowered from a file's nodes, those decide its time.
  DeviceModel(const DeviceContext& device, const LatencyModel& latency, const SharedModel& model);

  // Returns true if the model's time and shapes are known without running it.
  bool is_static() const { return facts_.is_static; }
  // Returns true if the device's numerics may give other results than the reference for this model.
  bool alters_values() const { return facts_.alters_values; }
  // Returns true if the model is timed but not computed, because it has an extension operation or a node
  // without a kernel. Its outputs are then zeros.
  bool has_no_values() const { return facts_.has_no_values; }
  // Returns the first operator whose time is unknown, or an empty string.
  std::string_view unknown_cost() const { return facts_.unknown_cost; }
  // Returns the bytes that one run moves to and from main memory. It is 0 if only a run can tell.
  double traffic() const { return facts_.time.traffic(); }
  // Returns why the model is unlike those that the device was fitted to, or an empty string.
  const std::string& unlike_fitted() const { return facts_.unlike_fitted; }
  const LatencyModel& latency() const { return latency_; }

  // Each prepared model calls add_user() at its first execution, and remove_user() when it is freed. The
  // output cache keeps more entries for each user.
  void add_user() { output_cache_.add_user(); }
  void remove_user() { output_cache_.remove_user(); }

  // Draws the time of one run. The model must be static.
  Duration draw_time(Random& random) const { return facts_.time.draw(random); }
  // Draws the time of one run without computing it. `deadline_in` is the time left, and no operation starts
  // after it. The model must be static, or one whose values are not computed.
  RunResult draw_time(Random& random, Duration deadline_in);
  // Computes the outputs of a static model, or copies them from the cache.
  Status compute(const ExecuteRequest& request) {
    if (request.timing_only) return {};
    const OutputCache::Key key = OutputCache::key_of(request);
    const OutputCache::Entry* known = output_cache_.find(key);
    if (known == nullptr) return compute_uncached(request, key);
    known->write_to(request.outputs);
    return {};
  }

  // Runs a model that is not static, which yields its values, shapes and time together.
  RunResult run(const ExecuteRequest& request, Random& random, std::optional<Duration> deadline_in);

 private:
  void find_facts();
  void find_shared_facts(ResultCache& shared, const SharedModel& model);
  void time_nodes();
  void time_operations();
  void add_up(std::span<const OperationTime> times);
  std::vector<OperationTime> operation_times() const;
  Status add_node_times(StepTimer& timer) const;
  void list_models();
  // Returns an empty key if the result cannot be shared with other worlds.
  std::vector<ContentHash> shared_cache_key(const ExecuteRequest& request, OutputCache::Key key) const;
  Status compute_uncached(const ExecuteRequest& request, OutputCache::Key key);
  RunResult run_uncached(const ExecuteRequest& request, OutputCache::Key key, Random& random,
                         std::optional<Duration> deadline_in, bool& is_repeatable);
  RunResult run_and_share(const ExecuteRequest& request, OutputCache::Key key,
                          std::span<const ContentHash> shared_key, StepTimer& timer);
  // `observer` is null for a static model, whose time has already been drawn.
  RunResult execute(const ExecuteRequest& request, cpu::RunObserver* observer);
  RunResult write_zeros(const ExecuteRequest& request) const;
  RunResult declared_shapes(const ExecuteRequest& request) const;
  // Gives the outputs their hashes. It returns a copy of them if `copies` is true, and otherwise null.
  std::shared_ptr<const OutputCache::Entry> hash_outputs(const ExecuteRequest& request,
                                                         const RunResult& result, bool copies) const;

  const DeviceContext& device_;
  const LatencyModel latency_;
  const Model& model_;
  const SourceNodes* part_;
  ModelFacts facts_;
  OutputCache output_cache_;
  // If there is a ResultCache, these are the parts of a key that stand for the model and the numerics.
  std::vector<ContentHash> shared_key_;
  // For a model that is not static, these are the models that it refers to, and then itself.
  std::vector<const Model*> models_;
  bool has_loop_ = false;
  // The runs in which a loop ran out of time, by a hash of their arguments and limits. Each may have taken
  // seconds to compute, so they are kept even for requests that have no content hashes.
  std::unordered_map<ContentHash, RunResult> timeouts_;
  std::optional<cpu::Executor> executor_;
  std::vector<cpu::Binding> bindings_;
};

// Holds a device's DeviceModel for each model. It drops the entries of models that have been destroyed.
class DeviceModels {
 public:
  DeviceModels(const DeviceContext& device, const LatencyModel& latency)
      : device_(device), latency_(latency) {}

  // The result stays valid as long as the model does.
  DeviceModel& find(const SharedModel& model);

  std::size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    std::weak_ptr<const Model> model;
    std::optional<DeviceModel> device_model;
  };

  const DeviceContext& device_;
  const LatencyModel& latency_;
  std::unordered_map<const Model*, Entry> entries_;
  std::size_t sweep_at_ = 0;
};

}  // namespace nnemu
