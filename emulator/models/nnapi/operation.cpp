#include "emulator/models/nnapi/operation.h"

#include <optional>

#include "emulator/models/lowering/analyser.h"
#include "emulator/models/lowering/lowering.h"
#include "runtime/operations/internal/shapes.h"

namespace nnemu::source {
namespace {

// The graph carries some of NNAPI's types, such as its scalars, in another type of the same width.
Value as_declared(Emitter& emitter, Value value, const OperandType& type) {
  if (value.type.same_elements(type)) return value;
  if (value.constant) {
    value.type = type.with_dimensions(type.is_tensor() ? value.shape() : Dimensions{});
    return value;
  }
  if (!type.is_tensor()) throw NeedsRunTimeValues();
  return emitter.emit(ops::internal::kBitcast, {value}, type.with_dimensions({}));
}

// `arguments` holds the values of the node's arguments.
Values emit_as_it_is(const NnapiOperation& op, Emitter& emitter, const Values& arguments) {
  const Operation& operation = op.model->operations[op.index];
  Emitter::Arguments inputs;
  auto next = arguments.begin();
  for (const OperandIndex index : operation.inputs) {
    const Operand& input = op.model->operands[index];
    if (input.lifetime == Lifetime::kModel) {
      inputs.emplace_back(input.model);
    } else if (input.lifetime == Lifetime::kOmitted) {
      inputs.emplace_back(Omitted{});
    } else if (input.lifetime == Lifetime::kConstant) {
      next += NnapiOperation::is_argument(input) ? 1 : 0;
      inputs.emplace_back(Value{input.type, input.value});
    } else {
      inputs.emplace_back(as_declared(emitter, *next++, input.type));
    }
  }
  std::vector<OperandType> results;
  results.reserve(operation.outputs.size());
  for (const OperandIndex index : operation.outputs) results.push_back(op.model->operands[index].type);
  try {
    return emitter.emit_many(operation.code, inputs, results);
  } catch (const Unsupported&) {
    // The sizes of the results depend on the data.
    return emitter.evaluate(operation.code, inputs, results);
  }
}

}  // namespace

bool NnapiOperation::is_argument(const Operand& input) {
  if (input.lifetime == Lifetime::kConstant) return input.type.is_tensor();
  return input.lifetime != Lifetime::kModel && input.lifetime != Lifetime::kOmitted;
}

void NnapiOperation::infer(Inference& node) const {
  node.set_work(WorkClass::kOther, 0, operations > 0 ? std::optional(operations) : std::nullopt);
  // The operation's own shape rule is run by emitting it into a model that is then thrown away.
  Emitter scratch(node.analyser().budget(), node.analyser().target());
  Values arguments = node.arguments();
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (!arguments[at].constant && !node.input_tensor(at).is_stored())
      arguments[at] = scratch.input(arguments[at].type, {});
  }
  const Values results = emit_as_it_is(*this, scratch, arguments);
  for (std::size_t at = 0; at < results.size(); ++at) node.set_shape(results[at].shape(), at);
}

void NnapiOperation::lower(const Lowering& node, Emitter& emitter) const {
  const Values results = emit_as_it_is(*this, emitter, node.inputs());
  for (std::size_t at = 0; at < results.size(); ++at)
    node.set_unconverted(as_declared(emitter, results[at], node.output_type(at)), at);
}

}  // namespace nnemu::source
