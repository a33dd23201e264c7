#pragma once

#include "runtime/operations/definition.h"

// Helpers that the definitions of the recurrent operations share.
namespace nnemu::ops::recurrent {

using Slots = std::vector<Slot>;

// Adds `prefix` to the name of each slot. Call it only while the definitions are being created.
Slots prefixed(std::string_view prefix, Slots slots);

// Changes every slot to accept only the type `code`.
Slots of_type(OperandCode code, Slots slots);

// These return groups of LSTM inputs of the main type, with the gates in the order input, forget, cell,
// output. The cell gate has no peephole slot.
Slots input_weight_slots();
Slots recurrent_weight_slots();
Slots peephole_slots();
Slots bias_slots();
Slots norm_weight_slots();

// Estimates the work of any operation that RecurrentParameters describes.
double layers_work(const OperationView& operation);

void add_float_layers(Definitions& all);
void add_quantized_lstms(Definitions& all);
void add_svdf(Definitions& all);

}  // namespace nnemu::ops::recurrent
