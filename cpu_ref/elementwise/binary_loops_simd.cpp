#include "cpu_ref/elementwise/binary_loops.h"
#include "cpu_ref/elementwise/with_code.h"
#include "cpu_ref/math/element_type.h"

#define HWY_TARGET_INCLUDE "cpu_ref/elementwise/binary_loops_simd.cpp"
#include "cpu_ref/simd/each_target.h"
#include "cpu_ref/simd/floats-inl.h"
#include "cpu_ref/simd/map-inl.h"
#include "cpu_ref/simd/multiplier-inl.h"

HWY_BEFORE_NAMESPACE();
namespace nnemu::cpu::HWY_NAMESPACE {

// Reads one row of an operand. An element that is broadcast along the row is read from a vector of copies, so
// that one loop handles every kind of broadcast.
template <class T>
class RowReader {
 public:
  HWY_INLINE RowReader(const Block::Operand& operand, std::size_t row, T* copies)
      : data_(operand.row<T>(row)), mask_(operand.moves ? ~std::size_t{0} : 0) {
    if (operand.moves) return;
    store(splat(*data_), copies);
    data_ = copies;
  }

  HWY_INLINE auto read(std::size_t column, std::size_t lanes) const {
    return load_wide(data_ + (column & mask_), lanes);
  }

 private:
  const T* data_;
  // It is ANDed with the column. For a broadcast element it is 0, so that every read gets the same vector.
  std::size_t mask_;
};

// Applies `function` to each pair of vectors in a block. `range` is passed only if the results are 8-bit.
template <class T, class Output = T, class Function>
HWY_INLINE void map_block(const Block& block, const Function& function, auto... range) {
  T copies[2][kLanes];
  const std::size_t columns = block.columns;
  for (std::size_t row = 0; row < block.rows; ++row) {
    const RowReader<T> a(block.a, row, copies[0]);
    const RowReader<T> b(block.b, row, copies[1]);
    fill_vectors(reinterpret_cast<Output*>(block.output) + row * columns, columns, range...,
                 [&](std::size_t i, std::size_t lanes)
                     NNEMU_LANES { return function(a.read(i, lanes), b.read(i, lanes)); });
  }
}

template <OperationCode Code>
void float_binary(const Block& block, Range<float> range) {
  using enum OperationCode;
  map_block<float>(block, [=](Floats a, Floats b) NNEMU_LANES {
    if constexpr (Code == kAdd) return clamp_lanes(hn::Add(a, b), range);
    if constexpr (Code == kSub) return clamp_lanes(hn::Sub(a, b), range);
    if constexpr (Code == kMul) return clamp_lanes(hn::Mul(a, b), range);
    if constexpr (Code == kDiv) return clamp_lanes(hn::Div(a, b), range);
    if constexpr (Code == kMaximum) return larger(a, b);
    if constexpr (Code == kMinimum) return smaller(a, b);
    if constexpr (Code == kPrelu) return hn::IfThenElse(hn::Lt(a, splat(0.0F)), hn::Mul(a, b), a);
  });
}

void float_comparison(const Block& block, const ComparisonResults& verdicts) {
  const auto where = [](auto mask, Ints yes, Ints no) NNEMU_LANES {
    return hn::IfThenElse(hn::RebindMask(Tag<std::int32_t>(), mask), yes, no);
  };
  const auto [less, equal, greater, unordered] = verdicts;
  const Ints answers[] = {splat(+less), splat(+equal), splat(+greater), splat(+unordered)};
  const auto compare = [&](Floats a, Floats b) NNEMU_LANES {
    return where(hn::Lt(a, b), answers[0],
                 where(hn::Eq(a, b), answers[1], where(hn::Gt(a, b), answers[2], answers[3])));
  };
  map_block<float, std::uint8_t>(block, compare, Range<std::int32_t>{0, 1});
}

// The arguments and the result of `function` are quantised values minus their zero points.
template <class Byte, class Function>
HWY_INLINE void map_quantized(const Block& block, const QuantizedOperands& operands,
                              const Function& function) {
  const Ints a_zero_point = splat(operands.a_zero_point);
  const Ints b_zero_point = splat(operands.b_zero_point);
  const Ints zero_point = splat(operands.output_zero_point);
  const auto on_stored = [&](Ints a, Ints b) NNEMU_LANES {
    return hn::Add(function(hn::Sub(a, a_zero_point), hn::Sub(b, b_zero_point)), zero_point);
  };
  map_block<Byte>(block, on_stored, operands.range);
}

// Applies a general multiplier, and limits the result so that adding a zero point cannot overflow. It is not
// inlined, so that the loops stay small.
HWY_NOINLINE Ints scaled(const Multipliers& multiplier, Ints values) {
  return hn::Min(hn::Max(multiplier.apply(values), splat(-(1 << 30))), splat(1 << 30));
}

template <class Byte>
void quantized_sum(const Block& block, const QuantizedSum& sum) {
  const Multipliers multipliers[] = {Multipliers(sum.a, sum.rounding), Multipliers(sum.b, sum.rounding),
                                     Multipliers(sum.output, sum.rounding)};
  const SumEstimate estimate = sum.estimate;
  map_quantized<Byte>(block, sum, [&](Ints a, Ints b) NNEMU_LANES {
    const Ints total = hn::Add(hn::Add(hn::Mul(a, splat(estimate.a)), hn::Mul(b, splat(estimate.b))),
                               splat(estimate.offset));
    const auto uncertain =
        hn::Lt(hn::And(total, splat((1 << estimate.bits) - 1)), splat(estimate.uncertain_below));
    if (HWY_LIKELY(hn::AllFalse(Tag<std::int32_t>(), uncertain))) return hn::Shr(total, splat(estimate.bits));
    return scaled(multipliers[2], hn::Add(scaled(multipliers[0], hn::Mul(a, splat(sum.a_factor))),
                                          scaled(multipliers[1], hn::Mul(b, splat(sum.b_factor)))));
  });
}

template <class Byte>
void quantized_product(const Block& block, const QuantizedProduct& product) {
  const int shift = product.product.right_shift();
  if (shift == 0 || product.rounding != Rounding::kDouble) {
    const Multipliers multiplier(product.product, product.rounding);
    map_quantized<Byte>(block, product,
                        [&](Ints a, Ints b) NNEMU_LANES { return scaled(multiplier, hn::Mul(a, b)); });
    return;
  }
  // The products are small, so the offsets of both roundings can be added at once without overflow.
  const std::int64_t halves = (std::int64_t{1} << 30) + (std::int64_t{1} << (30 + shift));
  const Ints fraction = splat(product.product.fraction);
  map_quantized<Byte>(block, product, [&](Ints a, Ints b) NNEMU_LANES {
    const Ints exact = hn::Mul(a, b);
    return hn::Shr(hn::Add(high_products(exact, fraction, halves), hn::BroadcastSignBit(exact)),
                   splat(shift));
  });
}

template <class Byte>
void quantized_prelu(const Block& block, const QuantizedPrelu& prelu) {
  const Multipliers negative(prelu.product, prelu.rounding);
  const Multipliers positive(prelu.positive, prelu.rounding);
  map_quantized<Byte>(block, prelu, [&](Ints x, Ints alpha) NNEMU_LANES {
    return hn::IfThenElse(hn::Lt(x, splat(0)), scaled(negative, hn::Mul(x, alpha)), scaled(positive, x));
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
  return with_code<kAdd, kSub, kMul, kDiv, kMaximum, kMinimum, kPrelu>(
      code, []<OperationCode Code>() { return NNEMU_SIMD_CHOOSE(float_binary<Code>); });
}

BlockLoop float_comparison_loop(const ComparisonResults& verdicts) {
  return bound(NNEMU_SIMD_CHOOSE(float_comparison), verdicts);
}

BlockLoop quantized_loop(OperandCode code, const QuantizedSum& sum) {
  return bound(with_quant8(code, []<class Byte>() { return NNEMU_SIMD_CHOOSE(quantized_sum<Byte>); }), sum);
}

BlockLoop quantized_loop(OperandCode code, const QuantizedProduct& product) {
  return bound(with_quant8(code, []<class Byte>() { return NNEMU_SIMD_CHOOSE(quantized_product<Byte>); }),
               product);
}

BlockLoop quantized_loop(OperandCode code, const QuantizedPrelu& prelu) {
  return bound(with_quant8(code, []<class Byte>() { return NNEMU_SIMD_CHOOSE(quantized_prelu<Byte>); }),
               prelu);
}

}  // namespace nnemu::cpu
#endif
