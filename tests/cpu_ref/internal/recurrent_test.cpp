#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include "runtime/operations/internal/elementwise.h"
#include "runtime/operations/internal/recurrent.h"
#include "tests/cpu_ref/internal/runner.h"

namespace nnemu::test {
namespace {

using enum OperandCode;

using op::RecurrentCell;

constexpr std::uint32_t kSteps = 4;
constexpr std::uint32_t kUnits = 5;
constexpr std::uint32_t kFeatures = 3;
constexpr double kGateLimit = 1.25;

// A bidirectional layer on two sequences, computed one unit at a time.
struct PlainLayer {
  PlainLayer(RecurrentCell cell_kind, std::uint32_t gate_count) : kind(cell_kind), gates(gate_count) {
    for (const std::int64_t direction : {0, 1}) {
      for (const std::int64_t batch : {0, 1}) run_sequence(direction, batch);
    }
  }

  void run_sequence(std::int64_t direction, std::int64_t batch) {
    Numbers h;
    Numbers c;
    for (std::int64_t unit = 0; unit < kUnits; ++unit) {
      h.push_back(Reader(hidden)({direction, batch, unit}));
      c.push_back(Reader(cell)({direction, batch, unit}));
    }
    const auto length = static_cast<std::int64_t>(lengths[batch]);
    for (std::int64_t step = 0; step < length; ++step) {
      const std::int64_t time = direction == 0 ? step : length - 1 - step;
      h = next_hidden(direction, batch, time, h, c);
      for (std::int64_t unit = 0; unit < kUnits; ++unit) outputs[{time, direction, batch, unit}] = h[unit];
    }
    last_hidden.insert(last_hidden.end(), h.begin(), h.end());
    last_cell.insert(last_cell.end(), c.begin(), c.end());
  }

  Numbers next_hidden(std::int64_t direction, std::int64_t batch, std::int64_t time, const Numbers& h,
                      Numbers& c) const {
    const Reader x(input);
    const Reader w(weights);
    const Reader r(recurrent_weights);
    const Reader b(bias);
    const Reader p(peepholes);
    const auto from_input = [&](std::int64_t row) {
      double sum = b({direction, row});
      for (std::int64_t i = 0; i < kFeatures; ++i) sum += w({direction, row, i}) * x({time, batch, i});
      return sum;
    };
    const auto from_state = [&](std::int64_t row, const Numbers& state) {
      double sum = b({direction, row + std::int64_t{gates} * kUnits});
      for (std::int64_t i = 0; i < kUnits; ++i) sum += r({direction, row, i}) * state[i];
      return sum;
    };
    const auto sum = [&](std::int64_t gate, std::int64_t unit) {
      return from_input(gate * kUnits + unit) + from_state(gate * kUnits + unit, h);
    };
    const auto f = [](double value) {
      return 1 / (1 + std::exp(-std::clamp(value, -kGateLimit, kGateLimit)));
    };
    const auto g = [](double value) { return std::tanh(std::clamp(value, -kGateLimit, kGateLimit)); };

    Numbers next(kUnits);
    Numbers reset_state(kUnits);
    for (std::int64_t i = 0; gates == 3 && i < kUnits; ++i) reset_state[i] = f(sum(1, i)) * h[i];
    for (std::int64_t i = 0; i < kUnits; ++i) {
      if (gates == 1) {
        next[i] = g(sum(0, i));
      } else if (gates == 3) {
        const std::int64_t row = i + 2L * kUnits;
        const double recurrent =
            kind == RecurrentCell::kGru ? from_state(row, reset_state) : f(sum(1, i)) * from_state(row, h);
        next[i] = (1 - f(sum(0, i))) * g(from_input(row) + recurrent) + f(sum(0, i)) * h[i];
      } else {
        const auto gate = [&](std::int64_t index) {
          return f(sum(index, i) + p({direction, index * kUnits + i}) * c[i]);
        };
        c[i] = (kind == RecurrentCell::kLstmCoupled ? 1 - gate(0) : gate(2)) * c[i] + gate(0) * g(sum(3, i));
        next[i] = gate(1) * std::tanh(c[i]);
      }
    }
    return next;
  }

  RecurrentCell kind;
  std::uint32_t gates;
  Tensor input = random_floats({kSteps, 2, kFeatures}, 1);
  Tensor weights = random_floats({2, (gates * kUnits), kFeatures}, 2);
  Tensor recurrent_weights = random_floats({2, (gates * kUnits), kUnits}, 3);
  Tensor bias = random_floats({2, 2 * gates* kUnits}, 4);
  Numbers lengths = {kSteps, 2};
  Tensor hidden = random_floats({2, 2, kUnits}, 5);
  Tensor cell = random_floats({2, 2, kUnits}, 6);
  Tensor peepholes = random_floats({2, 3 * kUnits}, 7);
  std::map<Position, double> outputs;
  Numbers last_hidden;
  Numbers last_cell;
};

TEST(InternalRecurrent, EveryCellFollowsItsEquations) {
  using enum RecurrentCell;
  const std::map<RecurrentCell, std::uint32_t> gate_counts = {
      {kSimple, 1}, {kGru, 3}, {kGruResetAfterLinear, 3}, {kLstm, 4}, {kLstmCoupled, 4}};
  for (const auto& [kind, gates] : gate_counts) {
    PlainLayer layer(kind, gates);
    std::vector<Tensor> expected = {generate({kTensorFloat32, {kSteps, 2, 2, kUnits}},
                                             [&](const Position& at) { return layer.outputs[at]; }),
                                    f32({2, 2, kUnits}, layer.last_hidden)};
    if (gates == 4) expected.push_back(f32({2, 2, kUnits}, layer.last_cell));
    EXPECT_TRUE(gives(op::kRecurrent,
                      {layer.input, layer.weights, layer.recurrent_weights, layer.bias, list(layer.lengths),
                       layer.hidden, layer.cell, layer.peepholes, kind, op::Direction::kBoth, kGateLimit},
                      expected))
        << op::parameter(kind);
  }
}

// Constant weights that are whole numbers of one step are kept as bytes, separately for each direction.
TEST(InternalRecurrent, EachDirectionKeepsItsOwnByteWeights) {
  constexpr std::uint32_t kWidth = 128;
  const Tensor weights = generate({kTensorFloat32, {2, kWidth, kWidth}}, [](const Position& at) {
    return static_cast<double>((at[0] * 31 + at[1] * 7 + at[2] * 13) % 101 - 50) / 1024;
  });
  const std::vector<Given> inputs{random_floats({2, 1, kWidth}),
                                  weights,
                                  weights,
                                  kAbsent,
                                  kAbsent,
                                  kAbsent,
                                  kAbsent,
                                  kAbsent,
                                  RecurrentCell::kSimple,
                                  op::Direction::kBoth};
  const auto in_float = run(op::kRecurrent, inputs, {{kTensorFloat32}, {kTensorFloat32}});
  EXPECT_TRUE(gives(op::kRecurrent, inputs, *in_float, 1e-4));
}

TEST(InternalRecurrent, TakesOtherActivationsAndChecksLengths) {
  const Tensor input = f32({2, 1, 1}, {1, -3});
  const Tensor weight = f32({1, 1, 1}, {2});
  EXPECT_TRUE(gives(
      op::kRecurrent,
      {input, weight, weight, kAbsent, kAbsent, kAbsent, kAbsent, kAbsent, RecurrentCell::kSimple,
       op::Direction::kReverse, 0.0, list({op::parameter(op::UnaryFunction::kLeakyRelu)}), f32({1}, {0.5})},
      {f32({2, 1, 1, 1}, {-2, -3}), f32({1, 1, 1}, {-2})}));
  EXPECT_TRUE(fails(op::kRecurrent,
                    {input, weight, weight, kAbsent, list({3}), kAbsent, kAbsent, kAbsent,
                     RecurrentCell::kSimple, op::Direction::kForward},
                    {{kTensorFloat32}, {kTensorFloat32}}));
}

}  // namespace
}  // namespace nnemu::test
