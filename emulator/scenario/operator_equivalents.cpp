#include "emulator/scenario/operator_equivalents.h"

#include <cctype>
#include <string>

namespace nnemu {

std::vector<OperatorEquivalence> operator_equivalences() {
  const std::vector<std::string_view> convolutions{"Conv", "QLinearConv", "FusedConv", "ConvInteger"};
  const std::vector<std::string_view> products{
      "MatMul",      "QLinearMatMul",         "MatMulInteger",
      "FusedMatMul", "DynamicQuantizeMatMul", "MatMulIntegerToFloat"};
  std::vector<OperatorEquivalence> rows = {
      {convolutions, "", {"CONV_2D"}},
      {convolutions, "depthwise", {"DEPTHWISE_CONV_2D"}},
      {convolutions, "grouped", {"GROUPED_CONV_2D", "CONV_2D"}},
      {convolutions, "3-D", {"CONV_3D"}},
      {{"ConvTranspose"}, "", {"TRANSPOSE_CONV"}},
      {{"ConvTranspose"}, "3-D", {"CONV_3D_TRANSPOSE"}},
      {{"Gemm", "QGemm", "FusedGemm", "MatMulNBits"}, "", {"FULLY_CONNECTED"}},
      {products, "", {"BATCH_MATMUL"}},
      {products, "weights", {"FULLY_CONNECTED"}},
      {{"LSTM"}, "", {"UNIDIRECTIONAL_SEQUENCE_LSTM"}},
      {{"LSTM"}, "bidirectional", {"BIDIRECTIONAL_SEQUENCE_LSTM"}},
      {{"RNN"}, "", {"UNIDIRECTIONAL_SEQUENCE_RNN"}},
      {{"RNN"}, "bidirectional", {"BIDIRECTIONAL_SEQUENCE_RNN"}},

      {{"AveragePool", "GlobalAveragePool", "QLinearAveragePool", "QLinearGlobalAveragePool"},
       "",
       {"AVERAGE_POOL_2D"}},
      {{"MaxPool", "GlobalMaxPool"}, "", {"MAX_POOL_2D"}},
      {{"LpPool"}, "", {"L2_POOL_2D"}},
      {{"Resize", "Upsample"}, "", {"RESIZE_BILINEAR"}},
      {{"Resize", "Upsample"}, "nearest", {"RESIZE_NEAREST_NEIGHBOR"}},
      {{"LRN"}, "", {"LOCAL_RESPONSE_NORMALIZATION"}},
      {{"LpNormalization"}, "", {"L2_NORMALIZATION"}},
      {{"InstanceNormalization"}, "", {"INSTANCE_NORMALIZATION"}},

      {{"QLinearAdd"}, "", {"ADD"}},
      {{"QLinearMul"}, "", {"MUL"}},
      {{"Sum"}, "", {"ADD_N"}},
      {{"Max"}, "", {"MAXIMUM"}},
      {{"Min"}, "", {"MINIMUM"}},
      {{"Mod"}, "", {"FLOOR_MOD"}},
      {{"And"}, "", {"LOGICAL_AND"}},
      {{"Or"}, "", {"LOGICAL_OR"}},
      {{"Not"}, "", {"LOGICAL_NOT"}},
      {{"GreaterOrEqual"}, "", {"GREATER_EQUAL"}},
      {{"LessOrEqual"}, "", {"LESS_EQUAL"}},
      {{"Where"}, "", {"SELECT_V2", "SELECT"}},
      {{"Sigmoid", "QLinearSigmoid"}, "", {"LOGISTIC"}},
      {{"LeakyRelu", "QLinearLeakyRelu"}, "", {"LEAKY_RELU"}},
      {{"HardSwish"}, "", {"HARD_SWISH"}},
      {{"QLinearSoftmax"}, "", {"SOFTMAX"}},
      {{"LogSoftmax"}, "", {"LOG_SOFTMAX"}},
      {{"Clip"}, "", {"MINIMUM", "MAXIMUM"}},
      {{"Clip"}, "0 to 6", {"RELU6"}},
      {{"Clip"}, "0 to 1", {"RELU_0_TO_1"}},
      {{"Clip"}, "-1 to 1", {"RELU_N1_TO_1"}},
      {{"QuantizeLinear"}, "", {"QUANTIZE"}},
      {{"DequantizeLinear"}, "", {"DEQUANTIZE"}},

      {{"ReduceMean", "QLinearReduceMean"}, "", {"MEAN"}},
      {{"ReduceSum"}, "", {"SUM"}},
      {{"ReduceMax"}, "", {"REDUCE_MAX"}},
      {{"ReduceMin"}, "", {"REDUCE_MIN"}},
      {{"ReduceProd"}, "", {"REDUCE_PROD"}},
      {{"ArgMax"}, "", {"ARG_MAX"}},
      {{"ArgMin"}, "", {"ARG_MIN"}},
      {{"TopK"}, "", {"TOPK_V2"}},

      {{"Flatten"}, "", {"RESHAPE"}},
      {{"Squeeze"}, "", {"SQUEEZE", "RESHAPE"}},
      {{"Unsqueeze"}, "", {"EXPAND_DIMS", "RESHAPE"}},
      {{"Concat", "QLinearConcat"}, "", {"CONCATENATION"}},
      {{"Split"}, "", {"SPLIT", "SPLIT_V"}},
      {{"Slice"}, "", {"SLICE", "STRIDED_SLICE"}},
      {{"Pad"}, "", {"PAD", "PADV2"}},
      {{"Pad"}, "reflect", {"MIRROR_PAD"}},
      {{"Expand"}, "", {"BROADCAST_TO"}},
      {{"ConstantOfShape"}, "", {"FILL"}},
      {{"DepthToSpace"}, "", {"DEPTH_TO_SPACE"}},
      {{"SpaceToDepth"}, "", {"SPACE_TO_DEPTH"}},
      {{"GatherND"}, "", {"GATHER_ND"}},
      {{"ScatterND"}, "", {"SCATTER_ND"}},
      {{"OneHot"}, "", {"ONE_HOT"}},
      {{"NonZero"}, "", {"WHERE"}},
      {{"ReverseSequence"}, "", {"REVERSE_SEQUENCE"}},
      {{"NonMaxSuppression"}, "", {"NON_MAX_SUPPRESSION_V4", "NON_MAX_SUPPRESSION_V5"}},
      {{"RoiAlign"}, "", {"ROI_ALIGN"}},
      {{"Loop"}, "", {"WHILE"}},
      {{"Mean"}, "", {}},
  };
  // These differ only in letter case.
  for (const std::string_view name :
       {"Abs", "Add",     "Cast",   "Ceil",  "Cos",     "CumSum",  "Div",       "Elu",   "Equal",
        "Exp", "Floor",   "Gather", "Gelu",  "Greater", "If",      "Less",      "Log",   "Mul",
        "Neg", "Pow",     "PRelu",  "Range", "Relu",    "Reshape", "Round",     "Shape", "Sign",
        "Sin", "Softmax", "Sqrt",   "Sub",   "Tanh",    "Tile",    "Transpose", "Unique"}) {
    std::string upper(name);
    for (char& letter : upper) letter = static_cast<char>(std::toupper(letter));
    rows.push_back({{name}, "", {std::string_view(upper)}});
  }
  return rows;
}

}  // namespace nnemu
