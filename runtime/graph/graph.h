#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "runtime/core/status.h"
#include "runtime/model/extensions.h"
#include "runtime/model/model.h"

namespace nnemu {

class ModelBuilder;

// A concise way to build a model. Result types and shapes are inferred, and plain values become constants:
//
//   Graph graph;
//   const auto x = graph.input({OperandCode::kTensorFloat32, {1, 4}});
//   const auto y = graph.add(OperationCode::kAdd, {x, x, 0});
//   const SharedModel model = *graph.finish({y});
//
// After a failure it is safe to keep calling the graph. status() and finish() return the first failure.
class Graph {
 public:
  struct Omitted {};
  // An operand or a plain value. A plain value takes the type that the operation's signature requires at that
  // position, so 1 can serve as a float16 beta, and a list as a tensor of rank 1.
  using Input = std::variant<OperandIndex, std::int32_t, double, bool, std::vector<std::int32_t>,
                             std::vector<double>, Omitted, SharedModel>;

  // Describes a result. Without a type it gets the operation's usual one, and without dimensions it gets the
  // inferred ones.
  struct Output {
    std::optional<OperandType> type;
    std::string name;
  };

  explicit Graph(const ExtensionRegistry* extensions = nullptr);
  Graph(Graph&& other) noexcept;
  Graph& operator=(Graph&& other) noexcept;
  ~Graph();

  OperandIndex input(OperandType type, std::string name = {});
  OperandIndex constant(OperandType type, std::shared_ptr<const Constant> value, std::string name = {});
  template <class T>
  OperandIndex constant(OperandType type, std::vector<T> values, std::string name = {}) {
    return constant(std::move(type), Constant::of(std::move(values)), std::move(name));
  }

  // Adds an operation with one result. It fails if the stated shape contradicts the inputs.
  OperandIndex add(OperationCode code, const std::vector<Input>& inputs, Output output = {},
                   std::string name = {});
  // An operation with any number of results. Only kCallback takes a callback.
  std::vector<OperandIndex> add_many(OperationCode code, const std::vector<Input>& inputs,
                                     std::vector<Output> outputs, std::string name = {},
                                     std::shared_ptr<const Callback> callback = {});

  // Sets the number of the next operation, and later ones count up from it. Operations must be added in
  // dependency order, so a client that listed them in another order uses this to keep its own numbering.
  void number_next(std::uint32_t number) { next_number_ = number; }

  // The returned reference is valid until the next call that adds anything.
  const Operand& operand(OperandIndex index) const { return operands_[index]; }
  const Status& status() const { return status_; }

  void relax_float32() { relaxed_ = true; }
  Result<SharedModel> finish(const std::vector<OperandIndex>& outputs);

 private:
  OperandIndex declare(Operand operand);
  Status give_value(OperandIndex index);
  // Keeps `status` unless an earlier failure has been kept.
  void note(Status status);

  // This is a pointer so that the validation rules stay out of the public headers.
  std::unique_ptr<ModelBuilder> builder_;
  IndexedVector<OperandIndex, Operand> operands_;
  std::vector<OperandIndex> inputs_;
  std::uint32_t next_number_ = 0;
  bool relaxed_ = false;
  Status status_;
};

}  // namespace nnemu
