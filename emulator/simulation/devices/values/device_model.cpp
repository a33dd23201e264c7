#include "emulator/simulation/devices/values/device_model.h"

#include <algorithm>

#include "emulator/simulation/devices/timing/familiarity.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/devices/values/result_cache.h"

namespace nnemu {
namespace {

bool declares_its_shapes(const Model& model) {
  const auto is_known = [&](OperandIndex index) { return model.operands[index].type.has_known_size(); };
  return std::ranges::all_of(model.inputs, is_known) && std::ranges::all_of(model.outputs, is_known);
}

// Float16 cannot change the results of a quantised model, and the rounding method cannot change those of a
// float model.
bool differs_from_reference(const cpu::Numerics& device, const Model& model) {
  const cpu::Numerics numerics = device.for_model(model.relaxed);
  const bool changes_floats =
      numerics.storage != cpu::Precision::kFloat32 || numerics.accumulation != cpu::Precision::kFloat32;
  const bool changes_rounding = numerics.rounding != cpu::Rounding::kDouble;
  if (!changes_floats && !changes_rounding) return false;
  return std::ranges::any_of(model.operands, [&](const Operand& operand) {
    const OperandCode code = operand.type.code;
    const bool is_float_tensor = code == OperandCode::kTensorFloat32 || code == OperandCode::kTensorFloat16;
    // The operands of a referenced model are not examined, so any such model counts as affected.
    return operand.model || (changes_floats && is_float_tensor) || (changes_rounding && is_quantized(code));
  });
}

}  // namespace

DeviceModel::DeviceModel(const DeviceContext& device, const LatencyModel& latency, const Model& model,
                         const SourceNodes* part)
    : device_(device),
      latency_(latency.by(part != nullptr ? Route::kFramework : Route::kNnapi)),
      model_(model),
      part_(part),
      alters_values_(differs_from_reference(device.spec.numerics, model)),
      output_cache_(device.inputs_per_stream) {
  const ModelSummary summary = summary_of(model);
  has_no_values_ =
      (summary.has_extension && !device.spec.extensions.empty()) || (part != nullptr && part->lacks_kernels);
  has_custom_ = summary.has_custom;
  if (part != nullptr) {
    time_nodes();
  } else {
    time_operations();
  }
}

void DeviceModel::time_nodes() {
  const auto has_load = [](const auto& load) { return load.has_value(); };
  is_static_ = declares_its_shapes(model_) && std::ranges::all_of(ops::static_loads(model_), has_load);
  operation_times_ = latency_.nodes(*part_->graph, part_->nodes, model_.relaxed);
  add_up(operation_times_);
  is_node_timed_by_run_.resize(part_->nodes.size());
  for (const Operation& operation : model_.operations) {
    const source::NodeIndex node = part_->node_of(operation);
    const auto at =
        static_cast<std::size_t>(std::ranges::lower_bound(part_->nodes, node) - part_->nodes.begin());
    const bool by_run = is_control_flow(operation.code) && at < part_->nodes.size() &&
                        part_->nodes[at] == node && operation_times_[at].listed == nullptr;
    is_operation_timed_by_run_.push_back(by_run);
    if (by_run) is_node_timed_by_run_[at] = true;
  }
}

void DeviceModel::time_operations() {
  for (const Operation& operation : model_.operations) {
    if (operation.code == OperationCode::kCustom && unknown_cost_.empty())
      unknown_cost_ = latency_.operation(model_, operation, {}).unknown_cost;
  }
  if (!declares_its_shapes(model_)) return;

  const auto loads = ops::static_loads(model_);
  is_static_ = std::ranges::all_of(loads, [](const auto& load) { return load.has_value(); });
  if (!is_static_) return;
  add_up(latency_.operations(model_));
}

void DeviceModel::add_up(std::span<const OperationTime> times) {
  for (const OperationTime& time : times) {
    time_.add(time);
    if (unknown_cost_.empty()) unknown_cost_ = time.unknown_cost;
  }
  if (const std::optional<Accuracy>& accuracy = latency_.terms().accuracy)
    unlike_fitted_ = nnemu::unlike_fitted(*accuracy, times);
}

Status DeviceModel::add_node_times(StepTimer& timer) const {
  for (std::size_t at = 0; at < operation_times_.size(); ++at) {
    if (!is_node_timed_by_run_[at]) NNEMU_TRY(timer.add(operation_times_[at]));
  }
  timer.count_only(model_, is_operation_timed_by_run_);
  return {};
}

std::vector<OperationTime> DeviceModel::operation_times() const {
  const bool has_references = !referenced_models(model_).empty();
  const auto whole =
      has_references ? latency_.expected_times(model_) : IndexedVector<OperationIndex, double>();
  std::vector<OperationTime> times = latency_.operations(model_);
  for (const OperationIndex index : model_.operations.indices()) {
    if (is_control_flow(model_.operations[index].code)) times[position(index)] = {.compute = whole[index]};
  }
  return times;
}

RunResult DeviceModel::draw_time(Random& random, Duration deadline_in) {
  if (operation_times_.empty()) operation_times_ = operation_times();
  StepTimer timer(latency_, random, kMaximumLoopTimeout, deadline_in);
  for (const OperationTime& operation : operation_times_) {
    if (Status status = timer.add(operation); !status.ok()) return {std::move(status), timer.elapsed()};
  }
  return {{}, timer.elapsed()};
}

RunResult DeviceModel::run(const ExecuteRequest& request, Random& random,
                           std::optional<Duration> deadline_in) {
  // There is no kernel to run, so the time and shapes come from the model's declared shapes.
  if (has_no_values_ || (has_custom_ && request.timing_only)) {
    RunResult timed = draw_time(random, deadline_in.value_or(Duration::max()));
    if (!timed.status.ok()) return timed;
    RunResult result = write_zeros(request);
    result.elapsed = timed.elapsed;
    return result;
  }

  const OutputCache::Key key = OutputCache::key_with_shapes_of(request);
  const OutputCache::Entry* known = output_cache_.find(key);
  if (known != nullptr && known->fits(request.outputs) && (!deadline_in || known->elapsed < *deadline_in)) {
    known->write_to(request.outputs);
    return {{}, known->elapsed, known->shapes};
  }
  StepTimer timer(latency_, random, request.loop_timeout, deadline_in);
  if (part_ != nullptr) {
    if (Status status = add_node_times(timer); !status.ok()) return {std::move(status), timer.elapsed()};
  }
  return execute(request, key, &timer);
}

// Returns the key in the ResultCache that worlds share. All devices that use the reference's arithmetic get
// the same key.
std::vector<ContentHash> DeviceModel::shared_cache_key(const ExecuteRequest& request) {
  if (!fingerprint_) fingerprint_ = fingerprint_of(model_);
  std::vector<ContentHash> key{*fingerprint_, alters_values_
                                                  ? hash_of(device_.spec.numerics.for_model(model_.relaxed))
                                                  : ContentHash::kUnknown};
  for (const Argument& input : request.inputs)
    key.push_back(input.omitted() ? ContentHash::kUnknown : hash_of({input.data, input.length}));
  return key;
}

Status DeviceModel::compute_uncached(const ExecuteRequest& request, OutputCache::Key key) {
  ResultCache* shared = device_.result_cache;
  if (shared == nullptr || key == OutputCache::Key::kNone || has_no_values_)
    return execute(request, key, nullptr).status;

  const std::vector<ContentHash> shared_key = shared_cache_key(request);
  if (const ResultCache::Outputs outputs = shared->find(shared_key)) {
    for (std::size_t index = 0; index < outputs->size(); ++index) {
      NNEMU_ASSERT((*outputs)[index].bytes.size() <= request.outputs[index].length);
      std::ranges::copy((*outputs)[index].bytes, request.outputs[index].data);
    }
    hash_and_cache(request, key, {});
    return {};
  }
  NNEMU_TRY(execute(request, key, nullptr).status);
  const auto outputs = std::make_shared<std::vector<cpu::Tensor>>();
  for (const Argument& output : request.outputs) {
    const OperandType& type = model_.operands[model_.outputs[outputs->size()]].type;
    outputs->push_back({type, {output.data, output.data + type.bytes()}});
  }
  shared->add(shared_key, outputs);
  return {};
}

RunResult DeviceModel::execute(const ExecuteRequest& request, OutputCache::Key key, StepTimer* timer) {
  if (has_no_values_) return write_zeros(request);
  for (const Argument& output : request.outputs) {
    if (output.hash != nullptr) *output.hash = ContentHash::kUnknown;
  }
  RunResult result = run_executor(request, timer);
  if (result.status.ok()) {
    hash_and_cache(request, timer == nullptr || timer->is_repeatable() ? key : OutputCache::Key::kNone,
                   result);
  }
  return result;
}

RunResult DeviceModel::run_executor(const ExecuteRequest& request, StepTimer* timer) {
  // The executor gets a non-owning pointer, because an owning one would keep the model alive for ever.
  if (!executor_) executor_.emplace(SharedModel(SharedModel(), &model_), device_.spec.numerics);
  bindings_.clear();
  for (const std::span<const Argument> arguments : {request.inputs, request.outputs}) {
    for (const Argument& argument : arguments) {
      bindings_.push_back({argument.data, argument.length, argument.dimensions});
    }
  }
  const std::span<const cpu::Binding> bindings = bindings_;
  const std::size_t inputs = request.inputs.size();
  RunResult result{executor_->run(bindings.first(inputs), bindings.subspan(inputs), timer)};
  if (timer == nullptr) return result;
  result.elapsed = timer->elapsed();
  if (result.status.ok() || result.status.code() == ResultCode::kOutputInsufficientSize) {
    result.shapes = executor_->output_shapes();
  }
  return result;
}

RunResult DeviceModel::declared_shapes(const ExecuteRequest& request) const {
  RunResult result;
  for (std::size_t index = 0; index < request.outputs.size(); ++index) {
    const Argument& output = request.outputs[index];
    OperandType type = model_.operands[model_.outputs[index]].type;
    if (!output.omitted() && !output.dimensions->empty()) type.dimensions = *output.dimensions;
    if (!type.has_known_size()) {
      return {op_failed("the step is timed but not computed, so the shape of {} must be stated",
                        describe(model_, model_.outputs[index]))};
    }
    const bool sufficient = output.omitted() || type.bytes() <= output.length;
    if (!sufficient)
      result.status = failure(ResultCode::kOutputInsufficientSize, "output {} does not fit", index);
    result.shapes.push_back({std::move(type.dimensions), sufficient});
  }
  return result;
}

RunResult DeviceModel::write_zeros(const ExecuteRequest& request) const {
  RunResult result = declared_shapes(request);
  if (!result.status.ok()) return result;
  for (const Argument& output : request.outputs) {
    std::fill_n(output.data, output.length, std::byte{0});
    if (output.hash != nullptr) *output.hash = ContentHash::kUnknown;
  }
  return result;
}

void DeviceModel::hash_and_cache(const ExecuteRequest& request, OutputCache::Key key,
                                 const RunResult& result) {
  OutputCache::Entry entry;
  for (std::size_t index = 0; index < request.outputs.size(); ++index) {
    const Argument& output = request.outputs[index];
    if (output.omitted() || (output.hash == nullptr && key == OutputCache::Key::kNone)) continue;
    const OperandType& type = model_.operands[model_.outputs[index]].type;
    const std::size_t size =
        is_static_ ? type.bytes() : type.with_dimensions(result.shapes[index].dimensions).bytes();
    const std::span<const std::byte> bytes(output.data, size);
    const ContentHash hash = hash_of(bytes);
    if (output.hash != nullptr) *output.hash = hash;
    if (key != OutputCache::Key::kNone) entry.outputs.push_back({{bytes.begin(), bytes.end()}, hash});
  }
  if (key == OutputCache::Key::kNone) return;
  entry.shapes = result.shapes;
  entry.elapsed = result.elapsed;
  output_cache_.add(key, std::move(entry));
}

DeviceModel& DeviceModels::find(const SharedModel& model) {
  if (const auto found = entries_.find(model.get()); found != entries_.end()) {
    if (!found->second.model.expired()) return *found->second.device_model;
    entries_.erase(found);  // A new model has reused the address of a destroyed one.
  }
  // Removing dead entries only when the table has doubled keeps the amortised cost per entry constant.
  if (entries_.size() >= sweep_at_) {
    std::erase_if(entries_, [](const auto& entry) { return entry.second.model.expired(); });
    sweep_at_ = 2 * entries_.size();
  }
  Entry& entry = entries_[model.get()];
  DeviceModel& device_model = entry.device_model.emplace(device_, latency_, *model, source_nodes_of(model));
  entry.model = model;
  return device_model;
}

}  // namespace nnemu
