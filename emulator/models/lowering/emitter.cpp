#include "emulator/models/lowering/emitter.h"

#include <algorithm>
#include <type_traits>
#include <unordered_map>
#include <unordered_set>

#include "cpu_ref/tensor.h"
#include "emulator/models/graph/errors.h"
#include "runtime/graph/operation_draft.h"
#include "runtime/operations/analysis.h"
#include "runtime/operations/internal/conversion.h"
#include "runtime/operations/internal/shapes.h"

namespace nnemu::source {
namespace {

bool same_type(const OperandType& a, const OperandType& b) {
  return a.dimensions == b.dimensions && a.same_elements(b);
}

// Lowering makes a new constant for each use of a list or a number, so small ones are compared by content.
bool same_constant(const Operand& a, const Operand& b) {
  constexpr std::size_t kMostComparedBytes = 256;
  return same_type(a.type, b.type) &&
         (a.value == b.value || (a.value->bytes().size() <= kMostComparedBytes &&
                                 std::ranges::equal(a.value->bytes(), b.value->bytes())));
}

// Copies operands into a nnemu::Graph as they are first used. A constant that is read many times is declared
// once.
class OperandCopier {
 public:
  OperandCopier(const IndexedVector<OperandIndex, Operand>& operands, nnemu::Graph& graph)
      : operands_(operands), graph_(graph) {}

  void copied(OperandIndex from, OperandIndex to) { copies_[from] = to; }

  OperandIndex operator()(OperandIndex index) {
    const Operand& operand = operands_[index];
    if (!operand.value) return copies_.at(index);
    const auto [entry, is_new] = constants_.try_emplace(operand.value.get());
    if (is_new || !same_type(graph_.operand(entry->second).type, operand.type)) {
      entry->second = graph_.constant(operand.type, operand.value, operand.name);
    }
    return entry->second;
  }

 private:
  const IndexedVector<OperandIndex, Operand>& operands_;
  nnemu::Graph& graph_;
  std::unordered_map<OperandIndex, OperandIndex> copies_;
  std::unordered_map<const Constant*, OperandIndex> constants_;
};

OperandType carried_type(const OperandType& type) {
  return type.with_dimensions(carried_shape(type.dimensions));
}

}  // namespace

Emitter::Emitter(Budget& budget, Target target, const cpu::Numerics& numerics)
    : budget_(budget), target_(target), numerics_(numerics) {
  reset_preference();
}

bool Emitter::suits_nnapi(const Value& x) const {
  const bool is_usual = x.rank() <= kCarriedRank && (x.code() == kF32 || x.is_quant8());
  return (prefers_nnapi() && !is_internal(x.code())) || (preference_ == Preference::kFastest && is_usual);
}

bool Emitter::relax_preference() {
  if (preference_ == Preference::kInternal) {
    reset_preference();
    return false;
  }
  preference_ = prefers_nnapi() ? Preference::kFastest : Preference::kInternal;
  return true;
}

void Emitter::reset_preference() {
  const bool is_for_nnapi = target_ == Target::kNnapi || target_ == Target::kNnapiWithInt64;
  preference_ = is_for_nnapi ? Preference::kNnapi : Preference::kFastest;
}

void Emitter::name_operations(std::string kind, std::string name) {
  operator_kind_ = std::move(kind);
  operator_name_ = std::move(name);
}

Value Emitter::input(const OperandType& type, std::string name) {
  budget_.use_operands(1);
  inputs_.push_back(
      operands_.add({.type = carried_type(type), .lifetime = Lifetime::kInput, .name = std::move(name)}));
  if (type.elements() == 0) return filled(type, 0);
  return {.type = type, .operand = inputs_.back()};
}

Value Emitter::input_of_any_shape(const OperandType& estimate, std::string name) {
  Value value = input(estimate.with_dimensions({}), std::move(name));
  operands_[value.operand].type.dimensions.clear();
  value.type = estimate;
  value.has_run_time_shape = true;
  return value;
}

Value Emitter::filled(const OperandType& type, double stored) {
  check_size(type);
  const std::size_t width = type.element_bytes();
  budget_.allocate(type.elements() * width);
  std::vector<std::byte> bytes(type.elements() * width);
  if (stored != 0 && !bytes.empty()) {
    std::ranges::copy(constant_of(type.with_dimensions({}), {{stored}}).constant->bytes(), bytes.begin());
    for (std::size_t done = width; done < bytes.size(); done *= 2) {
      std::copy_n(bytes.begin(), std::min(done, bytes.size() - done), &bytes[done]);
    }
  }
  return {type, Constant::of(std::move(bytes))};
}

Values Emitter::emit_many(OperationCode code, const Arguments& arguments,
                          const std::vector<OperandType>& results) {
  Step step = plan(code, arguments, results);
  for (const OperandIndex output : step.outputs) {
    if (!operands_[output].type.has_known_size()) unsupported("the size of a result depends on the data");
  }
  if (reads_only_constants(step)) {
    if (std::optional<Values> folded = fold(step)) return *std::move(folded);
  }
  return record(std::move(step));
}

Value Emitter::emit(OperationCode code, const Arguments& arguments, const OperandType& result) {
  return emit_many(code, arguments, {result}).front();
}

Value Emitter::emit(OperationCode code, const Arguments& arguments) {
  return emit(code, arguments, std::get<Value>(arguments.front()).element_type());
}

Values Emitter::evaluate(OperationCode code, const Arguments& arguments,
                         const std::vector<OperandType>& results) {
  for (const Argument& argument : arguments) {
    const Value* value = std::get_if<Value>(&argument);
    if (value != nullptr && !value->constant) throw NeedsRunTimeValues();
  }
  Values values = run(model_of(plan(code, arguments, results)));
  for (const Value& value : values) budget_.allocate(value.type.bytes());
  return values;
}

Values Emitter::emit_callback(std::shared_ptr<const Callback> callback, const Values& inputs,
                              Values results) {
  budget_.use_operands(results.size());
  Step step = plan(OperationCode::kCallback, {inputs.begin(), inputs.end()});
  step.callback = std::move(callback);
  for (Value& result : results) {
    const Dimensions declared = result.has_run_time_shape ? Dimensions{} : carried_shape(result.shape());
    result.operand =
        step.outputs.emplace_back(operands_.add({.type = result.type.with_dimensions(declared)}));
  }
  steps_.push_back(std::move(step));
  return results;
}

Value Emitter::to_numbers(const Value& flags) {
  const Value held = flags.constant ? flags : value_of(flags.operand);
  const OperandType numbers{kF32, held.shape()};
  return emit(OperationCode::kSelect, {held, filled(numbers, 1), filled(numbers, 0)}, {kF32})
      .as(flags.shape());
}

Value Emitter::to_flags(const Value& numbers) {
  return emit(OperationCode::kNotEqual, {numbers, scalar_like(numbers, 0)}, {kB8}).as(numbers.shape());
}

Value Emitter::settle(const Value& value, std::string name) {
  Value settled = value;
  if (value.constant) {
    if (settled.name.empty()) settled.name = std::move(name);
    return settled;
  }
  if (!value.has_run_time_shape) settled = reshaped(value, carried_shape(value.shape()));
  if (operands_[settled.operand].name.empty()) operands_[settled.operand].name = std::move(name);
  return settled;
}

// Returns the same value, held by an operand of that shape.
Value Emitter::reshaped(const Value& value, const Dimensions& shape) {
  const Value held = value_of(value.operand);
  if (held.shape() == shape) return value;
  const bool fits_nnapi = prefers_nnapi() && std::max(held.rank(), shape.size()) <= kCarriedRank &&
                          !is_internal(value.code()) && value.code() != kS16;
  if (fits_nnapi && value.code() == kB8) return to_flags(to_numbers(value));
  return emit(fits_nnapi ? OperationCode::kReshape : ops::internal::kReshape, {held, to_integers(shape)})
      .as(value.shape());
}

void Emitter::note_layout_change(const Value& result, Transposition transposition) {
  if (!result.constant) layout_changes_[result.operand] = std::move(transposition);
}

const Emitter::Transposition* Emitter::layout_change_behind(const Value& value) const {
  const auto found = value.constant ? layout_changes_.end() : layout_changes_.find(value.operand);
  if (found == layout_changes_.end()) return nullptr;
  const auto& [source, permutation] = found->second;
  return permuted(source.shape(), permutation) == value.shape() ? &found->second : nullptr;
}

Values Emitter::emit_custom(const Values& inputs, const std::vector<OperandType>& results,
                            std::string description) {
  // An NNAPI operation reads and writes at least one operand, and none of them is empty.
  Arguments arguments;
  for (const Value& input : inputs) {
    if (input.elements() != 0) arguments.emplace_back(input);
  }
  // This is the int32 scalar 0, which serves only as an input.
  if (arguments.empty()) arguments.emplace_back(0);
  std::vector<OperandType> types = results.empty() ? std::vector<OperandType>{{kOpaque}} : results;
  for (OperandType& type : types) {
    // The buffer between two partitions has one element for an empty tensor, and a result must fit it.
    if (target_ == Target::kTimingOnly && type.elements() == 0)
      type.dimensions = carried_shape(type.dimensions);
    std::ranges::replace(type.dimensions, 0U, 1U);
  }
  std::vector<OperandType> carried(types.size());
  std::ranges::transform(types, carried.begin(), carried_type);

  Values values = record(plan(OperationCode::kCustom, arguments, carried));
  custom_steps_.push_back({steps_.size() - 1, std::move(description)});
  values.resize(results.size());
  for (std::size_t at = 0; at < values.size(); ++at) values[at].type = types[at];
  return values;
}

std::vector<std::string> Emitter::custom_operators() const {
  std::vector<std::string> descriptions(custom_steps_.size());
  std::ranges::transform(custom_steps_, descriptions.begin(), &CustomStep::description);
  return descriptions;
}

SharedModel Emitter::finish(const Values& outputs, bool relaxed) {
  std::vector<OperandIndex> listed;
  std::unordered_set<OperandIndex> seen;
  for (const Value& output : outputs) {
    name_operations("", "");
    // An operand cannot be declared empty, so one unused element stands for an empty output.
    const bool is_empty = output.elements() == 0 && !output.has_run_time_shape;
    const OperandIndex index =
        operand_of(is_empty ? filled(output.element_type(), 0) : output, /*in_own_shape=*/false);
    // NNAPI wants each output written by an operation, and listed once.
    const bool can_be_listed = operands_[index].lifetime == Lifetime::kTemporary && seen.insert(index).second;
    listed.push_back(can_be_listed ? index : copy_of(output.has_run_time_shape ? output : value_of(index)));
  }
  const std::vector<const Step*> steps = steps_needed_for(listed);
  for (const Step* step : steps) node_of_operation_.push_back(step->node);
  return build(inputs_, steps, listed, relaxed);
}

OperandIndex Emitter::operand_of(const Value& value, bool in_own_shape) {
  if (value.has_run_time_shape) return value.operand;
  if (value.elements() == 0) unsupported("an operand cannot be empty, as {} is", to_string(value.type));
  const bool keeps_shape =
      (in_own_shape && value.rank() > 0) || value.type.channels || !value.type.is_tensor();
  const Dimensions shape = keeps_shape ? value.shape() : carried_shape(value.shape());
  if (!value.constant) return reshaped(value, shape).operand;
  return operands_.add({.type = value.type.with_dimensions(shape),
                        .lifetime = Lifetime::kConstant,
                        .value = value.constant,
                        .name = value.name});
}

Value Emitter::value_of(OperandIndex index) const {
  return {operands_[index].type, operands_[index].value, index};
}

Emitter::Step Emitter::plan(OperationCode code, const Arguments& arguments) {
  budget_.use_operands(arguments.size());
  // An operation that differs from the file's operator is named after both, as in "MEAN:pool/Mean".
  const bool has_own_name = operator_kind_.empty() || operator_kind_ == nnemu::name_of(code);
  Step step{.code = code,
            .name = has_own_name ? operator_name_ : fmt::format("{}:{}", operator_kind_, operator_name_),
            .node = node_};
  for (const Argument& argument : arguments) {
    step.inputs.push_back(std::visit(
        [&]<class T>(const T& given) -> nnemu::Graph::Input {
          if constexpr (std::is_same_v<T, Value>) {
            return operand_of(given, is_internal(code));
          } else {
            return given;
          }
        },
        argument));
  }
  return step;
}

Emitter::Step Emitter::plan(OperationCode code, const Arguments& arguments,
                            const std::vector<OperandType>& results) {
  budget_.use_operands(results.size());
  Step step = plan(code, arguments);
  std::vector<nnemu::Graph::Output> outputs;
  outputs.reserve(results.size());
  for (const OperandType& type : results) outputs.push_back({type});

  Result<OperationDraft> draft = draft_operation({operands_, code, step.inputs, outputs});
  const Status& status = draft.status();
  if (status.code() == ResultCode::kBadData)
    unsupported("the operation {} refuses it: {}", nnemu::name_of(code), status.message());
  if (!status.ok()) invalid("as the operation {}: {}", nnemu::name_of(code), status.message());
  for (OperandType& type : draft->outputs) {
    check_size(type);
    step.outputs.push_back(operands_.add({.type = std::move(type)}));
  }
  return step;
}

Values Emitter::record(Step step) {
  Values values;
  for (const OperandIndex index : step.outputs) values.push_back(value_of(index));
  steps_.push_back(std::move(step));
  return values;
}

bool Emitter::reads_only_constants(const Step& step) const {
  return !is_control_flow(step.code) &&
         std::ranges::all_of(step.inputs, [&](const nnemu::Graph::Input& input) {
           const auto* index = std::get_if<OperandIndex>(&input);
           return index == nullptr || operands_[*index].value;
         });
}

SharedModel Emitter::model_of(const Step& step) {
  // A model must have an input, even if nothing reads it.
  return build({operands_.add({.type = {kB8, {1}}})}, {&step}, step.outputs);
}

Values Emitter::run(const SharedModel& model) const {
  const cpu::Tensor unread{{kB8, {1}}, {std::byte{0}}};
  Result<std::vector<cpu::Tensor>> tensors = cpu::evaluate(model, {&unread, 1}, numerics_);
  if (!tensors.ok()) invalid("it fails on its inputs: {}", tensors.status().message());
  Values values;
  for (cpu::Tensor& tensor : *tensors)
    values.push_back({std::move(tensor.type), Constant::of(std::move(tensor.bytes))});
  return values;
}

bool Emitter::computes_the_same(const Step& a, const Step& b) const {
  const auto same_input = [&]<class A, class B>(const A& x, const B& y) {
    if constexpr (!std::is_same_v<A, B>) {
      return false;
    } else if constexpr (std::is_same_v<A, OperandIndex>) {
      return same_constant(operands_[x], operands_[y]);
    } else if constexpr (std::is_empty_v<A>) {
      return true;
    } else {
      return x == y;
    }
  };
  const auto type_of = [&](OperandIndex index) { return operands_[index].type; };
  return a.code == b.code && std::ranges::equal(a.outputs, b.outputs, same_type, type_of, type_of) &&
         std::ranges::equal(a.inputs, b.inputs,
                            [&](const auto& x, const auto& y) { return std::visit(same_input, x, y); });
}

std::optional<Values> Emitter::fold(const Step& step) {
  const auto* first = step.inputs.empty() ? nullptr : std::get_if<OperandIndex>(&step.inputs.front());
  const Constant* source = first == nullptr ? nullptr : operands_[*first].value.get();
  const auto earlier = folds_.find(source);
  if (earlier != folds_.end() && computes_the_same(earlier->second.step, step))
    return earlier->second.results;

  const SharedModel model = model_of(step);
  const std::optional<ops::OperationLoad> load = ops::static_loads(*model).front();
  // Work is counted like bytes, so that one budget bounds both time and memory.
  const bool is_affordable =
      load && load->work <= kMaxTensorBytes &&
      budget_.try_allocate(static_cast<std::size_t>(load->activation_bytes + load->work));
  if (!is_affordable) return std::nullopt;
  return (folds_[source] = {step, run(model)}).results;
}

OperandIndex Emitter::copy_of(const Value& value) {
  if (value.has_run_time_shape || is_internal(value.code())) {
    Step step = plan(ops::internal::kBitcast, {value});
    step.outputs.push_back(operands_.add({.type = operands_[std::get<OperandIndex>(step.inputs[0])].type}));
    return record(std::move(step)).front().operand;
  }
  // RESHAPE is the copy that the oldest drivers know, but it takes fewer types than CAST.
  const bool can_reshape = value.code() == kF32 || value.is_quant8();
  Step step = can_reshape ? plan(OperationCode::kReshape, {value, to_integers(value.shape())}, {value.type})
                          : plan(OperationCode::kCast, {value}, {value.type});
  return record(std::move(step)).front().operand;
}

std::vector<const Emitter::Step*> Emitter::steps_needed_for(const std::vector<OperandIndex>& outputs) const {
  std::vector<bool> is_read(operands_.size());
  for (const OperandIndex index : outputs) is_read[position(index)] = true;
  for (const CustomStep& custom : custom_steps_)
    is_read[position(steps_[custom.step].outputs.front())] = true;

  std::vector<const Step*> needed;
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    if (std::ranges::none_of(step->outputs,
                             [&](OperandIndex index) { return bool{is_read[position(index)]}; }))
      continue;
    needed.push_back(&*step);
    for (const nnemu::Graph::Input& input : step->inputs) {
      if (const auto* index = std::get_if<OperandIndex>(&input)) is_read[position(*index)] = true;
    }
  }
  std::ranges::reverse(needed);
  return needed;
}

SharedModel Emitter::build(const std::vector<OperandIndex>& inputs, const std::vector<const Step*>& steps,
                           const std::vector<OperandIndex>& outputs, bool relaxed) const {
  nnemu::Graph graph;
  if (relaxed) graph.relax_float32();
  OperandCopier copier(operands_, graph);
  for (const OperandIndex index : inputs)
    copier.copied(index, graph.input(operands_[index].type, operands_[index].name));
  for (const Step* step : steps) {
    std::vector<nnemu::Graph::Input> arguments = step->inputs;
    for (nnemu::Graph::Input& argument : arguments) {
      if (auto* index = std::get_if<OperandIndex>(&argument)) *index = copier(*index);
    }
    std::vector<nnemu::Graph::Output> results;
    for (const OperandIndex index : step->outputs)
      results.push_back({operands_[index].type, operands_[index].name});
    const std::vector<OperandIndex> copies =
        graph.add_many(step->code, arguments, std::move(results), step->name, step->callback);
    for (std::size_t at = 0; at < copies.size(); ++at) copier.copied(step->outputs[at], copies[at]);
  }
  std::vector<OperandIndex> listed = outputs;
  for (OperandIndex& index : listed) index = copier(index);
  Result<SharedModel> model = graph.finish(listed);
  if (!model.ok()) invalid("{}", model.status().message());
  return *std::move(model);
}

}  // namespace nnemu::source
