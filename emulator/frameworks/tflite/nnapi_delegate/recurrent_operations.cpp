// The recurrent operators. NNAPI keeps no state, so each variable tensor becomes an input and an output.

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "emulator/frameworks/tflite/nnapi_delegate/operations.h"
#include "emulator/models/graph/errors.h"
#include "emulator/models/operators/recurrent.h"

namespace nnemu::frameworks {
namespace {

// These are positions among the inputs of LSTM, except for kGates, which is the number of gates.
constexpr std::size_t kInputGateWeights = 1;
constexpr std::size_t kOutputGateWeights = 4;
constexpr std::size_t kFirstPeephole = 9;
constexpr std::size_t kFirstBias = 12;
constexpr std::size_t kProjectionWeights = 16;
constexpr std::size_t kOutputState = 18;
constexpr std::size_t kCellState = 19;
constexpr std::size_t kFirstNormWeights = 20;
constexpr std::size_t kGates = 4;

void append_float_inputs(ModelWriter& writer, ModelWriter::Arguments& arguments, std::size_t first,
                         std::size_t last) {
  for (std::size_t at = first; at < last; ++at) {
    arguments.emplace_back(writer.node().is_hybrid(at)
                               ? writer.weights(at)
                               : writer.input_or_omitted(at, OperandCode::kTensorFloat32));
  }
}

ModelWriter::Arguments float_inputs(ModelWriter& writer, std::size_t count) {
  ModelWriter::Arguments arguments;
  append_float_inputs(writer, arguments, 0, count);
  return arguments;
}

// Returns the inputs that every float LSTM starts with: `count` tensors, the activation and the clips.
ModelWriter::Arguments float_lstm_inputs(ModelWriter& writer, std::size_t count) {
  const auto& lstm = writer.node().parameters<source::Lstm>();
  ModelWriter::Arguments arguments = float_inputs(writer, count);
  arguments.insert(arguments.end(),
                   {static_cast<std::int32_t>(lstm.activation), lstm.cell_clip, lstm.projection_clip});
  return arguments;
}

// A sequence operation can return its states only from feature level 4. Asking for them must not make a
// target refuse the operation, so with an older target each run starts from the same states.
ModelWriter::Operands sequence_outputs(ModelWriter& writer, std::size_t first_state, std::size_t states) {
  ModelWriter::Operands outputs;
  for (std::size_t at = 0; at < writer.node().output_count(); ++at) outputs.push_back(writer.output(at));
  if (writer.levels().lowest < FeatureLevel::k4) return outputs;
  for (std::size_t at = 0; at < states; ++at) outputs.push_back(writer.next_state(first_state + at));
  return outputs;
}

void write_float_lstm(ModelWriter& writer) {
  const NodeContext& node = writer.node();
  ModelWriter::Arguments arguments = float_lstm_inputs(writer, kFirstNormWeights);
  append_float_inputs(writer, arguments, kFirstNormWeights, node.input_count());
  const std::uint32_t gates = node.has_input(kInputGateWeights) ? 4 : 3;
  const Dimensions scratch{size_along(node.input(0).shape, 0),
                           gates * size_along(node.input(kOutputGateWeights).shape, 0)};
  writer.emit(OperationCode::kLstm, arguments,
              {writer.temporary({OperandCode::kTensorFloat32, scratch}), writer.next_state(kOutputState),
               writer.next_state(kCellState), writer.output()});
}

void write_int8_lstm(ModelWriter& writer) {
  using enum OperandCode;
  const NodeContext& node = writer.node();
  // The intermediate tensors only carry quantisation parameters: one for each gate, and then the hidden
  // state's.
  if (node.node().intermediates.size() != kGates + 1)
    source::unsupported("an int8 LSTM must have five intermediate tensors");
  const auto intermediate = [&](std::size_t at) {
    return node.tensor(node.node().intermediates[at]).quantization;
  };

  ModelWriter::Arguments arguments{writer.input(0)};
  for (std::size_t at = 1; at < kOutputState; ++at) {
    if (at >= kFirstPeephole && at != kProjectionWeights) {
      arguments.emplace_back(
          writer.input_or_omitted(at, at < kFirstBias ? kTensorQuant16Symm : kTensorInt32));
    } else {
      arguments.emplace_back(node.has_input(at) ? writer.input(at, ModelWriter::Int8Form::kSymmetric)
                                                : writer.omitted(kTensorQuant8Symm));
    }
  }
  arguments.insert(arguments.end(), {writer.input(kOutputState), writer.input(kCellState)});
  for (std::size_t gate = 0; gate < kGates; ++gate) {
    arguments.emplace_back(writer.input_or_omitted(kFirstNormWeights + gate, kTensorQuant16Symm));
  }
  const auto& lstm = node.parameters<source::Lstm>();
  arguments.insert(arguments.end(), {lstm.cell_clip, lstm.projection_clip});
  for (std::size_t gate = 0; gate < kGates; ++gate) {
    arguments.emplace_back(node.has_input(kFirstNormWeights + gate) ? intermediate(gate).scale() : 0x1p-12F);
  }
  arguments.insert(arguments.end(), {static_cast<std::int32_t>(intermediate(kGates).zero_point()),
                                     intermediate(kGates).scale()});
  writer.emit(OperationCode::kQuantizedLstm, arguments,
              {writer.next_state(kOutputState), writer.next_state(kCellState), writer.output()});
}

// The five-input form takes x, the output state, all weights, all biases and the cell state. It stacks the
// gates in the order input, cell, forget, output, and NNAPI wants the forget gate second.
void write_basic_lstm(ModelWriter& writer) {
  constexpr std::array<std::size_t, kGates> kGateOrder = {0, 2, 1, 3};
  const source::Tensor& weights = writer.node().input(2);
  const source::Tensor& biases = writer.node().input(3);
  const std::uint32_t units = size_along(writer.node().input(1).shape, -1);
  const std::uint32_t width = size_along(writer.node().input(0).shape, -1);
  const std::size_t row_length = std::size_t{units} + width;
  const std::size_t bias_bytes = units * sizeof(std::int32_t);
  if (stored_bytes(weights)->bytes().size() != kGates * units * row_length ||
      stored_bytes(biases)->bytes().size() != kGates * bias_bytes) {
    source::unsupported("its weights or biases do not fit its input and state");
  }

  ModelWriter::Arguments arguments{writer.input(0)};
  const auto append_gates = [&](std::size_t first_column, std::uint32_t columns) {
    for (const std::size_t gate : kGateOrder) {
      std::vector<std::byte> block;
      for (std::size_t row = gate * units; row < (gate + 1) * units; ++row) {
        const auto part = stored_bytes(weights)->bytes().subspan(row * row_length + first_column, columns);
        block.insert(block.end(), part.begin(), part.end());
      }
      const OperandType type{OperandCode::kTensorQuant8Asymm,
                             {units, columns},
                             weights.quantization.scale(),
                             static_cast<std::int32_t>(weights.quantization.zero_point())};
      arguments.emplace_back(writer.constant(type, Constant::of(std::move(block))));
    }
  };
  // QUANTIZED_16BIT_LSTM multiplies x by its recurrent columns, so those are the first ones of the file.
  append_gates(units, width);
  append_gates(0, units);
  for (const std::size_t gate : kGateOrder) {
    arguments.emplace_back(writer.constant(
        {OperandCode::kTensorInt32, {units}, biases.quantization.scale()},
        Constant::copy_of(stored_bytes(biases)->bytes().subspan(gate * bias_bytes, bias_bytes))));
  }
  arguments.insert(arguments.end(), {writer.input(4), writer.input(1)});
  writer.emit(OperationCode::kQuantized16bitLstm, arguments, {writer.output(1), writer.output(0)});
  writer.feed_back(0, 1);
  writer.feed_back(1, 4);
}

}  // namespace

// RNN takes the input, the weights, the recurrent weights, the bias and the state, so the state is input 4.
void write_rnn(ModelWriter& writer) {
  ModelWriter::Arguments arguments = float_inputs(writer, 5);
  arguments.emplace_back(static_cast<std::int32_t>(writer.node().parameters<source::Rnn>().activation));
  writer.emit(OperationCode::kRnn, arguments, {writer.next_state(4), writer.output()});
}

void write_sequence_rnn(ModelWriter& writer) {
  const auto& rnn = writer.node().parameters<source::Rnn>();
  ModelWriter::Arguments arguments = float_inputs(writer, 5);
  arguments.insert(arguments.end(), {static_cast<std::int32_t>(rnn.activation), rnn.time_major ? 1 : 0});
  writer.emit(OperationCode::kUnidirectionalSequenceRnn, arguments, sequence_outputs(writer, 4, 1));
}

// SVDF takes the input, the feature weights, the time weights, the bias and the state.
void write_svdf(ModelWriter& writer) {
  const auto& svdf = writer.node().parameters<source::Svdf>();
  ModelWriter::Arguments arguments = float_inputs(writer, 5);
  arguments.insert(arguments.end(), {svdf.rank, static_cast<std::int32_t>(svdf.activation)});
  writer.emit(OperationCode::kSvdf, arguments, {writer.next_state(4), writer.output()});
}

void write_lstm(ModelWriter& writer) {
  if (writer.node().input_count() == 5) {
    write_basic_lstm(writer);
  } else if (writer.node().input(0).type == ElementType::kInt8) {
    write_int8_lstm(writer);
  } else {
    write_float_lstm(writer);
  }
}

void write_sequence_lstm(ModelWriter& writer) {
  ModelWriter::Arguments arguments = float_lstm_inputs(writer, kFirstNormWeights);
  arguments.emplace_back(writer.node().parameters<source::Lstm>().time_major);
  append_float_inputs(writer, arguments, kFirstNormWeights, kFirstNormWeights + kGates);
  writer.emit(OperationCode::kUnidirectionalSequenceLstm, arguments,
              sequence_outputs(writer, kOutputState, 2));
}

void write_bidirectional_lstm(ModelWriter& writer) {
  constexpr std::size_t kTensors = 48;
  constexpr std::size_t kFirstState = 35;
  const auto& lstm = writer.node().parameters<source::Lstm>();
  ModelWriter::Arguments arguments = float_lstm_inputs(writer, kTensors);
  arguments.insert(arguments.end(), {lstm.merge_outputs, lstm.time_major});
  // NNAPI also takes layer normalisation weights for each gate in both directions, which TFLite's node lacks.
  for (std::size_t gate = 0; gate < 2 * kGates; ++gate)
    arguments.emplace_back(writer.omitted(OperandCode::kTensorFloat32));
  writer.emit(OperationCode::kBidirectionalSequenceLstm, arguments, sequence_outputs(writer, kFirstState, 4));
}

}  // namespace nnemu::frameworks
