#include "emulator/models/operators/search.h"

#include "emulator/models/lowering/arithmetic.h"
#include "emulator/models/lowering/conversion.h"
#include "emulator/models/lowering/lowering.h"
#include "runtime/operations/internal/reduction.h"
#include "runtime/operations/internal/search.h"

namespace nnemu::source {
namespace {

std::vector<OperandType> distinct_results(const Value& list) {
  return {list.element_type(), {kI64}, {kI64}, {kI64}};
}

// TFLite tests the stored numbers, whatever the zero point.
Value as_stored_numbers(Value value) {
  value.type = plain_type(value.type).with_dimensions(value.shape());
  return value;
}

}  // namespace

void NonZeroCoordinates::infer(Inference& node) const {
  const auto rank = static_cast<std::uint32_t>(node.rank(0));
  node.set_work(WorkClass::kOther, 0, static_cast<double>(node.elements(0)));
  node.set_shape({extent(node.shape(0), 0, rank), rank}, 0, ElementType::kInt64);  // This is an estimate.
  if (node.elements(0) == 0) return;
  const Values found =
      node.evaluate(ops::internal::kNonZero, {as_stored_numbers(node.argument(0))}, {OperandType{kI64}});
  node.set_shape({found[0].dimension(0), rank}, 0, ElementType::kInt64);
}

void NonZeroCoordinates::lower(const Lowering& node, Emitter& emitter) const {
  node.set(
      emitter.evaluate(ops::internal::kNonZero, {as_stored_numbers(node.input(0))}, {OperandType{kI64}})[0]);
}

void DistinctElements::infer(Inference& node) const {
  node.set_work(WorkClass::kOther, 0, static_cast<double>(node.elements(0)));
  node.set_shape(node.shape_of_rank(0, 1));  // This is an estimate.
  node.set_shape(node.shape(0), 1, ElementType::kInt32);
  if (node.elements(0) == 0) return;
  node.set_shape(
      node.evaluate(ops::internal::kUnique, {node.argument(0), false}, distinct_results(node.argument(0)))[0]
          .shape());
}

void DistinctElements::lower(const Lowering& node, Emitter& emitter) const {
  const Values results =
      emitter.evaluate(ops::internal::kUnique, {node.input(0), false}, distinct_results(node.input(0)));
  node.set_copied(results[0]);
  node.set(results[2], 1);
}

void Bucketize::infer(Inference& node) const {
  node.set_work(WorkClass::kElementwise);
  node.set_shape(node.shape(0), 0, ElementType::kInt32);
}

void Bucketize::lower(const Lowering& node, Emitter& emitter) const {
  if (boundaries.empty()) {
    node.set(emitter.filled({kI32, node.shape(0)}, 0));
    return;
  }
  const OperandType reals{node.type(0) == ElementType::kFloat64 ? OperandCode::kTensorFloat64 : kF32};
  const Value column = cast(emitter, node.input(0), reals).as({extent(node.shape(0), 0, node.rank(0)), 1});
  const Value limits = constant_of(reals.with_dimensions({to_size(std::ssize(boundaries))}),
                                   std::vector<double>(boundaries.begin(), boundaries.end()));
  // Counting the boundaries that are still ahead puts NaN in the last bucket, as TFLite does.
  const Value is_ahead = cast(emitter, binary(emitter, OperationCode::kLess, column, limits, {kB8}), {kI32});
  const Value ahead = emitter.emit(ops::internal::kReduce,
                                   {is_ahead, parameter(ops::internal::Reduction::kSum), Integers{1}});
  node.set(binary(emitter, OperationCode::kSub, scalar_like(ahead, static_cast<double>(boundaries.size())),
                  ahead));
}

}  // namespace nnemu::source
