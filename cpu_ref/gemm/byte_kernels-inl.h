// Defines the ByteKernels of one instruction set, as kByteKernels in the namespace that NNEMU_ISA names.
// Include one of the simd/dot_*-inl.h headers first. This header is included once for each, so it has no
// guard.

#include <cstring>
#include <type_traits>
#include <utility>

#include "cpu_ref/gemm/byte_kernels.h"
#include "cpu_ref/gemm/tiles-inl.h"
#include "cpu_ref/simd/vector_types.h"

namespace nnemu::cpu::NNEMU_ISA {

inline constexpr std::size_t kGroup = kWordBytes / sizeof(Input);
// Weights are as wide as inputs, unless a microkernel widens them as it loads them.
using NativeWeight = std::make_signed_t<Input>;
using SignedWords = simd::Vector<std::int32_t, sizeof(Words)>;

template <class Vector>
HWY_INLINE Vector load_vector(const void* from) {
  Vector vector;
  std::memcpy(&vector, from, sizeof vector);
  return vector;
}

// These two transfer `count` bytes, which is less than a whole vector.
template <class Vector>
HWY_INLINE void load_first(const std::byte* from, std::size_t count, Vector& vector) {
  Vector loaded = {};
  std::memcpy(&loaded, from, count);
  vector = loaded;
}

template <class Vector>
HWY_INLINE void store_first(Vector vector, std::size_t count, std::byte* to) {
  std::uint8_t bytes[sizeof vector];
  std::memcpy(bytes, &vector, sizeof vector);
  // A call to memcpy would spill the registers, so the pieces have fixed sizes.
#pragma GCC unroll 4
  for (std::size_t piece = sizeof vector / 2; piece > 0; piece /= 2) {
    const std::size_t done = count & ~(2 * piece - 1);
    if ((count & piece) != 0) std::memcpy(to + done, bytes + done, piece);
  }
}

template <std::size_t kFirst, class Vector, std::size_t... kIndices>
HWY_INLINE auto lanes_from(Vector vector, std::index_sequence<kIndices...> /*indices*/) {
  return __builtin_shufflevector(vector, vector, (kFirst + kIndices)...);
}

template <class Vector>
HWY_INLINE std::uint32_t sum_of_lanes(Vector words) {
  constexpr std::size_t kHalf = sizeof words / kWordBytes / 2;
  if constexpr (kHalf == 1) {
    return words[0] + words[1];
  } else {
    const std::make_index_sequence<kHalf> half;
    return sum_of_lanes(lanes_from<0>(words, half) + lanes_from<kHalf>(words, half));
  }
}

template <std::size_t kLines>
HWY_INLINE void convert_values(Values (&values)[kLines], ByteConversion conversion, std::byte* to) {
#pragma GCC unroll 4
  for (Values& line : values) line ^= conversion.flip;
  if constexpr (kLines > 1) interleave(values);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < kLines; ++i) {
    auto converted = simd::Vector<std::int16_t, sizeof(Words)>(widen_unsigned(values[i]));
    if constexpr (sizeof(Input) > 1) converted -= conversion.zero_point;
    std::memcpy(to + i * sizeof converted, &converted, sizeof converted);
  }
}

template <std::size_t kLines>
void copy_lines(const std::byte* const* lines, std::size_t offset, std::size_t count,
                ByteConversion conversion, std::byte* to) {
  const std::byte* from[kLines];
  Values values[kLines];
#pragma GCC unroll 4
  for (std::size_t line = 0; line < kLines; ++line) from[line] = lines[line] + offset;
  if (count < sizeof(Values)) {
#pragma GCC unroll 4
    for (std::size_t line = 0; line < kLines; ++line) load_first(from[line], count, values[line]);
    return convert_values(values, conversion, to);
  }
  const std::size_t last = count - sizeof(Values);  // The last vector overlaps the one before.
  for (std::size_t next = 0; next < count; next += sizeof(Values)) {
    const std::size_t at = next < last ? next : last;
#pragma GCC unroll 4
    for (std::size_t line = 0; line < kLines; ++line) values[line] = load_vector<Values>(from[line] + at);
    convert_values(values, conversion, to + at * kLines * sizeof(Input));
  }
}

// The constants of kPanels adjacent panels, with which it starts their sums and turns them into results.
template <std::size_t kPanels>
class ByteStrip {
 public:
  HWY_INLINE ByteStrip(const MicrokernelArgs& job, std::size_t first_panel)
      : job_(job), width_(kPanels > 1 ? kLanes : std::min(job.columns, kLanes)) {
    const Requantization& scaling = job.requantization;
    has_scale_vectors_ = scaling.fractions != nullptr;
#pragma GCC unroll 32
    for (std::size_t panel = 0; panel < kPanels; ++panel) {
      columns_[panel] = Panels{job.columns, kLanes}.first_column(first_panel + panel);
      const std::size_t offset = columns_[panel] * kWordBytes;
      Bytes bias = {};
      if (job.bias != nullptr && width_ == kLanes) bias = load_vector<Bytes>(job.bias + offset);
      if (job.bias != nullptr && width_ < kLanes) load_first(job.bias, width_ * kWordBytes, bias);
      initial_[panel] = load_vector<Words>(job.column_terms + offset) + Words(bias);
      const std::size_t entry = (first_panel + panel) * scaling.panel_step;
      has_scale_vectors_ = has_scale_vectors_ && scaling.has_scale_vectors[entry] != 0;
      scale_vectors_[panel] = scaling.scale_vectors + entry * kScaleVectors * sizeof(Words);
    }
  }

  HWY_INLINE std::size_t column(std::size_t panel) const { return columns_[panel]; }

  template <std::size_t kPixels>
  HWY_INLINE void start(const PixelBlock& block, std::size_t first, Words (&sums)[kPixels][kPanels]) const {
#pragma GCC unroll 32
    for (std::size_t i = 0; i < kPixels * kPanels; ++i)
      sums[i / kPanels][i % kPanels] = initial_[i % kPanels];
    if (kGroup < 4 || job_.window_factor == 0) return;
#pragma GCC unroll 32
    for (std::size_t i = 0; i < kPixels * kPanels; ++i)
      sums[i / kPanels][i % kPanels] += block.window_terms[first + i / kPanels];
  }

  template <std::size_t kPixels>
  HWY_INLINE void finish(const PixelBlock& block, std::size_t first, Words (&sums)[kPixels][kPanels]) const {
    const Requantization& scaling = job_.requantization;
    if (HWY_LIKELY(has_scale_vectors_)) {
      if (scaling.range.min == scaling.zero_point) return requantize<false>(block, first, sums);
      return requantize<true>(block, first, sums);
    }
    std::int32_t stored[kPixels * kPanels * kLanes];
#pragma GCC unroll 32
    for (std::size_t i = 0; i < kPixels * kPanels; ++i) {
      const Words sum = sums[i / kPanels][i % kPanels];
      std::memcpy(stored + i * kLanes, &sum, sizeof sum);
    }
#pragma GCC unroll 32
    for (std::size_t panel = 0; panel < kPanels; ++panel) {
      scaling.finish(scaling, columns_[panel], width_, stored + panel * kLanes, kPanels * kLanes,
                     {block.outputs + first, kPixels}, block.output_shift);
    }
  }

 private:
  HWY_INLINE Longs scale_vector(std::size_t panel, ScaleVector which) const {
    return load_vector<Longs>(scale_vectors_[panel] + static_cast<std::size_t>(which) * sizeof(Longs));
  }

  // Without kNegatives, a negative result may be 1 too high, which is harmless if it is clamped to 0.
  template <bool kNegatives>
  HWY_INLINE Words scaled(Words sums, std::size_t panel, std::uint64_t sign_bit) const {
    using enum ScaleVector;
    const auto even_sums = Longs(sums);
    const Longs odd_sums = even_sums >> 32;
    Longs even =
        multiply_even(even_sums, scale_vector(panel, kEvenFractions)) + scale_vector(panel, kEvenAddends);
    Longs odd =
        multiply_even(odd_sums, scale_vector(panel, kOddFractions)) + scale_vector(panel, kOddAddends);
    if constexpr (kNegatives) {
      even -= even_sums & sign_bit;
      odd -= odd_sums & sign_bit;
    }
    return Words(SignedWords(high_words(even, odd)) >> SignedWords(scale_vector(panel, kShifts)));
  }

  // The results are counted from the bottom of their range, so that saturation clamps them there, and signed
  // and unsigned ones need the same instructions.
  template <bool kNegatives, std::size_t kPixels>
  HWY_INLINE void requantize(const PixelBlock& block, std::size_t first,
                             Words (&sums)[kPixels][kPanels]) const {
    constexpr std::size_t kCount = kPixels * kPanels;
    const Requantization& scaling = job_.requantization;
    // Subtracting 2^31 from the product of a negative sum makes the second rounding go away from zero.
    const std::uint64_t sign_bit = scaling.rounding == Rounding::kDouble ? 0x80000000 : 0;
#pragma GCC unroll 32
    for (std::size_t i = 0; i < kCount; ++i) {
      Words& sum = sums[i % kPixels][i / kPixels];
      sum = scaled<kNegatives>(sum, i / kPixels, sign_bit);
    }
    const auto offset = static_cast<std::int16_t>(scaling.zero_point - scaling.range.min);
    const auto lowest = static_cast<std::uint8_t>(scaling.range.min);
    const Bytes span = Bytes{} + static_cast<std::uint8_t>(scaling.range.max - scaling.range.min);
    std::byte* const* const outputs = block.outputs + first;
    const std::size_t shift = block.output_shift;
#pragma GCC unroll 32
    for (std::size_t i = 0; i < kCount; i += 4) {
      Words four[4];
#pragma GCC unroll 4
      for (std::size_t j = 0; j < 4; ++j) four[j] = sums[(i + j) % kCount / kPanels][(i + j) % kPanels];
      const Bytes counted = narrow<kNegatives>(four, offset);
      store_results<kCount>((counted < span ? counted : span) + lowest, i, outputs, shift);
    }
  }

  // Stores vectors `first` to `first` + 3 of a tile that has kCount, counting along each pixel.
  template <std::size_t kCount, std::size_t kQuarter = 0>
  HWY_INLINE void store_results(Bytes results, std::size_t first, std::byte* const* outputs,
                                std::size_t shift) const {
    const std::size_t index = first + kQuarter;
    std::byte* const to = outputs[index / kPanels] + shift + columns_[index % kPanels];
    if (kPanels == 4 && kQuarter == 0 && HWY_LIKELY(columns_[kPanels - 1] == columns_[0] + 3 * kLanes)) {
      std::memcpy(to, &results, sizeof results);
      return;
    }
    const auto quarter = lanes_from<kQuarter * kLanes>(results, std::make_index_sequence<kLanes>());
    if (HWY_LIKELY(width_ == kLanes)) {
      std::memcpy(to, &quarter, sizeof quarter);
    } else {
      store_first(quarter, width_, to);
    }
    if constexpr (kQuarter + 1 < std::min<std::size_t>(kCount, 4))
      store_results<kCount, kQuarter + 1>(results, first, outputs, shift);
  }

  const MicrokernelArgs& job_;
  std::size_t width_;
  bool has_scale_vectors_;
  std::size_t columns_[kPanels];
  const std::byte* scale_vectors_[kPanels];
  Words initial_[kPanels];
};

template <class Weight>
struct ByteMath {
  using Vector = Words;
  static constexpr std::size_t kRegisters = NNEMU_ISA::kRegisters;
  static constexpr std::size_t kColumns = kLanes;
  static constexpr std::size_t kInputStep = kWordBytes;
  static constexpr std::size_t kWeightStep = kLanes * kGroup * sizeof(Weight);
  static constexpr WeightLayout kLayout{.lanes = kLanes, .group = kGroup, .element_bytes = sizeof(Weight)};

  static HWY_INLINE Words load(const std::byte* from) { return load_vector<Words>(from); }
  static HWY_INLINE Words broadcast(const std::byte* from) {
    return Words{} + load_vector<std::uint32_t>(from);
  }
  static HWY_INLINE Words multiply_add(Words inputs, Words weights, Words sums) {
    return dot(sums, inputs, weights);
  }

  template <std::size_t kPanels>
  struct Strip : ByteStrip<kPanels> {
    HWY_INLINE Strip(const MicrokernelArgs& job, std::size_t first_panel)
        : ByteStrip<kPanels>(job, first_panel) {}

    HWY_INLINE Words weights(const std::byte* from, std::size_t /*panel*/) const {
      return sizeof(Weight) == 1 ? widen_signed(load_vector<Values>(from)) : load(from);
    }
  };
};

// Multiplies a block with a microkernel, after working out the term that each window adds to all its sums.
template <void (*kMultiply)(const MicrokernelArgs&, PixelBlock&)>
void with_window_terms(const MicrokernelArgs& job, PixelBlock& block) {
  if (kGroup == 4 && job.window_factor != 0) {
    const std::size_t last = job.run_length / sizeof(Bytes) * sizeof(Bytes);
    std::uint8_t ones[2 * sizeof(Bytes)] = {};
    std::memset(ones, 1, sizeof(Bytes));
    const auto all = load_vector<Words>(ones);
    const auto rest = load_vector<Words>(ones + sizeof(Bytes) - (job.run_length - last));
    for (std::size_t pixel = 0; pixel < block.pixels; ++pixel) {
      const std::byte* window = block.inputs[pixel] + block.input_shift;
      Words sums = {};
      for (const std::size_t run : job.runs) {
        for (std::size_t at = 0; at < last; at += sizeof(Bytes))
          sums = dot(sums, load_vector<Words>(window + run + at), all);
        sums = dot(sums, load_vector<Words>(window + run + last), rest);
      }
      block.window_terms[pixel] = sum_of_lanes(sums) * static_cast<std::uint32_t>(job.window_factor);
    }
    std::fill_n(block.window_terms + block.pixels, PixelBlock::kTallestTile,
                block.window_terms[block.pixels - 1]);
  }
  kMultiply(job, block);
}

// A microkernel for so few columns that a tile would leave most lanes idle. It vectorises along the runs, so
// each column's weights are a panel one lane wide, with each run padded to whole vectors.
inline void multiply_along_runs(const MicrokernelArgs& job, PixelBlock& block) {
  const ByteStrip<1> strip(job, 0);
  for (std::size_t pixel = 0; pixel < block.pixels; ++pixel) {
    const std::byte* window = block.inputs[pixel] + block.input_shift;
    const std::byte* weights = job.weights;
    Words totals[1][1];
    strip.start(block, pixel, totals);
    for (std::size_t column = 0; column < job.columns; ++column) {
      Words sums = {};
      for (const std::size_t run : job.runs) {
        for (std::size_t at = 0; at < job.run_bytes; at += sizeof(Words), weights += sizeof(Words))
          sums += dot(Words{}, load_vector<Words>(window + run + at), load_vector<Words>(weights));
      }
      totals[0][0][column] += sum_of_lanes(sums);
    }
    strip.finish(block, pixel, totals);
  }
}

inline Microkernel choose_byte_microkernel(const GemmShape& shape) {
  using Native = ByteMath<NativeWeight>;
  using Narrow = ByteMath<std::int8_t>;
  constexpr std::size_t kVectorValues = kLanes * kGroup;
  if (shape.depthwise) return {Tiling<Native, true>::multiply, Native::kLayout};
  if (shape.columns <= kLanes / 4 && shape.run_length >= 2 * kVectorValues) {
    return {with_window_terms<multiply_along_runs>,
            {.lanes = 1, .group = kGroup, .element_bytes = sizeof(NativeWeight), .run_unit = kVectorValues}};
  }
  if (shape.has_byte_weights && shape.is_limited_by_weights())
    return {Tiling<Narrow, false>::multiply_singly, Narrow::kLayout};
  return {with_window_terms<Tiling<Native, false>::multiply>, Native::kLayout};
}

inline constexpr std::size_t kRowBits = 24;
inline constexpr std::size_t kDigits = sizeof(Input) == 1 ? 3 : 2;
inline constexpr std::size_t kDigitBits = kRowBits / kDigits;
inline constexpr std::int32_t kDigitZeroPoint = std::is_signed_v<Input> ? 0 : 128;
using Reals = simd::Vector<float, sizeof(Words)>;

inline std::byte* digit_row(const FloatRow& row, std::size_t digit) {
  return row.digits + digit * round_up(row.length, kLanes) * sizeof(Input);
}

// Returns the bits of some floats, with zeros after the end of the row.
HWY_INLINE SignedWords load_row(const float* values, std::size_t count) {
  if (HWY_LIKELY(count >= kLanes)) return load_vector<SignedWords>(values);
  Bytes bytes;
  load_first(reinterpret_cast<const std::byte*>(values), count * sizeof(float), bytes);
  return SignedWords(bytes);
}

inline bool split_row(const float* values, FloatRow& row) {
  constexpr std::int32_t kMagnitude = 0x7FFFFFFF;
  constexpr std::int32_t kExponentUnit = 1 << 23;
  const FloatRow to = row;
  // The bits of magnitudes have the same order as the magnitudes, and those of NaN come last.
  SignedWords largest = {};
  for (std::size_t at = 0; at < to.length; at += kLanes) {
    const SignedWords magnitudes = load_row(values + at, to.length - at) & kMagnitude;
    largest = magnitudes > largest ? magnitudes : largest;
  }
  std::int32_t bits = 0;
  for (std::size_t lane = 0; lane < kLanes; ++lane) bits = largest[lane] > bits ? largest[lane] : bits;
  const float magnitude = bits == 0 ? 1 : __builtin_bit_cast(float, bits);
  if (!(magnitude > 0x1p-100F && magnitude < 0x1p100F)) return false;
  // The scale is a power of two. It leaves a little room, because signed digits cannot quite reach 2^23.
  const std::int32_t power = __builtin_bit_cast(std::int32_t, magnitude * (1 + 0x1p-6F)) & -kExponentUnit;
  row.scale = __builtin_bit_cast(float, power) * 0x1p-22F;

  const float factor = 1 / row.scale;
  constexpr std::int32_t kHalfDigit = 1 << (kDigitBits - 1);
  for (std::size_t at = 0; at < to.length; at += kLanes) {
    const SignedWords given = load_row(values + at, to.length - at);
    const auto half = Reals((given & ~kMagnitude) | __builtin_bit_cast(std::int32_t, 0.5F));
    auto rest = __builtin_convertvector(Reals(given) * factor + half, SignedWords);
#pragma GCC unroll 3
    for (std::size_t digit = 0; digit < kDigits; ++digit) {
      const SignedWords higher = (rest + kHalfDigit) >> kDigitBits;
      const auto digits = __builtin_convertvector(rest - (higher << kDigitBits) + kDigitZeroPoint,
                                                  simd::Vector<Input, kLanes * sizeof(Input)>);
      std::memcpy(digit_row(to, digit) + at * sizeof(Input), &digits, sizeof digits);
      rest = higher;
    }
  }
  return true;
}

// Treats the digits of a FloatRow as the pixels of a tile, and joins their sums at the end.
struct DigitMath : ByteMath<std::int8_t> {
  template <std::size_t kPanels>
  class Strip {
   public:
    HWY_INLINE Strip(const MicrokernelArgs& job, std::size_t first_panel)
        : job_(job), first_panel_(first_panel) {}

    HWY_INLINE std::size_t column(std::size_t panel) const {
      return Panels{job_.columns, kLanes}.first_column(first_panel_ + panel);
    }

    HWY_INLINE Words weights(const std::byte* from, std::size_t /*panel*/) const {
      return widen_signed(load_vector<Values>(from));
    }

    HWY_INLINE void start(const PixelBlock& /*block*/, std::size_t /*first*/,
                          Words (&sums)[kDigits][kPanels]) const {
#pragma GCC unroll 32
      for (std::size_t i = 0; i < kDigits * kPanels; ++i)
        sums[i / kPanels][i % kPanels] = load(job_.column_terms + column(i % kPanels) * kWordBytes);
    }

    // The whole sum is rounded once, so the size of the digits does not affect the result.
    HWY_INLINE void finish(const PixelBlock& block, std::size_t /*first*/,
                           Words (&sums)[kDigits][kPanels]) const {
#pragma GCC unroll 32
      for (std::size_t panel = 0; panel < kPanels; ++panel) {
        Words low = {};
        SignedWords high = {};
#pragma GCC unroll 3
        for (std::size_t digit = 0; digit < kDigits; ++digit) {
          low += sums[digit][panel] << (digit * kDigitBits);
          high = (high + SignedWords(sums[digit][panel])) >> kDigitBits;
        }
        const Reals sum = __builtin_convertvector(high, Reals) * static_cast<float>(1 << kRowBits) +
                          __builtin_convertvector(SignedWords(low % (1U << kRowBits)), Reals);
        const std::size_t at = column(panel);
        Reals results = sum * job_.row_scale * load_vector<Reals>(job_.column_scales + at);
        if (job_.bias != nullptr) results += load_vector<Reals>(job_.bias + at * kWordBytes);
        results = results < job_.range.min ? job_.range.min : results;
        results = results > job_.range.max ? job_.range.max : results;
        std::memcpy(block.outputs[0] + at * kWordBytes, &results, sizeof results);
      }
    }

   private:
    const MicrokernelArgs& job_;
    std::size_t first_panel_;
  };
};

inline void multiply_row(const MicrokernelArgs& job, const FloatRow& row, float* results) {
  constexpr std::size_t kPanels = kRegisters >= 32 || (kRegisters >= 16 && kDigits == 2) ? 4 : 2;
  PixelBlock block;
  for (std::size_t digit = 0; digit < kDigits; ++digit) block.inputs[digit] = digit_row(row, digit);
  block.outputs[0] = reinterpret_cast<std::byte*>(results);
  std::size_t panel = job.first_column / kLanes;
  const std::size_t end = divide_up(job.end_column, kLanes);
  for (; panel + kPanels <= end; panel += kPanels)
    Tiles<DigitMath, false, kDigits, kPanels>::compute(job, block, panel, 0, kDigits);
  for (; panel < end; ++panel) Tiles<DigitMath, false, kDigits, 1>::compute(job, block, panel, 0, kDigits);
}

inline constexpr ByteKernels kByteKernels{.lanes = kLanes,
                                          .group = kGroup,
                                          .has_signed_inputs = std::is_same_v<Input, std::int8_t>,
                                          .copy = copy_lines<1>,
                                          .interleave = copy_lines<kGroup>,
                                          .choose = choose_byte_microkernel,
                                          .digit_zero_point = kDigitZeroPoint,
                                          .split_row = split_row,
                                          .multiply_row = multiply_row};

}  // namespace nnemu::cpu::NNEMU_ISA
