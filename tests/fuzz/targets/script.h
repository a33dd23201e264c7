#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "cpu_ref/tensor.h"

// Calls that build and run a model, as bytes in which any change gives other calls.
//
// A script is a byte of Flags, then any number of a Call and its fields. An index or a code is one byte. A
// list is a byte for its length, then a byte for each entry. A pattern is a list that is repeated to fill
// the operand, so that it still fits when the shape changes.
namespace nnemu::fuzz {

enum class Call : std::uint8_t {
  kAddOperand,     // code, list of dimensions, 4 bytes of scale, 4 bytes of zero point
  kSetValue,       // operand, pattern
  kSetRawValue,    // operand, list of bytes
  kSetChannels,    // operand, dimension, pattern of scales
  kSetModel,       // operand, an earlier model
  kSetInputValue,  // operand, pattern
  kAddOperation,   // code, list of inputs, list of outputs
  kIdentify,       // list of inputs, list of outputs
  kFinish,         // What follows builds another model. The last one finished is run.
  kCount,
};

enum Flags : std::uint8_t {
  kRelax = 1,
  kCpuOnly = 2,
  kAsync = 4,
  kFenced = 8,
  kOmitFirstOutput = 16,
  kShortOutputs = 32,
};

// The largest bytes in a list of dimensions stand for these.
inline constexpr std::uint32_t kHugeDimensions[] = {256,        1000,       0x10000,    0x10001,
                                                    0x40000000, 0x7fffffff, 0x80000000, 0xffffffff};

// The script that builds this model and runs it on these inputs, as far as its numbers fit the fields.
std::string write_script(const Model& model, std::span<const cpu::Tensor> inputs);

}  // namespace nnemu::fuzz
