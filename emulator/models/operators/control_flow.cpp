#include "emulator/models/operators/control_flow.h"

#include <algorithm>
#include <map>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "emulator/models/lowering/lowering.h"
#include "emulator/models/lowering/scope.h"

namespace nnemu::source {
namespace {

std::vector<ElementType> argument_types(const NodeView& node, std::size_t first = 0) {
  std::vector<ElementType> types;
  for (std::size_t at = first; at < node.input_count(); ++at) types.push_back(node.type(at));
  return types;
}

void infer_call(Inference& node, SubgraphIndex subgraph, std::size_t first_argument) {
  const Inference::Call call =
      node.call(subgraph, node.arguments(first_argument), argument_types(node, first_argument));
  node.add_work(call.work);
  node.set_outputs(call);
}

bool have_same_shapes(const Values& a, const Values& b) {
  return std::ranges::equal(a, b, [](const Value& x, const Value& y) {
    // TFLite's converter mixes scalars with lists of one number.
    const bool are_single = x.rank() <= 1 && y.rank() <= 1 && x.elements() == 1 && y.elements() == 1;
    return (x.shape() == y.shape() || are_single) && !x.has_run_time_shape && !y.has_run_time_shape;
  });
}

// Returns, for each of a loop's values, whether its body may change it.
std::vector<bool> changed_values(const Subgraph& body, std::size_t count) {
  if (body.inputs.size() != count || body.outputs.size() != count)
    invalid("its body does not take and give {} values", count);
  std::vector<bool> changes(count);
  for (std::size_t at = 0; at < count; ++at) changes[at] = body.inputs[at] != body.outputs[at];
  return changes;
}

struct FollowedLoop {
  std::optional<Inference::Call> end;  // It is empty if the loop could not be followed to its end.
  // True if the loop was too long to follow. It is false if its condition was unknown.
  bool is_too_long = false;
};

// Follows a loop one iteration at a time, for as long as its condition can be computed from constants.
FollowedLoop follow_loop(const While& op, Inference& node) {
  Inference::Call last{node.arguments(), argument_types(node), {.kind = WorkClass::kNone}};
  for (std::size_t iteration = 0;
       iteration <= kMaxUnrolledIterations && node.analyser().budget().has_operands_to_spare(); ++iteration) {
    const Inference::Call condition = node.call(op.condition, last.outputs, last.types);
    if (condition.outputs.size() != 1) invalid("its condition must have one output");
    if (!condition.outputs[0].constant) return {};
    last.work += condition.work;
    if (condition.outputs[0].number() == 0) return {std::move(last)};
    Inference::Call body = node.call(op.body, last.outputs, last.types);
    last.outputs = std::move(body.outputs);
    last.work += body.work;
  }
  return {.is_too_long = true};
}

// A subgraph that becomes a referenced model. Only the values at the positions `passed` are its inputs. The
// others are constants, and are built into it.
class ReferencedModel {
 public:
  ReferencedModel(const Lowering& node, SubgraphIndex subgraph, Values values,
                  const std::vector<std::size_t>& passed, std::size_t arguments)
      : emitter_(node.scope().emitter().budget(), node.scope().emitter().target()) {
    for (const std::size_t at : passed) values[at] = emitter_.input(values[at].type, {});
    values.resize(arguments);
    results_ = node.scope().lower_referenced(subgraph, emitter_, values);
  }

  const Values& results() const { return results_; }

  // Returns a model that gives the results at those positions, with the types that `like` has there.
  SharedModel finish(const std::vector<std::size_t>& returned, const Values& like) {
    if (results_.size() != like.size())
      invalid("a subgraph gives {} results, not {}", results_.size(), like.size());
    Values outputs;
    for (const std::size_t at : returned) {
      if (!have_same_shapes({results_[at]}, {like[at]})) throw NeedsRunTimeValues();
      outputs.push_back(relabel(emitter_, results_[at], like[at].type));
    }
    return emitter_.finish(outputs);
  }

 private:
  Emitter emitter_;
  Values results_;
};

// Emits IF or WHILE, and puts its results in place of `results` at the positions `returned`.
Values call_models(Emitter& emitter, OperationCode code, Emitter::Arguments arguments, const Values& values,
                   const std::vector<std::size_t>& passed, Values results,
                   const std::vector<std::size_t>& returned) {
  for (const std::size_t at : passed) arguments.emplace_back(values[at]);
  std::vector<OperandType> types;
  types.reserve(returned.size());
  for (const std::size_t at : returned) types.push_back(results[at].element_type());
  const Values outputs = emitter.emit_many(code, arguments, types);
  for (std::size_t at = 0; at < outputs.size(); ++at)
    results[returned[at]] = outputs[at].as(results[returned[at]].shape());
  return results;
}

bool has_internal_operations(const Model& model) {
  return std::ranges::any_of(model.operations,
                             [](const Operation& operation) { return is_internal(operation.code); }) ||
         std::ranges::any_of(model.operands, [](const Operand& operand) {
           return operand.model && has_internal_operations(*operand.model);
         });
}

// Emits a WHILE operation. If `allows_internal` is false, it throws Unsupported for a loop whose condition or
// body needs internal operations.
Values emit_loop(const While& op, const Lowering& node, Emitter& emitter, bool allows_internal) {
  const Values values = node.inputs();
  const std::vector<bool> changes = changed_values(node.scope().graph().subgraphs[op.body], values.size());
  // NNAPI wants the values that change first.
  std::vector<std::size_t> changing;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (changes[at]) changing.push_back(at);
    if (changes[at] && values[at].elements() == 0) throw NeedsRunTimeValues();
  }
  if (changing.empty()) unsupported("its body changes no value");
  std::vector<std::size_t> passed = changing;
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (!changes[at] && !values[at].constant) passed.push_back(at);
  }
  const SharedModel condition =
      ReferencedModel(node, op.condition, values, passed, values.size()).finish({0}, {{{kB8, {1}}}});
  const SharedModel body =
      ReferencedModel(node, op.body, values, passed, values.size()).finish(changing, values);
  if (!allows_internal && (has_internal_operations(*condition) || has_internal_operations(*body))) {
    unsupported("NNAPI cannot express its body");
  }
  return call_models(emitter, OperationCode::kWhile, {condition, body}, values, passed, values, changing);
}

// Returns nothing unless constants give the number of iterations, and that number is within the limits.
std::optional<Values> unroll_loop(const While& op, const Lowering& node, Emitter& emitter) {
  const std::size_t earlier_custom = emitter.custom_count();
  Values values = node.inputs();
  for (std::size_t iteration = 0;
       iteration <= kMaxUnrolledIterations && emitter.budget().has_operands_to_spare(); ++iteration) {
    const Values condition = node.scope().lower_inline(op.condition, values);
    if (condition.size() != 1 || !condition[0].constant) break;
    if (condition[0].number() == 0) return values;
    values = node.scope().lower_inline(op.body, values);
  }
  emitter.keep_custom(earlier_custom);
  return std::nullopt;
}

std::int32_t variable_state(const Lowering& node) {
  const std::vector<std::string>& names = node.scope().graph().variables;
  if (!node.is_known(0)) unsupported("its handle is not known until run time");
  const std::int32_t variable = node.integer(0);
  if (variable < 0 || std::cmp_greater_equal(variable, names.size())) invalid("a handle names no variable");
  return node.scope().states().number_of(fmt::format("variable {}", variable), names[variable]);
}

}  // namespace

void If::infer(Inference& node) const {
  if (node.is_known(0)) {
    infer_call(node, node.number(0) != 0 ? then_branch : else_branch, 1);
    return;
  }
  // A branch may be meant for inputs of other shapes, such as audio at another sample rate. It then fails
  // only in a run that takes it.
  const auto call = [&](SubgraphIndex branch) {
    return node.call(branch, node.arguments(1), argument_types(node, 1));
  };
  const auto call_or = [&](SubgraphIndex branch, SubgraphIndex fallback) {
    try {
      return call(branch);
    } catch (const InvalidModel&) {
      if (node.analyser().graph().format != Format::kOnnx) throw;
      return call(fallback);
    }
  };
  const Inference::Call other = call_or(else_branch, then_branch);
  Inference::Call taken = call_or(then_branch, else_branch);
  // It is not known which branch runs, so the costlier one is counted.
  Work work =
      !other.work.is_known() || (taken.work.is_known() && other.work.operations() > taken.work.operations())
          ? other.work
          : taken.work;
  work.is_estimate = true;
  node.add_work(work);
  for (Value& output : taken.outputs) output.constant = nullptr;
  node.set_outputs(taken);
  if (!have_same_shapes(taken.outputs, other.outputs)) throw NeedsRunTimeValues();
}

void If::lower(const Lowering& node, Emitter& emitter) const {
  const Value condition = node.input(0).as({1});
  Values values = node.inputs(1);
  if (condition.constant) {
    node.set_all_copied(
        node.scope().lower_inline(condition.number() != 0 ? then_branch : else_branch, values));
    return;
  }
  if (node.output_count() == 0) unsupported("a branch that is chosen at run time must have a result");
  const std::size_t arguments = values.size();
  std::vector<std::size_t> passed;
  for (std::size_t at = 0; at < arguments; ++at) {
    if (!values[at].constant) passed.push_back(at);
  }
  if (passed.empty()) {  // A model needs an input.
    passed.push_back(arguments);
    values.push_back(condition);
  }
  const auto model_of = [&](SubgraphIndex branch) {
    try {
      return std::make_unique<ReferencedModel>(node, branch, values, passed, arguments);
    } catch (const InvalidModel&) {
      if (node.scope().graph().format != Format::kOnnx) throw;
      throw NeedsRunTimeValues();  // Only the branch that a run takes is then lowered.
    }
  };
  const auto then_model = model_of(then_branch);
  const auto else_model = model_of(else_branch);
  const Values& results = then_model->results();
  if (std::ranges::any_of(results, [](const Value& result) { return result.elements() == 0; }))
    throw NeedsRunTimeValues();
  std::vector<std::size_t> returned(results.size());
  std::iota(returned.begin(), returned.end(), 0);
  node.set_all_copied(
      call_models(emitter, OperationCode::kIf,
                  {condition, then_model->finish(returned, results), else_model->finish(returned, results)},
                  values, passed, results, returned));
}

void While::infer(Inference& node) const {
  const Analyser& analyser = node.analyser();
  // `steady` describes the loop's values in any iteration, assuming that their shapes never change. Those
  // that the body changes are not constants.
  Inference::Call steady{node.arguments(), argument_types(node)};
  if (!analyser.graph().subgraphs.has(body)) invalid("there is no subgraph {}", position(body));
  const std::vector<bool> changes = changed_values(analyser.graph().subgraphs[body], node.input_count());
  for (std::size_t at = 0; at < changes.size(); ++at) {
    if (changes[at] && node.elements(at) != 0) steady.outputs[at].constant = nullptr;
  }
  Work one_iteration = node.call(condition, steady.outputs, steady.types).work;
  const Inference::Call iteration = node.call(body, steady.outputs, steady.types);
  one_iteration += iteration.work;
  one_iteration.is_estimate = true;

  // The iterations are followed only for their total work, or if the shapes or values depend on them.
  const bool suffices = have_same_shapes(iteration.outputs, steady.outputs) && !analyser.folds_everything();
  const auto [end, is_too_long] =
      suffices && !analyser.annotates() ? FollowedLoop{} : follow_loop(*this, node);
  node.add_work(end ? end->work : one_iteration);
  node.set_outputs(end && !suffices ? *end : steady);
  if (end || have_same_shapes(iteration.outputs, steady.outputs)) return;
  if (is_too_long && !analyser.annotates())
    unsupported("its shapes change between iterations, and it is too long to unroll");
  throw NeedsRunTimeValues();
}

// A loop whose shapes depend on its counter, as in Keras's recurrent layers, has exact ones once it is
// unrolled.
void While::lower(const Lowering& node, Emitter& emitter) const {
  const bool wants_nnapi = emitter.prefers_nnapi();
  try {
    node.set_all_copied(emit_loop(*this, node, emitter, !wants_nnapi));
  } catch (const Unsupported&) {
    const std::optional<Values> unrolled = unroll_loop(*this, node, emitter);
    if (!unrolled && !wants_nnapi) throw;
    node.set_all_copied(unrolled ? *unrolled : emit_loop(*this, node, emitter, /*allows_internal=*/true));
  }
}

void Call::infer(Inference& node) const { infer_call(node, subgraph, 0); }

void Call::lower(const Lowering& node, Emitter& /*emitter*/) const {
  node.set_all_copied(node.scope().lower_inline(subgraph, node.inputs()));
}

void CallOnce::infer(Inference& node) const {
  node.call(subgraph, {});
  node.set_work(WorkClass::kNone);
}

void CallOnce::lower(const Lowering& node, Emitter& /*emitter*/) const {
  node.scope().lower_inline(subgraph, {});
  node.scope().states().keep_as_first_values();
}

void VariableHandle::infer(Inference& node) const {
  node.set_integers({}, {variable});
  node.set_work(WorkClass::kNone);
}

void ReadVariable::infer(Inference& node) const {
  const std::map<std::int32_t, Dimensions>& assigned = node.analyser().variable_shapes();
  const auto found = node.is_known(0) ? assigned.find(node.integer(0)) : assigned.end();
  node.set_shape(found != assigned.end() ? found->second : node.output_tensor().shape);
  node.set_work(WorkClass::kCopy);
}

void ReadVariable::lower(const Lowering& node, Emitter& /*emitter*/) const {
  node.set_copied(node.scope().states().read(variable_state(node),
                                             node.output_type().with_dimensions(node.output_shape())));
}

void AssignVariable::infer(Inference& node) const {
  if (node.is_known(0)) node.analyser().variable_shapes()[node.integer(0)] = node.shape(1);
  node.set_work(WorkClass::kCopy, 0, static_cast<double>(node.elements(1)));
}

void AssignVariable::lower(const Lowering& node, Emitter& /*emitter*/) const {
  node.scope().states().write(variable_state(node), node.input(1));
}

}  // namespace nnemu::source
