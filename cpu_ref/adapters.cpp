#include "cpu_ref/adapters.h"

#include <algorithm>
#include <optional>

#include "cpu_ref/buffer.h"
#include "cpu_ref/math/element_type.h"
#include "cpu_ref/math/float16.h"
#include "cpu_ref/math/quantize_many.h"
#include "cpu_ref/strided/strided_copy.h"
#include "runtime/operations/analysis.h"
#include "runtime/operations/internal/parameters.h"

namespace nnemu::cpu {
namespace {

template <class From, class To, class Function>
Conversion conversion(OperandType inner_type, std::string_view name, Function function) {
  return {std::move(inner_type), name,
          [function](const std::byte* from, std::byte* to, std::size_t elements) {
            function(reinterpret_cast<const From*>(from), reinterpret_cast<To*>(to), elements);
          }};
}

// Runs an inner kernel on converted operands. Inputs whose values are known in advance are converted only
// once.
class AdaptedKernel {
 public:
  AdaptedKernel(const KernelSpec& spec, const Converter& converter) {
    for (std::size_t i = 0; i < spec.inputs.size(); ++i)
      inputs_.push_back({converter(*spec.inputs[i].type, Side::kInput, i)});
    for (std::size_t i = 0; i < spec.outputs.size(); ++i)
      outputs_.push_back(converter(spec.outputs[i], Side::kOutput, i));
  }

  bool converts_anything() const {
    return std::ranges::any_of(inputs_, [](const Input& input) { return input.conversion.has_value(); }) ||
           std::ranges::any_of(outputs_, [](const auto& output) { return output.has_value(); });
  }

  Status make_inner(const KernelSpec& spec, const KernelMaker& maker) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].conversion && spec.inputs[i].data) inputs_[i].convert_once(spec.inputs[i]);
      inner_inputs_.push_back(inputs_[i].inner_view(spec.inputs[i]));
    }
    std::vector<OperandType> types(spec.outputs.begin(), spec.outputs.end());
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (outputs_[i]) types[i] = outputs_[i]->inner_type;
    }
    inner_outputs_.resize(types.size());
    NNEMU_TRY_VALUE(kernel, maker({{spec.code, inner_inputs_, types}, spec.accumulation, spec.rounding}));
    inner_ = std::move(kernel);
    return {};
  }

  Status run(const KernelCall& call) {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      const OperandView& outer = call.inputs[i];
      inner_inputs_[i] = inputs_[i].inner_view(outer);
      if (!inputs_[i].conversion || inputs_[i].value || outer.omitted) continue;
      std::byte* converted = call.scratch.take<std::byte>(inner_inputs_[i].type->bytes());
      inputs_[i].conversion->convert(outer.data, converted, outer.elements());
      inner_inputs_[i].data = converted;
    }
    for (std::size_t i = 0; i < outputs_.size(); ++i)
      inner_outputs_[i] =
          outputs_[i] ? call.scratch.take<std::byte>(outputs_[i]->inner_type.bytes()) : call.outputs[i];

    NNEMU_TRY(inner_({inner_inputs_, inner_outputs_, call.scratch, call.output_dimensions}));

    for (std::size_t i = 0; i < outputs_.size(); ++i) {
      if (!outputs_[i]) continue;
      const OperandType& type = outputs_[i]->inner_type;
      const std::size_t written = call.output_dimensions.empty()
                                      ? type.elements()
                                      : type.with_dimensions(call.output_dimensions[i]).elements();
      outputs_[i]->convert(inner_outputs_[i], call.outputs[i], written);
    }
    return {};
  }

 private:
  // The state of one input. `value` holds its converted bytes if they were known in advance. Otherwise it is
  // null, and an input that has a conversion is converted on each run.
  struct Input {
    std::optional<Conversion> conversion;
    std::shared_ptr<const Constant> value;

    void convert_once(const OperandView& outer) {
      const auto convert = [&] {
        const auto buffer = std::make_shared<Buffer>();
        const std::size_t bytes = conversion->inner_type.bytes();
        conversion->convert(outer.data, buffer->reserve(bytes), outer.elements());
        return Constant::view_of({buffer->data(), bytes}, buffer);
      };
      const std::string key = std::string(conversion->name) + type_cache_key(*outer.type);
      value = outer.constant ? *outer.constant->derived<std::shared_ptr<const Constant>>(key, convert)
                             : convert();
    }

    OperandView inner_view(const OperandView& outer) const {
      if (!conversion) return outer;
      return {&conversion->inner_type, value ? value->bytes().data() : nullptr, value.get(), outer.omitted};
    }
  };

  std::vector<Input> inputs_;
  std::vector<std::optional<Conversion>> outputs_;
  std::vector<OperandView> inner_inputs_;
  std::vector<std::byte*> inner_outputs_;
  Kernel inner_;
};

Result<Kernel> adapt(const KernelSpec& spec, const KernelMaker& maker, const Converter& converter) {
  const auto adapted = std::make_shared<AdaptedKernel>(spec, converter);
  if (!adapted->converts_anything()) return maker(spec);
  NNEMU_TRY(adapted->make_inner(spec, maker));
  return [adapted](const KernelCall& call) { return adapted->run(call); };
}

std::optional<Conversion> float16_as_float32(const OperandType& type, Side side, std::size_t /*position*/) {
  if (!stores<Half>(type.code)) return std::nullopt;
  const OperandType wide{type.is_tensor() ? OperandCode::kTensorFloat32 : OperandCode::kFloat32,
                         type.dimensions};
  return side == Side::kInput ? conversion<Half, float>(wide, "widened", widen)
                              : conversion<float, Half>(wide, "narrowed", narrow);
}

template <class T>
void to_real(Quantization quantization, const T* from, float* to, std::size_t count) {
  if constexpr (sizeof(T) == 1) {
    dequantize_many(quantization, from, to, count);
  } else {
    std::transform(from, from + count, to, [&](T stored) { return quantization.dequantize(stored); });
  }
}

template <class T>
void to_stored(Quantization quantization, const float* from, T* to, std::size_t count) {
  if constexpr (sizeof(T) == 1) {
    requantize_many(quantization, from, to, count);
  } else {
    std::transform(from, from + count, to, [&](float real) { return quantization.requantize<T>(real); });
  }
}

std::optional<Conversion> as_real_values(const OperandType& type, Side side, std::size_t position) {
  if (!is_quantized(type.code) || type.code == OperandCode::kTensorQuant8SymmPerChannel)
    return float16_as_float32(type, side, position);
  const OperandType real{OperandCode::kTensorFloat32, type.dimensions};
  const auto quantization = Quantization::of(type);
  return with_element<std::uint8_t, std::int8_t, std::uint16_t, std::int16_t>(type.code, [&]<class T>() {
    if (side == Side::kInput)
      return conversion<T, float>(real, "real", std::bind_front(to_real<T>, quantization));
    return conversion<float, T>(real, "stored", std::bind_front(to_stored<T>, quantization));
  });
}

std::optional<Conversion> rounded_to_float16(const OperandType& type, Side /*side*/,
                                             std::size_t /*position*/) {
  if (type.code != OperandCode::kTensorFloat32) return std::nullopt;
  return conversion<float, float>(type, "rounded", [](const float* from, float* to, std::size_t count) {
    round_to_half(from, to, count);
  });
}

Conversion as_nhwc(const OperandType& type, Side side) {
  NNEMU_ASSERT(type.rank() == 4);
  const Dimensions& nchw = type.dimensions;
  const Dimensions nhwc{nchw[0], nchw[2], nchw[3], nchw[1]};
  const StridedCopy copy = side == Side::kInput ? transposing_copy(nchw, {0, 2, 3, 1}, type.element_bytes())
                                                : transposing_copy(nhwc, {0, 3, 1, 2}, type.element_bytes());
  return {type.with_dimensions(nhwc), "nhwc",
          [copy](const std::byte* from, std::byte* to, std::size_t /*elements*/) { copy(from, to); }};
}

// Reorders the four values of a shape tensor from NCHW to NHWC.
Conversion shape_as_nhwc(const OperandType& type) {
  NNEMU_ASSERT(type.elements() == 4);
  return conversion<std::int32_t, std::int32_t>(
      type, "nhwc shape", [](const std::int32_t* from, std::int32_t* to, std::size_t count) {
        to[0] = from[0];
        std::rotate_copy(from + 1, from + 2, from + count, to + 1);
      });
}

Conversion cleared_flag(const OperandType& type) {
  return {type, "cleared",
          [](const std::byte* /*from*/, std::byte* to, std::size_t /*elements*/) { *to = {}; }};
}

}  // namespace

KernelMaker via_conversions(KernelMaker maker, Converter converter) {
  return [maker = std::move(maker), converter = std::move(converter)](const KernelSpec& spec) {
    return adapt(spec, maker, converter);
  };
}

KernelMaker via_float32(KernelMaker maker) { return via_conversions(std::move(maker), float16_as_float32); }
KernelMaker via_real_values(KernelMaker maker) { return via_conversions(std::move(maker), as_real_values); }

// Some float32 inputs of internal operations are settings, such as scales, which no device stores as a
// tensor.
KernelMaker via_float16_storage(KernelMaker maker) {
  return [maker = std::move(maker)](const KernelSpec& spec) {
    if (!is_internal(spec.code)) return adapt(spec, maker, rounded_to_float16);
    const std::vector<const ops::Slot*> slots = ops::input_slots(spec);
    return adapt(spec, maker, [&](const OperandType& type, Side side, std::size_t at) {
      const bool is_setting =
          side == Side::kInput && (slots[at]->is_parameter || slots[at]->name == ops::internal::kScaleSlot);
      return is_setting ? std::nullopt : rounded_to_float16(type, side, at);
    });
  };
}

KernelMaker via_nhwc(KernelMaker maker, std::vector<std::size_t> image_inputs,
                     std::vector<std::size_t> image_outputs) {
  return [maker = std::move(maker), inputs = std::move(image_inputs),
          outputs = std::move(image_outputs)](const KernelSpec& spec) {
    const std::vector<const ops::Slot*> slots = ops::input_slots(spec);
    const std::size_t flag = std::ranges::find(slots, "nchw", &ops::Slot::name) - slots.begin();
    if (flag == slots.size() || !spec.inputs[flag].flag()) return maker(spec);
    return adapt(spec, maker,
                 [&](const OperandType& type, Side side, std::size_t at) -> std::optional<Conversion> {
                   if (side == Side::kInput && at == flag) return cleared_flag(type);
                   if (side == Side::kInput && slots[at]->name == "output_shape") return shape_as_nhwc(type);
                   if (std::ranges::count(side == Side::kInput ? inputs : outputs, at) == 0)
                     return std::nullopt;
                   return as_nhwc(type, side);
                 });
  };
}

std::string type_cache_key(const OperandType& type) {
  std::string key = fmt::format(" {} {} {}", to_string(type), type.scale, type.zero_point);
  if (!type.channels) return key;
  const std::vector<float>& scales = type.channels->scales;
  key += fmt::format(" along {}:", type.channels->dimension);
  return key.append(reinterpret_cast<const char*>(scales.data()), scales.size() * sizeof(float));
}

}  // namespace nnemu::cpu
