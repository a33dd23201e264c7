#include "emulator/simulation/devices/values/device_model.h"

#include <algorithm>

#include "emulator/simulation/devices/timing/familiarity.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/devices/values/result_cache.h"
#include "emulator/simulation/devices/values/run_trace.h"
#include "emulator/simulation/devices/values/value_taints.h"

namespace nnemu {
namespace {

constexpr std::size_t kMaxTimeoutsKept = 256;

// What other worlds need in order to repeat a run of a model that is not static.
struct SharedRun {
  std::size_t bytes() const { return trace.bytes() + (outputs ? outputs->bytes() : 0); }

  RunTrace trace;
  Status status;
  std::shared_ptr<const OutputCache::Entry> outputs;  // It is null if a loop ran out of time.
};

void add_input_hashes(const ExecuteRequest& request, std::vector<ContentHash>& key) {
  for (const Argument& input : request.inputs)
    key.push_back(input.omitted() ? ContentHash::kUnknown : hash_of({input.data, input.length}));
}

// Returns a hash of all that decides whether a loop runs out of time.
ContentHash timeout_key(const ExecuteRequest& request, std::optional<Duration> deadline_in) {
  std::vector<ContentHash> key{static_cast<ContentHash>(request.loop_timeout.count()),
                               static_cast<ContentHash>(deadline_in.value_or(Duration::max()).count())};
  add_input_hashes(request, key);
  for (const std::span<const Argument> arguments : {request.inputs, request.outputs}) {
    for (const Argument& argument : arguments) {
      key.push_back(static_cast<ContentHash>(argument.length));
      if (!argument.omitted()) key.push_back(hash_of(std::as_bytes(std::span(*argument.dimensions))));
    }
  }
  return hash_of(std::as_bytes(std::span(key)));
}

void clear_outputs(const ExecuteRequest& request) {
  for (const Argument& output : request.outputs) {
    std::fill_n(output.data, output.length, std::byte{0});
    if (output.hash != nullptr) *output.hash = ContentHash::kUnknown;
  }
}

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

DeviceModel::DeviceModel(const DeviceContext& device, const LatencyModel& latency, const SharedModel& model)
    : device_(device),
      latency_(latency.by(source_nodes_of(model) != nullptr ? Route::kFramework : Route::kNnapi)),
      model_(*model),
      part_(source_nodes_of(model)),
      output_cache_(device.inputs_per_stream) {
  ResultCache* const shared = device.result_cache;
  if (shared != nullptr && shared->has_same_devices()) {
    find_shared_facts(*shared, model);
  } else {
    find_facts();
  }
  if (!facts_.is_static) list_models();
  // A fingerprint reads the weights, which a static model that is only timed has no other need for.
  if (shared == nullptr || (facts_.is_static && device.scenario.values == Values::kNever)) return;
  // The nodes identify a lowered model without any need to read it. All devices that use the reference's
  // arithmetic get the same key.
  shared_key_ = part_ != nullptr ? std::vector{shared->identity_of(part_->graph),
                                               hash_of(std::as_bytes(std::span(part_->nodes)))}
                                 : std::vector{shared->fingerprint_of(model)};
  shared_key_.push_back(facts_.alters_values ? hash_of(device.spec.numerics.for_model(model_.relaxed))
                                             : ContentHash::kUnknown);
}

void DeviceModel::find_facts() {
  const ModelSummary summary = summary_of(model_);
  facts_.alters_values = differs_from_reference(device_.spec.numerics, model_);
  facts_.has_no_values = (summary.has_extension && !device_.spec.extensions.empty()) ||
                         (part_ != nullptr && part_->lacks_kernels);
  facts_.has_custom = summary.has_custom;
  if (part_ != nullptr) {
    time_nodes();
  } else {
    time_operations();
  }
  facts_.has_pointers |= !facts_.unknown_cost.empty();
}

void DeviceModel::find_shared_facts(ResultCache& shared, const SharedModel& model) {
  const ContentHash key[] = {part_ != nullptr ? shared.identity_of(model) : shared.fingerprint_of(model),
                             static_cast<ContentHash>(device_.index)};
  if (const auto known = shared.find<ModelFacts>(key)) {
    facts_ = *known;
    return;
  }
  find_facts();
  if (!facts_.has_pointers) shared.add(key, std::make_shared<const ModelFacts>(facts_));
}

void DeviceModel::list_models() {
  models_ = referenced_models(model_);
  models_.push_back(&model_);
  has_loop_ = std::ranges::any_of(models_, [](const Model* model) {
    return std::ranges::count(model->operations, OperationCode::kWhile, &Operation::code) > 0;
  });
}

void DeviceModel::time_nodes() {
  const auto has_load = [](const auto& load) { return load.has_value(); };
  facts_.is_static = declares_its_shapes(model_) && std::ranges::all_of(ops::static_loads(model_), has_load);
  facts_.operation_times = latency_.nodes(*part_->graph, part_->nodes, model_.relaxed);
  add_up(facts_.operation_times);
  facts_.is_node_timed_by_run.resize(part_->nodes.size());
  for (const Operation& operation : model_.operations) {
    const source::NodeIndex node = part_->node_of(operation);
    const auto at =
        static_cast<std::size_t>(std::ranges::lower_bound(part_->nodes, node) - part_->nodes.begin());
    const bool by_run = is_control_flow(operation.code) && at < part_->nodes.size() &&
                        part_->nodes[at] == node && facts_.operation_times[at].listed == nullptr;
    facts_.is_operation_timed_by_run.push_back(by_run);
    if (by_run) facts_.is_node_timed_by_run[at] = true;
  }
}

void DeviceModel::time_operations() {
  for (const Operation& operation : model_.operations) {
    if (operation.code == OperationCode::kCustom && facts_.unknown_cost.empty())
      facts_.unknown_cost = latency_.operation(model_, operation, {}).unknown_cost;
  }
  if (!declares_its_shapes(model_)) return;

  const auto loads = ops::static_loads(model_);
  facts_.is_static = std::ranges::all_of(loads, [](const auto& load) { return load.has_value(); });
  if (!facts_.is_static) return;
  add_up(latency_.operations(model_));
}

void DeviceModel::add_up(std::span<const OperationTime> times) {
  for (const OperationTime& time : times) {
    facts_.time.add(time);
    facts_.has_pointers |= time.listed != nullptr;
    if (facts_.unknown_cost.empty()) facts_.unknown_cost = time.unknown_cost;
  }
  if (const std::optional<Accuracy>& accuracy = latency_.terms().accuracy)
    facts_.unlike_fitted = nnemu::unlike_fitted(*accuracy, times);
}

Status DeviceModel::add_node_times(StepTimer& timer) const {
  if (part_ == nullptr) return {};
  for (std::size_t at = 0; at < facts_.operation_times.size(); ++at) {
    if (!facts_.is_node_timed_by_run[at]) NNEMU_TRY(timer.add(facts_.operation_times[at]));
  }
  timer.count_only(model_, facts_.is_operation_timed_by_run);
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
  if (facts_.operation_times.empty()) facts_.operation_times = operation_times();
  StepTimer timer(latency_, random, kMaximumLoopTimeout, deadline_in);
  for (const OperationTime& operation : facts_.operation_times) {
    if (Status status = timer.add(operation); !status.ok()) return {std::move(status), timer.elapsed()};
  }
  return {{}, timer.elapsed()};
}

RunResult DeviceModel::run(const ExecuteRequest& request, Random& random,
                           std::optional<Duration> deadline_in) {
  // There is no kernel to run, so the time and shapes come from the model's declared shapes.
  if (facts_.has_no_values || (facts_.has_custom && request.timing_only)) {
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
  const auto timeout =
      timeouts_.empty() ? timeouts_.end() : timeouts_.find(timeout_key(request, deadline_in));
  bool is_repeatable = false;
  RunResult result = timeout != timeouts_.end()
                         ? timeout->second
                         : run_uncached(request, key, random, deadline_in, is_repeatable);
  if (!has_loop_ || result.status.code() != ResultCode::kMissedDeadlineTransient) return result;
  if (is_repeatable && timeouts_.size() < kMaxTimeoutsKept)
    timeouts_.emplace(timeout_key(request, deadline_in), result);
  // What the outputs hold must not depend on how much of the run was really computed.
  clear_outputs(request);
  return result;
}

std::vector<ContentHash> DeviceModel::shared_cache_key(const ExecuteRequest& request,
                                                       OutputCache::Key key) const {
  if (shared_key_.empty() || key == OutputCache::Key::kNone) return {};
  std::vector<ContentHash> shared_key = shared_key_;
  shared_key.push_back(static_cast<ContentHash>(key));
  // A corrupted copy keeps the content hash of its original, and must not be taken for it in another world.
  if (copies_may_be_corrupt(device_.scenario)) add_input_hashes(request, shared_key);
  return shared_key;
}

Status DeviceModel::compute_uncached(const ExecuteRequest& request, OutputCache::Key key) {
  if (facts_.has_no_values) return write_zeros(request).status;
  const std::vector<ContentHash> shared_key = shared_cache_key(request, key);
  std::shared_ptr<const OutputCache::Entry> outputs =
      shared_key.empty() ? nullptr : device_.result_cache->find<OutputCache::Entry>(shared_key);
  if (outputs) {
    outputs->write_to(request.outputs);
  } else {
    const RunResult result = execute(request, nullptr);
    NNEMU_TRY(result.status);
    outputs = hash_outputs(request, result, key != OutputCache::Key::kNone);
    if (!shared_key.empty()) device_.result_cache->add(shared_key, outputs);
  }
  output_cache_.add(key, std::move(outputs));
  return {};
}

RunResult DeviceModel::run_uncached(const ExecuteRequest& request, OutputCache::Key key, Random& random,
                                    std::optional<Duration> deadline_in, bool& is_repeatable) {
  const std::vector<ContentHash> shared_key = shared_cache_key(request, key);
  const auto shared = shared_key.empty() ? nullptr : device_.result_cache->find<SharedRun>(shared_key);
  if (shared && (!shared->outputs || shared->outputs->fits(request.outputs))) {
    // A replay that ends differently must leave the random numbers for the real run.
    Random trial_random = random;
    StepTimer timer(latency_, trial_random, request.loop_timeout, deadline_in);
    if (add_node_times(timer).ok() && shared->trace.replay(models_, timer)) {
      random = trial_random;
      is_repeatable = timer.is_repeatable();
      if (!shared->outputs) return {shared->status, timer.elapsed()};
      shared->outputs->write_to(request.outputs);
      RunResult result{{}, timer.elapsed(), shared->outputs->shapes};
      if (is_repeatable) {
        output_cache_.add(key, std::make_shared<OutputCache::Entry>(OutputCache::Entry{
                                   shared->outputs->outputs, result.shapes, result.elapsed}));
      }
      return result;
    }
  }
  StepTimer timer(latency_, random, request.loop_timeout, deadline_in);
  if (Status status = add_node_times(timer); !status.ok()) return {std::move(status), timer.elapsed()};
  RunResult result = run_and_share(request, key, shared_key, timer);
  is_repeatable = timer.is_repeatable();
  return result;
}

RunResult DeviceModel::run_and_share(const ExecuteRequest& request, OutputCache::Key key,
                                     std::span<const ContentHash> shared_key, StepTimer& timer) {
  TraceRecorder recorder(models_, timer);
  const bool records = has_loop_ || !shared_key.empty();
  RunResult result = records ? execute(request, &recorder) : execute(request, &timer);
  result.elapsed = timer.elapsed();
  std::shared_ptr<const OutputCache::Entry> outputs;
  if (result.status.ok()) {
    const bool keeps = key != OutputCache::Key::kNone && timer.is_repeatable();
    outputs = hash_outputs(request, result, keeps || !shared_key.empty());
    if (keeps) output_cache_.add(key, outputs);
  }
  if (shared_key.empty()) return result;
  if (std::optional<RunTrace> trace = std::move(recorder).finish(result.status)) {
    device_.result_cache->add(
        shared_key, std::make_shared<const SharedRun>(SharedRun{std::move(*trace), result.status, outputs}));
  }
  return result;
}

RunResult DeviceModel::execute(const ExecuteRequest& request, cpu::RunObserver* observer) {
  for (const Argument& output : request.outputs) {
    if (output.hash != nullptr) *output.hash = ContentHash::kUnknown;
  }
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
  RunResult result{executor_->run(bindings.first(inputs), bindings.subspan(inputs), observer)};
  if (!facts_.is_static &&
      (result.status.ok() || result.status.code() == ResultCode::kOutputInsufficientSize))
    result.shapes = executor_->output_shapes();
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
  if (result.status.ok()) clear_outputs(request);
  return result;
}

std::shared_ptr<const OutputCache::Entry> DeviceModel::hash_outputs(const ExecuteRequest& request,
                                                                    const RunResult& result,
                                                                    bool copies) const {
  std::vector<OutputCache::Output> copied;
  for (std::size_t index = 0; index < request.outputs.size(); ++index) {
    const Argument& output = request.outputs[index];
    if (output.omitted() || (output.hash == nullptr && !copies)) continue;
    const OperandType& type = model_.operands[model_.outputs[index]].type;
    const std::size_t size =
        facts_.is_static ? type.bytes() : type.with_dimensions(result.shapes[index].dimensions).bytes();
    const std::span<const std::byte> bytes(output.data, size);
    const ContentHash hash = hash_of(bytes);
    if (output.hash != nullptr) *output.hash = hash;
    if (copies) copied.push_back({{bytes.begin(), bytes.end()}, hash});
  }
  if (!copies) return nullptr;
  return std::make_shared<OutputCache::Entry>(
      OutputCache::Entry{std::move(copied), result.shapes, result.elapsed});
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
  DeviceModel& device_model = entry.device_model.emplace(device_, latency_, model);
  entry.model = model;
  return device_model;
}

}  // namespace nnemu
