#include <gtest/gtest.h>

#include <algorithm>

#include "tests/cpu_ref/recurrent/plain_lstm.h"
#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

using enum OperationCode;

constexpr double kCellClip = 0.75;
constexpr double kProjectionClip = 0.875;
constexpr std::uint32_t kInputWidth = 3;

cpu::Tensor random_floats(int /*kind*/, Dimensions shape, std::uint32_t seed) {
  return random_tensor({OperandCode::kTensorFloat32, std::move(shape)}, seed);
}

// One direction of a layer, with random initial states.
struct Direction {
  Direction(LstmOptions options, std::uint32_t batches, std::uint32_t units, std::uint32_t seed)
      : lstm(options, kInputWidth, units, random_floats, seed),
        hidden(random_floats(0, {batches, lstm.width()}, seed + 50)),
        cell(random_floats(0, {batches, units}, seed + 51)) {}

  // Returns the output sequence, the final hidden state and the final cell state.
  std::vector<cpu::Tensor> expected(const cpu::Tensor& input, bool time_major, bool backward) const {
    const Dimensions& shape = input.type.dimensions;
    const std::size_t steps = shape[time_major ? 0 : 1];
    const std::size_t batches = shape[time_major ? 1 : 0];
    Numbers sequence(steps * batches * lstm.width());
    PlainLstm::State last;
    for (std::size_t batch = 0; batch < batches; ++batch) {
      PlainLstm::State state{row_of(hidden.numbers(), batch, lstm.width()),
                             row_of(cell.numbers(), batch, cell.type.dimensions[1])};
      for (std::size_t done = 0; done < steps; ++done) {
        const std::size_t time = backward ? steps - 1 - done : done;
        const std::size_t row = time_major ? time * batches + batch : batch * steps + time;
        state = lstm.step(row_of(input.numbers(), row, kInputWidth), state, kCellClip, kProjectionClip);
        std::ranges::copy(state.hidden, &sequence[row * lstm.width()]);
      }
      append(last.hidden, state.hidden);
      append(last.cell, state.cell);
    }
    return {f32({shape[0], shape[1], lstm.width()}, sequence), tensor_of(hidden.type, last.hidden),
            tensor_of(cell.type, last.cell)};
  }

  PlainLstm lstm;
  cpu::Tensor hidden;
  cpu::Tensor cell;
};

std::vector<Argument> sequence_inputs(const cpu::Tensor& input, const Direction& layer, bool time_major) {
  std::vector<Argument> inputs = {input};
  append(inputs, layer.lstm.cell_inputs(true));
  append(inputs, {layer.hidden, layer.cell, 4, kCellClip, kProjectionClip, time_major});
  append(inputs, layer.lstm.norm_inputs());
  return inputs;
}

TEST(Recurrent, ComputesItsSamples) { expect_all_compute(add_recurrent_samples); }

TEST(Lstm, FollowsTheFormulasWithEveryOption) {
  bool time_major = false;
  for (const LstmOptions options : LstmOptions::all()) {
    const Direction layer(options, 3, 19, 1);
    const cpu::Tensor input = random_floats(0, {3, 3, kInputWidth}, 2);
    time_major = !time_major;
    EXPECT_TRUE(computes({"", kUnidirectionalSequenceLstm, sequence_inputs(input, layer, time_major),
                          layer.expected(input, time_major, false), 1e-4}));
  }
}

// The sequence is longer than the span of steps whose inputs are multiplied at once, and not a multiple of
// it.
TEST(Lstm, RunsALongBidirectionalSequenceWithDifferentCells) {
  const Direction forward({.peepholes = true}, 5, 3, 1);
  const Direction backward({.coupled = true, .projected = true}, 5, 2, 100);
  const cpu::Tensor input = random_floats(0, {5, 29, kInputWidth}, 2);
  std::vector<Argument> inputs = {input};
  append(inputs, forward.lstm.cell_inputs(true));
  append(inputs, backward.lstm.cell_inputs(false));
  append(inputs, {forward.hidden, forward.cell, backward.hidden, backward.cell});
  append(inputs, std::vector<Argument>(9, kOmitted));
  append(inputs, {4, kCellClip, kProjectionClip, false, false});
  append(inputs, std::vector<Argument>(8, kOmitted));
  const auto ahead = forward.expected(input, false, false);
  const auto back = backward.expected(input, false, true);
  EXPECT_TRUE(computes({"",
                        kBidirectionalSequenceLstm,
                        inputs,
                        {ahead[0], back[0], ahead[1], ahead[2], back[1], back[2]},
                        1e-4}));

  inputs[51] = true;
  EXPECT_TRUE(fails(kBidirectionalSequenceLstm, inputs, std::vector<OperandType>(6), "merge is true"));
}

TEST(Lstm, RejectsInconsistentOperands) {
  const Direction layer({.peepholes = true, .normalized = true, .projected = true}, 1, 4, 1);
  const auto fails_with = [&](std::size_t index, const Argument& replacement, std::string_view words) {
    std::vector<Argument> inputs = sequence_inputs(random_floats(0, {2, 1, kInputWidth}, 2), layer, true);
    inputs[index] = replacement;
    return fails(kUnidirectionalSequenceLstm, inputs, {OperandType()}, words);
  };
  EXPECT_TRUE(fails_with(1, kOmitted, "the input gate's weights and bias"));
  EXPECT_TRUE(fails_with(10, kOmitted, "the peephole weights"));
  EXPECT_TRUE(fails_with(16, kOmitted, "no projection weights"));
  EXPECT_TRUE(fails_with(26, kOmitted, "the norm weights"));
  EXPECT_TRUE(fails_with(6, f32({1}, {0}), "recurrent_to_forget_weights has shape [1]"));
  EXPECT_TRUE(fails_with(18, f32({1, 1}, {0}), "hidden_state has shape [1, 1]"));
  EXPECT_TRUE(fails_with(19, f32({1, 1}, {0}), "cell_state has shape [1, 1]"));
  EXPECT_TRUE(fails_with(20, 7, "activation is 7"));
  EXPECT_TRUE(fails_with(21, -1.0, "cell_clip is -1"));
}

TEST(Svdf, RejectsInconsistentOperands) {
  const cpu::Tensor one = f32({1, 1}, {1});
  EXPECT_TRUE(fails(kSvdf, {one, one, one, kOmitted, one, 0, 0}, {{}, {}}, "rank is 0"));
  EXPECT_TRUE(
      fails(kSvdf, {one, one, f32({1, 2}, {1, 2}), kOmitted, one, 1, 0}, {{}, {}}, "state has shape [1, 1]"));
}

}  // namespace
}  // namespace nnemu::test
