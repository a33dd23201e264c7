#include "emulator/models/tflite/operators.h"

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "emulator/models/graph/budget.h"
#include "emulator/models/operators/binary.h"
#include "emulator/models/operators/complex.h"
#include "emulator/models/operators/control_flow.h"
#include "emulator/models/operators/conversion.h"
#include "emulator/models/operators/convolution.h"
#include "emulator/models/operators/detection.h"
#include "emulator/models/operators/image.h"
#include "emulator/models/operators/indexing.h"
#include "emulator/models/operators/layout.h"
#include "emulator/models/operators/matrix.h"
#include "emulator/models/operators/normalization.h"
#include "emulator/models/operators/pooling.h"
#include "emulator/models/operators/random.h"
#include "emulator/models/operators/recurrent.h"
#include "emulator/models/operators/reduction.h"
#include "emulator/models/operators/scatter.h"
#include "emulator/models/operators/search.h"
#include "emulator/models/operators/shape.h"
#include "emulator/models/operators/slicing.h"
#include "emulator/models/operators/stablehlo.h"
#include "emulator/models/operators/unary.h"

namespace nnemu::source {
namespace {

using Options = const tflite::OperatorOptions&;

struct TfliteRow {
  Operator (*make)(Options);
  // The position among the node's inputs of each argument. If it is empty, the two orders are the same.
  std::vector<std::size_t> arguments;
};

template <class Kind>
Operator without_options(Options /*options*/) {
  return Kind{};
}

template <Unary::Function kFunction>
Operator make_unary(Options /*options*/) {
  return Unary{.function = kFunction, .interpolates_int16 = true};
}

template <Binary::Function kFunction>
Operator make_binary(Options options) {
  return Binary{.function = kFunction, .activation = options.activation, .compares_stored_int16 = true};
}

template <Reduce::Function kFunction>
Operator make_reduce(Options options) {
  return Reduce{kFunction, options.keep_dimensions};
}

template <Pool::Function kFunction>
Operator make_pool(Options options) {
  return Pool{kFunction, options.window, options.window_size, options.activation};
}

template <class Kind, FilterLayout kLayout>
Operator make_convolution(Options options) {
  return Kind{options.window, kLayout, options.activation};
}

template <Resize::Method kMethod>
Operator make_resize(Options options) {
  return Resize{kMethod, options.align_corners, options.half_pixel_centers};
}

template <Recurrence kRecurrence>
Operator make_rnn(Options options) {
  return Rnn{kRecurrence, options.activation, options.time_major, options.merge_outputs};
}

template <Recurrence kRecurrence>
Operator make_lstm(Options options) {
  // A mode other than 0 selects TFLite's basic kernel.
  if (kRecurrence == Recurrence::kOneStep && options.mode != 0) return BasicLstm{};
  return Lstm{kRecurrence,        options.activation,   options.cell_clip, options.projection_clip,
              options.time_major, options.merge_outputs};
}

Operator make_strided_slice(Options options) {
  return StridedSlice{options.begin_mask,    options.end_mask,         options.ellipsis_mask,
                      options.new_axis_mask, options.shrink_axis_mask, options.ends_are_offsets};
}

Operator make_reshape(Options options) {
  // Old files write [0] for the shape of a scalar.
  return Reshape{options.list == Integers{0} ? Integers{} : options.list};
}

SubgraphIndex called(Options options, std::size_t at) {
  if (at >= options.subgraphs.size()) invalid("its options name no subgraph");
  return options.subgraphs[at];
}

template <ops::internal::ScatterMode kMode>
Operator make_segments(Options /*options*/) {
  return ReduceSegments{kMode};
}

template <ComplexToReal::Function kFunction>
Operator make_complex_to_real(Options /*options*/) {
  return ComplexToReal{kFunction};
}

// The file's seeds have 64 bits, but TFLite uses only the low 32 of each.
RandomSeeds seeds_of(Options options) {
  return {static_cast<std::int32_t>(options.seeds[0]), static_cast<std::int32_t>(options.seeds[1])};
}

template <RandomTensor::Distribution kDistribution>
Operator make_random(Options options) {
  return RandomTensor{kDistribution, seeds_of(options)};
}

Operator make_random_bits(Options options) {
  constexpr std::int32_t kThreefry = 2;
  return RandomBits{options.mode == kThreefry ? RandomBits::Algorithm::kThreefry
                                              : RandomBits::Algorithm::kPhilox};
}

Operator make_sparse_lookup(Options options) {
  if (options.mode > 2) invalid("its combiner is {}", options.mode);
  return SparseEmbeddingLookup{static_cast<SparseEmbeddingLookup::Combiner>(options.mode)};
}

Operator make_reduce_window(Options options) {
  using enum ops::internal::Reduction;
  // The file counts from 1. The last two are "all" and "any".
  constexpr std::array kFunctions{kSum, kProduct, kMinimum, kMaximum, kMinimum, kMaximum};
  if (options.mode < 1 || options.mode > std::ssize(kFunctions)) invalid("its function is {}", options.mode);
  return ReduceWindow{kFunctions[options.mode - 1]};
}

SliceLayout slice_layout(Options options) {
  return {options.window_axes, options.collapsed_axes, options.index_axes, options.axis};
}

const std::unordered_map<std::string_view, TfliteRow>& tflite_rows() {
  using ops::internal::ScatterMode;
  using U = Unary::Function;
  using B = Binary::Function;
  using R = Reduce::Function;
  static const std::unordered_map<std::string_view, TfliteRow> kRows = {
      // Element-wise operators
      {"ABS", {make_unary<U::kAbs>}},
      {"NEG", {make_unary<U::kNeg>}},
      {"SIGN", {make_unary<U::kSign>}},
      {"SQUARE", {make_unary<U::kSquare>}},
      {"FLOOR", {make_unary<U::kFloor>}},
      {"CEIL", {make_unary<U::kCeil>}},
      {"ROUND", {make_unary<U::kRound>}},
      {"RELU", {make_unary<U::kRelu>}},
      {"RELU_N1_TO_1", {make_unary<U::kRelu1>}},
      {"RELU6", {make_unary<U::kRelu6>}},
      {"RELU_0_TO_1", {make_unary<U::kRelu0To1>}},
      {"HARD_SWISH", {make_unary<U::kHardSwish>}},
      {"LOGICAL_NOT", {make_unary<U::kLogicalNot>}},
      {"EXP", {make_unary<U::kExp>}},
      {"LOG", {make_unary<U::kLog>}},
      {"SIN", {make_unary<U::kSin>}},
      {"COS", {make_unary<U::kCos>}},
      {"SQRT", {make_unary<U::kSqrt>}},
      {"RSQRT", {make_unary<U::kRsqrt>}},
      {"LOGISTIC", {make_unary<U::kLogistic>}},
      {"TANH", {make_unary<U::kTanh>}},
      {"ADD", {make_binary<B::kAdd>}},
      {"STABLEHLO_ADD", {make_binary<B::kAdd>}},
      {"SUB", {make_binary<B::kSub>}},
      {"MUL", {make_binary<B::kMul>}},
      {"STABLEHLO_MULTIPLY", {make_binary<B::kMul>}},
      {"DIV", {make_binary<B::kDiv>}},
      {"FLOOR_DIV", {make_binary<B::kFloorDiv>}},
      {"FLOOR_MOD", {make_binary<B::kFloorMod>}},
      {"MAXIMUM", {make_binary<B::kMaximum>}},
      {"STABLEHLO_MAXIMUM", {make_binary<B::kMaximum>}},
      {"MINIMUM", {make_binary<B::kMinimum>}},
      {"STABLEHLO_MINIMUM", {make_binary<B::kMinimum>}},
      {"POW", {make_binary<B::kPow>}},
      {"PRELU", {make_binary<B::kPrelu>}},
      {"SQUARED_DIFFERENCE", {make_binary<B::kSquaredDifference>}},
      {"ATAN2", {make_binary<B::kAtan2>}},
      {"STABLEHLO_AND", {make_binary<B::kBitwiseAnd>}},
      {"BITWISE_XOR", {make_binary<B::kBitwiseXor>}},
      {"STABLEHLO_SHIFT_LEFT", {make_binary<B::kLeftShift>}},
      {"RIGHT_SHIFT", {make_binary<B::kRightShift>}},
      {"LOGICAL_AND", {make_binary<B::kLogicalAnd>}},
      {"LOGICAL_OR", {make_binary<B::kLogicalOr>}},
      {"EQUAL", {make_binary<B::kEqual>}},
      {"NOT_EQUAL", {make_binary<B::kNotEqual>}},
      {"LESS", {make_binary<B::kLess>}},
      {"LESS_EQUAL", {make_binary<B::kLessEqual>}},
      {"GREATER", {make_binary<B::kGreater>}},
      {"GREATER_EQUAL", {make_binary<B::kGreaterEqual>}},
      {"LEAKY_RELU", {[](Options o) -> Operator { return LeakyRelu{o.alpha}; }}},
      {"ELU", {without_options<Elu>}},
      {"GELU", {[](Options o) -> Operator { return Gelu{o.approximate}; }}},
      {"ADD_N", {without_options<AddN>}},
      {"SELECT", {[](Options /*o*/) -> Operator { return Select{.condition_picks_rows = true}; }}},
      {"SELECT_V2", {without_options<Select>}},

      // Conversions
      {"QUANTIZE", {without_options<Convert>}},
      {"DEQUANTIZE", {without_options<Convert>}},
      {"CAST", {without_options<Cast>}},
      {"BITCAST", {without_options<Bitcast>}},
      {"DENSIFY", {without_options<Densify>}},
      {"FAKE_QUANT",
       {[](Options o) -> Operator { return FakeQuantize{o.min, o.max, o.size, o.narrow_range}; }}},

      // Layers
      {"CONV_2D", {make_convolution<Convolution, FilterLayout::kOSI>}},
      {"DEPTHWISE_CONV_2D", {make_convolution<Convolution, FilterLayout::kDepthwise>}},
      {"CONV_3D", {make_convolution<Convolution, FilterLayout::kSIO>}},
      {"TRANSPOSE_CONV", {make_convolution<TransposedConvolution, FilterLayout::kOSI>, {2, 1, 3, 0}}},
      {"CONV_3D_TRANSPOSE", {make_convolution<TransposedConvolution, FilterLayout::kSOI>, {2, 1, 3, 0}}},
      {"FULLY_CONNECTED",
       {[](Options o) -> Operator { return FullyConnected{o.activation, o.keep_dimensions, o.mode != 0}; }}},
      {"BATCH_MATMUL", {[](Options o) -> Operator { return MatrixProduct{o.transpose_a, o.transpose_b}; }}},
      {"AVERAGE_POOL_2D", {make_pool<Pool::Function::kAverage>}},
      {"MAX_POOL_2D", {make_pool<Pool::Function::kMax>}},
      {"L2_POOL_2D", {make_pool<Pool::Function::kL2>}},
      {"SOFTMAX", {[](Options o) -> Operator { return Softmax{o.beta}; }}},
      {"LOG_SOFTMAX", {[](Options /*o*/) -> Operator { return Softmax{.logarithm = true}; }}},
      {"L2_NORMALIZATION", {[](Options o) -> Operator { return L2Normalization{o.activation}; }}},
      {"LOCAL_RESPONSE_NORMALIZATION",
       {[](Options o) -> Operator { return LocalResponseNormalization{o.size, o.bias, o.alpha, o.beta}; }}},
      {"RNN", {make_rnn<Recurrence::kOneStep>}},
      {"UNIDIRECTIONAL_SEQUENCE_RNN", {make_rnn<Recurrence::kSequence>}},
      {"BIDIRECTIONAL_SEQUENCE_RNN", {make_rnn<Recurrence::kBidirectional>}},
      {"LSTM", {make_lstm<Recurrence::kOneStep>}},
      {"UNIDIRECTIONAL_SEQUENCE_LSTM", {make_lstm<Recurrence::kSequence>}},
      {"BIDIRECTIONAL_SEQUENCE_LSTM", {make_lstm<Recurrence::kBidirectional>}},
      {"SVDF", {[](Options o) -> Operator { return Svdf{o.size, o.activation}; }}},

      // Images
      {"RESIZE_BILINEAR", {make_resize<Resize::Method::kBilinear>}},
      {"RESIZE_NEAREST_NEIGHBOR", {make_resize<Resize::Method::kNearest>}},
      {"SPACE_TO_DEPTH", {[](Options o) -> Operator { return SpaceToDepth{o.size}; }}},
      {"DEPTH_TO_SPACE", {[](Options o) -> Operator { return DepthToSpace{o.size}; }}},
      {"SPACE_TO_BATCH_ND", {without_options<SpaceToBatch>}},
      {"BATCH_TO_SPACE_ND", {without_options<BatchToSpace>}},
      {"NON_MAX_SUPPRESSION_V4", {without_options<NonMaxSuppression>}},
      {"NON_MAX_SUPPRESSION_V5",
       {[](Options /*o*/) -> Operator { return NonMaxSuppression{.is_soft = true}; }}},

      // Reductions
      {"MEAN", {make_reduce<R::kMean>}},
      {"SUM", {make_reduce<R::kSum>}},
      {"REDUCE_PROD", {make_reduce<R::kProduct>}},
      {"REDUCE_MAX", {make_reduce<R::kMax>}},
      {"REDUCE_MIN", {make_reduce<R::kMin>}},
      {"REDUCE_ANY", {make_reduce<R::kAny>}},
      {"REDUCE_ALL", {make_reduce<R::kAll>}},
      {"CUMSUM", {[](Options o) -> Operator { return CumulativeSum{o.exclusive, o.reverse}; }}},
      {"ARG_MAX", {without_options<ArgExtreme>}},
      {"ARG_MIN", {[](Options /*o*/) -> Operator { return ArgExtreme{.is_max = false}; }}},
      {"TOPK_V2", {without_options<TopK>}},

      // Movement
      {"RESHAPE", {make_reshape}},
      {"SQUEEZE", {[](Options o) -> Operator { return Squeeze{o.list}; }}},
      {"EXPAND_DIMS", {without_options<ExpandDimensions>}},
      {"TRANSPOSE", {without_options<Transpose>}},
      {"CONCATENATION", {[](Options o) -> Operator { return Concatenate{o.axis, o.activation}; }}},
      {"PACK", {[](Options o) -> Operator { return Pack{o.axis}; }}},
      {"UNPACK", {[](Options o) -> Operator { return Unpack{o.axis}; }}},
      {"TILE", {without_options<Tile>}},
      {"BROADCAST_TO", {without_options<Broadcast>}},
      {"FILL", {without_options<Fill>}},
      {"PAD", {without_options<Pad>}},
      {"PADV2", {without_options<Pad>}},
      {"MIRROR_PAD", {[](Options o) -> Operator {
         return Pad{o.mode == 0 ? Pad::Mode::kReflect : Pad::Mode::kSymmetric};
       }}},
      {"DILATE", {without_options<Dilate>}},
      {"STABLEHLO_PAD", {without_options<Dilate>}},
      {"REVERSE_V2", {without_options<Reverse>}},
      {"REVERSE_SEQUENCE", {[](Options o) -> Operator { return ReverseSequence{o.axis, o.batch_axis}; }}},
      {"SLICE", {without_options<Slice>}},
      {"STRIDED_SLICE", {make_strided_slice}},
      {"SPLIT", {without_options<Split>, {1, 0}}},
      {"SPLIT_V", {without_options<Split>, {0, 2, 1}}},
      {"DYNAMIC_UPDATE_SLICE", {without_options<UpdateSlice>}},

      // Indexing
      {"GATHER", {[](Options o) -> Operator { return Gather{o.axis, o.batch_axis}; }}},
      {"GATHER_ND", {without_options<GatherNd>}},
      {"ONE_HOT", {[](Options o) -> Operator { return OneHot{o.axis}; }}},
      {"MATRIX_DIAG", {without_options<MatrixDiagonal>}},
      {"MATRIX_SET_DIAG", {without_options<MatrixSetDiagonal>}},
      {"EMBEDDING_LOOKUP", {without_options<EmbeddingLookup>}},
      {"HASHTABLE_LOOKUP", {without_options<HashtableLookup>}},
      {"LSH_PROJECTION", {[](Options o) -> Operator { return LshProjection{.is_dense = o.mode == 2}; }}},

      // Scattering and searching
      {"SCATTER_ND", {without_options<ScatterIntoZeros>}},
      {"SPARSE_TO_DENSE", {without_options<SparseToDense>}},
      {"SEGMENT_SUM", {make_segments<ScatterMode::kAdd>}},
      {"UNSORTED_SEGMENT_SUM", {make_segments<ScatterMode::kAdd>}},
      {"UNSORTED_SEGMENT_PROD", {make_segments<ScatterMode::kMultiply>}},
      {"UNSORTED_SEGMENT_MIN", {make_segments<ScatterMode::kMinimum>}},
      {"UNSORTED_SEGMENT_MAX", {make_segments<ScatterMode::kMaximum>}},
      {"EMBEDDING_LOOKUP_SPARSE", {make_sparse_lookup}},
      {"WHERE", {without_options<NonZeroCoordinates>}},
      {"UNIQUE", {without_options<DistinctElements>}},
      {"BUCKETIZE", {[](Options o) -> Operator { return Bucketize{o.boundaries}; }}},

      // General slices and windows
      {"STABLEHLO_GATHER",
       {[](Options o) -> Operator { return GatherSlices{slice_layout(o), o.window_size}; }}},
      {"STABLEHLO_SCATTER",
       {[](Options o) -> Operator { return ScatterSlices{slice_layout(o), called(o, 0)}; }}},
      {"STABLEHLO_REDUCE_WINDOW",
       {[](Options o) -> Operator { return ReduceWindow{.combiner = called(o, 0)}; }}},
      {"REDUCE_WINDOW", {make_reduce_window}},

      // Complex numbers
      {"RFFT2D", {without_options<RealFourierTransform2D>}},
      {"REAL", {make_complex_to_real<ComplexToReal::Function::kRealPart>}},
      {"IMAG", {make_complex_to_real<ComplexToReal::Function::kImaginaryPart>}},
      {"COMPLEX_ABS", {make_complex_to_real<ComplexToReal::Function::kMagnitude>}},

      // Random numbers
      {"RANDOM_UNIFORM", {make_random<RandomTensor::Distribution::kUniform>}},
      {"RANDOM_STANDARD_NORMAL", {make_random<RandomTensor::Distribution::kStandardNormal>}},
      {"MULTINOMIAL", {[](Options o) -> Operator { return Multinomial{seeds_of(o)}; }}},
      {"STABLEHLO_RNG_BIT_GENERATOR", {make_random_bits}},

      // Shapes
      {"SHAPE", {without_options<Shape>}},
      {"RANK", {without_options<Rank>}},
      {"BROADCAST_ARGS", {without_options<BroadcastShapes>}},
      {"ZEROS_LIKE", {without_options<ZerosLike>}},
      {"RANGE", {without_options<Range>}},

      // Control flow
      {"IF", {[](Options o) -> Operator { return If{called(o, 0), called(o, 1)}; }}},
      {"WHILE", {[](Options o) -> Operator { return While{called(o, 0), called(o, 1)}; }}},
      {"STABLEHLO_COMPOSITE", {[](Options o) -> Operator { return Call{called(o, 0), o.name}; }}},
      {"STABLEHLO_CASE", {[](Options o) -> Operator { return Case{o.subgraphs}; }}},
      {"CALL_ONCE", {[](Options o) -> Operator { return CallOnce{called(o, 0)}; }}},
      {"READ_VARIABLE", {without_options<ReadVariable>}},
      {"ASSIGN_VARIABLE", {without_options<AssignVariable>}},
  };
  return kRows;
}

// A variable is named by its container and its name together, in all subgraphs alike.
Operator variable_handle(Graph& graph, Options options) {
  const std::string name = options.container.empty() ? options.name : options.container + "/" + options.name;
  auto found = std::ranges::find(graph.variables, name);
  if (found == graph.variables.end()) {
    if (graph.variables.size() >= kMaxListLength) too_large("it has more than {} variables", kMaxListLength);
    found = graph.variables.insert(found, name);
  }
  return VariableHandle{static_cast<std::int32_t>(found - graph.variables.begin())};
}

TensorIndex add_list(Subgraph& subgraph, const Integers& values) {
  return subgraph.tensors.add(stored_integers({to_size(std::ssize(values))}, {values.begin(), values.end()}));
}

}  // namespace
}  // namespace nnemu::source

namespace nnemu::tflite {

void define_operator(source::Graph& graph, source::Subgraph& subgraph, source::Node& node,
                     const OperatorOptions& options) {
  node.arguments = node.inputs;
  node.subgraphs = options.subgraphs;
  if (node.is_custom) {
    define_custom_operator(subgraph, node, options.custom);
    return;
  }
  if (node.operator_name == "VAR_HANDLE") node.op = source::variable_handle(graph, options);
  const auto row = source::tflite_rows().find(node.operator_name);
  if (row == source::tflite_rows().end()) return;

  node.op = row->second.make(options);
  if (!row->second.arguments.empty()) node.arguments.clear();
  for (const std::size_t at : row->second.arguments) {
    node.arguments.push_back(at < node.inputs.size() ? node.inputs[at] : source::kOmitted);
  }
  // These two StableHLO operators keep their lists in options, but nnemu's operators read them from
  // arguments. So each list is added to the subgraph as a constant.
  if (node.operator_name == "STABLEHLO_REDUCE_WINDOW") {
    node.arguments.resize(2, source::kOmitted);
    for (const source::Integers& list : {options.window_size, options.window.strides,
                                         options.window.dilations, options.input_dilations, options.paddings})
      node.arguments.push_back(source::add_list(subgraph, list));
  }
  if (node.operator_name == "STABLEHLO_PAD") {
    node.arguments.resize(2, source::kOmitted);
    node.arguments.insert(node.arguments.begin() + 1, source::add_list(subgraph, options.input_dilations));
    node.arguments.push_back(source::add_list(subgraph, options.paddings));
  }
}

}  // namespace nnemu::tflite
