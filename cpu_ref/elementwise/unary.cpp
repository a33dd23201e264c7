#include <algorithm>
#include <cstring>

#include "cpu_ref/adapters.h"
#include "cpu_ref/elementwise/map_kernel.h"
#include "cpu_ref/elementwise/unary_loops.h"
#include "cpu_ref/elementwise/unary_tables.h"
#include "cpu_ref/families.h"
#include "cpu_ref/math/element_type.h"
#include "cpu_ref/math/quantize_many.h"

namespace nnemu::cpu {
namespace {

template <class From, class To, class Function>
Kernel each_element(const KernelSpec& spec, Function function) {
  return map_kernel<From, To>(spec, [function](const From* from, To* to, std::size_t count) {
    std::transform(from, from + count, to, function);
  });
}

Result<Kernel> make_unary(const KernelSpec& spec) {
  if (spec.inputs[0].type->element_bytes() == 1) {
    return map_kernel<std::uint8_t, std::uint8_t>(
        spec, [table = unary_table(spec)](auto... buffers) { table.apply(buffers...); });
  }
  // Only ABS and NEG accept int32. NEG always negates, and ABS negates only negative values.
  if (spec.inputs[0].code() == OperandCode::kTensorInt32) {
    return each_element<std::int32_t, std::int32_t>(
        spec, [always = spec.code == OperationCode::kNeg](std::int64_t x) {
          return wrap(always || x < 0 ? -x : x);
        });
  }
  const UnaryParameters parameters{.range = activation_range(activation_of(spec.code)),
                                   .alpha = spec.code == OperationCode::kElu ? spec.inputs[1].real() : 0};
  return map_kernel<float, float>(spec, [loop = float_unary_loop(spec.code), parameters](auto... buffers) {
    loop(buffers..., parameters);
  });
}

Result<Kernel> make_quantize(const KernelSpec& spec) {
  return with_quant8(spec.outputs[0].code, [&]<class Byte>() {
    return map_kernel<float, Byte>(spec, [quantization = Quantization::of(spec.outputs[0])](auto... buffers) {
      quantize_many(quantization, buffers...);
    });
  });
}

Kernel dequantize_channels(const KernelSpec& spec) {
  const OperandType& type = *spec.inputs[0].type;
  // The number of consecutive elements that share one scale.
  std::size_t run = 1;
  for (std::size_t axis = type.channels->dimension + 1; axis < type.rank(); ++axis)
    run *= type.dimensions[axis];
  return [channels = type.channels, run, count = type.elements()](const KernelCall& call) {
    const auto* from = call.input<std::int8_t>(0);
    auto* to = call.output<float>();
    for (const std::int8_t* end = from + count; from != end;) {
      for (const float scale : channels->scales) {
        for (std::size_t i = 0; i < run; ++i) *to++ = scale * static_cast<float>(*from++);
      }
    }
    return Status();
  };
}

Result<Kernel> make_dequantize(const KernelSpec& spec) {
  const OperandType& type = *spec.inputs[0].type;
  if (type.code == OperandCode::kTensorQuant8SymmPerChannel) {
    if (!type.channels || type.channels->dimension >= type.rank() ||
        type.channels->scales.size() != type.dimensions[type.channels->dimension])
      return op_failed("the input does not have one scale for each channel");
    return dequantize_channels(spec);
  }
  return with_quant8(type.code, [&]<class Byte>() {
    return map_kernel<Byte, float>(spec, [quantization = Quantization::of(type)](auto... buffers) {
      dequantize_many(quantization, buffers...);
    });
  });
}

Result<Kernel> make_cast(const KernelSpec& spec) {
  if (spec.inputs[0].code() == spec.outputs[0].code) {
    return [bytes = spec.outputs[0].bytes()](const KernelCall& call) {
      std::memcpy(call.outputs[0], call.inputs[0].data, bytes);
      return Status();
    };
  }
  return with_element<float, std::int32_t, std::uint8_t>(spec.inputs[0].code(), [&]<class From>() {
    return with_element<float, std::int32_t, std::uint8_t>(spec.outputs[0].code, [&]<class To>() {
      return each_element<From, To>(spec, [](From value) {
        if constexpr (std::is_floating_point_v<To>) {
          return static_cast<To>(value);
        } else {
          return saturate<To>(+value);
        }
      });
    });
  });
}

}  // namespace

void add_unary(KernelMakers& all) {
  using enum OperationCode;
  for (const OperationCode code : {kRelu, kRelu1, kRelu6, kLogistic, kTanh, kHardSwish, kElu, kFloor, kAbs,
                                   kNeg, kExp, kLog, kSin, kSqrt, kRsqrt, kLogicalNot})
    all[code] = via_float32(make_unary);
  all[kQuantize] = via_float32(make_quantize);
  all[kDequantize] = via_float32(make_dequantize);
  all[kCast] = via_float32(make_cast);
}

}  // namespace nnemu::cpu
