#include "cpu_ref/internal/element_types.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "cpu_ref/math/float16.h"
#include "cpu_ref/math/quantize_many.h"
#include "runtime/operations/internal/arguments.h"

namespace nnemu::cpu::internal {
namespace {

bool is_real(OperandCode code) { return is_float(code) || is_quantized(code); }

// Conversions go through `Wide`, which is double or int64, so that each type needs only a load and a store.
template <class Wide>
using LoadLoop = void (*)(const std::byte* from, Wide* to, std::size_t count);
template <class Wide>
using StoreLoop = void (*)(const Wide* from, std::byte* to, std::size_t count);

template <class Wide, class T>
void load_elements(const std::byte* from, Wide* to, std::size_t count) {
  using Number = std::conditional_t<std::is_same_v<T, Half>, float, T>;
  for (std::size_t i = 0; i < count; ++i)
    to[i] = static_cast<Wide>(static_cast<Number>(reinterpret_cast<const T*>(from)[i]));
}

template <class Wide, class T>
void store_elements(const Wide* from, std::byte* to, std::size_t count) {
  std::transform(from, from + count, reinterpret_cast<T*>(to), [](Wide value) {
    if constexpr (std::is_same_v<T, Half>) {
      return Half(static_cast<float>(value));
    } else if constexpr (std::is_integral_v<T> && std::is_floating_point_v<Wide>) {
      return saturate<T>(value);
    } else {
      return static_cast<T>(value);
    }
  });
}

// Any byte other than 0 is true.
template <class Wide>
void load_booleans(const std::byte* from, Wide* to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] = from[i] != std::byte{0} ? 1 : 0;
}

template <class Wide>
LoadLoop<Wide> load_loop(OperandCode code) {
  if (code == OperandCode::kTensorBool8) return load_booleans<Wide>;
  return with_any_element(code, []<class T>() -> LoadLoop<Wide> { return load_elements<Wide, T>; });
}

template <class Wide>
void store_booleans(const Wide* from, std::byte* to, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) to[i] = static_cast<std::byte>(from[i] != 0);
}

template <class Wide>
StoreLoop<Wide> store_loop(OperandCode code) {
  if (code == OperandCode::kTensorBool8) return store_booleans<Wide>;
  return with_any_element(code, []<class T>() -> StoreLoop<Wide> { return store_elements<Wide, T>; });
}

// Looks up the scale of each element of a quantised tensor.
class ElementScales {
 public:
  explicit ElementScales(const OperandType& type)
      : channels_(type.channels),
        scale_(type.scale),
        channel_run_(channels_ ? ops::internal::elements_from(type.dimensions, channels_->dimension + 1)
                               : 1) {}

  float at(std::size_t index) const {
    return channels_ ? channels_->scales[index / channel_run_ % channels_->scales.size()] : scale_;
  }

 private:
  std::shared_ptr<const ChannelScales> channels_;
  float scale_;
  std::size_t channel_run_;
};

template <class Wide>
ElementConverter converter_through(const OperandType& source, const OperandType& target) {
  return [load = load_loop<Wide>(source.code), store = store_loop<Wide>(target.code), source, target,
          dequantizes = is_quantized(source.code), quantizes = is_quantized(target.code),
          source_scales = ElementScales(source),
          target_scales = ElementScales(target)](const std::byte* from, std::byte* to, std::size_t count) {
    constexpr std::size_t kChunk = 512;
    Wide values[kChunk];
    for (std::size_t first = 0; first < count; first += kChunk) {
      const std::size_t size = std::min(kChunk, count - first);
      load(from + first * source.element_bytes(), values, size);
      if constexpr (std::is_floating_point_v<Wide>) {
        for (std::size_t i = 0; dequantizes && i < size; ++i)
          values[i] = (values[i] - source.zero_point) * source_scales.at(first + i);
        for (std::size_t i = 0; quantizes && i < size; ++i)
          values[i] = std::round(static_cast<float>(values[i]) / target_scales.at(first + i)) +
                      static_cast<Wide>(target.zero_point);
      }
      store(values, to + first * target.element_bytes(), size);
    }
  };
}

template <class From, class To, class Function>
ElementConverter typed_converter(Function function) {
  return [function](const std::byte* from, std::byte* to, std::size_t count) {
    function(reinterpret_cast<const From*>(from), reinterpret_cast<To*>(to), count);
  };
}

// The compiler vectorises a loop of fixed length between local arrays, but not a general one.
template <class From, class Function>
ElementConverter blockwise_converter(Function function) {
  return typed_converter<From, float>([function](const From* from, float* to, std::size_t count) {
    constexpr std::size_t kBlock = 16;
    for (; count >= kBlock; count -= kBlock, from += kBlock, to += kBlock) {
      From values[kBlock];
      std::memcpy(values, from, sizeof values);
      for (std::size_t i = 0; i < kBlock; ++i) to[i] = function(values[i]);
    }
    std::transform(from, from + count, to, function);
  });
}

// Returns a SIMD converter for the two types, or nothing if there is none.
std::optional<ElementConverter> vector_converter(const OperandType& from, const OperandType& to) {
  if (from.code == OperandCode::kTensorFloat16 && to.code == OperandCode::kTensorFloat32)
    return typed_converter<Half, float>(widen);
  if (from.code == OperandCode::kTensorFloat32 && to.code == OperandCode::kTensorFloat16)
    return typed_converter<float, Half>(narrow);
  if (from.code == OperandCode::kTensorFloat32 && is_quantized_byte(to)) {
    return with_quant8(to.code, [&]<class Byte>() {
      return typed_converter<float, Byte>(std::bind_front(quantize_many<Byte>, Quantization::of(to)));
    });
  }
  if (from.code == OperandCode::kTensorFloat32 && to.code == OperandCode::kTensorQuant16Symm) {
    return typed_converter<float, std::int16_t>(
        std::bind_front(quantize_many<std::int16_t>, Quantization::of(to)));
  }
  if (from.code == OperandCode::kTensorQuant16Symm && to.code == OperandCode::kTensorFloat32) {
    return typed_converter<std::int16_t, float>(
        std::bind_front(dequantize_many<std::int16_t>, Quantization::of(from)));
  }
  const bool is_plain_byte = from.code == OperandCode::kTensorInt8 || from.code == OperandCode::kTensorUint8;
  if (to.code == OperandCode::kTensorFloat32 && (is_plain_byte || is_quantized_byte(from))) {
    return with_quant8(from.code, [&]<class Byte>() {
      return typed_converter<Byte, float>(
          std::bind_front(dequantize_many<Byte>, is_plain_byte ? Quantization() : Quantization::of(from)));
    });
  }
  if (from.code == OperandCode::kTensorInt32 && to.code == OperandCode::kTensorFloat32)
    return blockwise_converter<std::int32_t>([](std::int32_t value) { return static_cast<float>(value); });
  if (from.code == OperandCode::kTensorBool8 && to.code == OperandCode::kTensorFloat32)
    return blockwise_converter<std::uint8_t>(
        [](std::uint8_t value) { return static_cast<float>(value != 0); });
  return std::nullopt;
}

KernelMaker via_codes(KernelMaker maker, OperandCode (*inner_code)(OperandCode)) {
  return via_conversions(std::move(maker),
                         [inner_code](const OperandType& type, Side side,
                                      std::size_t /*position*/) -> std::optional<Conversion> {
                           return conversion_to(inner_code(type.code), type, side);
                         });
}

}  // namespace

ElementConverter element_converter(const OperandType& from, const OperandType& to) {
  if (from.same_elements(to)) {
    return [bytes = from.element_bytes()](const std::byte* in, std::byte* out, std::size_t count) {
      std::copy_n(in, count * bytes, out);
    };
  }
  if (std::optional<ElementConverter> converter = vector_converter(from, to)) return *std::move(converter);
  return is_real(from.code) || is_real(to.code) ? converter_through<double>(from, to)
                                                : converter_through<std::int64_t>(from, to);
}

std::optional<Conversion> conversion_to(OperandCode code, const OperandType& type, Side side) {
  if (!type.is_tensor() || type.code == code) return std::nullopt;
  const OperandType inner{code, type.dimensions};
  return Conversion{inner, name_of(code),
                    side == Side::kInput ? element_converter(type, inner) : element_converter(inner, type)};
}

Element Element::of(const OperandType& type, double number) {
  Element element;
  element_converter({OperandCode::kTensorFloat64}, type)(reinterpret_cast<const std::byte*>(&number),
                                                         element.bytes.data(), 1);
  return element;
}

KernelMaker via_floats(KernelMaker maker) {
  return via_codes(std::move(maker),
                   [](OperandCode code) { return is_real(code) ? OperandCode::kTensorFloat32 : code; });
}

KernelMaker via_wide_numbers(KernelMaker maker) {
  return via_codes(std::move(maker), [](OperandCode code) {
    if (code == OperandCode::kTensorFloat64 || code == OperandCode::kTensorUint64) return code;
    return is_real(code) ? OperandCode::kTensorFloat32 : OperandCode::kTensorInt64;
  });
}

}  // namespace nnemu::cpu::internal
