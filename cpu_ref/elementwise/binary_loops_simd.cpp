#include "cpu_ref/elementwise/binary_loops.h"
#include "cpu_ref/elementwise/with_code.h"
#include "cpu_ref/math/element_type.h"

#define HWY_TARGET_INCLUDE "cpu_ref/elementwise/binary_loops_simd.cpp"
#include "cpu_ref/simd/each_target.h"
#include "cpu_ref/simd/map-inl.h"
#include "cpu_ref/simd/multiplier-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

// Reads one row of an operand. An element that serves the whole row is read from a vector's worth of copies,
// so one loop covers every kind of broadcast.
template <class T>
class RowReader {
 public:
  HWY_INLINE RowReader(const Block::Operand& operand, std::size_t row, T* copies)
      : data_(operand.row<T>(row)), mask_(operand.moves ? ~std::size_t{0} : 0) {
    if (operand.moves) return;
    store(splat(*data_), copies);
    data_ = copies;
  }

  HWY_INLINE auto read(std::size_t column, std::size_t lanes) const { return load_wide(data_ + (column & mask_), lanes); }

 private:
  const T* data_;
  std::size_t mask_;
};

template <class T, class Function>
HWY_INLINE void map_block(const Block block, const Function& function) {
  T copies[2][kLanes];
  for (std::size_t row = 0; row < block.rows; ++row) {
    const RowReader<T> a(block.a, row, copies[0]);
    const RowReader<T> b(block.b, row, copies[1]);
    T* output = reinterpret_cast<T*>(block.output) + row * block.columns;
    each_vector(block.columns, [&](std::size_t i, std::size_t lanes) NNEMU_LANES {
      store_wide(function(a.read(i, lanes), b.read(i, lanes)), output + i, lanes);
    });
  }
}

template <OperationCode Code>
void float_binary(const Block& block, Range<float> range) {
  using enum OperationCode;
  const Floats lowest = splat(range.min);
  const Floats highest = splat(range.max);
  map_block<float>(block, [=](Floats a, Floats b) NNEMU_LANES {
    if constexpr (Code == kAdd) return clamp_keeping_nan(hn::Add(a, b), lowest, highest);
    if constexpr (Code == kSub) return clamp_keeping_nan(hn::Sub(a, b), lowest, highest);
    if constexpr (Code == kMul) return clamp_keeping_nan(hn::Mul(a, b), lowest, highest);
    if constexpr (Code == kDiv) return clamp_keeping_nan(hn::Div(a, b), lowest, highest);
    if constexpr (Code == kMaximum) return hn::IfThenElse(hn::Lt(a, b), b, a);
    if constexpr (Code == kMinimum) return hn::IfThenElse(hn::Lt(b, a), b, a);
    if constexpr (Code == kPrelu) return hn::IfThenElse(hn::Lt(a, splat(0.0F)), hn::Mul(a, b), a);
  });
}

// `function` works on values from which the zero points have been taken.
template <class Byte, class Function>
HWY_INLINE void map_quantized(const Block& block, const QuantizedOperands& operands, const Function& function) {
  const Ints a_zero_point = splat(operands.a_zero_point);
  const Ints b_zero_point = splat(operands.b_zero_point);
  const Ints zero_point = splat(operands.output_zero_point);
  const Ints lowest = splat(operands.range.min - operands.output_zero_point);
  const Ints highest = splat(operands.range.max - operands.output_zero_point);
  map_block<Byte>(block, [&](Ints a, Ints b) NNEMU_LANES {
    const Ints result = function(hn::Sub(a, a_zero_point), hn::Sub(b, b_zero_point));
    return hn::Add(hn::Min(hn::Max(result, lowest), highest), zero_point);
  });
}

template <class Byte>
void quantized_sum(const Block& block, const QuantizedSum& sum) {
  const Ints a_factor = splat(sum.a_factor);
  const Ints b_factor = splat(sum.b_factor);
  const Multipliers a_multiplier(sum.a, sum.rounding);
  const Multipliers b_multiplier(sum.b, sum.rounding);
  const Multipliers multiplier(sum.output, sum.rounding);
  map_quantized<Byte>(block, sum, [&](Ints a, Ints b) NNEMU_LANES {
    return multiplier.apply(
        hn::Add(a_multiplier.apply(hn::Mul(a, a_factor)), b_multiplier.apply(hn::Mul(b, b_factor))));
  });
}

template <class Byte>
void quantized_product(const Block& block, const QuantizedProduct& product) {
  const Multipliers multiplier(product.product, product.rounding);
  map_quantized<Byte>(block, product, [&](Ints a, Ints b) NNEMU_LANES { return multiplier.apply(hn::Mul(a, b)); });
}

template <class Byte>
void quantized_prelu(const Block& block, const QuantizedPrelu& prelu) {
  const Multipliers negative(prelu.product, prelu.rounding);
  const Multipliers positive(prelu.positive, prelu.rounding);
  map_quantized<Byte>(block, prelu, [&](Ints x, Ints alpha) NNEMU_LANES {
    return hn::IfThenElse(hn::Lt(x, splat(0)), negative.apply(hn::Mul(x, alpha)), positive.apply(x));
  });
}

}  // namespace nnemu::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace nnemu::cpu {
namespace {

template <class Parameters>
BlockLoop bound(void (*loop)(const Block&, const Parameters&), const Parameters& parameters) {
  return [loop, parameters](const Block& block) { loop(block, parameters); };
}

}  // namespace

FloatBinaryLoop float_binary_loop(OperationCode code) {
  using enum OperationCode;
  return with_code<kAdd, kSub, kMul, kDiv, kMaximum, kMinimum, kPrelu>(code, []<OperationCode Code>() { return NNEMU_SIMD_CHOOSE(float_binary<Code>); });
}

BlockLoop quantized_loop(OperandCode code, const QuantizedSum& sum) {
  return bound(with_quant8(code, []<class Byte>() { return NNEMU_SIMD_CHOOSE(quantized_sum<Byte>); }), sum);
}

BlockLoop quantized_loop(OperandCode code, const QuantizedProduct& product) {
  return bound(with_quant8(code, []<class Byte>() { return NNEMU_SIMD_CHOOSE(quantized_product<Byte>); }), product);
}

BlockLoop quantized_loop(OperandCode code, const QuantizedPrelu& prelu) {
  return bound(with_quant8(code, []<class Byte>() { return NNEMU_SIMD_CHOOSE(quantized_prelu<Byte>); }), prelu);
}

}  // namespace nnemu::cpu
#endif
