#include "emulator/host/delegated_graph.h"

#include <algorithm>
#include <limits>
#include <tuple>
#include <utility>

#include "emulator/scenario/yaml_text.h"
#include "emulator/simulation/direct_access.h"
#include "emulator/simulation/framework_report.h"
#include "emulator/simulation/workload/backend.h"
#include "runtime/core/format.h"

namespace nnemu {
namespace {

Status inference_was_interrupted() {
  return op_failed("the framework ended the inference before its last partition");
}

// Each partition is judged on the inputs that it was given, and the worst result counts for the execution.
void add_partition_verdict(ExecutionEnded& whole, const ExecutionEnded& part) {
  if (part.outcome == Outcome::kWrong) whole.outcome = Outcome::kWrong;
  whole.verified &= part.verified;
  whole.no_reference |= part.no_reference;
  whole.error = std::max(whole.error, part.error);
}

const OperandType& output_type(const DelegatedGraph::Partition& partition, std::size_t at) {
  const Model& model = *partition.lowered.model;
  return model.operands[model.outputs[at]].type;
}

// Returns false if the output has that much room already.
bool grow_output(DelegatedGraph::Output& output, std::size_t bytes) {
  const bool grows = bytes > output.storage.size();
  if (grows) output.storage.resize(bytes);
  output.bytes = output.storage;
  return grows;
}

std::string delegate_as_yaml(const std::string& device, const DelegateOptions& options) {
  if (!options.max_partitions && options.min_nodes == 0) return yaml_string(device);
  FlowMapping delegate;
  delegate.add("device", yaml_string(device));
  if (options.max_partitions) delegate.add("max_partitions", std::to_string(*options.max_partitions));
  if (options.min_nodes != 0) delegate.add("min_nodes", std::to_string(options.min_nodes));
  return delegate.text();
}

}  // namespace

std::shared_ptr<DelegatedGraph> DelegatedGraph::create(ProgramHost& host, source::SharedGraph graph,
                                                       Framework framework) {
  // The objects of a test that has ended are never destroyed, because that would send events.
  const auto destroy = [&host](DelegatedGraph* made) {
    if (!host.retired()) host.locked([made] { delete made; });
  };
  return {host.locked([&] { return new DelegatedGraph(host, std::move(graph), framework); }), destroy};
}

DelegatedGraph::DelegatedGraph(ProgramHost& host, source::SharedGraph graph, Framework framework)
    : host_(host),
      graph_(std::move(graph)),
      timed_graph_(graph_),
      framework_(framework),
      client_(host.add_client()),
      live_entry_(host.live_objects(), ObjectKind::kCompilation, client_) {}

DelegatedGraph::~DelegatedGraph() {
  if (execution_) end_execution(inference_was_interrupted());
}

template <class Work>
Status DelegatedGraph::with_lock(const Work& work) {
  return host_.retired() ? bad_state("the delegate belongs to a test that has ended") : host_.locked(work);
}

void DelegatedGraph::start_over(source::SharedGraph graph) {
  timed_graph_ = graph_ = std::move(graph);
  names_.clear();
  options_.clear();
  candidates_.clear();
  std::ignore = with_lock([&] {
    partitions_.clear();
    cpu_partitions_.clear();
    return Status();
  });
}

Result<frameworks::Delegate> DelegatedGraph::add_delegate(const DelegateOptions& options) {
  frameworks::Delegate delegate{.max_partitions = options.max_partitions, .min_nodes = options.min_nodes};
  NNEMU_TRY(with_lock([&]() -> Status {
    const Scenario& scenario = host_.world().scenario();
    options_.push_back(options);
    candidates_.clear();
    names_.push_back(scenario.device(options.device).name);
    compilation_began_ = host_.world().loop().now();
    Result<frameworks::DirectDelegate> direct =
        host_.block_on(create_direct_delegate(host_.runtime(), scenario, options.device, graph_, client_));
    if (!direct.ok() && framework_ == Framework::kTflite) return report_compilation(direct.status(), nullptr);
    delegate.kind =
        direct.ok() ? *std::move(direct)
                    : frameworks::DirectDelegate{.device = names_.back(), .query_failure = direct.status()};
    return {};
  }));
  return delegate;
}

DelegatedGraph::Partition& DelegatedGraph::lowered_partition(frameworks::NodeList nodes) {
  std::ranges::sort(nodes);
  if (const auto found = candidates_.find(nodes); found != candidates_.end()) return found->second;
  Partition partition{graph_, nodes, lower_partition(graph_, nodes, {.relaxed = options_.back().allow_fp16}),
                      options_.back()};
  return candidates_.emplace(std::move(nodes), std::move(partition)).first->second;
}

frameworks::NodeList DelegatedGraph::uncomputable_nodes(const frameworks::NodeList& nodes) {
  const source::LoweredNodes& lowered = lowered_partition(nodes).lowered;
  frameworks::NodeList found;
  if (lowered.unsupported.empty()) return found;
  for (const Operation& operation : lowered.model->operations) {
    if (operation.code == OperationCode::kCustom)
      found.push_back(lowered.node_of_operation[operation.number]);
  }
  // If no operation is marked, the node is inside a model that one of them refers to.
  return found.empty() ? nodes : found;
}

Status DelegatedGraph::report_failure(const frameworks::PlacementFailure& failure) {
  DelegateFailure described{.delegate = names_.back(),
                            .cause = std::string(name_of(failure.cause)),
                            .detail = failure.text,
                            .remedy = failure.remedy};
  if (failure.node) described.node = graph_->main().nodes[*failure.node].number;
  const Status status = op_failed("the {} delegate cannot be applied ({}): {}. {}", described.delegate,
                                  described.cause, failure.text, failure.remedy);
  return with_lock([&] { return report_compilation(status, nullptr, described); });
}

Status DelegatedGraph::compile(const frameworks::SubgraphPlacement& placement) {
  return with_lock([&]() -> Status {
    cpu_partitions_.clear();
    // Each partition runs as one step, so its position is also that of its step.
    for (std::uint32_t at = 0; at < placement.partitions.size(); ++at) {
      const frameworks::Partition& placed = placement.partitions[at];
      Status status;
      if (!placed.delegate) {
        const DelegateOptions options{.device = host_.world().scenario().cpu_index(),
                                      .allow_fp16 = options_.back().allow_fp16,
                                      .priority = options_.back().priority};
        cpu_partitions_.push_back({{.nodes = placed.nodes, .options = options, .plan_position = at}});
        status = compile_cpu_partition(cpu_partitions_.back());
      } else if (Partition* earlier = find_partition(placed.nodes)) {
        earlier->plan_position = at;
      } else {
        Partition& partition = lowered_partition(placed.nodes);
        partition.plan_position = at;
        status = compile_partition(partition);
        if (status.ok()) partitions_.insert(candidates_.extract(partition.nodes));
      }
      if (!status.ok()) return report_compilation(std::move(status), nullptr);
    }
    return report_compilation({}, &placement);
  });
}

Status DelegatedGraph::compile_cpu_partition(CpuPartition& partition) {
  partition.graph = nullptr;
  partition.lowered = lower_partition(timed_graph_, partition.nodes,
                                      {.computes_values = false, .relaxed = partition.options.allow_fp16});
  NNEMU_TRY(compile_partition(partition));
  partition.graph = timed_graph_;
  partition.buffers.clear();
  if (const Model* model = partition.lowered.model.get()) {
    for (const Direction direction : {Direction::kInput, Direction::kOutput}) {
      for (const OperandIndex operand : arguments_of(*model, direction))
        partition.buffers.push_back(Memory::on_host(model->operands[operand].type.bytes()));
    }
  }
  return {};
}

Status DelegatedGraph::compile_partition(Partition& partition) {
  partition.compilation = nullptr;
  if (!partition.lowered.model) return {};
  NNEMU_TRY_VALUE(compilation, create_direct_compilation(host_.runtime(), partition.options.device,
                                                         partition.lowered.model, client_));
  compilation->set_part_of_larger_plan(partition.plan_position);
  NNEMU_TRY(compilation->set_priority(partition.options.priority));
  if (partition.options.cache)
    NNEMU_TRY(compilation->set_caching(cache_for_partition(*partition.options.cache, partition.nodes)));
  NNEMU_TRY(host_.block_on(compilation->finish(), compilation));
  partition.compilation = compilation;
  return {};
}

Status DelegatedGraph::report_compilation(Status status, const frameworks::SubgraphPlacement* placement,
                                          std::optional<DelegateFailure> failure) {
  candidates_.clear();
  World& world = host_.world();
  CompilationEnded event{
      .client = client_, .status = status, .began = compilation_began_, .ended = world.loop().now()};
  event.framework = framework_;
  event.delegate_failure = std::move(failure);
  if (placement != nullptr) {
    event.fallback_cause = failure_behind_cpu_nodes(*placement);
    fell_back_ = !event.fallback_cause.ok();
    std::vector<const Plan*> plans;
    auto on_cpu = cpu_partitions_.begin();
    for (const frameworks::Partition& placed : placement->partitions) {
      const Partition* partition = placed.delegate ? find_partition(placed.nodes) : &*on_cpu++;
      plans.push_back(partition->compilation ? &partition->compilation->plan() : nullptr);
    }
    describe_partitions(event, world.events(), world.scenario(),
                        {*graph_, *placement, names_, plans, options_.back().allow_fp16 || graph_->relaxed});
  }
  world.events().send(event);
  return status;
}

DelegatedGraph::Partition* DelegatedGraph::find_partition(frameworks::NodeList nodes) {
  std::ranges::sort(nodes);
  const auto found = partitions_.find(nodes);
  return found == partitions_.end() ? nullptr : &found->second;
}

Status DelegatedGraph::recompile(Partition& partition, source::SharedGraph resized,
                                 frameworks::NodeList nodes) {
  Partition changed = partition;
  // The token does not cover shapes, so the driver would load the model that it compiled for the old ones.
  changed.options.cache.reset();
  changed.lowered = lower_partition(resized, nodes, {.relaxed = partition.options.allow_fp16});
  if (!changed.lowered.unsupported.empty() && partition.lowered.unsupported.empty())
    return op_failed("with these input shapes, nnemu cannot compute {}", changed.lowered.unsupported.front());
  changed.graph = std::move(resized);
  changed.nodes = std::move(nodes);
  return with_lock([&]() -> Status {
    // The old compilation must be released while the lock is held.
    NNEMU_TRY(compile_partition(changed));
    partition = std::move(changed);
    return {};
  });
}

// A partition runs twice in one execution only if one of the framework's own nodes failed in between, and the
// program started a new inference.
bool DelegatedGraph::would_begin_inference(const Partition& partition) const {
  return !execution_ || partition.last_execution == latest_execution_;
}

Status DelegatedGraph::begin_inference() {
  return with_lock([&]() -> Status {
    if (execution_) end_execution(inference_was_interrupted());
    execution_ = {.origin = host_.begin_execution(client_),
                  .arrived = host_.world().loop().now(),
                  .fell_back = fell_back_,
                  .verified = !partitions_.empty()};
    latest_execution_ = execution_->origin.execution;
    partitions_run_ = cpu_partitions_run_ = 0;
    return {};
  });
}

Status DelegatedGraph::run(Partition& partition, std::span<const std::span<std::byte>> inputs,
                           std::span<Output> outputs) {
  return with_lock([&]() -> Status {
    if (!execution_) return op_failed("an earlier partition of this inference failed");
    partition.last_execution = latest_execution_;
    Status status = run_cpu_partitions_before(partition.plan_position);
    if (status.ok() && partition.compilation) status = run_on_device(partition, inputs, outputs);
    ++partitions_run_;
    if (execution_ && !status.ok()) end_execution(status);
    return status;
  });
}

Status DelegatedGraph::end_inference(Status status) {
  return with_lock([&]() -> Status {
    if (!execution_) return status;
    if (status.ok() && !has_run_every_partition()) {
      end_execution(inference_was_interrupted());
      return {};  // The framework knows why, and gives the program its own error.
    }
    if (status.ok()) status = run_cpu_partitions_before(std::numeric_limits<std::uint32_t>::max());
    if (execution_) end_execution(status);
    return status;
  });
}

Status DelegatedGraph::run_cpu_partitions_before(std::uint32_t plan_position) {
  for (; timed_graph_ && cpu_partitions_run_ < cpu_partitions_.size(); ++cpu_partitions_run_) {
    CpuPartition& partition = cpu_partitions_[cpu_partitions_run_];
    if (partition.plan_position > plan_position) break;
    if (partition.graph != timed_graph_) NNEMU_TRY(compile_cpu_partition(partition));
    if (!partition.compilation) continue;
    const Model& model = *partition.lowered.model;
    const auto execution = std::make_shared<Execution>(partition.compilation);
    execution->set_timing_only(true);
    auto buffer = partition.buffers.begin();
    for (const Direction direction : {Direction::kInput, Direction::kOutput}) {
      for (std::size_t at = 0; at < arguments_of(model, direction).size(); ++at, ++buffer)
        NNEMU_TRY(
            execution->set_argument(direction, at, nullptr, (*buffer)->data(direction), (*buffer)->size()));
    }
    NNEMU_TRY(compute(execution));
  }
  return {};
}

Status DelegatedGraph::run_on_device(const Partition& partition, std::span<const std::span<std::byte>> inputs,
                                     std::span<Output> outputs) {
  std::vector<std::size_t> unsized;
  for (std::size_t at = 0; at < partition.lowered.outputs.size(); ++at) {
    if (output_type(partition, at).has_known_size()) continue;
    unsized.push_back(at);
    const source::Tensor& estimate = partition.graph->main().tensors[partition.lowered.outputs[at]];
    grow_output(outputs[at], std::max(2 * static_cast<std::size_t>(estimate.bytes()), kUnknownOutputBytes));
  }
  // The partition runs again if an output turns out to be larger than its buffer.
  for (;;) {
    const auto execution = std::make_shared<Execution>(partition.compilation);
    NNEMU_TRY(execution->set_loop_timeout(kMaximumLoopTimeout));
    for (std::size_t at = 0; at < inputs.size(); ++at)
      NNEMU_TRY(
          execution->set_argument(Direction::kInput, at, nullptr, inputs[at].data(), inputs[at].size()));
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      const std::span<std::byte> bytes = outputs[at].bytes;
      NNEMU_TRY(execution->set_argument(Direction::kOutput, at, nullptr, bytes.data(), bytes.size()));
    }
    Status status = compute(execution);
    if (!execution_) return status;
    bool grew = false;
    for (const std::size_t at : unsized) {
      outputs[at].shape = execution->outputs()[at].dimensions;
      grew |= grow_output(outputs[at], output_type(partition, at).with_dimensions(outputs[at].shape).bytes());
    }
    if (grew && status.code() == ResultCode::kOutputInsufficientSize) continue;
    ExecutionEnded part{.origin = execution_->origin, .status = status};
    host_.world().judge_execution(*execution, part);
    add_partition_verdict(*execution_, part);
    return status;
  }
}

Status DelegatedGraph::compute(const std::shared_ptr<Execution>& execution) {
  execution->set_number(latest_execution_);
  Status status = host_.block_on(execution->compute(), execution);
  if (execution->in_flight()) {
    // The device hangs, so the execution is never ended, and the report counts it as stuck.
    execution->abandon();
    execution_.reset();
  }
  return status;
}

void DelegatedGraph::end_execution(Status status) {
  ExecutionEnded ended = *std::exchange(execution_, std::nullopt);
  if (!status.ok()) {
    ended.outcome = Outcome::kFailed;
    ended.verified = false;
  }
  ended.status = std::move(status);
  ended.ended = host_.world().loop().now();
  host_.end_execution(ended);
}

void DelegatedGraph::capture(CapturedModel model) {
  const DelegateOptions& latest = options_.back();
  std::string delegates;
  for (std::size_t at = 0; at < names_.size(); ++at)
    delegates.append(at == 0 ? "" : ", ").append(delegate_as_yaml(names_[at], options_[at]));
  model.stream_keys.add("framework", name_of(framework_));
  model.stream_keys.add("delegates", fmt::format("[{}]", delegates));
  if (latest.allow_fp16 || graph_->relaxed) model.stream_keys.add("relaxed", "true");
  // A replay must not use the cache for the shapes for which recompile() did not.
  const bool is_resized =
      std::ranges::any_of(partitions_, [&](const auto& entry) { return entry.second.graph != graph_; });
  add_compilation_keys(model.stream_keys, latest.priority, is_resized ? std::nullopt : latest.cache);
  std::ignore = with_lock([&] {
    host_.capture()->add({client_, latest_execution_}, model);
    return Status();
  });
}

}  // namespace nnemu
