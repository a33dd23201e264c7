#pragma once

#include "runtime/operations/definition.h"

// What the files of this family share.
namespace nnemu::ops::recurrent {

using Slots = std::vector<Slot>;

// The slots, with `prefix` before each name. Call it only while the definitions are being made.
Slots prefixed(std::string_view prefix, Slots slots);

// The slots, all of one type.
Slots of_type(OperandCode code, Slots slots);

// Runs of an LSTM's inputs, of the main type. Each has the gates in the order input, forget, cell, output.
Slots input_weight_slots();
Slots recurrent_weight_slots();
Slots peephole_slots();
Slots bias_slots();
Slots norm_weight_slots();

// The work of any operation that RecurrentParameters describes.
double layers_work(const OperationView& operation);

void add_float_layers(Definitions& all);
void add_quantized_lstms(Definitions& all);
void add_svdf(Definitions& all);

}  // namespace nnemu::ops::recurrent
