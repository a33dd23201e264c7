#pragma once

#include <optional>

#include "emulator/models/tflite/scope.h"

namespace nnemu::tflite {

// One operator of the file, as a lowering sees it.
class Node {
 public:
  Node(Scope& scope, const fb::Operator& op, OperationCode operation)
      : scope_(scope), op_(op), operation_(operation) {}

  Scope& scope() const { return scope_; }
  const fb::Operator& stored() const { return op_; }
  // The NNAPI operation that the table of lowerings pairs it with.
  OperationCode operation() const { return operation_; }

  template <class Options>
  const Options& options() const {
    const bool is_given =
        op_.options() != nullptr && op_.options_type() == fb::OptionsTraits<Options>::enum_value;
    return *static_cast<const Options*>(is_given ? op_.options() : empty_table());
  }

  std::size_t input_count() const { return size_of(op_.inputs()); }
  std::size_t output_count() const { return size_of(op_.outputs()); }

  Value input(std::size_t at) const;
  Values inputs(std::size_t first = 0) const;
  // Nothing if it is absent or empty.
  std::optional<Value> optional_input(std::size_t at) const;
  // Parameters that are given as constant tensors.
  Integers integers(std::size_t at) const { return input(at).integers(); }
  std::int32_t integer(std::size_t at) const { return input(at).as({}).integers().front(); }
  std::size_t axis(std::size_t at, std::size_t rank) const { return axis_in(rank, integer(at)); }

  const fb::Tensor& input_tensor(std::size_t at) const { return scope_.tensor(input_index(at)); }
  const fb::Tensor& output_tensor(std::size_t at) const { return scope_.tensor(output_index(at)); }

  // An input that the operator updates in place. The layer knows its shape better than the file does.
  Value state(std::size_t at, const OperandType& type) const;
  void set_state(std::size_t at, const Value& value) const;

  // The element type that the file declares for an output.
  OperandType output_type(std::size_t at = 0) const;
  // A computed result. It is quantised or requantised as declared.
  void set(const Value& result, std::size_t at = 0) const;
  // A result made of copied elements. TFLite keeps the stored numbers, whatever quantisation is declared.
  void set_copied(const Value& result, std::size_t at = 0) const;
  void set_all_copied(const Values& results) const;
  // A result that stands as it is.
  void set_unchecked(const Value& result, std::size_t at = 0) const { scope_.bind(output_index(at), result); }

 private:
  std::int32_t input_index(std::size_t at) const;
  std::int32_t output_index(std::size_t at) const;

  Scope& scope_;
  const fb::Operator& op_;
  OperationCode operation_;
};

}  // namespace nnemu::tflite
