#pragma once

#include <cstdint>

#include "runtime/core/names.h"

namespace nnemu {

// The values match the C API. Codes from 65536 up belong to extensions.
enum class OperationCode : std::int32_t {
  kAdd = 0,
  kAveragePool2D = 1,
  kConcatenation = 2,
  kConv2D = 3,
  kDepthwiseConv2D = 4,
  kDepthToSpace = 5,
  kDequantize = 6,
  kEmbeddingLookup = 7,
  kFloor = 8,
  kFullyConnected = 9,
  kHashtableLookup = 10,
  kL2Normalization = 11,
  kL2Pool2D = 12,
  kLocalResponseNormalization = 13,
  kLogistic = 14,
  kLshProjection = 15,
  kLstm = 16,
  kMaxPool2D = 17,
  kMul = 18,
  kRelu = 19,
  kRelu1 = 20,
  kRelu6 = 21,
  kReshape = 22,
  kResizeBilinear = 23,
  kRnn = 24,
  kSoftmax = 25,
  kSpaceToDepth = 26,
  kSvdf = 27,
  kTanh = 28,
  kBatchToSpaceNd = 29,
  kDiv = 30,
  kMean = 31,
  kPad = 32,
  kSpaceToBatchNd = 33,
  kSqueeze = 34,
  kStridedSlice = 35,
  kSub = 36,
  kTranspose = 37,
  kAbs = 38,
  kArgmax = 39,
  kArgmin = 40,
  kAxisAlignedBboxTransform = 41,
  kBidirectionalSequenceLstm = 42,
  kBidirectionalSequenceRnn = 43,
  kBoxWithNmsLimit = 44,
  kCast = 45,
  kChannelShuffle = 46,
  kDetectionPostprocessing = 47,
  kEqual = 48,
  kExp = 49,
  kExpandDims = 50,
  kGather = 51,
  kGenerateProposals = 52,
  kGreater = 53,
  kGreaterEqual = 54,
  kGroupedConv2D = 55,
  kHeatmapMaxKeypoint = 56,
  kInstanceNormalization = 57,
  kLess = 58,
  kLessEqual = 59,
  kLog = 60,
  kLogicalAnd = 61,
  kLogicalNot = 62,
  kLogicalOr = 63,
  kLogSoftmax = 64,
  kMaximum = 65,
  kMinimum = 66,
  kNeg = 67,
  kNotEqual = 68,
  kPadV2 = 69,
  kPow = 70,
  kPrelu = 71,
  kQuantize = 72,
  kQuantized16bitLstm = 73,
  kRandomMultinomial = 74,
  kReduceAll = 75,
  kReduceAny = 76,
  kReduceMax = 77,
  kReduceMin = 78,
  kReduceProd = 79,
  kReduceSum = 80,
  kRoiAlign = 81,
  kRoiPooling = 82,
  kRsqrt = 83,
  kSelect = 84,
  kSin = 85,
  kSlice = 86,
  kSplit = 87,
  kSqrt = 88,
  kTile = 89,
  kTopkV2 = 90,
  kTransposeConv2D = 91,
  kUnidirectionalSequenceLstm = 92,
  kUnidirectionalSequenceRnn = 93,
  kResizeNearestNeighbor = 94,
  kQuantizedLstm = 95,
  kIf = 96,
  kWhile = 97,
  kElu = 98,
  kHardSwish = 99,
  kFill = 100,
  kRank = 101,
  kBatchMatmul = 102,
  kPack = 103,
  kMirrorPad = 104,
  kReverse = 105,
  kOemOperation = 10000,
  // A custom operator from a model file, with no NNAPI equivalent. No driver supports it, the CPU can time it
  // but not compute it, and the C API rejects this code.
  kCustom = 20000,
  // An internal operation whose results, shapes included, come from the Callback that it carries.
  kCallback = 30000,
  // The codes from here up to the extensions belong to the operations in runtime/operations/internal/.
  kFirstInternal = 30001,
};

// Returns the names of NNAPI's operations, such as "CONV_2D". The internal operations are not listed.
Names<OperationCode> names_of(OperationCode);
// Unlike names_of, this also knows the internal operations.
std::string_view name_of(OperationCode code);

constexpr bool is_extension(OperationCode code) { return static_cast<std::uint32_t>(code) >= 65536; }

// True for an operation that only computes the values of imported models. No NNAPI driver is offered one.
constexpr bool is_internal(OperationCode code) {
  return code >= OperationCode::kCallback && !is_extension(code);
}

constexpr bool is_control_flow(OperationCode code) {
  return code == OperationCode::kIf || code == OperationCode::kWhile;
}

}  // namespace nnemu
