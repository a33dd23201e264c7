#include "emulator/models/graph/tensor.h"

#include <utility>

#include "emulator/models/graph/shapes.h"

namespace nnemu::source {
namespace {

struct ElementFacts {
  std::string_view name;
  std::size_t bits;
};

// The rows are in the order of ElementType.
constexpr ElementFacts kElementFacts[] = {
    {"undeclared", 8}, {"float32", 32},   {"float16", 16}, {"bfloat16", 16}, {"float64", 64},
    {"int4", 4},       {"uint4", 4},      {"int8", 8},     {"uint8", 8},     {"int16", 16},
    {"uint16", 16},    {"int32", 32},     {"uint32", 32},  {"int64", 64},    {"uint64", 64},
    {"bool", 8},       {"complex64", 64}, {"string", 8},   {"resource", 32}, {"other", 8},
};
static_assert(std::size(kElementFacts) == static_cast<std::size_t>(ElementType::kOther) + 1);

Tensor stored_tensor(ElementType type, Dimensions shape, std::shared_ptr<const Constant> data) {
  return {.type = type,
          .origin = Origin::kStored,
          .data = std::move(data),
          .declared_shape = shape,
          .shape = std::move(shape)};
}

}  // namespace

std::string_view name_of(ElementType type) { return kElementFacts[static_cast<std::size_t>(type)].name; }

std::size_t bits_of(ElementType type) { return kElementFacts[static_cast<std::size_t>(type)].bits; }

bool is_float(ElementType type) { return type >= ElementType::kFloat32 && type <= ElementType::kFloat64; }

std::size_t Tensor::elements() const { return element_count(shape); }

double Tensor::bytes() const {
  return static_cast<double>(elements()) * static_cast<double>(bits_of(type)) / 8;
}

Tensor stored_integers(Dimensions shape, std::vector<std::int64_t> values) {
  return stored_tensor(ElementType::kInt64, std::move(shape), Constant::of(std::move(values)));
}

Tensor stored_floats(Dimensions shape, std::vector<float> values) {
  return stored_tensor(ElementType::kFloat32, std::move(shape), Constant::of(std::move(values)));
}

}  // namespace nnemu::source
