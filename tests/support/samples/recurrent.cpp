#include <cmath>

#include "tests/support/samples/families.h"

namespace nnemu::test {
namespace {

using Arguments = std::vector<Argument>;

Arguments concatenated(std::initializer_list<Arguments> runs) {
  Arguments all;
  for (const Arguments& run : runs) all.insert(all.end(), run.begin(), run.end());
  return all;
}

Arguments omitted_inputs(std::size_t count) { return Arguments(count, kOmitted); }

cpu::Tensor one_by_one(double value) { return f32({1, 1}, {value}); }

Samples rnn_samples() {
  using enum OperationCode;
  // With no activation, h' = 2x + h / 2 + 1 forwards, and h' = x + h backwards.
  const Arguments forward = {constant(one_by_one(2)), constant(one_by_one(0.5)), constant(f32({1}, {1})),
                             one_by_one(2)};
  const Arguments backward = {one_by_one(1), one_by_one(1), f32({1}, {0}), one_by_one(0)};
  const cpu::Tensor x = f32({1, 3, 1}, {1, 2, 3});
  const cpu::Tensor y = f32({1, 3, 1}, {4, 7, 10.5});
  return {
      {"rnn",
       kRnn,
       {f32({1, 2}, {1, 2}), f32({2, 2}, {1, 1, -1, -1}), f32({2, 2}, {0, 1, 1, 0}), f32({2}, {0.5, 0}),
        f32({1, 2}, {1, 2}), 1},
       {f32({1, 2}, {5.5, 0}), f32({1, 2}, {5.5, 0})}},
      {"sequence_rnn", kUnidirectionalSequenceRnn, concatenated({{x}, forward, {0, 0}}), {y}},
      {"sequence_rnn_time_major_with_state",
       kUnidirectionalSequenceRnn,
       concatenated({{f32({2, 1, 1}, {1, 2})}, forward, {3, 1}}),
       {f32({2, 1, 1}, {4, 6}), one_by_one(6)}},
      {"bidirectional_rnn",
       kBidirectionalSequenceRnn,
       concatenated({{x}, forward, backward, omitted_inputs(3), {0, false, false}}),
       {y, f32({1, 3, 1}, {6, 5, 3})}},
      {"bidirectional_rnn_parallel_merged",
       kBidirectionalSequenceRnn,
       concatenated(
           {{x}, forward, backward, {f32({1, 3, 1}, {10, 20, 30}), kOmitted, kOmitted, 0, false, true}}),
       {f32({1, 3, 2}, {4, 60, 7, 50, 10.5, 30}), one_by_one(10.5), one_by_one(60)}},
      {"bidirectional_rnn_cross",
       kBidirectionalSequenceRnn,
       concatenated({{f32({1, 1, 1}, {1})},
                     forward,
                     backward,
                     {f32({1, 1, 2}, {1, 2}), f32({1, 2}, {1, 1}), f32({1, 2}, {0, -1}), 0, true, false}}),
       {f32({1, 1, 1}, {7}), f32({1, 1, 1}, {-1}), one_by_one(7), one_by_one(-1)}},
      // The two filters respond with 3 and -1, which replace the 9s.
      {"svdf",
       kSvdf,
       {f32({1, 2}, {1, 2}), constant(f32({2, 2}, {1, 1, 1, -1})), constant(f32({2, 3}, {1, 2, 3, 1, 0, 2})),
        f32({1}, {0.5}), f32({1, 6}, {1, 2, 9, 4, 5, 9}), 2, 0},
       {f32({1, 6}, {2, 3, 0, 5, -1, 0}), one_by_one(16.5)}},
      {"svdf_without_memory_or_bias",
       kSvdf,
       {f32({2, 1}, {1, -2}), one_by_one(3), one_by_one(2), kOmitted, f32({2, 1}, {9, 9}), 1, 5},
       {f32({2, 1}, {0, 0}), f32({2, 1}, {0, 1})}},
  };
}

// The biases hold the input gate at 3/4 and the forget and output gates at 1/2. The candidate is x + h, so
// with no activation c' = c / 2 + 3 (x + h) / 4 and h' = c' / 2.
Samples lstm_samples() {
  using enum OperationCode;
  const Argument zero = constant(one_by_one(0));
  const Arguments matrices = {zero, zero, constant(one_by_one(1)), zero};
  const Argument no_bias = constant(f32({1}, {0}));
  const Arguments cell = concatenated({matrices,
                                       matrices,
                                       omitted_inputs(3),
                                       {constant(f32({1}, {std::log(3.0)})), no_bias, no_bias, no_bias},
                                       omitted_inputs(2)});
  const Arguments states = {one_by_one(0), one_by_one(2)};
  const Arguments options = {0, 0.0, 0.0};
  const cpu::Tensor x = f32({2, 1, 1}, {4, 2});
  const cpu::Tensor y = f32({2, 1, 1}, {2, 2.5});
  const auto both_ways = [&](bool merge) {
    return concatenated(
        {{x}, cell, cell, states, states, omitted_inputs(9), options, {merge, true}, omitted_inputs(8)});
  };
  const Arguments sequence = concatenated({{x}, cell, states, options, {true}, omitted_inputs(4)});
  return {
      {"lstm",
       kLstm,
       concatenated({{one_by_one(4)}, cell, states, options}),
       {f32({1, 4}, {0, 0, 0, 0}), one_by_one(2), one_by_one(4), one_by_one(2)}},
      {"lstm_clips_its_cell",
       kLstm,
       concatenated({{one_by_one(4)}, cell, states, {0, 3.0, 0.0}, omitted_inputs(4)}),
       {f32({1, 4}, {0, 0, 0, 0}), one_by_one(1.5), one_by_one(3), one_by_one(1.5)}},
      {"sequence_lstm", kUnidirectionalSequenceLstm, sequence, {y}},
      {"sequence_lstm_with_states",
       kUnidirectionalSequenceLstm,
       sequence,
       {y, one_by_one(2.5), one_by_one(5)}},
      {"bidirectional_lstm",
       kBidirectionalSequenceLstm,
       both_ways(false),
       {y, f32({2, 1, 1}, {2.59375, 1.25})}},
      {"bidirectional_lstm_merged_with_states",
       kBidirectionalSequenceLstm,
       both_ways(true),
       {f32({2, 1, 2}, {2, 2.59375, 2.5, 1.25}), one_by_one(2.5), one_by_one(5), one_by_one(2.59375),
        one_by_one(5.1875)}},
  };
}

// In both samples every gate is 1/2 and the candidate is tanh(1/2), so c = 1 gives c' = 0.7311 and h' =
// 0.3119.
Samples quantized_lstm_samples() {
  const auto cell_state = [](double stored) {
    return tensor_of({OperandCode::kTensorQuant16Symm, {1, 1}, 0x1p-11F}, {stored});
  };
  const auto bias = [](double stored) {
    return constant(tensor_of({OperandCode::kTensorInt32, {1}, 0x1p-13F}, {stored}));
  };

  const auto byte = [](double stored) { return qu8({1, 1}, 0x1p-7F, 128, {stored}); };
  const Argument zero = constant(qu8({1, 1}, 0x1p-6F, 100, {100}));
  const Argument one = constant(qu8({1, 1}, 0x1p-6F, 100, {164}));
  // The 1 that multiplies the input is among the recurrent weights, because this operation swaps the two
  // sets.
  const Arguments crossed = {byte(192), zero, zero,    zero,    zero,    zero,    zero,
                             one,       zero, bias(0), bias(0), bias(0), bias(0), cell_state(2048),
                             byte(10)};

  const auto signed_byte = [](double stored) { return qs8({1, 1}, 0x1p-7F, 5, {stored}); };
  const auto weight = [](double stored) {
    return constant(tensor_of({OperandCode::kTensorQuant8Symm, {1, 1}, 0x1p-6F}, {stored}));
  };
  const Arguments plain = concatenated({{signed_byte(37), weight(0), weight(0), weight(64), weight(0)},
                                        Arguments(4, weight(0)),
                                        omitted_inputs(3),
                                        {bias(0), bias(0), bias(2048), bias(0)},
                                        omitted_inputs(2),
                                        {signed_byte(10), cell_state(2048)},
                                        omitted_inputs(4),
                                        {0.0, 0.0},
                                        Arguments(4, 0x1p-12),
                                        {5, 0x1p-7}});
  return {{"lstm_16_bit", OperationCode::kQuantized16bitLstm, crossed, {cell_state(1497), byte(168)}},
          {"quantized_lstm",
           OperationCode::kQuantizedLstm,
           plain,
           {signed_byte(45), cell_state(1497), signed_byte(45)}}};
}

}  // namespace

void add_recurrent_samples(Samples& all) {
  add_with_twins(all, rnn_samples());
  add_with_twins(all, lstm_samples());
  for (const Sample& sample : quantized_lstm_samples()) all.push_back(sample);
}

}  // namespace nnemu::test
