#include "tests/support/small_models.h"

#include "runtime/graph/graph.h"

namespace nnemu::test {

SharedModel chain(const std::vector<OperationCode>& codes) {
  Graph graph;
  const OperandIndex x = graph.input({OperandCode::kTensorFloat32, {2}});
  OperandIndex last = x;
  for (const OperationCode code : codes) {
    const bool binary =
        code == OperationCode::kAdd || code == OperationCode::kSub || code == OperationCode::kMul;
    last = binary ? graph.add(code, {last, x, 0}) : graph.add(code, {last});
  }
  return *graph.finish({last});
}

SharedModel double_or_negate() {
  Graph graph;
  const OperandIndex condition = graph.input({OperandCode::kTensorBool8, {1}});
  const OperandIndex x = graph.input({OperandCode::kTensorFloat32, {2}});
  return *graph.finish({graph.add(
      OperationCode::kIf, {condition, chain({OperationCode::kAdd}), chain({OperationCode::kNeg}), x})});
}

SharedModel double_until() {
  const auto over_x_and_limit = [](const auto& make_result) {
    Graph graph;
    const OperandIndex x = graph.input({OperandCode::kTensorFloat32, {1}});
    const OperandIndex limit = graph.input({OperandCode::kTensorFloat32, {1}});
    return *graph.finish({make_result(graph, x, limit)});
  };
  const SharedModel below = over_x_and_limit(
      [](Graph& graph, auto x, auto limit) { return graph.add(OperationCode::kLess, {x, limit}); });
  const SharedModel doubled =
      over_x_and_limit([](Graph& graph, auto x, auto) { return graph.add(OperationCode::kAdd, {x, x, 0}); });
  return over_x_and_limit([&](Graph& graph, auto x, auto limit) {
    return graph.add(OperationCode::kWhile, {below, doubled, x, limit});
  });
}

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
  return *graph.finish({graph.add(OperationCode::kAdd, {x, x, 0}, {type}),
                        graph.add(OperationCode::kSub, {n, std::vector{1}, 0})});
}

}  // namespace nnemu::test
