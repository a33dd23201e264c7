// Branches, loops and resource variables.

#include <numeric>

#include "emulator/models/tflite/lowerings/lowering.h"
#include "emulator/models/tflite/tensors.h"

namespace nnemu::tflite {
namespace {

// A subgraph that becomes a referenced model. Only the values at the positions `passed` are its inputs. The
// others are constants, and are built into it.
class ReferencedModel {
 public:
  ReferencedModel(const Node& node, std::int32_t subgraph, Values values,
                  const std::vector<std::size_t>& passed, std::size_t arguments)
      : graph_(node.scope().graph().budget()) {
    for (const std::size_t at : passed) values[at] = graph_.input(values[at].type, {});
    values.resize(arguments);
    results_ = node.scope().lower_referenced(subgraph, graph_, values);
  }

  const Values& results() const { return results_; }

  // Returns the results at those positions, which must have the types of `like` there.
  SharedModel finish(const std::vector<std::size_t>& returned, const Values& like) {
    if (results_.size() != like.size())
      malformed("a subgraph gives {} results, not {}", results_.size(), like.size());
    Values outputs;
    for (const std::size_t at : returned) {
      if (carried_shape(results_[at].shape()) != carried_shape(like[at].shape())) {
        no_lowering("result {} can have shape {} or {}", at, to_string(like[at].shape()),
                    to_string(results_[at].shape()));
      }
      outputs.push_back(relabel(graph_, results_[at], like[at].type));
    }
    return graph_.finish(outputs);
  }

 private:
  Emitter graph_;
  Values results_;
};

// Emits IF or WHILE, and puts its results in place of `results` at the positions `returned`.
Values call_models(Emitter& graph, OperationCode code, Emitter::Arguments arguments, const Values& values,
                   const std::vector<std::size_t>& passed, Values results,
                   const std::vector<std::size_t>& returned) {
  for (const std::size_t at : passed) arguments.emplace_back(values[at]);
  std::vector<OperandType> types;
  types.reserve(returned.size());
  for (const std::size_t at : returned) types.push_back(results[at].element_type());
  const Values outputs = graph.emit_many(code, arguments, types);
  for (std::size_t at = 0; at < outputs.size(); ++at)
    results[returned[at]] = outputs[at].as(results[returned[at]].shape());
  return results;
}

void lower_if(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::IfOptions>();
  const Value condition = node.input(0).as({1});
  Values values = node.input_count() > 1 ? node.inputs(1) : Values{};
  if (condition.constant) {
    const std::int32_t chosen = condition.number() != 0 ? options.then_subgraph() : options.else_subgraph();
    node.set_all_copied(node.scope().lower_inline(chosen, values));
    return;
  }
  if (node.output_count() == 0) no_lowering("NNAPI's IF must have a result");

  const std::size_t arguments = values.size();
  std::vector<std::size_t> passed;
  for (std::size_t at = 0; at < arguments; ++at) {
    if (!values[at].constant) passed.push_back(at);
  }
  if (passed.empty()) {  // A model needs an input.
    passed.push_back(arguments);
    values.push_back(condition);
  }
  ReferencedModel then_branch(node, options.then_subgraph(), values, passed, arguments);
  ReferencedModel else_branch(node, options.else_subgraph(), values, passed, arguments);
  const Values& results = then_branch.results();
  std::vector<std::size_t> returned(results.size());
  std::iota(returned.begin(), returned.end(), 0);
  node.set_all_copied(
      call_models(graph, OperationCode::kIf,
                  {condition, then_branch.finish(returned, results), else_branch.finish(returned, results)},
                  values, passed, results, returned));
}

Values emit_loop(const Node& node, Emitter& graph, const Values& values) {
  const auto& options = node.options<fb::WhileOptions>();
  const fb::Subgraph& body = node.scope().file().subgraph(options.body_subgraph());
  if (size_of(body.inputs()) != values.size() || size_of(body.outputs()) != values.size()) {
    malformed("its body does not take and give {} values", values.size());
  }
  // NNAPI wants the values that change first.
  const auto changes = [&](std::size_t at) { return body.inputs()->Get(at) != body.outputs()->Get(at); };
  std::vector<std::size_t> changing;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (changes(at)) changing.push_back(at);
  }
  if (changing.empty()) no_lowering("its body changes no value");
  std::vector<std::size_t> passed = changing;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (!changes(at) && !values[at].constant) passed.push_back(at);
  }
  const auto model_of = [&](std::int32_t subgraph) {
    return ReferencedModel(node, subgraph, values, passed, values.size());
  };
  return call_models(graph, OperationCode::kWhile,
                     {model_of(options.condition_subgraph()).finish({0}, {{{kB8, {1}}}}),
                      model_of(options.body_subgraph()).finish(changing, values)},
                     values, passed, values, changing);
}

// Only if constants give the number of rounds. `refusal` is why it could not stay a loop.
Values unroll_loop(const Node& node, const Budget& budget, Values values, const NoLowering& refusal) {
  const auto& options = node.options<fb::WhileOptions>();
  for (std::size_t round = 0; round <= kMaxUnrolledRounds && budget.has_operands_to_spare(); ++round) {
    const Values condition = node.scope().lower_inline(options.condition_subgraph(), values);
    if (condition.size() != 1 || !condition[0].constant) no_lowering("{}", refusal.what());
    if (condition[0].number() == 0) return values;
    values = node.scope().lower_inline(options.body_subgraph(), values);
  }
  no_lowering("it is too long to unroll, and cannot stay a loop because of {}", refusal.what());
}

// A loop whose shapes depend on its counter, as in Keras's recurrent layers, has exact ones once unrolled.
void lower_while(const Node& node, Emitter& graph) {
  const Values values = node.inputs();
  try {
    node.set_all_copied(emit_loop(node, graph, values));
  } catch (const NoLowering& refusal) {
    node.set_all_copied(unroll_loop(node, graph.budget(), values, refusal));
  }
}

// A handle is a constant that holds the number of its state.
void lower_var_handle(const Node& node, Emitter& graph) {
  const auto& options = node.options<fb::VarHandleOptions>();
  const auto whole = [](const flatbuffers::String* text) {
    return text ? text->string_view() : std::string_view();
  };
  const std::string key = fmt::format("variable {} {}{}", whole(options.container()).size(),
                                      whole(options.container()), whole(options.shared_name()));
  graph.budget().allocate(key.size());
  node.set_unchecked(
      integers_constant({}, {node.scope().states().number_of(key, text_of(options.shared_name()))}));
}

void lower_read_variable(const Node& node, Emitter& /*graph*/) {
  const OperandType type =
      node.output_type().with_dimensions(declared_type_of(node.output_tensor(0)).dimensions);
  node.set_copied(node.scope().states().read(node.integer(0), type));
}

void lower_assign_variable(const Node& node, Emitter& /*graph*/) {
  node.scope().states().write(node.integer(0), node.input(1));
}

void lower_call_once(const Node& node, Emitter& /*graph*/) {
  node.scope().lower_inline(node.options<fb::CallOnceOptions>().subgraph(), {});
  node.scope().states().keep_as_first_values();
}

}  // namespace

Lowerings control_flow_lowerings() {
  using enum fb::Code;
  return {{IF, lower_if},
          {WHILE, lower_while},
          {VAR_HANDLE, lower_var_handle},
          {READ_VARIABLE, lower_read_variable},
          {ASSIGN_VARIABLE, lower_assign_variable},
          {CALL_ONCE, lower_call_once}};
}

}  // namespace nnemu::tflite
