#pragma once

#include <cstring>
#include <span>

#include "runtime/model/constant.h"
#include "runtime/model/operand_type.h"
#include "runtime/model/operation_code.h"

namespace nnemu {

// The type of one input of an operation and, if it is known, its value.
struct OperandView {
  const OperandType* type = nullptr;
  // It is null until the value is known. It is always aligned when a kernel receives it.
  const std::byte* data = nullptr;
  // It is set if the value is the same on every run.
  const Constant* constant = nullptr;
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

  // Returns element `index`. The data need not be aligned.
  template <class T>
  T at(std::size_t index) const {
    T value;
    std::memcpy(&value, data + index * sizeof(T), sizeof(T));
    return value;
  }

  std::int32_t integer() const { return at<std::int32_t>(0); }
  bool flag() const { return at<std::uint8_t>(0) != 0; }
  float real() const;                          // Reads a FLOAT32 or FLOAT16 scalar.
  std::vector<std::int32_t> integers() const;  // Reads a TENSOR_INT32.
};

// An operation with its operands, independent of any model. Validation, shape rules, work estimates, support
// rules and kernels all take one.
struct OperationView {
  OperationCode code = OperationCode::kAdd;
  std::span<const OperandView> inputs;
  std::span<const OperandType> outputs;
};

}  // namespace nnemu
