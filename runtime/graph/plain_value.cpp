#include "runtime/graph/plain_value.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/core/half.h"
#include "runtime/operations/matching.h"

namespace nnemu {
namespace {

enum class NumberKind { kInteger, kReal, kBoolean };

// A common representation of a plain scalar or list.
struct Numbers {
  NumberKind kind = NumberKind::kInteger;
  bool is_list = false;
  std::vector<double> values;
};

Numbers numbers_in(const Graph::Input& value) {
  if (const auto* one = std::get_if<std::int32_t>(&value)) return {NumberKind::kInteger, false, {1.0 * *one}};
  if (const auto* one = std::get_if<double>(&value)) return {NumberKind::kReal, false, {*one}};
  if (const auto* one = std::get_if<bool>(&value)) return {NumberKind::kBoolean, false, {*one ? 1.0 : 0.0}};
  if (const auto* list = std::get_if<std::vector<std::int32_t>>(&value)) {
    return {NumberKind::kInteger, true, {list->begin(), list->end()}};
  }
  return {NumberKind::kReal, true, std::get<std::vector<double>>(value)};
}

template <class T, class Convert>
std::shared_ptr<const Constant> encode_each(const std::vector<double>& values, Convert convert) {
  std::vector<T> encoded(values.size());
  std::ranges::transform(values, encoded.begin(), convert);
  return Constant::of(std::move(encoded));
}

// Returns null unless every value is an integer within the range.
template <class T, T kHighest = std::numeric_limits<T>::max()>
std::shared_ptr<const Constant> encode_whole(const std::vector<double>& values) {
  const auto fits = [](double value) {
    return value == std::trunc(value) && value >= std::numeric_limits<T>::min() && value <= kHighest;
  };
  if (!std::ranges::all_of(values, fits)) return nullptr;
  return encode_each<T>(values, [](double value) { return static_cast<T>(value); });
}

std::shared_ptr<const Constant> encode_float32(const std::vector<double>& values) {
  return encode_each<float>(values, [](double value) { return static_cast<float>(value); });
}

std::shared_ptr<const Constant> encode_float16(const std::vector<double>& values) {
  return encode_each<Half>(values, [](double value) { return Half(static_cast<float>(value)); });
}

struct Encoding {
  NumberKind kind;
  OperandCode scalar;
  OperandCode tensor;
  std::shared_ptr<const Constant> (*encode)(const std::vector<double>&);
};

constexpr Encoding kEncodings[] = {
    {NumberKind::kInteger, OperandCode::kInt32, ops::kI32, encode_whole<std::int32_t>},
    {NumberKind::kReal, OperandCode::kFloat32, ops::kF32, encode_float32},
    {NumberKind::kReal, OperandCode::kFloat16, ops::kF16, encode_float16},
    {NumberKind::kBoolean, OperandCode::kBool, ops::kB8, encode_whole<std::uint8_t, 1>},
};

std::optional<PlainOperand> encode_as(const Numbers& numbers, const Encoding& encoding, OperandCode code) {
  const bool as_tensor = code == encoding.tensor;
  if (numbers.is_list && !as_tensor) return std::nullopt;
  if (numbers.kind == NumberKind::kBoolean && encoding.kind != NumberKind::kBoolean) return std::nullopt;
  std::shared_ptr<const Constant> value = encoding.encode(numbers.values);
  if (!value) return std::nullopt;
  OperandType type{code};
  if (as_tensor) type.dimensions = {static_cast<std::uint32_t>(numbers.values.size())};
  return PlainOperand{{.type = std::move(type), .lifetime = Lifetime::kConstant, .value = std::move(value)},
                      numbers.kind != encoding.kind || numbers.is_list != as_tensor};
}

Result<PlainOperand> constant_for(const Numbers& numbers, const ops::Slot& slot, OperandCode main) {
  if (numbers.values.empty()) return bad_data("is an empty list, which no constant can be");
  std::optional<PlainOperand> best;
  for (const Encoding& encoding : kEncodings) {
    for (const OperandCode code : {encoding.scalar, encoding.tensor}) {
      if (!ops::slot_takes(slot, main, code)) continue;
      std::optional<PlainOperand> candidate = encode_as(numbers, encoding, code);
      if (candidate && !candidate->converted) return *std::move(candidate);
      if (!best) best = std::move(candidate);
    }
  }
  if (best) return *std::move(best);
  const std::string written = numbers.is_list                        ? "this list"
                              : numbers.kind == NumberKind::kBoolean ? "true or false"
                                                                     : fmt::format("{}", numbers.values[0]);
  return bad_data("is {}, so it cannot be {}", name_of(ops::usual_type(slot, main)), written);
}

Operand omitted_for(const ops::Slot& slot, OperandCode main) {
  OperandType type{ops::usual_type(slot, main)};
  if (type.is_tensor()) type.dimensions = {0};  // An unknown rank would raise the required feature level.
  if (is_quantized(type.code) && type.code != ops::kPerChannel) type.scale = 1;
  return {.type = std::move(type), .lifetime = Lifetime::kOmitted};
}

}  // namespace

Result<PlainOperand> operand_for(const Graph::Input& value, const ops::Slot& slot, OperandCode main) {
  if (std::holds_alternative<Graph::Omitted>(value)) return PlainOperand{omitted_for(slot, main)};
  if (const auto* model = std::get_if<SharedModel>(&value)) {
    return PlainOperand{{.type = {OperandCode::kModel}, .lifetime = Lifetime::kModel, .model = *model}};
  }
  return constant_for(numbers_in(value), slot, main);
}

}  // namespace nnemu
