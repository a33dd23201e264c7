#include <array>
#include <cmath>

#include "tests/emulator/models/tflite_writer.h"

namespace nnemu::test {
namespace {

constexpr fb::Activation kTanhCell = fb::Activation::TANH;

Indexes joined(std::initializer_list<Indexes> runs) {
  Indexes all;
  for (const Indexes& run : runs) all.insert(all.end(), run.begin(), run.end());
  return all;
}

class TfliteRecurrent : public TfliteTest {
 protected:
  // By gate, in the order i, f, g, o.
  static constexpr std::array kInputWeights{0.5, -0.25, 0.75, 0.375};
  static constexpr std::array kRecurrentWeights{0.25, 0.5, -0.75, 0.125};
  static constexpr std::array kBiases{0.125, 0.5, -0.25, 0.25};

  // The outputs of an LSTM of one unit.
  static Numbers lstm_outputs(const Numbers& sequence) {
    Numbers outputs;
    double h = 0;
    double c = 0;
    for (const double x : sequence) {
      const auto sum = [&](int gate) {
        return kInputWeights[gate] * x + kRecurrentWeights[gate] * h + kBiases[gate];
      };
      const auto open = [&](int gate) { return 1 / (1 + std::exp(-sum(gate))); };
      c = open(1) * c + open(0) * std::tanh(sum(2));
      h = outputs.emplace_back(open(3) * std::tanh(c));
    }
    return outputs;
  }

  Indexes gates(const Spec& spec, const std::array<double, 4>& values) {
    Indexes tensors;
    for (const double value : values)
      tensors.push_back(constant(spec, {spec.scales.empty() ? value : value / spec.scales[0]}));
    return tensors;
  }

  Indexes lstm_cell(const Spec& weights = f32({1, 1}), const Spec& recurrent = f32({1, 1}),
                    const Spec& bias = f32({1})) {
    return joined({gates(weights, kInputWeights),
                   gates(recurrent, kRecurrentWeights),
                   {-1, -1, -1},
                   gates(bias, kBiases),
                   {-1, -1}});
  }

  Indexes float_states() { return {state(f32({1, 1})), state(f32({1, 1}))}; }

  // h' = x + 10 h + 0.5
  Indexes rnn_cell() {
    return {constant(f32({1, 1}), {1}), constant(f32({1, 1}), {10}), constant(f32({1}), {0.5}),
            state(f32({1, 1}))};
  }
};

TEST_F(TfliteRecurrent, RnnStateLastsFromRunToRun) {
  const int y = add(RNN, joined({{input(f32({1, 1}), {1})}, rnn_cell()}));
  EXPECT_THAT(run(y, 3), is_array({1, 1}, {166.5}));
  EXPECT_EQ(loaded().inputs.size(), 1);
  EXPECT_EQ(loaded().states.size(), 1);
}

TEST_F(TfliteRecurrent, SvdfRemembersEarlierRuns) {
  const int y = add(SVDF,
                    {input(f32({1, 1}), {2}), constant(f32({1, 1}), {1}), constant(f32({1, 3}), {100, 10, 1}),
                     -1, state(f32({1, 3}))},
                    f32(), fb::CreateSvdfOptions(builder(), 1));
  EXPECT_THAT(run(y, 2), is_array({1, 1}, {22}));
}

TEST_F(TfliteRecurrent, IntegerSvdfRunsInFloatWithNoActivation) {
  const int y =
      add(SVDF,
          {input(i8(0.5, 1, {1, 1}), {-3}), constant(i8(0.5, 0, {1, 1}), {2}),
           constant({fb::Element::INT16, {1, 2}, {0.01F}}, {1000, 100}),
           constant({fb::Element::INT32, {1}, {0.25}}, {4}), state({fb::Element::INT16, {1, 2}, {0.25}})},
          i8(1, -3), fb::CreateSvdfOptions(builder(), 1, fb::Activation::RELU));
  EXPECT_THAT(run(y, 2), is_array({1, 1}, {-24}));
}

TEST_F(TfliteRecurrent, SequenceRnnsCarryTheirFinalStates) {
  const int batch_major = input(f32({1, 2, 1}), {1, 2});
  const int time_major = input(f32({2, 1, 1}), {1, 2});
  const int forward = add(UNIDIRECTIONAL_SEQUENCE_RNN, joined({{batch_major}, rnn_cell()}));
  const int both =
      add(BIDIRECTIONAL_SEQUENCE_RNN, joined({{time_major}, rnn_cell(), rnn_cell(), {-1, -1, -1}}), f32(),
          fb::CreateBidirectionalRnnOptions(builder(), true, fb::Activation::NONE, true));
  EXPECT_THAT(run_all({forward, both}, 2), ElementsAre(is_array({1, 2, 1}, {176.5, 1767.5}),
                                                       is_array({2, 1, 2}, {176.5, 2676.5, 1767.5, 267.5})));
}

TEST_F(TfliteRecurrent, StatesFollowAResizedBatch) {
  const int y = add(RNN, joined({{input(f32({1, 1}), {1, 2})}, rnn_cell()}));
  EXPECT_THAT(run_all({y}, 2, {{{"0", {2, 1}}}}), ElementsAre(is_array({2, 1}, {16.5, 27.5})));
}

TEST_F(TfliteRecurrent, LstmTakesOneStepEachRun) {
  const int y = add(LSTM, joined({{input(f32({1, 1}), {1})}, lstm_cell(), float_states()}), f32(),
                    fb::CreateLstmOptions(builder(), kTanhCell));
  EXPECT_THAT(run(y, 3), is_array({1, 1}, {lstm_outputs({1, 1, 1})[2]}));
}

TEST_F(TfliteRecurrent, SequenceLstmTakesHybridAndDiagonalWeights) {
  const int y = add(
      UNIDIRECTIONAL_SEQUENCE_LSTM,
      joined({{input(f32({1, 2, 1}), {1, -2})}, lstm_cell(i8(0.125, 0, {1, 1}), f32({1})), float_states()}),
      f32(), fb::CreateSequenceLstmOptions(builder(), kTanhCell));
  const Numbers expected = lstm_outputs({1, -2, 1, -2});
  EXPECT_THAT(run(y, 2), is_array({1, 2, 1}, {expected[2], expected[3]}));
}

TEST_F(TfliteRecurrent, BidirectionalLstmIsTimeMajorByDefault) {
  const Indexes y = add_many(BIDIRECTIONAL_SEQUENCE_LSTM,
                             joined({{input(f32({2, 1, 1}), {1, -2})},
                                     lstm_cell(),
                                     lstm_cell(),
                                     float_states(),
                                     float_states(),
                                     Indexes(9, -1)}),
                             {f32(), f32()}, fb::CreateBidirectionalLstmOptions(builder(), kTanhCell));
  const Numbers forward = lstm_outputs({1, -2, 1, -2});
  const Numbers backward = lstm_outputs({-2, 1, -2, 1});
  EXPECT_THAT(run_all(y, 2), ElementsAre(is_array({2, 1, 1}, {forward[2], forward[3]}),
                                         is_array({2, 1, 1}, {backward[3], backward[2]})));
}

TEST_F(TfliteRecurrent, IntegerLstmIsUnrolledAndKeepsItsBiases) {
  const Spec weights = i8(1.0F / 128, 0, {1, 1});
  const Spec hidden = i8(1.0F / 128, 9, {1, 1});
  const Indexes inputs = joined({{input(i8(0.125, 3, {1, 2, 1}), {11, -13})},
                                 lstm_cell(weights, weights, {fb::Element::INT32, {1}, {0.125F / 128}}),
                                 {state(hidden), state({fb::Element::INT16, {1, 1}, {1.0F / 2048}})}});
  const int y = tensor(hidden);
  add({UNIDIRECTIONAL_SEQUENCE_LSTM,
       inputs,
       {y},
       fb::CreateSequenceLstmOptions(builder(), kTanhCell),
       Indexes(5, tensor(hidden))});
  const Numbers expected = lstm_outputs({1, -2, 1, -2});
  EXPECT_THAT(run(y, 2), is_array({1, 2, 1}, {expected[2] * 128 + 9, expected[3] * 128 + 9}, 1));
  EXPECT_THAT(operations(), testing::Contains("QUANTIZED_LSTM").Times(2));
  EXPECT_THAT(loaded().states[0].numbers(), ElementsAre(9));
}

TEST_F(TfliteRecurrent, BasicLstmReordersItsGates) {
  Numbers weights;
  Numbers biases;
  for (const int gate : {0, 2, 1, 3}) {
    weights.insert(weights.end(), {kInputWeights[gate], kRecurrentWeights[gate]});
    biases.push_back(kBiases[gate]);
  }
  const auto stored = [](Numbers numbers, double scale, double zero_point) {
    for (double& number : numbers) number = number / scale + zero_point;
    return numbers;
  };
  const auto basic = fb::CreateLstmOptions(builder(), kTanhCell, 0, 0, true);
  const Indexes in_float =
      add_many(LSTM,
               {input(f32({1, 1}), {0.75}), state(f32({1, 1})), constant(f32({4, 2}), weights),
                constant(f32({4}), biases), state(f32({1, 1}))},
               std::vector(4, f32()), basic);
  const Spec byte = u8(1.0F / 128, 128, {1, 1});
  const Spec cell{fb::Element::INT16, {1, 1}, {1.0F / 2048}};
  const Indexes in_bytes = add_many(
      LSTM,
      {input(byte, {224}), state(byte), constant(u8(0.125, 100, {4, 2}), stored(weights, 0.125, 100)),
       constant({fb::Element::INT32, {4}, {0.125F / 128}}, stored(biases, 0.125 / 128, 0)), state(cell)},
      {byte, cell, byte, cell}, basic);
  const double expected = lstm_outputs({0.75, 0.75})[1];
  EXPECT_THAT(run_all({in_float[0], in_bytes[0]}, 2),
              ElementsAre(is_array({1, 1}, {expected}), is_array({1, 1}, {128 + 128 * expected}, 1)));
}

}  // namespace
}  // namespace nnemu::test
