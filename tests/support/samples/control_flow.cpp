#include "tests/support/samples/families.h"
#include "tests/support/small_models.h"

namespace nnemu::test {

void add_control_flow_samples(Samples& all) {
  using enum OperationCode;
  for (const OperandType& type :
       {OperandType{OperandCode::kTensorFloat32, {2}}, OperandType{OperandCode::kTensorFloat16, {2}},
        OperandType{OperandCode::kTensorInt32, {2}}}) {
    const std::string name(element_name(type.code));
    const cpu::Tensor x = tensor_of(type, {3, -5});
    const SharedModel doubles = self_combination(kAdd, type);
    const SharedModel squares = self_combination(kMul, type);
    const SharedModel condition = countdown_condition(type);
    const SharedModel body = doubling_body(type);
    all.insert(all.end(),
               {{"if_true_" + name, kIf, {b8({1}, {1}), doubles, squares, x}, {tensor_of(type, {6, -10})}},
                {"if_false_" + name, kIf, {b8({1}, {0}), doubles, squares, x}, {tensor_of(type, {9, 25})}},
                {"while_" + name,
                 kWhile,
                 {condition, body, x, i32({1}, {3})},
                 {tensor_of(type, {24, -40}), i32({1}, {0})}},
                {"while_with_no_iteration_" + name, kWhile, {condition, body, x, ints({0})}, {x}}});
  }
}

}  // namespace nnemu::test
