#include <gtest/gtest.h>

#include "tests/cpu_ref/recurrent/plain_lstm.h"

namespace nnemu::test {
namespace {

constexpr std::uint32_t kBatches = 2;
// This is more than the widest vector, and not a multiple of any vector width.
constexpr std::uint32_t kWidth = 37;
// The layer normalisation is exact only for a power of 2.
constexpr std::uint32_t kUnits = 64;
constexpr float kByteScale = 0x1p-7F;
constexpr float kWeightScale = 0x1p-9F;

cpu::Tensor stored_as(const OperandType& type, Numbers reals) {
  for (double& value : reals) value = value / type.scale + type.zero_point;
  return tensor_of(type, reals);
}

// A bias has the scale of the product that it is added to.
template <bool kNormalized>
cpu::Tensor random_quantized(int kind, Dimensions shape, std::uint32_t seed) {
  using enum OperandCode;
  const Numbers reals = random_tensor({kTensorFloat32, shape}, seed).numbers();
  if (kind == 9) return stored_as({kTensorQuant16Symm, shape, 0x1p-15F}, reals);
  if (kind == 23) return stored_as({kTensorQuant16Symm, shape, 0x1p-14F}, reals);
  if (kind == 12 && kNormalized) return stored_as({kTensorInt32, shape, 0x1p-24F}, reals);
  if (kind == 12 || kind == 17) return stored_as({kTensorInt32, shape, kByteScale * kWeightScale}, reals);
  return random_tensor({kTensorQuant8Symm, std::move(shape), kWeightScale}, seed);
}

Sample quantized_step(LstmOptions options, float cell_scale) {
  const PlainLstm lstm(options, kWidth, kUnits,
                       options.normalized ? random_quantized<true> : random_quantized<false>, 10);
  const cpu::Tensor input =
      random_tensor({OperandCode::kTensorQuant8AsymmSigned, {kBatches, kWidth}, kByteScale, -9}, 2);
  const cpu::Tensor hidden =
      random_tensor({OperandCode::kTensorQuant8AsymmSigned, {kBatches, lstm.width()}, kByteScale, 6}, 3);
  const cpu::Tensor cell =
      stored_as({OperandCode::kTensorQuant16Symm, {kBatches, kUnits}, cell_scale},
                random_tensor({OperandCode::kTensorFloat32, {kBatches, kUnits}}, 4).numbers());
  Sample sample{.code = OperationCode::kQuantizedLstm, .inputs = {input}};
  append(sample.inputs, lstm.cell_inputs(true));
  append(sample.inputs, {hidden, cell});
  append(sample.inputs, lstm.norm_inputs());
  append(sample.inputs, {0.75, 0.0, 0x1p-12, 0x1p-12, 0x1p-12, 0x1p-12, 6, double{kByteScale}});

  PlainLstm::State after;
  for (std::size_t batch = 0; batch < kBatches; ++batch) {
    const PlainLstm::State state = lstm.step(
        row_of(input.real_values(), batch, kWidth),
        {row_of(hidden.real_values(), batch, lstm.width()), row_of(cell.real_values(), batch, kUnits)}, 0.75,
        0);
    append(after.hidden, state.hidden);
    append(after.cell, state.cell);
  }
  sample.outputs = {stored_as(hidden.type, after.hidden), stored_as(cell.type, after.cell),
                    stored_as(hidden.type, after.hidden)};
  return sample;
}

std::vector<OperandType> output_types(const Sample& sample) {
  return {sample.outputs[0].type, sample.outputs[1].type, sample.outputs[2].type};
}

// Android gets most of these combinations wrong.
TEST(QuantizedLstm, StaysNearTheFormulasWithEveryOption) {
  for (const LstmOptions options : LstmOptions::all()) {
    Sample sample = quantized_step(options, 0x1p-9F);
    sample.tolerance = 2;
    EXPECT_TRUE(computes(sample));
  }
}

TEST(QuantizedLstm, IsTheSameOnEveryInstructionSet) {
  Sample sample = quantized_step({.peepholes = true, .normalized = true, .projected = true}, 0x1p-15F);
  sample.outputs = *run(sample.code, sample.inputs, output_types(sample));
  EXPECT_TRUE(computes(sample));
}

TEST(QuantizedLstm, RejectsOtherCellScales) {
  for (const float scale : {0x1p-8F, 0x1p-16F, 0.001F}) {
    const Sample sample = quantized_step({}, scale);
    EXPECT_TRUE(fails(sample.code, sample.inputs, output_types(sample), "power of 2"));
  }
}

}  // namespace
}  // namespace nnemu::test
