#include "tests/support/loop_models.h"

#include "runtime/model/graph.h"

namespace nnemu::test {

SharedModel self_combination(OperationCode code, const OperandType& type) {
  Graph graph;
  const auto x = graph.input(type);
  return *graph.finish({graph.add(code, {x, x, 0}, {type})});
}

SharedModel countdown_condition(const OperandType& type) {
  Graph graph;
  graph.input(type);
  const auto n = graph.input({OperandCode::kTensorInt32, {1}});
  return *graph.finish({graph.add(OperationCode::kGreater, {n, std::vector{0}})});
}

SharedModel doubling_body(const OperandType& type) {
  Graph graph;
  const auto x = graph.input(type);
  const auto n = graph.input({OperandCode::kTensorInt32, {1}});
  return *graph.finish(
      {graph.add(OperationCode::kAdd, {x, x, 0}, {type}), graph.add(OperationCode::kSub, {n, std::vector{1}, 0})});
}

}  // namespace nnemu::test
