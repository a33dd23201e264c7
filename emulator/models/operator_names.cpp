#include "emulator/models/operator_names.h"

#include <vector>

#include "emulator/models/tflite/schema_generated.h"

namespace nnemu::source {
namespace {

// In these lists, a space follows each name.
constexpr std::string_view kStandardOnnxNames =
    "Abs Acos Acosh Add AffineGrid And ArgMax ArgMin Asin Asinh Atan Atanh Attention AveragePool "
    "BatchNormalization Bernoulli BitShift BitwiseAnd BitwiseNot BitwiseOr BitwiseXor BlackmanWindow Cast "
    "CastLike Ceil Celu CenterCropPad Clip Col2Im Compress Concat ConcatFromSequence Constant "
    "ConstantOfShape Conv ConvInteger ConvTranspose Cos Cosh CumSum DFT DeformConv DepthToSpace "
    "DequantizeLinear Det Div Dropout DynamicQuantizeLinear Einsum Elu Equal Erf Exp Expand EyeLike "
    "Flatten Floor GRU Gather GatherElements GatherND Gelu Gemm GlobalAveragePool GlobalLpPool "
    "GlobalMaxPool Greater GreaterOrEqual GridSample GroupNormalization HammingWindow HannWindow "
    "HardSigmoid HardSwish Hardmax Identity If ImageDecoder InstanceNormalization IsInf IsNaN LRN LSTM "
    "LayerNormalization LeakyRelu Less LessOrEqual Log LogSoftmax Loop LpNormalization LpPool MatMul "
    "MatMulInteger Max MaxPool MaxRoiPool MaxUnpool Mean MeanVarianceNormalization MelWeightMatrix Min "
    "Mish Mod Mul Multinomial Neg NegativeLogLikelihoodLoss NonMaxSuppression NonZero Not OneHot Optional "
    "OptionalGetElement OptionalHasElement Or PRelu Pad Pow QLinearConv QLinearMatMul QuantizeLinear "
    "RMSNormalization RNN RandomNormal RandomNormalLike RandomUniform RandomUniformLike Range Reciprocal "
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum "
    "ReduceSumSquare RegexFullMatch Relu Reshape Resize ReverseSequence RoiAlign RotaryEmbedding Round "
    "STFT Scan Scatter ScatterElements ScatterND Selu SequenceAt SequenceConstruct SequenceEmpty "
    "SequenceErase SequenceInsert SequenceLength SequenceMap Shape Shrink Sigmoid Sign Sin Sinh Size "
    "Slice Softmax SoftmaxCrossEntropyLoss Softplus Softsign SpaceToDepth Split SplitToSequence Sqrt "
    "Squeeze StringConcat StringNormalizer StringSplit Sub Sum Swish Tan Tanh TensorScatter "
    "TfIdfVectorizer ThresholdedRelu Tile TopK Transpose Trilu Unique Unsqueeze Upsample Where Xor ";
constexpr std::string_view kOnnxRuntimeNames =
    "BiasGelu DynamicQuantizeMatMul EmbedLayerNormalization FastGelu FusedConv FusedGemm FusedMatMul "
    "GroupQueryAttention MatMulIntegerToFloat MatMulNBits MultiHeadAttention QLinearAdd "
    "QLinearAveragePool QLinearConcat QLinearGlobalAveragePool QLinearMul QLinearSigmoid QLinearSoftmax "
    "QGemm QuickGelu SimplifiedLayerNormalization SkipLayerNormalization SkipSimplifiedLayerNormalization ";
constexpr std::string_view kCustomTfliteNames =
    "edgetpu-custom-op ethos-u TFLite_Detection_PostProcess Convolution2DTransposeBias "
    "MaxPoolingWithArgmax2D MaxUnpooling2D Resampler ";

}  // namespace

std::span<const std::string_view> known_operator_names() {
  static const std::vector<std::string_view> kNames = [] {
    std::vector<std::string_view> names;
    for (const tflite::fb::Code code : tflite::fb::EnumValuesCode())
      names.emplace_back(tflite::fb::EnumNameCode(code));
    for (std::string_view list : {kStandardOnnxNames, kOnnxRuntimeNames, kCustomTfliteNames}) {
      for (; !list.empty(); list.remove_prefix(names.back().size() + 1))
        names.push_back(list.substr(0, list.find(' ')));
    }
    return names;
  }();
  return kNames;
}

}  // namespace nnemu::source
