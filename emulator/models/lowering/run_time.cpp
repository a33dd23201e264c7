#include "emulator/models/lowering/run_time.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <stdexcept>
#include <string>
#include <utility>

#include "cpu_ref/callback.h"
#include "emulator/models/lowering/run_time_cache.h"
#include "emulator/models/lowering/scope.h"

namespace nnemu::source {
namespace {

// Rejects a node now if it would otherwise fail on every run.
void check_runs_alone(const Graph& graph, const Subgraph& subgraph, const Node& node,
                      std::set<SubgraphIndex>& seen) {
  if (!node.op.is_known()) unsupported("nnemu does not know {}", describe(node));
  bool has_state = false;
  for (std::size_t at = 0; at < node.arguments.size(); ++at) {
    const Tensor* tensor = subgraph.argument(node, at);
    if (tensor == nullptr) continue;
    has_state |= tensor->origin == Origin::kVariable || tensor->type == ElementType::kResource;
    const bool is_missing = tensor->is_stored() && !tensor->data && tensor->elements() != 0;
    if (is_missing) unsupported("the weights file '{}' does not exist", tensor->missing_file);
    if (!tensor->is_constant() && carrier_type(*tensor, Target::kInternal).code == kOpaque) {
      unsupported("nnemu cannot compute on tensor '{}', which has {} values", tensor->name,
                  name_of(tensor->type));
    }
  }
  if (has_state)
    unsupported("{} keeps state, and has sizes that are not known until run time", describe(node));
  for (const SubgraphIndex called : node.subgraphs) {
    if (!seen.insert(called).second) continue;
    if (seen.size() > kMaxListLength) too_large("a node calls more than {} subgraphs", kMaxListLength);
    for (const Node& inner : graph.subgraphs[called].nodes)
      check_runs_alone(graph, graph.subgraphs[called], inner, seen);
  }
}

// Returns true if the argument is an input of the callback operation. Constants stay in the RunTimeNode.
bool is_passed(const std::optional<Value>& argument) { return argument && !argument->constant; }

class RunTimeNode final : public Callback {
 public:
  RunTimeNode(SharedGraph graph, SubgraphIndex subgraph, const NodeView& node, Target target,
              bool has_exact_shapes)
      : graph_(std::move(graph)),
        subgraph_(subgraph),
        node_(node.node()),
        target_(target),
        has_exact_shapes_(has_exact_shapes) {
    for (std::size_t at = 0; at < node.input_count(); ++at) {
      arguments_.push_back(node.has_input(at) ? std::optional(node.argument(at)) : std::nullopt);
    }
  }

  Result<std::vector<cpu::Tensor>> run(std::span<const OperandView> inputs,
                                       const cpu::Numerics& numerics) const override {
    try {
      NNEMU_TRY_VALUE(tensors, compute(inputs, numerics));
      for (cpu::Tensor& tensor : tensors) {
        if (!has_exact_shapes_) break;
        tensor.type.dimensions = carried_shape(tensor.type.dimensions);
        tensor.bytes.resize(tensor.type.bytes());
      }
      return std::move(tensors);
    } catch (const std::runtime_error& error) {
      return op_failed("{}", error.what());
    }
  }

 private:
  // Returns true for an input that may decide a shape or a branch, so that lowering should see its value.
  static bool is_parameter(const OperandView& input) {
    constexpr std::size_t kLongestList = 16;
    const bool is_integer = !nnemu::is_float(input.code()) && !is_quantized(input.code());
    return input.elements() == 0 || (is_integer && input.elements() <= kLongestList);
  }

  Result<std::vector<cpu::Tensor>> compute(std::span<const OperandView> inputs,
                                           const cpu::Numerics& numerics) const {
    std::string key;
    std::vector<cpu::Binding> data;
    for (const OperandView& input : inputs) {
      key.push_back(static_cast<char>(input.rank()));
      key.append(reinterpret_cast<const char*>(input.dimensions().data()),
                 input.rank() * sizeof(std::uint32_t));
      if (!is_parameter(input)) data.push_back({const_cast<std::byte*>(input.data), input.type->bytes()});
      if (is_parameter(input) && input.elements() != 0) key.append(input.as<char>(), input.type->bytes());
    }
    const auto specialize = [&]() -> SpecializationCache::Entry {
      try {
        return lowered(inputs, numerics, /*knows_data=*/false);
      } catch (const std::runtime_error&) {
        return nullptr;  // It needs the data too, or it is invalid, which lowering it with the data will
                         // report.
      }
    };
    const auto node = data.empty() ? nullptr : cache_.find_or_make(key, numerics, specialize);
    return node ? node->run(data) : lowered(inputs, numerics, /*knows_data=*/true)->run({});
  }

  std::vector<std::optional<Value>> with_inputs(std::span<const OperandView> inputs, Emitter& emitter,
                                                bool knows_data) const {
    std::vector<std::optional<Value>> arguments = arguments_;
    auto input = inputs.begin();
    for (std::optional<Value>& argument : arguments) {
      if (!is_passed(argument)) continue;
      // An operand cannot be a scalar, so only the estimate tells a scalar from a list of one number.
      const bool is_scalar = argument->rank() == 0 && input->type->dimensions == Dimensions{1};
      if (argument->has_run_time_shape && !is_scalar) argument->type.dimensions = input->type->dimensions;
      argument->has_run_time_shape = false;
      if (knows_data || is_parameter(*input)) {
        argument->constant = Constant::copy_of({input->data, input->type->bytes()});
      } else {
        argument = emitter.input(argument->type, {});
      }
      ++input;
    }
    return arguments;
  }

  // With `knows_data`, every input is a constant, and so is every result.
  SpecializationCache::Entry lowered(std::span<const OperandView> inputs, const cpu::Numerics& numerics,
                                     bool knows_data) const {
    ConstantStore constants(*graph_, target_);
    Analyser analyser(*graph_, target_, Analyser::Folding::kEverything);
    Emitter emitter(constants.budget(), target_, numerics);
    const Subgraph& subgraph = graph_->subgraphs[subgraph_];
    const std::vector<std::optional<Value>> arguments = with_inputs(inputs, emitter, knows_data);
    const Values results =
        Scope(constants, analyser, emitter, nullptr, subgraph_).lower_alone({subgraph, node_, arguments});

    Values kept;
    for (std::size_t at = 0; at < results.size(); ++at) {
      const Tensor* output = subgraph.output(node_, at);
      if (output == nullptr) continue;
      if (results[at].code() != carrier_type(*output, target_).code)
        unsupported("output {} has another type than is declared", at);
      kept.push_back(results[at]);
    }
    if (knows_data) kept = evaluate_constants(emitter, std::move(kept));
    Values computed;
    std::ranges::copy_if(kept, std::back_inserter(computed),
                         [](const Value& value) { return !value.constant; });
    return std::make_shared<SpecializedNode>(computed.empty() ? nullptr : emitter.finish(computed),
                                             std::move(kept), numerics);
  }

  SharedGraph graph_;
  SubgraphIndex subgraph_;
  const Node& node_;
  Target target_;
  bool has_exact_shapes_;
  std::vector<std::optional<Value>> arguments_;
  mutable SpecializationCache cache_;
};

}  // namespace

Values emit_run_time_node(Emitter& emitter, const SharedGraph& graph, SubgraphIndex subgraph,
                          const NodeView& node, const Inference* inferred) {
  std::set<SubgraphIndex> seen;
  check_runs_alone(*graph, node.subgraph(), node.node(), seen);
  Values inputs;
  for (std::size_t at = 0; at < node.input_count(); ++at) {
    if (node.has_input(at) && !node.is_known(at)) inputs.push_back(node.argument(at));
  }
  Values results;
  for (std::size_t at = 0; at < node.output_count(); ++at) {
    if (!node.has_output(at)) continue;
    const Tensor& output = node.output_tensor(at);
    const OperandType type = carrier_type(output, emitter.target());
    if (type.code == kOpaque)
      unsupported("nnemu cannot compute tensor '{}', which has {} values", output.name, name_of(output.type));
    results.push_back(
        {.type = type.with_dimensions(inferred != nullptr ? inferred->outputs()[at]->shape : output.shape),
         .has_run_time_shape = inferred == nullptr});
  }
  if (inputs.empty() || results.empty()) unsupported("it needs values that cannot be computed");

  const auto callback =
      std::make_shared<RunTimeNode>(graph, subgraph, node, emitter.target(), inferred != nullptr);
  results = emitter.emit_callback(callback, inputs, std::move(results));
  for (std::size_t at = 0; at < node.output_count(); ++at) {
    if (!node.has_output(at)) results.emplace(results.begin() + at);
  }
  return results;
}

Values evaluate_constants(Emitter& emitter, Values values) {
  Values unfolded;
  std::ranges::copy_if(values, std::back_inserter(unfolded),
                       [](const Value& value) { return !value.constant; });
  if (unfolded.empty()) return values;

  const cpu::Tensor unread{{kB8, {1}}, {std::byte{0}}};  // A model must have an input.
  emitter.input(unread.type, {});
  Result<std::vector<cpu::Tensor>> tensors =
      cpu::evaluate(emitter.finish(unfolded), {&unread, 1}, emitter.numerics());
  if (!tensors.ok()) invalid("{}", tensors.status().message());
  auto tensor = tensors->begin();
  for (Value& value : values) {
    if (!value.constant) value.constant = Constant::of(std::move((tensor++)->bytes));
  }
  return values;
}

}  // namespace nnemu::source
