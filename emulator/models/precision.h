#pragma once

#include <cstdint>

#include "runtime/core/names.h"

namespace nnemu {

// The number format of a model, or of one of its nodes.
enum class ModelPrecision : std::uint8_t {
  kFloat32,
  kFloat16,
  kInt8,   // Weights and activations have 8 bits, signed or not.
  kW8a16,  // Weights have 8 bits, and activations are 16-bit integers.
  kInt4,   // Weights have 4 bits.
};

inline Names<ModelPrecision> names_of(ModelPrecision) {
  using enum ModelPrecision;
  static constexpr Named<ModelPrecision> kNames[] = {
      {kFloat32, "float32"}, {kFloat16, "float16"}, {kInt8, "int8"}, {kW8a16, "w8a16"}, {kInt4, "int4"}};
  return kNames;
}

inline bool is_float(ModelPrecision precision) {
  return precision == ModelPrecision::kFloat32 || precision == ModelPrecision::kFloat16;
}

}  // namespace nnemu
