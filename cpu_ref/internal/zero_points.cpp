#include "cpu_ref/internal/zero_points.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cpu_ref/adapters.h"
#include "cpu_ref/math/element_type.h"
#include "runtime/operations/internal/arguments.h"

namespace nnemu::cpu::internal {
namespace {

struct ZeroPoints {
  std::vector<std::int32_t> values = {0};
  std::size_t run;
  std::string name = "centered on";  // It is the cache key of a converted constant.

  // The bytes of a zero point are read as the type of the tensor that it belongs to.
  ZeroPoints(const KernelSpec& spec, std::size_t tensor, ZeroPointInput input) : run(input.run) {
    if (ops::internal::Arguments(spec).has(input.index)) {
      const OperandView& given = spec.inputs[input.index];
      with_quant8(spec.inputs[tensor].code(), [&]<class Byte>() {
        values.assign(given.as<Byte>(), given.as<Byte>() + given.elements());
      });
    }
    name += " every " + std::to_string(run);
    for (const std::int32_t value : values) name += " " + std::to_string(value);
  }

  bool is_uniform() const { return std::ranges::count(values, values[0]) == std::ssize(values); }

  Conversion subtraction(const OperandType& type) const {
    return with_quant8(type.code, [&]<class Byte>() -> Conversion {
      return {{OperandCode::kTensorInt32, type.dimensions},
              name,
              [values = values, run = run](const std::byte* from, std::byte* to, std::size_t count) {
                for (std::size_t i = 0; i < count; ++i)
                  reinterpret_cast<std::int32_t*>(to)[i] =
                      reinterpret_cast<const Byte*>(from)[i] - values[i / run % values.size()];
              }};
    });
  }
};

}  // namespace

Result<Kernel> apply_zero_points(const KernelSpec& spec, ZeroPointInput first, ZeroPointInput second,
                                 bool takes_bytes, const KernelMaker& maker) {
  const ZeroPoints zero_points[] = {{spec, 0, first}, {spec, 1, second}};
  if (!takes_bytes || !zero_points[0].is_uniform() || !zero_points[1].is_uniform()) {
    return via_conversions(
        maker, [&](const OperandType& type, Side side, std::size_t position) -> std::optional<Conversion> {
          if (side == Side::kOutput || position > 1) return std::nullopt;
          return zero_points[position].subtraction(type);
        })(spec);
  }
  OperandType types[2];
  std::vector<OperandView> inputs(spec.inputs.begin(), spec.inputs.end());
  for (const std::size_t index : {0, 1}) {
    const bool is_signed = stores<std::int8_t>(inputs[index].code());
    types[index] = {is_signed ? OperandCode::kTensorQuant8AsymmSigned : OperandCode::kTensorQuant8Asymm,
                    inputs[index].dimensions(), 1, zero_points[index].values[0]};
    inputs[index].type = &types[index];
  }
  KernelSpec labelled = spec;
  labelled.inputs = inputs;
  return maker(labelled);
}

}  // namespace nnemu::cpu::internal
