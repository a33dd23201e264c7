// Checks the operations that each node becomes, and that they compute what the node's own lowering does.

#include <cstddef>
#include <functional>
#include <map>
#include <ostream>

#include "emulator/frameworks/tflite/nnapi_delegate/nnapi_model.h"
#include "emulator/models/lowering/lower.h"
#include "emulator/models/operators/conversion.h"
#include "emulator/models/operators/image.h"
#include "emulator/models/operators/indexing.h"
#include "emulator/models/operators/layout.h"
#include "emulator/models/operators/matrix.h"
#include "emulator/models/operators/normalization.h"
#include "emulator/models/operators/pooling.h"
#include "emulator/models/operators/recurrent.h"
#include "emulator/models/operators/reduction.h"
#include "emulator/models/operators/slicing.h"
#include "tests/emulator/frameworks/test_graph.h"

namespace nnemu::test {
namespace {

using Values = std::map<TensorIndex, std::vector<std::byte>>;

struct Translated {
  std::string name;
  int level;
  std::string operations;
  std::function<void(TestGraph&)> build;
};

std::ostream& operator<<(std::ostream& out, const Translated& sample) { return out << sample.name; }

// Runs the delegate's model as TFLite would, and stores its outputs and next states among the values.
void run_delegated(const NnapiModel& nnapi, Values& values) {
  std::vector<cpu::Tensor> inputs;
  for (std::size_t at = 0; at < nnapi.inputs.size(); ++at) {
    const OperandType& type = nnapi.model->operands[nnapi.model->inputs[at]].type;
    cpu::Tensor& operand = inputs.emplace_back(cpu::Tensor{type, std::vector<std::byte>(type.bytes())});
    const auto state_or_input = values.try_emplace(nnapi.inputs[at].tensor, operand.bytes).first;
    nnapi.inputs[at].copy_in(state_or_input->second, operand.bytes);
  }
  const Result<std::vector<cpu::Tensor>> outputs = cpu::evaluate(nnapi.model, inputs);
  ASSERT_TRUE(outputs.ok()) << outputs.status().message();
  for (std::size_t at = 0; at < nnapi.outputs.size(); ++at) {
    const NnapiPort& port = nnapi.outputs[at];
    std::vector<std::byte>& bytes = values[port.tensor];
    bytes.resize((*outputs)[at].bytes.size());
    port.copy_out((*outputs)[at].bytes, bytes);
    if (port.state) values[*port.state] = bytes;
  }
}

class NnapiOperations : public testing::TestWithParam<Translated> {};

TEST_P(NnapiOperations, AreTheDelegatesAndGiveTheRightValues) {
  TestGraph builder;
  GetParam().build(builder);
  const GraphPlacement placement = place_at_level(builder, GetParam().level);
  ASSERT_THAT(partitions_of(placement), ElementsAre(testing::StartsWith("0:")));
  const Partition& partition = placement.subgraphs.front().partitions.front();
  const NnapiModel& nnapi = *partition.nnapi;

  std::vector<std::string_view> by_number(nnapi.model->operations.size());
  for (const Operation& operation : nnapi.model->operations)
    by_number[operation.number] = name_of(operation.code);
  std::string operations;
  for (const std::string_view name : by_number)
    operations += (operations.empty() ? "" : " ") + std::string(name);
  EXPECT_EQ(operations, GetParam().operations);
  EXPECT_EQ(nnapi.node_of_operation.back(), partition.nodes.back());

  const source::LoweredNodes reference =
      source::lower_nodes(builder.finish(), partition.nodes, source::Target::kInternal);
  Values values;
  std::vector<cpu::Tensor> inputs;
  for (std::size_t at = 0; at < reference.inputs.size(); ++at) {
    inputs.push_back(random_tensor(reference.model->operands[reference.model->inputs[at]].type, 100 + at));
    values[reference.inputs[at]] = inputs.back().bytes;
  }
  for (const source::State& state : reference.states) inputs.push_back(state.first_value);

  // The second run shows that states are carried on.
  for (int run = 0; run < 2; ++run) {
    ASSERT_NO_FATAL_FAILURE(run_delegated(nnapi, values));
    const std::vector<cpu::Tensor> expected = *cpu::evaluate(reference.model, inputs);
    for (std::size_t at = 0; at < reference.outputs.size(); ++at) {
      const OperandType& type = expected[at].type;
      EXPECT_TRUE(matches({type, values.at(reference.outputs[at])}, expected[at],
                          is_quantized(type.code) ? 2 : 1e-4));
    }
    for (std::size_t at = 0; at < reference.states.size(); ++at) {
      inputs[reference.inputs.size() + at] = expected[reference.outputs.size() + at];
    }
  }
}

std::vector<TensorIndex> lstm_inputs(TestGraph& graph, Dimensions shape) {
  std::vector<TensorIndex> inputs{graph.input(std::move(shape))};
  for (const Dimensions& weights : {Dimensions{3, 2}, Dimensions{3, 3}}) {
    for (int gate = 0; gate < 4; ++gate) inputs.push_back(graph.floats(weights));
  }
  inputs.resize(12, source::kOmitted);
  for (int gate = 0; gate < 4; ++gate) inputs.push_back(graph.floats({3}));
  inputs.resize(18, source::kOmitted);
  inputs.insert(inputs.end(), {graph.variable({1, 3}), graph.variable({1, 3})});
  return inputs;
}

std::vector<Translated> translated_samples() {
  using namespace source;
  using G = TestGraph;
  const Window uneven{.padding = Padding::kSame, .strides = {2, 1}};
  const auto int8 = [](Dimensions shape, float scale, int zero_point) {
    return declared(kInt8, std::move(shape), {scale}, zero_point);
  };
  const auto int8_convolution = [=](G& g) {
    g.add("CONV_2D", Convolution{},
          {g.input(int8({1, 3, 3, 2}, 0.1F, -5)), g.constant(declared(kInt8, {2, 2, 2, 2}, {0.01F, 0.02F})),
           kOmitted},
          int8({}, 0.5F, 7));
  };
  const auto pack = [](G& g) { g.add("PACK", Pack{-2}, {g.input({2, 3}), g.input({2, 3})}); };
  return {
      {"Convolution", 1, "CONV_2D",
       [=](G& g) { g.convolve(g.input({1, 5, 4, 2}), g.floats({3, 3, 2, 2}), uneven); }},
      {"DilatedConvolution", 3, "CONV_2D",
       [](G& g) { g.convolve(g.input(), g.floats({3, 2, 2, 2}), {.dilations = {1, 2}}); }},
      {"GroupedConvolution", 3, "GROUPED_CONV_2D",
       [](G& g) { g.convolve(g.input({1, 3, 3, 4}), g.floats({2, 2, 2, 2})); }},
      {"Int8AsUint8", 3, "CONV_2D", int8_convolution},
      {"Int8AsSigned", 4, "CONV_2D", int8_convolution},
      {"Float16Weights", 1, "CONV_2D", [](G& g) { g.convolve(g.input(), g.float16_weights({3, 2, 2, 2})); }},
      {"SparseWeights", 4, "CONV_2D", [](G& g) { g.convolve(g.input(), g.sparse_filter()); }},
      {"SparseFloat16Weights", 4, "CONV_2D", [](G& g) { g.convolve(g.input(), g.sparse_filter(kFloat16)); }},
      {"Depthwise", 1, "DEPTHWISE_CONV_2D",
       [=](G& g) {
         g.add("DEPTHWISE_CONV_2D", Convolution{uneven, FilterLayout::kDepthwise, Activation::kRelu},
               {g.input(), g.floats({1, 2, 2, 4}), g.floats({4})});
       }},
      {"TransposedConvolution", 3, "TRANSPOSE_CONV_2D",
       [=](G& g) {
         const std::vector<TensorIndex> inputs{g.integers({1, 8, 4, 3}), g.floats({3, 3, 3, 2}), g.input()};
         g.add("TRANSPOSE_CONV", TransposedConvolution{uneven}, inputs);
         g.last_node().arguments = {inputs[2], inputs[1], kOmitted, inputs[0]};
       }},
      {"KeptDimensions", 4, "FULLY_CONNECTED RESHAPE",
       [](G& g) {
         g.add("FULLY_CONNECTED", FullyConnected{.keep_dimensions = true}, {g.input(), g.floats({3, 2})});
       }},
      {"SharedHybridWeights", 3, "DEQUANTIZE FULLY_CONNECTED FULLY_CONNECTED",
       [=](G& g) {
         const TensorIndex weights = g.constant(int8({2, 2}, 0.01F, 0));
         g.add("FULLY_CONNECTED", FullyConnected{},
               {g.add("FULLY_CONNECTED", FullyConnected{}, {g.input({1, 2}), weights}), weights});
       }},
      {"MatrixProduct", 6, "BATCH_MATMUL",
       [](G& g) {
         g.add("BATCH_MATMUL", MatrixProduct{.transpose_b = true}, {g.input({2, 3, 4}), g.input({2, 5, 4})});
       }},
      {"ScalarInput", 1, "ADD", [](G& g) { g.sum(g.input(), g.input(Dimensions{})); }},
      {"SquaredDifference", 2, "SUB MUL",
       [](G& g) {
         g.add("SQUARED_DIFFERENCE", Binary{Binary::Function::kSquaredDifference}, {g.input(), g.input()});
       }},
      {"Cosine", 3, "SUB SIN", [](G& g) { g.add("COS", Unary{Unary::Function::kCos}, {g.input()}); }},
      {"LeakyRelu", 3, "PRELU", [](G& g) { g.add("LEAKY_RELU", LeakyRelu{0.2F}, {g.input()}); }},
      {"Int8LeakyRelu", 4, "PRELU",
       [=](G& g) {
         g.add("LEAKY_RELU", LeakyRelu{-0.3F}, {g.input(int8({16}, 0.1F, 3))}, int8({}, 0.1F, -20));
       }},
      {"Softmax", 1, "SOFTMAX", [](G& g) { g.add("SOFTMAX", Softmax{.beta = 2}, {g.input()}); }},
      {"Requantize", 4, "DEQUANTIZE QUANTIZE",
       [=](G& g) {
         g.add("QUANTIZE", Convert{}, {g.input(int8({8}, 0.1F, 3))}, declared(kUint8, {}, {0.2F}, 100));
       }},
      {"Pool", 1, "MAX_POOL_2D",
       [=](G& g) { g.add("MAX_POOL_2D", Pool{Pool::Function::kMax, uneven, {3, 2}}, {g.input()}); }},
      {"Resize", 4, "RESIZE_BILINEAR",
       [](G& g) {
         g.add("RESIZE_BILINEAR", Resize{.half_pixel_centers = true}, {g.input(), g.integers({6, 3})});
       }},
      {"RescaledMean", 3, "MEAN ADD",
       [=](G& g) {
         g.add("MEAN", Reduce{}, {g.input(int8({3, 4}, 0.1F, -9)), g.integers({1})}, int8({}, 0.2F, 5));
       }},
      {"ArgMax", 3, "ARGMAX",
       [](G& g) {
         g.add("ARG_MAX", ArgExtreme{}, {g.input(), g.constant(declared(kInt64), {1})}, declared(kInt32));
       }},
      {"PackByConcatenation", 4, "CONCATENATION RESHAPE", pack},
      {"Pack", 6, "PACK", pack},
      {"Unpack", 4, "RESHAPE SPLIT",
       [](G& g) { g.add_many("UNPACK", Unpack{1}, {g.input({3, 2, 4})}, {{}, {}}); }},
      {"SplitBySizes", 4, "SLICE SLICE",
       [](G& g) {
         const std::vector<TensorIndex> inputs{g.input(), g.integers({1, -1}), g.integers({-2})};
         g.add_many("SPLIT_V", Split{}, inputs, {{}, {}});
         g.last_node().arguments = {inputs[0], inputs[2], inputs[1]};
       }},
      {"Gather", 3, "GATHER", [](G& g) { g.add("GATHER", Gather{2}, {g.input(), g.integers({3, 0})}); }},
      {"Squeeze", 3, "SQUEEZE", [](G& g) { g.add("SQUEEZE", Squeeze{}, {g.input()}); }},
      {"Int8PaddingValue", 3, "PAD_V2",
       [=](G& g) {
         g.add("PADV2", Pad{},
               {g.input(int8({3}, 1, 2)), g.constant(declared(kInt32, {1, 2}), {1, 2}),
                g.input(int8({}, 1, 2))},
               int8({}, 1, 2));
       }},
      {"MirrorPad", 7, "MIRROR_PAD",
       [](G& g) {
         g.add("MIRROR_PAD", Pad{Pad::Mode::kSymmetric},
               {g.input({3}), g.constant(declared(kInt32, {1, 2}), {1, 2})});
       }},
      {"Rnn", 1, "RNN",
       [](G& g) {
         g.add("RNN", Rnn{.activation = Activation::kTanh},
               {g.input({1, 2}), g.floats({3, 2}), g.floats({3, 3}), g.floats({3}), g.variable({1, 3})});
       }},
      {"Svdf", 2, "SVDF",
       [](G& g) {
         g.add("SVDF", Svdf{},
               {g.input({1, 2}), g.floats({3, 2}), g.floats({3, 4}), kOmitted, g.variable({1, 12})});
       }},
      {"Lstm", 2, "LSTM",
       [](G& g) { g.add("LSTM", Lstm{.activation = Activation::kTanh}, lstm_inputs(g, {1, 2})); }},
      {"SequenceLstm", 4, "UNIDIRECTIONAL_SEQUENCE_LSTM",
       [](G& g) {
         g.add("UNIDIRECTIONAL_SEQUENCE_LSTM", Lstm{Recurrence::kSequence, Activation::kTanh},
               lstm_inputs(g, {1, 4, 2}));
       }},
  };
}

INSTANTIATE_TEST_SUITE_P(Samples, NnapiOperations, testing::ValuesIn(translated_samples()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace nnemu::test
