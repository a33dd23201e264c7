#pragma once

#include <optional>

#include "emulator/simulation/devices/memory/buffer_store.h"
#include "emulator/simulation/devices/steps/draw_ahead.h"
#include "emulator/simulation/devices/steps/job.h"
#include "emulator/simulation/devices/timing/weight_cache.h"

namespace nnemu {

// Works out how long each part of a step takes, apart from waiting, and computes the step's outputs.
class StepWork {
 public:
  StepWork(const DeviceContext& device, const LatencyModel& latency, BufferStore& buffers);

  // Fills in the dispatch and input transfer times of the job's record. Call it when the step is launched.
  void dispatch(Job& job, bool in_burst) {
    LoadedStep& step = *job.step;
    if (step.device_model == nullptr) find_device_model(step);
    StepRan& record = job.record;
    record.identity = step.identity;
    record.alters_values = step.device_model->alters_values() || step.stale_model;
    record.no_values = step.device_model->has_no_values();
    record.unknown_cost = step.device_model->unknown_cost();
    record.unlike_fitted = step.device_model->unlike_fitted();
    record.phases.dispatch = dispatch_times_.draw(step.device_model->latency().dispatch(in_burst));
    if (pays_transfer_) record.phases.transfer_in = transfer(job, job.request->inputs);
  }
  Duration draw_dispatch(bool in_burst) { return dispatch_times_.draw(latency_.dispatch(in_burst)); }

  // Fills in the remaining times. Call it when the step takes its slot. If the times depend on the step's
  // values, the values are computed now.
  void begin(Job& job) {
    const DeviceModel& device_model = *job.step->device_model;
    if (device_model.is_static() && !(job.deadline && device_.is_cpu)) {
      job.record.phases.compute = device_model.draw_time(compute_random_);
    } else {
      run_timed(job);
    }
    if (has_extras_) add_extras(job);
  }

  // Call this when the step succeeds. A step whose time is known without running it computes its values only
  // now, so that an interrupted step writes nothing.
  void end(Job& job) {
    DeviceModel& device_model = *job.step->device_model;
    if (device_.is_cpu || job.record.alters_values || job.record.no_values) record_taints(job);
    if (!device_model.is_static()) return;
    Status status =
        uses_driver_memory(*job.request) ? compute_in_buffers(job) : device_model.compute(*job.request);
    if (!status.ok()) job.status = std::move(status);
  }

  // Call this when a prepared model is freed.
  void unload(const LoadedStep& step);
  // Empties the weight memory, as a watchdog reset or the death of the driver does.
  void unload_all();

 private:
  void find_device_model(LoadedStep& step);
  static Duration transfer(const Job& job, std::span<const Argument> arguments);
  static Duration transfer_out(const Job& job);
  void add_extras(Job& job);
  void record_taints(const Job& job) const;
  void run_timed(Job& job);
  RunResult run_in_buffers(const Job& job, std::optional<Duration> deadline_in);
  Status compute_in_buffers(const Job& job);

  const DeviceContext& device_;
  const LatencyModel& latency_;
  BufferStore& buffers_;
  bool pays_transfer_;
  // True if the device has transfer times, deferred compilation, weight memory or a spread.
  bool has_extras_;
  DrawAhead dispatch_times_;
  Random compute_random_;
  DeviceModels device_models_;
  std::optional<WeightCache> weights_;
};

}  // namespace nnemu
