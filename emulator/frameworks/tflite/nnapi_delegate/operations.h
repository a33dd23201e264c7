#pragma once

#include "emulator/frameworks/tflite/nnapi_delegate/model_writer.h"

// Writes the NNAPI operations that TFLite's delegate builds for a candidate node. Like the real delegate, it
// keeps the file's shapes and scales, and does nothing to reproduce TFLite's own rounding.
namespace nnemu::frameworks {

void write_operations(ModelWriter& writer, const NodeContext& node);

// These are the recurrent operators, for the table in operations.cpp.
void write_rnn(ModelWriter& writer);
void write_sequence_rnn(ModelWriter& writer);
void write_svdf(ModelWriter& writer);
void write_lstm(ModelWriter& writer);
void write_sequence_lstm(ModelWriter& writer);
void write_bidirectional_lstm(ModelWriter& writer);

}  // namespace nnemu::frameworks
