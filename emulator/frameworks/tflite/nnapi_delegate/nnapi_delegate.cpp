#include "emulator/frameworks/tflite/nnapi_delegate/nnapi_delegate.h"

#include <algorithm>
#include <map>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "emulator/frameworks/nnapi_targets.h"
#include "emulator/frameworks/tflite/float16_weights.h"
#include "emulator/frameworks/tflite/nnapi_delegate/candidates.h"
#include "emulator/frameworks/tflite/nnapi_delegate/operations.h"
#include "emulator/models/graph/errors.h"
#include "runtime/core/format.h"

namespace nnemu::frameworks {
namespace {

using MaybeFailure = std::optional<PlacementFailure>;

// Returns what to change about a node that the delegate takes and then cannot build.
std::string_view remedy_for(const NodeContext& node, FeatureLevel level) {
  const ElementType type = node.input(0).type;
  if (node.is_builtin("FULLY_CONNECTED") && node.input(1).quantization.is_per_channel()) {
    return "Convert the model with one scale for each FULLY_CONNECTED weight tensor, by setting the "
           "converter's _experimental_disable_per_channel_quantization_for_dense_layers.";
  }
  if (node.is_builtin("TRANSPOSE_CONV") && node.input(1).type == ElementType::kFloat16) {
    return "Convert the model with float32 weights.";
  }
  if (node.is_builtin("MUL") && is_8_bit(type)) {
    return "Give its output a scale above the product of its inputs' scales, or keep it in float32.";
  }
  if (type == ElementType::kInt16) return "Quantise the model's activations to 8 bits.";
  const bool needs_signed_type = node.is_builtin("SQUEEZE") || node.is_builtin("QUANTIZE");
  if (needs_signed_type && type == ElementType::kInt8 && level < FeatureLevel::k4) {
    return "Use a driver of feature level 4 or more, or remove this operator from the model.";
  }
  if (node.input(0).rank() > 4) return "Reshape its input to rank 4 or less.";
  if (node.is_builtin("FULLY_CONNECTED") && node.input(0).rank() < 2) return "Reshape its input to rank 2.";
  if (type != ElementType::kFloat32) return "Keep this operator in float32, or replace it.";
  return "Replace this operator.";
}

class NnapiDelegation {
 public:
  NnapiDelegation(const source::Graph& graph, SubgraphPlan& plan, const NnapiDelegate& options,
                  Runtime& runtime)
      : plan_(plan),
        runtime_(runtime),
        translations_(options.translations),
        subgraph_(static_cast<std::size_t>(&plan.subgraph() - graph.subgraphs.data())),
        weights_(plan),
        budget_(graph.file_bytes),
        targets_(choose_nnapi_targets(options, runtime)) {}

  Task<MaybeFailure> run(PartitionLimits limits) {
    if (targets_.unknown_accelerator) co_return targets_.unknown_accelerator;
    if (const std::optional<Rejection> rejection = targets_.lack_of_devices()) {
      plan_.reject_all(*rejection);
      co_return std::nullopt;
    }
    weights_.select([&](const NodeContext& node) {
      return check_candidate(node, targets_.highest, targets_.may_use_cpu);
    });

    const Dependencies original = plan_.dependencies();
    weights_.bypass_unpackers();
    if (!targets_.may_use_cpu) {
      MaybeFailure failure = co_await ask_drivers();
      if (failure) co_return failure;
    }
    if (first_unsupported_ && weights_.are_present()) {
      plan_.reject_all(
          {.reason = Rejection::Reason::kFloat16Weights,
           .text = fmt::format("with float16 weights nothing is delegated unless the drivers support "
                               "every candidate, and they did not accept {}",
                               describe_node(*first_unsupported_)),
           .caused_by = first_unsupported_});
      plan_.set_dependencies(original);
      co_return std::nullopt;
    }

    if (MaybeFailure failure = check_dropped(plan_.enforce(limits))) co_return failure;
    for (Partition* partition : plan_.claim()) {
      if (MaybeFailure failure = build(partition->nodes)) co_return failure;
      partition->nnapi = models_.at(partition->nodes);
    }
    co_return std::nullopt;
  }

 private:
  std::string describe_node(NodeIndex node) const { return describe(plan_.subgraph().nodes[node]); }

  // Every partition of candidates is built and asked about, even one that `max_partitions` will drop.
  Task<MaybeFailure> ask_drivers() {
    const std::vector<NodeList> partitions = plan_.preview();
    for (const NodeList& nodes : partitions) {
      if (MaybeFailure failure = build(nodes)) co_return failure;
      const NnapiModel& built = *models_.at(nodes);
      if (!built.model) continue;
      Status failure = targets_.connect_failure;
      const std::vector<bool> supported =
          co_await runtime_.supported_operations(built.model, targets_.devices, &failure);
      reject_unsupported(nodes, built, supported, failure);
    }
    co_return std::nullopt;
  }

  void reject_unsupported(const NodeList& nodes, const NnapiModel& built, const std::vector<bool>& supported,
                          const Status& failure) {
    std::optional<NodeIndex> refused;
    for (const OperationIndex index : built.model->operations.indices()) {
      const Operation& operation = built.model->operations[index];
      if (supported[operation.number]) continue;
      const NodeIndex node = built.node_of_operation[operation.number];
      refused = std::min(refused.value_or(node), node);
      if (!failure.ok()) {
        plan_.reject(node, no_answer(failure));
        continue;
      }
      plan_.reject(node, {.reason = Rejection::Reason::kDriver,
                          .text = targets_.devices.size() == 1
                                      ? fmt::format("{} does not support its NNAPI operation {}",
                                                    targets_.devices.front()->name(), name_of(operation.code))
                                      : fmt::format("no driver supports its NNAPI operation {}",
                                                    name_of(operation.code)),
                          .queried_model = built.model,
                          .operation = index});
    }
    if (!refused) return;
    if (!first_unsupported_) first_unsupported_ = refused;

    if (!has_sparse_weights(nodes)) return;
    const Rejection rejection{
        .reason = Rejection::Reason::kSparseWeights,
        .text = fmt::format("a partition with sparse weights is dropped whole, and the drivers refuse {}",
                            describe_node(*refused)),
        .caused_by = refused};
    for (const NodeIndex node : nodes) plan_.reject(node, rejection);
  }

  // The delegate leaves a dropped node wired to its float16 weights, and the node's CPU kernel refuses those.
  MaybeFailure check_dropped(const NodeList& dropped) const {
    const auto found =
        std::ranges::find_if(dropped, [&](NodeIndex node) { return weights_.are_read_by(node); });
    if (found == dropped.end() || !weights_.unpackers_stay_on_cpu()) return std::nullopt;
    return PlacementFailure{PlacementFailure::Cause::kFloat16NodeDropped,
                            fmt::format("the NNAPI delegate's partition limits return {} to the CPU, where "
                                        "its float16 weights are refused",
                                        describe_node(*found)),
                            "Set `max_partitions: 0` and no `min_nodes` for the delegate, or convert the "
                            "model with float32 weights.",
                            *found};
  }

  // Puts the partition's model in `models_`, unless it is there from asking the drivers.
  MaybeFailure build(const NodeList& nodes) {
    if (models_.contains(nodes)) return std::nullopt;
    // Unpacking sparse weights counts against `budget_`, so skipping it could change a later result.
    if (!translations_ || has_sparse_weights(nodes)) return translate(nodes);
    MaybeFailure failure;
    std::shared_ptr<const NnapiModel> model = translations_(key_of(nodes), [&] {
      failure = translate(nodes);
      return failure ? nullptr : models_.at(nodes);
    });
    if (model) models_[nodes] = std::move(model);
    return failure;
  }

  bool has_sparse_weights(const NodeList& nodes) const {
    return std::ranges::any_of(
        nodes, [&](NodeIndex node) { return unpacks_sparse_weights({plan_.subgraph(), node}); });
  }

  std::vector<std::size_t> key_of(const NodeList& nodes) const {
    std::vector<std::size_t> key{subgraph_, static_cast<std::size_t>(targets_.highest),
                                 static_cast<std::size_t>(targets_.lowest), targets_.devices.size(),
                                 weights_.unpackers_stay_on_cpu()};
    for (const DeviceIndex target : targets_.indices()) key.push_back(position(target));
    for (const NodeIndex index : nodes) {
      const NodeContext node = weights_.view(index);
      key.insert(key.end(), {position(index), weights_.is_unpacker(index)});
      for (std::size_t at = 0; at < node.node().inputs.size(); ++at)
        key.push_back(position(node.input_index(at)));
    }
    return key;
  }

  MaybeFailure translate(const NodeList& nodes) {
    ModelWriter writer(plan_.subgraph(), nodes, {targets_.highest, targets_.lowest}, budget_);
    NodeIndex current = nodes.front();
    const auto failure = [&](std::string_view why, std::string_view remedy) {
      return PlacementFailure{PlacementFailure::Cause::kInvalidNnapiModel,
                              fmt::format("the NNAPI delegate takes {} and then cannot build it: {}",
                                          describe_node(current), why),
                              fmt::format("{} Or leave `nnapi` out of the delegates.", remedy), current};
    };
    bool are_all_written = false;
    try {
      for (const NodeIndex index : nodes) write(writer, current = index);
      are_all_written = true;
      NnapiModel built = writer.finish();
      built.targets = targets_.indices();
      built.uses_burst = targets_.highest >= FeatureLevel::k5 && targets_.highest <= FeatureLevel::k7;
      models_[nodes] = std::make_shared<const NnapiModel>(std::move(built));
      return std::nullopt;
    } catch (const source::Unsupported& error) {
      return failure(error.what(),
                     are_all_written
                         ? "Remove the operators that read only constants or whose outputs are unused."
                         : remedy_for(weights_.view(current), targets_.highest));
    } catch (const source::InvalidModel& error) {
      return failure(error.what(), "Convert the model again.");
    } catch (const source::TooLarge& error) {
      return failure(error.what(), "Use a smaller model.");
    }
  }

  void write(ModelWriter& writer, NodeIndex index) const {
    const NodeContext node = weights_.view(index);
    if (weights_.is_unpacker(index) || unpacks_sparse_weights(node)) return;
    if (node.is_builtin("TRANSPOSE_CONV") && weights_.unpackers_stay_on_cpu() &&
        node.input(1).type == ElementType::kFloat16) {
      source::unsupported(
          "the delegate does not widen its float16 weights while their DEQUANTIZE stays on the CPU");
    }
    write_operations(writer, node);
  }

  SubgraphPlan& plan_;
  Runtime& runtime_;
  const TranslationCache& translations_;
  std::size_t subgraph_;  // The position in the graph of the plan's subgraph.
  Float16Weights weights_;
  source::Budget budget_;
  NnapiTargets targets_;
  // The first node that the drivers refused, if they refused any.
  std::optional<NodeIndex> first_unsupported_;
  std::map<NodeList, std::shared_ptr<const NnapiModel>> models_;
};

}  // namespace

Task<std::optional<PlacementFailure>> apply_nnapi_delegate(const source::Graph& graph, SubgraphPlan& plan,
                                                           const NnapiDelegate& options,
                                                           PartitionLimits limits, Runtime& runtime) {
  NnapiDelegation delegation(graph, plan, options, runtime);
  co_return co_await delegation.run(limits);
}

}  // namespace nnemu::frameworks
