#include "emulator/simulation/workload/framework_backend.h"

#include <algorithm>
#include <string>
#include <utility>

#include "emulator/frameworks/onnxruntime/session.h"
#include "emulator/frameworks/tflite/interpreter.h"
#include "emulator/models/loaded_model.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/direct_access.h"
#include "emulator/simulation/framework_report.h"
#include "emulator/simulation/values/partition_chain.h"
#include "emulator/simulation/workload/partitioned_execution.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

// TFLite's interpreter or ONNX Runtime's session: a compilation for each partition.
class Interpreter final : public CompiledModel {
 public:
  explicit Interpreter(const BackendContext& context) : context_(context) {}
  ~Interpreter() override { idle_executions.clear(); }

  Task<Result<std::unique_ptr<ReusableExecution>>> create_execution(InputSet& inputs) override {
    co_return make_partitioned_execution(context_, partitions, inputs);
  }

  CompiledPartitions partitions;

 private:
  const BackendContext& context_;
};

struct SharedTranslation {
  std::size_t bytes() const { return nnapi->model ? bytes_owned_by(*nnapi->model) : 0; }

  std::shared_ptr<const frameworks::NnapiModel> nnapi;
};

struct SharedPlacement {
  std::size_t bytes() const {
    std::size_t total = 0;
    for (const std::vector<frameworks::Rejection>& rejections : placement.rejections)
      total += sizeof(std::vector<frameworks::Rejection>) + rejections.size() * sizeof(frameworks::Rejection);
    return total;
  }

  frameworks::SubgraphPlacement placement;
};

// One attempt to create an interpreter with a list of delegates.
class InterpreterBuilder {
 public:
  InterpreterBuilder(const BackendContext& context, PartitionChains& chains,
                     const std::vector<DelegateSpec>& delegates)
      : context_(context),
        scenario_(context.world.scenario),
        graph_(context.stream.model->graph),
        chains_(chains),
        specs_(delegates) {
    for (const DelegateSpec& spec : specs_) names_.push_back(spec.device);
  }

  Task<std::shared_ptr<CompiledModel>> build(Status earlier_failure) {
    event_ = {.client = context_.client,
              .began = context_.runtime.scheduler().now(),
              .framework = context_.stream.framework};
    const auto interpreter = std::make_shared<Interpreter>(context_);
    Status status = co_await place();
    if (status.ok()) status = co_await compile(interpreter->partitions);

    event_.status = interpreter->status = status;
    event_.ended = context_.runtime.scheduler().now();
    if (status.ok()) {
      const auto is_on_cpu = [](const frameworks::Partition& partition) { return !partition.delegate; };
      const bool replaces_failed_attempt =
          !earlier_failure.ok() && std::ranges::all_of(placement_.partitions, is_on_cpu);
      event_.fallback_cause =
          replaces_failed_attempt ? earlier_failure : failure_behind_cpu_nodes(placement_);
      event_.translation_may_differ = ExecutedPlan(interpreter->partitions.chain).translation_may_differ();
      interpreter->partitions.fell_back = !event_.fallback_cause.ok();
      describe_partitions(event_, context_.world.events, scenario_,
                          {*graph_, placement_, names_, interpreter->partitions.chain.plans,
                           context_.stream.model->model->relaxed});
    } else {
      interpreter->partitions = {};
    }
    context_.world.events.send(event_);
    co_return interpreter;
  }

 private:
  Status fail(ResultCode code, DelegateFailure failure) {
    const frameworks::Terms terms = frameworks::terms_of(context_.stream.framework);
    Status status(code, fmt::format("{} could not create its {}: {}. {}", terms.framework, terms.instance,
                                    failure.detail, failure.remedy));
    event_.delegate_failure = std::move(failure);
    return status;
  }

  DeviceIndex index_of(const std::string& device) const {
    return static_cast<DeviceIndex>(std::ranges::find(scenario_.devices, device, &DeviceSpec::name) -
                                    scenario_.devices.begin());
  }

  static std::string how_to_go_on_without(std::string_view delegate) {
    return fmt::format("Give the stream `on_error: {{delegates: [...]}}` to go on without {}.", delegate);
  }

  bool calls_onnxruntime() const { return context_.stream.framework == Framework::kOnnxRuntime; }

  // ONNX Runtime goes on without a provider that was created but fails to say what it supports.
  Task<Result<frameworks::DirectDelegate>> create_delegate(const std::string& device) {
    const Status connected = context_.runtime.connect_directly(index_of(device)).status();
    if (!connected.ok()) co_return connected;
    auto direct = co_await create_direct_delegate(context_.runtime, scenario_, index_of(device), graph_,
                                                  context_.client, context_.world.result_cache);
    if (direct.ok() || !calls_onnxruntime()) co_return direct;
    co_return frameworks::DirectDelegate{.device = device, .query_failure = direct.status()};
  }

  frameworks::TranslationCache shared_translations() const {
    ResultCache* const shared = context_.world.result_cache;
    if (shared == nullptr) return {};
    return [this, shared](std::span<const std::size_t> details, const auto& translate) {
      const ContentHash key[] = {shared->identity_of(graph_),
                                 static_cast<ContentHash>(context_.stream.framework),
                                 hash_of(std::as_bytes(details))};
      const auto known = shared->find_or_compute<SharedTranslation>(key, [&] {
        const std::shared_ptr<const frameworks::NnapiModel> nnapi = translate();
        return nnapi ? std::make_shared<SharedTranslation>(SharedTranslation{nnapi}) : nullptr;
      });
      return known ? known->nnapi : nullptr;
    };
  }

  // Returns an empty key unless other worlds would get the same placement without calling any driver.
  std::vector<ContentHash> placement_key(const std::vector<frameworks::Delegate>& delegates) const {
    ResultCache* const shared = context_.world.result_cache;
    if (shared == nullptr || !shared->has_same_devices()) return {};
    std::vector<ContentHash> key{shared->identity_of(graph_),
                                 static_cast<ContentHash>(context_.stream.framework)};
    for (const frameworks::Delegate& delegate : delegates) {
      const auto* direct = std::get_if<frameworks::DirectDelegate>(&delegate.kind);
      if (direct == nullptr || !direct->query_failure.ok() || !direct->support.overrides.empty()) return {};
      key.insert(key.end(), {static_cast<ContentHash>(index_of(direct->device)),
                             static_cast<ContentHash>(delegate.max_partitions.has_value()),
                             static_cast<ContentHash>(delegate.max_partitions.value_or(0)),
                             static_cast<ContentHash>(delegate.min_nodes)});
    }
    return key;
  }

  Task<Status> place() {
    std::vector<frameworks::Delegate> delegates;
    for (const DelegateSpec& spec : specs_) {
      frameworks::Delegate delegate{
          frameworks::NnapiDelegate{spec.accelerator, calls_onnxruntime() && !spec.cpu_disabled,
                                    shared_translations()},
          spec.max_partitions, spec.min_nodes};
      if (!spec.is_nnapi()) {
        auto direct = co_await create_delegate(spec.device);
        if (!direct.ok()) {
          co_return fail(direct.status().code(),
                         {spec.device, "device", std::nullopt, std::string(direct.status().message()),
                          how_to_go_on_without(spec.device)});
        }
        delegate.kind = std::move(*direct);
      }
      delegates.push_back(std::move(delegate));
    }

    ResultCache* const shared = context_.world.result_cache;
    const std::vector<ContentHash> key = placement_key(delegates);
    if (const auto known = key.empty() ? nullptr : shared->find<SharedPlacement>(key)) {
      placement_ = known->placement;
      co_return Status();
    }
    const auto place_nodes =
        calls_onnxruntime() ? frameworks::place_with_onnxruntime : frameworks::place_with_tflite;
    frameworks::GraphPlacement placement =
        co_await place_nodes(graph_, std::move(delegates), context_.runtime);
    if (const auto& failure = placement.failure) {
      const bool is_in_entry = failure->node && failure->subgraph == graph_->entry;
      co_return fail(ResultCode::kOpFailed,
                     {names_[position(failure->delegate)], std::string(name_of(failure->cause)),
                      is_in_entry ? std::optional(graph_->main().nodes[*failure->node].number) : std::nullopt,
                      failure->text, failure->remedy});
    }
    placement_ = std::move(placement.subgraphs[graph_->entry]);
    if (!key.empty()) shared->add(key, std::make_shared<const SharedPlacement>(SharedPlacement{placement_}));
    co_return Status();
  }

  Result<std::shared_ptr<Compilation>> create_compilation(const frameworks::Partition& partition,
                                                          const SharedModel& model) const {
    if (!partition.nnapi) {
      const DeviceIndex device =
          partition.delegate ? index_of(specs_[position(*partition.delegate)].device) : scenario_.cpu_index();
      return create_direct_compilation(context_.runtime, device, model, context_.client);
    }
    std::vector<Connection*> targets;
    for (const DeviceIndex target : partition.nnapi->targets)
      targets.push_back(context_.runtime.find_device(scenario_.device(target).name));
    return std::make_shared<Compilation>(context_.runtime, model, context_.client, std::move(targets));
  }

  Result<std::shared_ptr<Compilation>> configure(const frameworks::Partition& partition,
                                                 const SharedModel& model) const {
    NNEMU_TRY_VALUE(compilation, create_compilation(partition, model));
    compilation->set_part_of_larger_plan(steps_so_far_);
    NNEMU_TRY(compilation->set_preference(context_.stream.preference));
    NNEMU_TRY(compilation->set_priority(context_.stream.priority));
    if (context_.cache && partition.delegate)
      NNEMU_TRY(compilation->set_caching(cache_for_partition(*context_.cache, partition.nodes)));
    return compilation;
  }

  Task<Status> compile(CompiledPartitions& compiled) {
    const LoadedModel& model = *context_.stream.model;
    compiled.chain = {.chain = chains_.of(model, placement_, context_.values() != Values::kNever),
                      .whole_model = model.model};
    for (const frameworks::Partition& partition : placement_.partitions) {
      const SharedModel& part = compiled.chain.chain->links()[compiled.links.size()].model;
      CompiledPartitions::Link& link = compiled.links.emplace_back();
      if (part) {
        const Result<std::shared_ptr<Compilation>> compilation = configure(partition, part);
        Status status = compilation.status();
        if (status.ok()) status = co_await (*compilation)->finish();
        if (!status.ok()) co_return fail_to_compile(partition, status);
        link.compilation = *compilation;
        if (partition.nnapi && partition.nnapi->uses_burst) link.burst.emplace(link.compilation);
      }
      compiled.chain.plans.push_back(part ? &link.compilation->plan() : nullptr);
      steps_so_far_ += reported_step_count(compiled.chain.plans.back());
    }
    co_return Status();
  }

  Status fail_to_compile(const frameworks::Partition& partition, const Status& status) {
    const source::Node& first = graph_->main().nodes[partition.nodes.front()];
    const std::string delegate =
        partition.delegate ? names_[position(*partition.delegate)] : std::string(kCpuDelegateName);
    return fail(status.code(),
                {delegate, "compilation", first.number,
                 fmt::format("the partition on {} that starts with {} did not compile: {}", delegate,
                             describe(first), status.message()),
                 partition.delegate ? how_to_go_on_without(delegate)
                                    : "Give the stream `on_error: {recompile: true}` to try again."});
  }

  const BackendContext& context_;
  const Scenario& scenario_;
  const source::SharedGraph& graph_;
  PartitionChains& chains_;
  const std::vector<DelegateSpec>& specs_;
  // The name of each delegate in `specs_`, for messages and reports.
  std::vector<std::string> names_;
  frameworks::SubgraphPlacement placement_;
  CompilationEnded event_;
  // The number of steps in the partitions that have been compiled. The next partition numbers its steps from
  // here.
  std::uint32_t steps_so_far_ = 0;
};

class FrameworkBackend final : public Backend {
 public:
  FrameworkBackend(BackendContext context, PartitionChains& chains)
      : context_(std::move(context)), chains_(chains) {}

  Task<std::shared_ptr<CompiledModel>> compile(Targets targets, Status earlier_failure) override {
    const StreamSpec& stream = context_.stream;
    InterpreterBuilder builder(context_, chains_,
                               targets == Targets::kOnError ? *stream.on_error.delegates : stream.delegates);
    co_return co_await builder.build(std::move(earlier_failure));
  }

 private:
  BackendContext context_;
  PartitionChains& chains_;
};

}  // namespace

std::shared_ptr<const PartitionChain> PartitionChains::of(const LoadedModel& model,
                                                          const frameworks::SubgraphPlacement& placement,
                                                          bool computes_values) {
  std::vector<PartitionKey> key;
  key.reserve(placement.partitions.size());
  for (const frameworks::Partition& partition : placement.partitions) {
    key.emplace_back(partition.nodes, partition.nnapi != nullptr,
                     partition.nnapi ? partition.nnapi->targets : std::vector<DeviceIndex>());
  }
  std::shared_ptr<const PartitionChain>& chain = chains_[{&model, std::move(key)}];
  if (!chain) {
    chain = std::make_shared<const PartitionChain>(model.graph, placement.partitions,
                                                   PartitionOptions{computes_values, model.model->relaxed},
                                                   result_cache_);
  }
  return chain;
}

std::unique_ptr<Backend> make_framework_backend(BackendContext context, PartitionChains& chains) {
  return std::make_unique<FrameworkBackend>(std::move(context), chains);
}

}  // namespace nnemu
