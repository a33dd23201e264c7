#pragma once

#include <array>
#include <functional>

#include "cpu_ref/kernel.h"
#include "runtime/operations/recurrent/recurrent.h"

namespace nnemu::cpu::recurrent {

// The buffers of one time step. Each has one row for each member of the batch.
struct CellStep {
  // It holds each gate's weighted sums, including its bias unless the gate is normalised. The cell may
  // overwrite them.
  std::array<float*, ops::kGateCount> sums{};
  float* cell_state = nullptr;    // The cell updates this in place.
  float* hidden_state = nullptr;  // The cell writes this without reading it.
};

// Computes the next state from the sums of the gates.
using Cell = std::function<void(const KernelCall&, const CellStep&)>;

// Returns an LSTM cell if the layer has a cell state, and otherwise an RNN cell.
Cell make_cell(const KernelSpec& spec, const ops::RecurrentParameters& parameters,
               const ops::RecurrentLayer& layer);

}  // namespace nnemu::cpu::recurrent
