#pragma once

#include <array>
#include <optional>
#include <vector>

#include "tests/support/sample.h"

namespace nnemu::test {

struct LstmOptions {
  bool coupled = false;  // The cell has no input gate (CIFG).
  bool peepholes = false;
  bool normalized = false;
  bool projected = false;

  // Returns every combination of the options.
  static std::vector<LstmOptions> all();
};

// A reference LSTM cell with random weights and tanh activation, computed directly from the formulas in
// float64.
class PlainLstm {
 public:
  struct State {
    Numbers hidden;
    Numbers cell;
  };

  // Creates a tensor of weights. `kind` is the position of the first input of that kind in the LSTM
  // operation.
  using Maker = cpu::Tensor (*)(int kind, Dimensions shape, std::uint32_t seed);

  PlainLstm(LstmOptions options, std::uint32_t input_width, std::uint32_t units, Maker make,
            std::uint32_t seed);

  std::uint32_t width() const { return width_; }
  // These return the operation's 17 cell inputs and its 4 norm weights.
  std::vector<Argument> cell_inputs(bool constants) const;
  std::vector<Argument> norm_inputs() const;

  // Computes one time step for one member of a batch.
  State step(const Numbers& input, const State& before, double cell_clip, double projection_clip) const;

 private:
  using Part = std::optional<cpu::Tensor>;
  Numbers gate_sums(std::size_t gate, const Numbers& input, const Numbers& hidden, const Numbers& cell) const;

  std::uint32_t width_;
  std::array<Part, 4> weights_, recurrent_, peepholes_, biases_, norms_;
  Part projection_, projection_bias_;
};

// Returns row `index` of a matrix whose rows have `width` numbers.
Numbers row_of(const Numbers& matrix, std::size_t index, std::size_t width);

template <class T>
void append(std::vector<T>& list, const std::vector<T>& more) {
  list.insert(list.end(), more.begin(), more.end());
}

}  // namespace nnemu::test
