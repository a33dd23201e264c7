#include "emulator/simulation/values/executed_plan.h"

#include <algorithm>
#include <functional>
#include <iterator>
#include <map>
#include <optional>
#include <utility>

#include "emulator/base/text.h"
#include "emulator/simulation/devices/values/content_hash.h"
#include "emulator/simulation/values/first_mismatch.h"
#include "emulator/simulation/values/partition_chain.h"
#include "emulator/simulation/values/plan_replay.h"
#include "runtime/core/format.h"
#include "runtime/device/connection.h"

namespace nnemu {
namespace {

// Computes a chain with the numerics of the devices that its partitions were compiled for.
class ChainReplay {
 public:
  ChainReplay(const Scenario& scenario, const CompiledChain& compiled, std::span<const ValueTaint> taints)
      : chain_(*compiled.chain) {
    for (const Plan* plan : compiled.plans) {
      std::optional<PlanReplay>& replay = replays_.emplace_back();
      if (plan != nullptr) replay.emplace(scenario, *plan, taints);
    }
  }

  Result<PartitionChain::Tensors> run_link(std::size_t position,
                                           const PartitionChain::Tensors& inputs) const {
    return replays_[position]->run(inputs);
  }

  Result<PartitionChain::Tensors> run(std::span<const cpu::Tensor> inputs) const {
    NNEMU_TRY_VALUE(values, chain_.evaluate(inputs, std::bind_front(&ChainReplay::run_link, this)));
    return values_of(values, chain_.outputs());
  }

  void add_to_key(ResultCache& result_cache, std::vector<ContentHash>& key) const {
    for (std::size_t position = 0; position < replays_.size(); ++position) {
      key.push_back(hash_of(std::as_bytes(std::span(chain_.links()[position].nodes))));
      if (replays_[position]) replays_[position]->add_to_key(result_cache, key);
    }
  }

 private:
  const PartitionChain& chain_;
  std::vector<std::optional<PlanReplay>> replays_;
};

std::vector<ValueTaint> taints_within(const Plan& plan, std::span<const ValueTaint> taints) {
  std::vector<ValueTaint> found;
  for_each_stage(plan.main, [&](const Block&, const Stage& stage) {
    const Step* step = std::get_if<Step>(&stage);
    std::ranges::copy_if(taints, std::back_inserter(found), [&](const ValueTaint& taint) {
      return step != nullptr && taint.step == step->model.get();
    });
  });
  return found;
}

// Finds the partition at which an execution went wrong, and then searches that partition's own plan.
class ChainMismatchSearch {
 public:
  ChainMismatchSearch(const Scenario& scenario, const CompiledChain& compiled, const Origin& origin,
                      std::span<const ValueTaint> taints, const Tolerance& tolerance)
      : scenario_(scenario),
        compiled_(compiled),
        chain_(*compiled.chain),
        origin_(origin),
        taints_(taints),
        tolerance_(tolerance),
        link_inputs_(compiled.plans.size()) {}

  ValuesMismatched run(std::span<const cpu::Tensor> inputs) {
    const ChainReplay replay(scenario_, compiled_, taints_);
    const auto replayed =
        chain_.evaluate(inputs, [&](std::size_t position, const PartitionChain::Tensors& arguments) {
          link_inputs_[position] = arguments;
          return replay.run_link(position, arguments);
        });
    compute_reference(inputs);

    // An error may stay within tolerance until a later partition amplifies it, so the latest partition that
    // could have changed values is remembered.
    std::optional<std::size_t> suspect;
    std::optional<source::TensorIndex> tensor;
    for (std::size_t position = 0; position < compiled_.plans.size() && !tensor; ++position) {
      if (!link_inputs_[position]) continue;
      const std::vector<ValueTaint> taints = taints_within(*compiled_.plans[position], taints_);
      if (has_taint(taints, ValueTaint::Cause::kFault)) return search_plan(position, taints);
      if (replayed.ok()) tensor = first_wrong_result(chain_.links()[position], *replayed);
      // A tainted partition always becomes the suspect. An untainted one does so only if the NNAPI delegate
      // translated it and the current suspect is not tainted.
      const bool outranks = !taints.empty() || !suspect || !is_tainted(*suspect);
      if (outranks && (!taints.empty() || chain_.links()[position].is_nnapi)) suspect = position;
    }
    if (std::optional<ValuesMismatched> skipped = blame_skipped_node()) return *std::move(skipped);
    if (suspect && is_tainted(*suspect))
      return search_plan(*suspect, taints_within(*compiled_.plans[*suspect], taints_));
    if (suspect && tensor) return blame_translation(*suspect, *tensor);
    return search_plan(last_delegated_link(), {});
  }

 private:
  bool is_tainted(std::size_t position) const {
    return !taints_within(*compiled_.plans[position], taints_).empty();
  }

  // Computes the same partitions with the framework's own kernels.
  void compute_reference(std::span<const cpu::Tensor> inputs) {
    std::vector<frameworks::Partition> partitions;
    for (const PartitionChain::Link& link : chain_.links()) partitions.push_back({.nodes = link.nodes});
    const PartitionChain plain(chain_.graph(), partitions, {});
    auto values = plain.evaluate(inputs, [&](std::size_t position, const PartitionChain::Tensors& arguments) {
      return cpu::evaluate(plain.links()[position].model, arguments);
    });
    if (!values.ok()) return;
    for (const PartitionChain::Link& link : plain.links()) {
      for (const auto& [tensor, buffer] : link.results) reference_[tensor] = std::move((*values)[buffer]);
    }
  }

  std::optional<source::TensorIndex> first_wrong_result(const PartitionChain::Link& link,
                                                        const PartitionChain::Values& replayed) const {
    for (const auto& [tensor, buffer] : link.results) {
      const auto expected = reference_.find(tensor);
      if (expected != reference_.end() && !compare(replayed[buffer], expected->second, tolerance_).right)
        return tensor;
    }
    return std::nullopt;
  }

  const Step& first_step_of(std::size_t position) const {
    return std::get<Step>(compiled_.plans[position]->main.stages.front());
  }

  // Returns the last replayed link whose first step is not on the CPU, or else the first replayed link.
  std::size_t last_delegated_link() const {
    std::optional<std::size_t> last;
    for (std::size_t position = 0; position < link_inputs_.size(); ++position) {
      if (link_inputs_[position] && (!last || !first_step_of(position).device->is_cpu())) last = position;
    }
    NNEMU_ASSERT(last.has_value());
    return *last;
  }

  ValuesMismatched search_plan(std::size_t position, std::span<const ValueTaint> taints) const {
    return find_first_mismatch(
        scenario_, {origin_, *compiled_.plans[position], *link_inputs_[position], taints, tolerance_});
  }

  // The NNAPI delegate takes any DEQUANTIZE of float16 for one of weights, and makes no operation of it.
  std::optional<ValuesMismatched> blame_skipped_node() const {
    const source::Subgraph& main = chain_.graph()->main();
    for (const PartitionChain::Link& link : chain_.links()) {
      if (!link.is_nnapi) continue;
      for (const source::NodeIndex index : link.nodes) {
        const source::Node& node = main.nodes[index];
        const source::Tensor* input = main.input(node, 0);
        if (node.operator_name != "DEQUANTIZE" || input == nullptr || input->is_constant() ||
            input->type != source::ElementType::kFloat16)
          continue;
        return ValuesMismatched{
            origin_, "tensor " + in_quotes(main.tensors[node.outputs.front()].name), describe(node),
            scenario_.cpu_index(),
            "the NNAPI delegate takes this node, but computes a DEQUANTIZE of float16 only for weights. "
            "Use CAST, or give the model a float32 input"};
      }
    }
    return std::nullopt;
  }

  ValuesMismatched blame_translation(std::size_t position, source::TensorIndex tensor) const {
    const source::Subgraph& main = chain_.graph()->main();
    // Only the partition's results were compared, so the node that wrote the tensor need not be the cause.
    std::string causes;
    const frameworks::NodeList& inexact = chain_.links()[position].inexact_nodes;
    if (!inexact.empty()) {
      causes = fmt::format(". In this partition, it splits {}{} into several operations",
                           describe(main.nodes[inexact.front()]),
                           inexact.size() > 1 ? fmt::format(" and {} more", inexact.size() - 1) : "");
    }
    return {origin_, "tensor " + in_quotes(main.tensors[tensor].name),
            describe(main.nodes[*main.uses[tensor].writer]), first_step_of(position).device->index(),
            "the NNAPI operations that the delegate uses round or order values differently from "
            "the framework's own kernels" +
                causes + ". Raise `tolerance` if the difference is acceptable"};
  }

  const Scenario& scenario_;
  const CompiledChain& compiled_;
  const PartitionChain& chain_;
  Origin origin_;
  std::span<const ValueTaint> taints_;
  Tolerance tolerance_;
  // It holds the replayed inputs of each link that the replay reached.
  std::vector<std::optional<PartitionChain::Tensors>> link_inputs_;
  std::map<source::TensorIndex, cpu::Tensor> reference_;
};

std::vector<std::optional<Verdict>> judge_each(const auto& replay, std::span<InputSet* const> inputs,
                                               const Tolerance& tolerance, ResultCache* result_cache) {
  std::vector<ContentHash> key;
  if (result_cache != nullptr) replay.add_to_key(*result_cache, key);
  std::vector<std::optional<Verdict>> verdicts;
  verdicts.reserve(inputs.size());
  for (InputSet* each : inputs) {
    verdicts.push_back(
        each->shared_verdict(Compared::kReplay, key, tolerance, [&]() -> std::optional<Verdict> {
          if (each->reference() == nullptr) return std::nullopt;
          const Result<std::vector<cpu::Tensor>> outputs = replay.run(each->inputs());
          if (!outputs.ok()) return std::nullopt;
          return compare_outputs(*outputs, *each->reference(), tolerance);
        }));
  }
  return verdicts;
}

}  // namespace

bool ExecutedPlan::translation_may_differ() const {
  const auto* compiled = std::get_if<const CompiledChain*>(&plan_);
  return compiled != nullptr &&
         std::ranges::any_of((*compiled)->chain->links(), &PartitionChain::Link::translation_may_differ);
}

std::vector<std::optional<Verdict>> ExecutedPlan::judge_replays(const Scenario& scenario,
                                                                std::span<const ValueTaint> taints,
                                                                std::span<InputSet* const> inputs,
                                                                const Tolerance& tolerance,
                                                                ResultCache* result_cache) const {
  if (const auto* chain = std::get_if<const CompiledChain*>(&plan_))
    return judge_each(ChainReplay(scenario, **chain, taints), inputs, tolerance, result_cache);
  return judge_each(PlanReplay(scenario, *std::get<const Plan*>(plan_), taints), inputs, tolerance,
                    result_cache);
}

ValuesMismatched ExecutedPlan::find_first_mismatch(const Scenario& scenario, const Origin& origin,
                                                   std::span<const cpu::Tensor> inputs,
                                                   std::span<const ValueTaint> taints,
                                                   const Tolerance& tolerance) const {
  if (const auto* chain = std::get_if<const CompiledChain*>(&plan_))
    return ChainMismatchSearch(scenario, **chain, origin, taints, tolerance).run(inputs);
  return nnemu::find_first_mismatch(scenario,
                                    {origin, *std::get<const Plan*>(plan_), inputs, taints, tolerance});
}

}  // namespace nnemu
