#include "emulator/simulation/devices/virtual_device.h"

#include <algorithm>

#include "emulator/simulation/devices/cache/cache_file.h"
#include "emulator/simulation/devices/driver_process.h"
#include "emulator/simulation/devices/source_nodes.h"
#include "emulator/simulation/devices/support/support_answer.h"

namespace nnemu {
namespace {

using Prepared = std::shared_ptr<PreparedModel>;

bool takes_same_arguments(const Model& a, const Model& b) {
  const auto same = [&](OperandIndex in_a, OperandIndex in_b) {
    const OperandType& first = a.operands[in_a].type;
    const OperandType& second = b.operands[in_b].type;
    return first.code == second.code && first.dimensions == second.dimensions;
  };
  return std::ranges::equal(a.inputs, b.inputs, same) && std::ranges::equal(a.outputs, b.outputs, same);
}

StepIdentity identity_of(const PrepareRequest& request) {
  if (const SourceNodes* part = source_nodes_of(request.model))
    return {request.plan_position, part->nodes.size(), part->node(part->nodes.front()).operator_name};
  const Model& model = *request.model;
  return {request.plan_position, model.operations.size(), kind_of(model.operations.front())};
}

class VirtualDriver final : public VirtualDevice {
 public:
  VirtualDriver(const WorldContext& world_context, DeviceIndex index)
      : process_(std::make_shared<DriverProcess>(world_context, index)),
        device_(process_->context),
        random_(device_.random_for("prepare")) {}

  Answer<DeviceProperties> connect(std::function<void()>) override {
    const DeviceSpec& spec = device_.spec;
    DeviceProperties properties{spec.name, spec.version, spec.type, spec.feature_level, spec.performance};
    for (const ExtensionSpec& declared : spec.extensions) properties.extensions.push_back(declared.extension);
    if (caches()) properties.cache_files.model = 1;
    return {.value = std::move(properties)};
  }

  void when_running(std::function<void()> callback) override { callback(); }

  DriverStatus wait(Reply<Answer<Nothing>> reply) override { return answer(reply, {}); }

  DriverStatus supported_operations(const SharedModel& model,
                                    Reply<Answer<std::vector<bool>>> reply) override {
    return answer(reply,
                  {.value = support_answer(device_.scenario, device_.index, model, device_.result_cache)});
  }

  DriverStatus prepare(const PrepareRequest& request, Reply<Answer<Prepared>> reply) override {
    const ModelSummary summary = summary_as_compiled(request.model);
    if (!summary.mappable) return reject(reply, op_failed("the memory of a constant cannot be mapped"));
    const LatencyModel latency = latency_for(request);
    LoadedStep step{.model = request.model, .priority = request.priority, .weights = summary.weights};
    Duration time = latency.terms().prepare.draw(random_) + latency.size_dependent_compile_time(summary);
    if (latency.terms().compile_at == CompileAt::kFirstExecution) step.compile_due = std::exchange(time, {});
    return load(request, std::move(step), time, cache_file(request), std::move(reply));
  }

  DriverStatus prepare_from_cache(const PrepareRequest& request, Reply<Answer<Prepared>> reply) override {
    const std::string* file = cache_file(request);
    if (file == nullptr) return reject(reply, op_failed("the driver does not support caching"));
    Result<LoadedStep> step = read_step(*file, request);
    if (!step.ok()) return reject(reply, step.status());
    const LatencyModel latency = latency_for(request);
    const std::optional<Distribution>& stated = latency.terms().prepare_from_cache;
    const Duration time = stated ? stated->draw(random_) : Duration::zero();
    return load(request, std::move(*step), time, nullptr, std::move(reply));
  }

  DriverStatus allocate(const AllocateRequest& request,
                        Reply<Answer<std::shared_ptr<DeviceBuffer>>> reply) override {
    if (device_.is_cpu && !request.type.has_known_size()) {
      return reject(reply, op_failed("it cannot allocate memory of unknown size"));
    }
    auto lease = process_->resources.lease(Call::kAllocate, Bytes{request.type.bytes()}, request.origin);
    if (!lease.ok()) return reject(reply, lease.status());
    return answer(reply, {.value = make_buffer(process_, request.type, std::move(*lease))});
  }

  void occupy(const Origin& origin, Priority priority, Duration length,
              Reply<Answer<ExecutionResult>> reply) override {
    process_->runner.occupy(origin, priority, length, std::move(reply));
  }

  void hang(const Origin& origin, Priority priority, std::function<void(DriverStatus)> reply) override {
    process_->runner.hang(origin, priority, std::move(reply));
  }

  bool stall(const ExecuteRequest& request) override { return process_->runner.stall(request); }

  std::span<std::byte> buffer_bytes(BufferToken token) override {
    BufferContents* contents = process_->buffers.find(token);
    if (contents == nullptr) return {};
    contents->hash = ContentHash::kUnknown;
    return contents->bytes;
  }

  void kill() override {
    ++process_->deaths;
    process_->runner.drop_all();
    process_->resources.reset();
  }

  std::string describe_work(const std::function<std::string(const Origin&)>& describe) const override {
    return process_->runner.slots().describe(describe);
  }

  DeviceTotals totals() const override {
    DeviceTotals totals = process_->resources.totals();
    totals.energy_joules = process_->runner.physical_state().energy_joules();
    totals.still_held = process_->runner.still_held();
    return totals;
  }

 private:
  template <class T>
  static DriverStatus answer(const Reply<Answer<T>>& reply, Answer<T> answer) {
    reply(std::move(answer));
    return DriverStatus::kNone;
  }

  template <class T>
  static DriverStatus reject(const Reply<Answer<T>>& reply, const Status& status) {
    return answer(reply, answer_for<T>(status));
  }

  LatencyModel latency_for(const PrepareRequest& request) const {
    return process_->latency.by(source_nodes_of(request.model) != nullptr ? Route::kFramework
                                                                          : Route::kNnapi);
  }

  bool caches() const {
    return device_.spec.caching != Caching::kOff && device_.spec.feature_level >= FeatureLevel::k3;
  }

  // Returns the path of the request's cache file, or null if the request has none or the driver does not
  // cache.
  const std::string* cache_file(const PrepareRequest& request) const {
    return caches() && !request.cache.model.empty() ? request.cache.model.data() : nullptr;
  }

  Result<LoadedStep> read_step(const std::string& file, const PrepareRequest& request) const {
    const Result<SharedModel> cached = read_cache_file(file, device_.spec, request.model);
    if (!cached.ok()) {
      device_.report(DeviceIncident::Kind::kDamagedCache, request.origin, cached.status().message());
      return cached.status();
    }
    LoadedStep step{.model = request.model,
                    .priority = request.priority,
                    .weights = summary_as_compiled(*cached).weights};
    if (*cached == request.model) return step;

    const bool detects = device_.spec.caching == Caching::kChecksModel;
    const Status stale = op_failed("the cache token matched, but the model did not; the driver {}",
                                   detects ? "detected this and rejected the cache" : "runs the old model");
    device_.report(DeviceIncident::Kind::kStaleCache, request.origin, stale.message());
    if (detects) return stale;
    step.stale_model = *cached;
    if (!takes_same_arguments(**cached, *request.model)) {
      step.defect =
          op_failed("the arguments do not fit the old model that the driver loaded from a stale cache");
    }
    return step;
  }

  // Waits for the compile time, then writes the cache file if there is one, and replies with the prepared
  // model.
  DriverStatus load(const PrepareRequest& request, LoadedStep step, Duration time, const std::string* file,
                    Reply<Answer<Prepared>> reply) {
    if (const std::optional<Duration> left = time_left_if_late(request.deadline, time)) {
      const Status late =
          failure(ResultCode::kMissedDeadlinePersistent, "it needed {}, with {} left before its deadline",
                  to_string(time), to_string(*left));
      process_->after(*left, [late, reply = std::move(reply)] { reject(reply, late); });
      return DriverStatus::kNone;
    }
    auto lease = process_->resources.lease(Call::kPrepare, step.weights, request.origin);
    if (!lease.ok()) return reject(reply, lease.status());

    step.identity = identity_of(request);
    Prepared prepared = make_prepared_model(process_, std::move(step), std::move(*lease));
    process_->after(time, [&device = device_, &request, file, prepared = std::move(prepared),
                           reply = std::move(reply)]() mutable {
      const Status written =
          file != nullptr ? write_cache_file(*file, device.spec, *request.model) : Status();
      if (!written.ok())
        device.report(DeviceIncident::Kind::kUnwrittenCache, request.origin, written.message());
      reply({.value = std::move(prepared)});
    });
    return DriverStatus::kNone;
  }

  // Returns the time left if work that takes `time` would miss the deadline, and otherwise nothing. The CPU
  // checks a deadline only before it starts.
  std::optional<Duration> time_left_if_late(const Deadline& deadline, Duration time) const {
    if (!deadline || !device_.spec.honours_deadlines) return std::nullopt;
    const Duration left = *deadline - device_.now();
    if (left <= Duration::zero()) return Duration::zero();
    if (device_.is_cpu || time <= left) return std::nullopt;
    return left;
  }

  std::shared_ptr<DriverProcess> process_;
  const DeviceContext& device_;
  Random random_;
};

}  // namespace

std::shared_ptr<VirtualDevice> make_virtual_device(const WorldContext& world_context, DeviceIndex index) {
  return std::make_shared<VirtualDriver>(world_context, index);
}

}  // namespace nnemu
