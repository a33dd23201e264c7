#pragma once

#include <hwy/base.h>

#include <cstddef>
#include <cstdint>

// The 8-bit microkernels need dot-product instructions that Highway 1.0 lacks, so they use the compiler's own
// vector types. Each dot_*-inl.h header supplies the few operations that those types cannot express:
//
//   kLanes and kRegisters, and the vector types Words, Longs and Bytes
//   Input       The type of the values in a word: 8-bit with a dot-product instruction, and otherwise int16.
//   Values      A vector of 8-bit values that fills one of Words, after widening if Input is int16.
//   dot(sums, inputs, weights)  Adds the products of the values in each word to its sum, exactly.
//   widen_unsigned(values) and widen_signed(values), which return Words
//   interleave(lines)           Rearranges one Values for each value of a word, so that each word has one
//   value
//                               of each line.
//   multiply_even(a, b)         Returns the signed 64-bit products of the even lanes.
//   high_words(even, odd)       Returns the high words of two such products, in the order of the lanes.
//   narrow<kAdds>(words, offset)  Returns four signed Words as bytes from 0 to 255, with saturation. If kAdds
//                                 is true, it first adds `offset`.
//
// Those headers open the namespace that NNEMU_ISA names, and have no guards.
namespace nnemu::cpu::simd {

template <class T, std::size_t kBytes>
struct VectorOf {
  // g++ ignores the attribute in an alias declaration that depends on a template parameter.
  typedef T Type __attribute__((vector_size(kBytes)));
};

template <class T, std::size_t kBytes>
using Vector = typename VectorOf<T, kBytes>::Type;

}  // namespace nnemu::cpu::simd
