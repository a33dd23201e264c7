#include "emulator/host/delegated_graph.h"

#include <algorithm>
#include <utility>

#include "emulator/simulation/direct_access.h"
#include "emulator/simulation/framework_report.h"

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

Result<frameworks::Delegate> DelegatedGraph::add_delegate(const DelegateOptions& options) {
  frameworks::Delegate delegate{.max_partitions = options.max_partitions, .min_nodes = options.min_nodes};
  NNEMU_TRY(with_lock([&]() -> Status {
    const Scenario& scenario = host_.world().scenario();
    options_ = options;
    names_.push_back(scenario.device(options.device).name);
    compilation_began_ = host_.world().loop().now();
    Result<frameworks::DirectDelegate> direct =
        host_.block_on(create_direct_delegate(host_.runtime(), scenario, options.device, graph_, client_));
    if (!direct.ok()) return report_compilation(direct.status(), nullptr);
    delegate.kind = *std::move(direct);
    return {};
  }));
  return delegate;
}

DelegatedGraph::Partition& DelegatedGraph::lowered_partition(frameworks::NodeList nodes) {
  std::ranges::sort(nodes);
  if (const auto found = candidates_.find(nodes); found != candidates_.end()) return found->second;
  Partition partition{graph_, nodes, lower_partition(graph_, nodes, {.relaxed = options_.allow_fp16}),
                      options_};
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
    // A direct device runs a partition as one step, so a partition's position is also that of its step.
    for (std::uint32_t at = 0; at < placement.partitions.size(); ++at) {
      if (placement.partitions[at].delegate != latest_delegate()) continue;
      Partition& partition = lowered_partition(placement.partitions[at].nodes);
      partition.plan_position = at;
      if (Status status = compile_partition(partition); !status.ok())
        return report_compilation(std::move(status), nullptr);
      partitions_.insert(candidates_.extract(partition.nodes));
    }
    return report_compilation({}, &placement);
  });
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
    std::vector<const Plan*> plans;
    for (const frameworks::Partition& placed : placement->partitions) {
      const Partition* partition = placed.delegate ? find_partition(placed.nodes) : nullptr;
      plans.push_back(partition != nullptr && partition->compilation ? &partition->compilation->plan()
                                                                     : nullptr);
    }
    describe_partitions(event, world.events(), world.scenario(),
                        {*graph_, *placement, names_, plans, options_.allow_fp16 || graph_->relaxed});
  }
  world.events().send(event);
  return status;
}

DelegatedGraph::Partition* DelegatedGraph::find_partition(frameworks::NodeList nodes) {
  std::ranges::sort(nodes);
  const auto found = partitions_.find(nodes);
  return found == partitions_.end() ? nullptr : &found->second;
}

Status DelegatedGraph::recompile(Partition& partition, source::SharedGraph resized) {
  Partition changed = partition;
  changed.lowered = lower_partition(resized, partition.nodes, {.relaxed = partition.options.allow_fp16});
  changed.graph = std::move(resized);
  return with_lock([&]() -> Status {
    // The old compilation must be released while the lock is held.
    NNEMU_TRY(compile_partition(changed));
    partition = std::move(changed);
    return {};
  });
}

Status DelegatedGraph::run(Partition& partition, std::span<const std::span<std::byte>> inputs,
                           std::span<const std::span<std::byte>> outputs) {
  return with_lock([&]() -> Status {
    // A partition runs twice in one execution only if one of the framework's own nodes failed in between, and
    // the program started a new inference.
    if (execution_ && partition.last_execution == execution_->origin.execution)
      end_execution(inference_was_interrupted());
    if (!execution_) {
      execution_ = {
          .origin = host_.begin_execution(client_), .arrived = host_.world().loop().now(), .verified = true};
      partitions_run_ = 0;
    }
    partition.last_execution = execution_->origin.execution;
    Status status = partition.compilation ? run_on_device(partition, inputs, outputs) : Status();
    if (execution_ && (!status.ok() || ++partitions_run_ == partitions_.size())) end_execution(status);
    return status;
  });
}

Status DelegatedGraph::run_on_device(const Partition& partition, std::span<const std::span<std::byte>> inputs,
                                     std::span<const std::span<std::byte>> outputs) {
  const auto execution = std::make_shared<Execution>(partition.compilation);
  for (std::size_t at = 0; at < inputs.size(); ++at)
    NNEMU_TRY(execution->set_argument(Direction::kInput, at, nullptr, inputs[at].data(), inputs[at].size()));
  for (std::size_t at = 0; at < outputs.size(); ++at)
    NNEMU_TRY(
        execution->set_argument(Direction::kOutput, at, nullptr, outputs[at].data(), outputs[at].size()));
  execution->set_number(execution_->origin.execution);

  Status status = host_.block_on(execution->compute(), execution);
  if (execution->in_flight()) {
    // The device hangs, so the execution is never ended, and the report counts it as stuck.
    execution->abandon();
    execution_.reset();
    return status;
  }
  ExecutionEnded part{.origin = execution_->origin, .status = status};
  host_.world().judge_execution(*execution, part);
  add_partition_verdict(*execution_, part);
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

}  // namespace nnemu
