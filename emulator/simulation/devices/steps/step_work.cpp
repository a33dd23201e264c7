#include "emulator/simulation/devices/steps/step_work.h"

#include <boost/random/normal_distribution.hpp>
#include <cmath>

#include "emulator/simulation/devices/timing/step_timer.h"
#include "emulator/simulation/devices/values/value_taints.h"

namespace nnemu {

StepWork::StepWork(const DeviceContext& device, const LatencyModel& latency, BufferStore& buffers)
    : device_(device),
      latency_(latency),
      buffers_(buffers),
      pays_transfer_(latency.terms().transfer || latency.by(Route::kFramework).terms().transfer),
      has_extras_(pays_transfer_ || device.spec.weight_memory || latency.terms().spread > 0 ||
                  latency.by(Route::kFramework).terms().spread > 0 ||
                  latency.terms().compile_at == CompileAt::kFirstExecution ||
                  latency.by(Route::kFramework).terms().compile_at == CompileAt::kFirstExecution),
      dispatch_times_(device.random_for("dispatch")),
      compute_random_(device.random_for("compute")),
      device_models_(device, latency) {
  if (device.spec.weight_memory) weights_.emplace(*device.spec.weight_memory);
}

void StepWork::find_device_model(LoadedStep& step) {
  step.device_model = &device_models_.find(step.stale_model ? step.stale_model : step.model);
  step.device_model->add_user();
}

// Returns the time to copy the arguments. Those in driver memory are already on the device, and cost nothing.
Duration StepWork::transfer(const Job& job, std::span<const Argument> arguments) {
  std::size_t bytes = 0;
  for (const Argument& argument : arguments) {
    if (argument.buffer == BufferToken::kNone) bytes += argument.length;
  }
  return job.step->device_model->latency().transfer(bytes);
}

// An output of unknown size may fill only part of its buffer.
Duration StepWork::transfer_out(const Job& job) {
  if (job.shapes.empty()) return transfer(job, job.request->outputs);
  const Model& model = *job.step->model;
  std::vector<Argument> written(job.request->outputs.begin(), job.request->outputs.end());
  for (std::size_t index = 0; index < written.size(); ++index) {
    if (written[index].omitted()) continue;
    const OperandType& type = model.operands[model.outputs[index]].type;
    written[index].length = type.with_dimensions(job.shapes[index].dimensions).bytes();
  }
  return transfer(job, written);
}

void StepWork::add_extras(Job& job) {
  LoadedStep& step = *job.step;
  const Time now = device_.now();
  if (step.compile_due) step.compiled_at = saturating_add(now, *std::exchange(step.compile_due, {}));
  // An execution that starts in another slot has to wait for the same compilation.
  job.record.phases.compile = std::max(step.compiled_at, now) - now;
  if (const double spread = step.device_model->latency().terms().spread; spread > 0) {
    const double factor = std::exp(spread * boost::random::normal_distribution<>()(compute_random_));
    job.record.phases.compute =
        to_step_duration(factor * static_cast<double>(job.record.phases.compute.count()));
  }
  if (weights_) job.record.phases.reload = weights_->load(&step, step.weights);
  if (pays_transfer_ && job.status.ok()) job.record.phases.transfer_out = transfer_out(job);
}

void StepWork::record_taints(const Job& job) const {
  ValueTaints* const taints = device_.taints;
  if (taints == nullptr) return;
  const LoadedStep& step = *job.step;
  const Origin& origin = job.record.origin;
  using enum ValueTaint::Cause;
  if (step.stale_model)
    taints->add(origin, {kStaleCache, device_.index, step.model.get(), {}, step.stale_model});
  if (step.device_model->alters_values()) taints->add(origin, {kNumerics, device_.index, step.model.get()});
  if (step.device_model->has_no_values())
    taints->add(origin, {kNotComputed, device_.index, step.model.get()});
  if (device_.is_cpu) taints->cpu_computed(origin, *step.model);
}

// Times a step that needs more than a draw: either its model is not static, or it runs on the CPU with a
// deadline. A static model therefore always has a deadline here.
void StepWork::run_timed(Job& job) {
  DeviceModel& device_model = *job.step->device_model;
  std::optional<Duration> deadline_in;
  if (job.deadline && device_.is_cpu) deadline_in = *job.deadline - device_.now();

  RunResult result;
  if (device_model.is_static()) {
    result = device_model.draw_time(compute_random_, *deadline_in);
  } else if (uses_driver_memory(*job.request)) {
    result = run_in_buffers(job, deadline_in);
  } else {
    result = device_model.run(*job.request, compute_random_, deadline_in);
  }
  job.status = std::move(result.status);
  job.record.phases.compute = result.elapsed;
  job.shapes = std::move(result.shapes);
}

// An output buffer of unknown size grows to the size that the step needs. Growing takes no virtual time.
RunResult StepWork::run_in_buffers(const Job& job, std::optional<Duration> deadline_in) {
  BoundRequest bound(*job.request);
  if (Status status = bound.bind(buffers_); !status.ok()) return {std::move(status)};
  RunResult result = job.step->device_model->run(bound.request(), compute_random_, deadline_in);
  while (result.status.code() == ResultCode::kOutputInsufficientSize) {
    const Result<bool> grown = bound.grow(result.shapes);
    if (!grown.ok()) result.status = grown.status();
    if (!grown.ok() || !*grown) break;
    result = job.step->device_model->run(bound.request(), compute_random_, deadline_in);
  }
  bound.commit(result.status.ok(), result.shapes);
  return result;
}

Status StepWork::compute_in_buffers(const Job& job) {
  BoundRequest bound(*job.request);
  NNEMU_TRY(bound.bind(buffers_));
  Status status = job.step->device_model->compute(bound.request());
  bound.commit(status.ok(), {});
  return status;
}

void StepWork::unload(const LoadedStep& step) {
  if (step.device_model != nullptr) step.device_model->remove_user();
  if (weights_) weights_->evict(&step);
}

void StepWork::unload_all() {
  if (weights_) weights_->clear();
}

}  // namespace nnemu
