#include "emulator/models/tflite/emitter.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "cpu_ref/tensor.h"
#include "emulator/models/tflite/refusal.h"
#include "runtime/graph/operation_draft.h"
#include "runtime/operations/analysis.h"

namespace nnemu::tflite {
namespace {

// Copies operands into a Graph as they are first used. A constant that is read many times is declared once.
class OperandCopier {
 public:
  OperandCopier(const IndexedVector<OperandIndex, Operand>& operands, Graph& graph)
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
  static bool same_type(const OperandType& a, const OperandType& b) {
    return a.dimensions == b.dimensions && a.same_elements(b);
  }

  const IndexedVector<OperandIndex, Operand>& operands_;
  Graph& graph_;
  std::unordered_map<OperandIndex, OperandIndex> copies_;
  std::unordered_map<const Constant*, OperandIndex> constants_;
};

OperandType carried_type(const OperandType& type) {
  return type.with_dimensions(carried_shape(type.dimensions));
}

}  // namespace

void Emitter::begin_operator(std::string kind, std::string name) {
  operator_kind_ = std::move(kind);
  operator_name_ = std::move(name);
}

Value Emitter::input(const OperandType& type, std::string name) {
  if (type.elements() == 0) no_lowering("NNAPI cannot pass an empty tensor, such as {}", to_string(type));
  budget_.use_operands(1);
  inputs_.push_back(
      operands_.add({.type = carried_type(type), .lifetime = Lifetime::kInput, .name = std::move(name)}));
  return {.type = type, .operand = inputs_.back()};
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
  const Dimensions shape = carried_shape(value.shape());
  if (operands_[value.operand].type.dimensions != shape) {
    settled =
        value.code() == kB8
            ? to_flags(to_numbers(value))
            : emit(OperationCode::kReshape, {value_of(value.operand), to_integers(shape)}).as(value.shape());
  }
  if (operands_[settled.operand].name.empty()) operands_[settled.operand].name = std::move(name);
  return settled;
}

Values Emitter::emit_foreign(const Values& inputs, const std::vector<OperandType>& results,
                             std::string description) {
  // An NNAPI operation reads and writes at least one operand, and none of them is empty.
  Arguments arguments;
  for (const Value& input : inputs) {
    if (input.elements() != 0) arguments.emplace_back(input);
  }
  if (arguments.empty()) arguments.emplace_back(0);
  std::vector<OperandType> types = results.empty() ? std::vector<OperandType>{{kOpaque}} : results;
  for (OperandType& type : types) std::ranges::replace(type.dimensions, 0U, 1U);
  std::vector<OperandType> carried(types.size());
  std::ranges::transform(types, carried.begin(), carried_type);

  Values values = record(plan(OperationCode::kCustom, arguments, carried));
  foreign_.push_back({steps_.size() - 1, std::move(description)});
  values.resize(results.size());
  for (std::size_t at = 0; at < values.size(); ++at) values[at].type = types[at];
  return values;
}

std::vector<std::string> Emitter::custom_operators() const {
  std::vector<std::string> descriptions(foreign_.size());
  std::ranges::transform(foreign_, descriptions.begin(), &Foreign::description);
  return descriptions;
}

SharedModel Emitter::finish(const Values& outputs) {
  std::vector<OperandIndex> listed;
  std::unordered_set<OperandIndex> seen;
  for (const Value& output : outputs) {
    begin_operator("", "");
    const OperandIndex index = operand_of(output);
    // NNAPI wants each output written by an operation, and listed once.
    const bool can_be_listed = operands_[index].lifetime == Lifetime::kTemporary && seen.insert(index).second;
    listed.push_back(can_be_listed ? index : copy_of(value_of(index)));
  }
  return build(inputs_, steps_needed_for(listed), listed);
}

OperandIndex Emitter::operand_of(const Value& value) {
  if (value.elements() == 0)
    no_lowering("NNAPI cannot take an empty tensor, such as {}", to_string(value.type));
  if (!value.constant) return settle(value).operand;
  const OperandType type = value.type.channels ? value.type : carried_type(value.type);
  return operands_.add(
      {.type = type, .lifetime = Lifetime::kConstant, .value = value.constant, .name = value.name});
}

Value Emitter::value_of(OperandIndex index) const {
  return {operands_[index].type, operands_[index].value, index};
}

Emitter::Step Emitter::plan(OperationCode code, const Arguments& arguments,
                            const std::vector<OperandType>& results) {
  budget_.use_operands(arguments.size() + results.size());
  Step step{code};
  for (const Argument& argument : arguments) {
    step.inputs.push_back(std::visit(
        [this]<class T>(const T& given) -> Graph::Input {
          if constexpr (std::is_same_v<T, Value>) {
            return operand_of(given);
          } else {
            return given;
          }
        },
        argument));
  }
  std::vector<Graph::Output> outputs;
  outputs.reserve(results.size());
  for (const OperandType& type : results) outputs.push_back({type});

  Result<OperationDraft> draft = draft_operation({operands_, code, step.inputs, outputs});
  const Status& status = draft.status();
  if (status.code() == ResultCode::kBadData)
    no_lowering("NNAPI's {} refuses it: {}", name_of(code), status.message());
  if (!status.ok()) malformed("as NNAPI's {}: {}", name_of(code), status.message());
  for (OperandType& type : draft->outputs) {
    if (!type.has_known_size()) no_lowering("the size of a result is not known until run time");
    check_size(type);
    step.outputs.push_back(operands_.add({.type = std::move(type)}));
  }
  const bool is_namesake = operator_kind_.empty() || operator_kind_ == name_of(code);
  step.name = is_namesake ? operator_name_ : fmt::format("{}:{}", operator_kind_, operator_name_);
  return step;
}

Values Emitter::record(Step step) {
  Values values;
  for (const OperandIndex index : step.outputs) values.push_back(value_of(index));
  steps_.push_back(std::move(step));
  return values;
}

bool Emitter::reads_only_constants(const Step& step) const {
  return !is_control_flow(step.code) && std::ranges::all_of(step.inputs, [&](const Graph::Input& input) {
    const auto* index = std::get_if<OperandIndex>(&input);
    return index == nullptr || operands_[*index].value;
  });
}

std::optional<Values> Emitter::fold(const Step& step) {
  // A model must have an input, even if nothing reads it.
  const cpu::Tensor unread{{kB8, {1}}, {std::byte{0}}};
  const SharedModel model = build({operands_.add({.type = unread.type})}, {&step}, step.outputs);
  const std::optional<ops::OperationLoad> load = ops::static_loads(*model).front();
  // Work is charged like bytes, so that one budget bounds both time and memory.
  if (!load || load->work > kMaxTensorBytes ||
      !budget_.try_allocate(static_cast<std::size_t>(load->activation_bytes + load->work))) {
    return std::nullopt;
  }
  Result<std::vector<cpu::Tensor>> tensors = cpu::evaluate(model, {&unread, 1});
  if (!tensors.ok()) malformed("its constant inputs fail: {}", tensors.status().message());
  Values values;
  for (std::size_t at = 0; at < tensors->size(); ++at) {
    values.push_back({operands_[step.outputs[at]].type, Constant::of(std::move((*tensors)[at].bytes))});
  }
  return values;
}

OperandIndex Emitter::copy_of(const Value& value) {
  // RESHAPE is the copy that the oldest drivers know, but takes fewer types.
  const bool can_reshape = value.code() == kF32 || value.is_quant8();
  Step step = can_reshape ? plan(OperationCode::kReshape, {value, to_integers(value.shape())}, {value.type})
                          : plan(OperationCode::kCast, {value}, {value.type});
  return record(std::move(step)).front().operand;
}

std::vector<const Emitter::Step*> Emitter::steps_needed_for(const std::vector<OperandIndex>& outputs) const {
  std::vector<bool> is_read(operands_.size());
  for (const OperandIndex index : outputs) is_read[position(index)] = true;
  for (const Foreign& foreign : foreign_) is_read[position(steps_[foreign.step].outputs.front())] = true;

  std::vector<const Step*> needed;
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    if (std::ranges::none_of(step->outputs,
                             [&](OperandIndex index) { return bool{is_read[position(index)]}; }))
      continue;
    needed.push_back(&*step);
    for (const Graph::Input& input : step->inputs) {
      if (const auto* index = std::get_if<OperandIndex>(&input)) is_read[position(*index)] = true;
    }
  }
  std::ranges::reverse(needed);
  return needed;
}

SharedModel Emitter::build(const std::vector<OperandIndex>& inputs, const std::vector<const Step*>& steps,
                           const std::vector<OperandIndex>& outputs) const {
  Graph graph;
  OperandCopier copier(operands_, graph);
  for (const OperandIndex index : inputs)
    copier.copied(index, graph.input(operands_[index].type, operands_[index].name));
  for (const Step* step : steps) {
    std::vector<Graph::Input> arguments = step->inputs;
    for (Graph::Input& argument : arguments) {
      if (auto* index = std::get_if<OperandIndex>(&argument)) *index = copier(*index);
    }
    std::vector<Graph::Output> results;
    for (const OperandIndex index : step->outputs)
      results.push_back({operands_[index].type, operands_[index].name});
    const std::vector<OperandIndex> copies =
        graph.add_many(step->code, arguments, std::move(results), step->name);
    for (std::size_t at = 0; at < copies.size(); ++at) copier.copied(step->outputs[at], copies[at]);
  }
  std::vector<OperandIndex> listed = outputs;
  for (OperandIndex& index : listed) index = copier(index);
  Result<SharedModel> model = graph.finish(listed);
  if (!model.ok()) malformed("{}", model.status().message());
  return *std::move(model);
}

}  // namespace nnemu::tflite
