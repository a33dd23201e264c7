#pragma once

#include <array>
#include <functional>

#include "cpu_ref/kernel.h"
#include "runtime/operations/recurrent/recurrent.h"

namespace nnemu::cpu::recurrent {

// One time step of a whole batch. Each buffer has a row for each member of the batch.
struct CellStep {
  // What each gate's matrices gave, with its bias unless it is to be normalised. The cell may overwrite it.
  std::array<float*, ops::kGateCount> sums{};
  float* cell_state = nullptr;    // Updated in place.
  float* hidden_state = nullptr;  // Only written.
};

// Turns the sums of the gates into the next state.
using Cell = std::function<void(const KernelCall&, const CellStep&)>;

// An LSTM cell if the layer has a cell state, and otherwise an RNN cell.
Cell make_cell(const KernelSpec& spec, const ops::RecurrentParameters& parameters,
               const ops::RecurrentLayer& layer);

}  // namespace nnemu::cpu::recurrent
