#pragma once

#include <optional>

#include "emulator/models/tflite/budget.h"
#include "emulator/models/tflite/file.h"
#include "emulator/models/tflite/value.h"

// From the file's tensors to NNAPI's types. All throw Malformed.
namespace nnemu::tflite {

struct Quantization {
  float scale = 1;
  std::int32_t zero_point = 0;
};
// The first scale and zero point. With none, stored numbers stand for themselves.
Quantization first_quantization_of(const fb::Tensor& tensor);

// The type of a tensor that is computed or given, without dimensions: the stored ones may be stale.
OperandType element_type_of(const fb::Tensor& tensor);
// The same, with the stored shape.
OperandType declared_type_of(const fb::Tensor& tensor);

// The tensor's value if the file holds it: dense, with int4 widened and int64 narrowed.
std::optional<Value> constant_in(const File& file, const fb::Tensor& tensor, Budget& budget);

}  // namespace nnemu::tflite
