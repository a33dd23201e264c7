#pragma once

#include <span>
#include <string>
#include <variant>
#include <vector>

#include "runtime/validation/model_builder.h"

namespace nnemu {

// The short way to build a model. Result types and shapes are inferred, and plain values become constants:
//
//   Graph graph;
//   const auto x = graph.input({OperandCode::kTensorFloat32, {1, 4}});
//   const auto y = graph.add(OperationCode::kAdd, {x, x, 0});
//   const SharedModel model = *graph.finish({y});
//
// The first failure sticks: later calls do nothing harmful, and status() and finish() report it.
class Graph {
 public:
  struct Omitted {};
  // A plain value takes the type that the operation's signature wants in that place, so 1 serves as a
  // float16 beta, and a list as a tensor of rank 1.
  using Input = std::variant<OperandIndex, std::int32_t, double, bool, std::vector<std::int32_t>,
                             std::vector<double>, Omitted, SharedModel>;

  // What is stated about a result. With no type it takes the usual one for the operation, and with no
  // dimensions the inferred ones.
  struct Output {
    std::optional<OperandType> type;
    std::string name;
  };

  explicit Graph(const ExtensionRegistry* extensions = nullptr);

  OperandIndex input(OperandType type, std::string name = {});
  OperandIndex constant(OperandType type, std::shared_ptr<const Constant> value, std::string name = {});
  template <class T>
  OperandIndex constant(OperandType type, std::vector<T> values, std::string name = {}) {
    return constant(std::move(type), Constant::of(std::move(values)), std::move(name));
  }

  // An operation with one result. A stated shape that the inputs contradict is a failure.
  OperandIndex add(OperationCode code, const std::vector<Input>& inputs, Output output = {},
                   std::string name = {});
  std::vector<OperandIndex> add_many(OperationCode code, const std::vector<Input>& inputs,
                                     std::vector<Output> outputs, std::string name = {});

  // An operation can be added only after those that it reads. For a client that wrote them in another order,
  // this gives the next one its place in that order, from which the numbers then count on.
  void number_next(std::uint32_t number) { next_number_ = number; }

  // Valid until the next call that adds anything.
  const Operand& operand(OperandIndex index) const { return operands_[index]; }
  const Status& status() const { return status_; }

  void relax_float32() { relaxed_ = true; }
  Result<SharedModel> finish(const std::vector<OperandIndex>& outputs);

 private:
  OperandIndex declare(Operand operand);
  Status give_value(OperandIndex index);
  void note(Status status);

  ModelBuilder builder_;
  IndexedVector<OperandIndex, Operand> operands_;
  std::vector<OperandIndex> inputs_;
  std::uint32_t next_number_ = 0;
  bool relaxed_ = false;
  Status status_;
};

}  // namespace nnemu
