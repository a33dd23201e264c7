#pragma once

#include <cstring>
#include <span>

#include "runtime/model/constant.h"
#include "runtime/model/operand_type.h"
#include "runtime/model/operation_code.h"

namespace nnemu {

// One input of an operation, as far as it is known.
struct OperandView {
  const OperandType* type = nullptr;
  const std::byte* data = nullptr;  // Null until the value is known. Aligned, by the time a kernel sees it.
  const Constant* constant = nullptr;  // Set if the value is the same on every run.
  bool omitted = false;

  OperandCode code() const { return type->code; }
  const Dimensions& dimensions() const { return type->dimensions; }
  std::size_t rank() const { return type->dimensions.size(); }
  std::uint32_t dimension(std::size_t axis) const { return type->dimensions[axis]; }
  std::size_t elements() const { return type->elements(); }

  template <class T>
  const T* as() const {
    return reinterpret_cast<const T*>(data);
  }

  // Element `index`, whatever the alignment.
  template <class T>
  T at(std::size_t index) const {
    T value;
    std::memcpy(&value, data + index * sizeof(T), sizeof(T));
    return value;
  }

  std::int32_t integer() const { return at<std::int32_t>(0); }
  bool flag() const { return at<std::uint8_t>(0) != 0; }
  float real() const;                          // A FLOAT32 or FLOAT16 scalar.
  std::vector<std::int32_t> integers() const;  // A TENSOR_INT32.
};

// An operation with its operands, apart from any model. Validation, shape rules, work estimates, support
// rules and kernels all read this.
struct OperationView {
  OperationCode code = OperationCode::kAdd;
  std::span<const OperandView> inputs;
  std::span<const OperandType> outputs;
};

}  // namespace nnemu
