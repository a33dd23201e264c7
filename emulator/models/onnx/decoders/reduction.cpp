// Reductions, normalisations and matrix products.

#include "emulator/models/operators/reduction.h"

#include "emulator/models/onnx/decoders/decoders.h"
#include "emulator/models/operators/matrix.h"
#include "emulator/models/operators/normalization.h"
#include "emulator/models/operators/onnx/linear_algebra.h"
#include "emulator/models/operators/onnx/reduction.h"

namespace nnemu::source::onnx {
namespace {

using ops::internal::Reduction;

constexpr float kDefaultEpsilon = 1e-5F;

template <Reduction kFunction>
Operator reduce_axes(NodeReader& node) {
  node.set_arguments({node.input(0), node.attribute_or_input("axes", 1)});
  return ReduceAxes{kFunction, node.flag("keepdims", /*fallback=*/true), !node.flag("noop_with_empty_axes")};
}

// Reduce, which TFLite shares, treats an empty list of axes and booleans differently. So it is used only for
// floats with a constant list of axes.
template <Reduction kFunction, Reduce::Function kShared>
Operator shared_reduction(NodeReader& node) {
  const Operator general = reduce_axes<kFunction>(node);
  const bool lists_axes =
      !node.integers("axes").empty() ||
      (node.has_input(1) && node.input_tensor(1).is_stored() && node.input_tensor(1).elements() > 0);
  return lists_axes && is_float(node.input_type(0))
             ? Reduce{kShared, node.flag("keepdims", /*fallback=*/true)}
             : general;
}

template <class Kind>
Operator cumulative(NodeReader& node) {
  return Kind{.exclusive = node.flag("exclusive"), .reverse = node.flag("reverse")};
}

template <bool kIsMax>
Operator arg_extreme(NodeReader& node) {
  node.set_arguments({node.input(0), node.scalar(node.integer("axis", 0))});
  node.set_type(ElementType::kInt64);
  return ArgExtreme{kIsMax, node.flag("keepdims", /*fallback=*/true), node.flag("select_last_index")};
}

Operator decode_top_k(NodeReader& node) {
  // With sorted=0 any order is allowed, so the results can always be sorted.
  node.ignore({"sorted"});
  node.set_arguments({node.input(0), node.attribute_or_input("k", 1)});
  node.set_type(ElementType::kInt64, 1);
  return TopK{node.integer("axis", -1), node.flag("largest", /*fallback=*/true)};
}

template <bool kLogarithm>
Operator softmax(NodeReader& node) {
  const std::int32_t axis = node.integer("axis", node.opset() < 13 ? 1 : -1);
  if (node.opset() < 13 && axis != -1) return FlattenedSoftmax{axis, kLogarithm};
  return Softmax{.axis = axis, .logarithm = kLogarithm};
}

Operator decode_hardmax(NodeReader& node) {
  return Hardmax{node.integer("axis", node.opset() < 13 ? 1 : -1), node.opset() < 13};
}

Operator decode_batch_normalization(NodeReader& node) {
  constexpr float kDefaultMomentum = 0.9F;
  node.ignore({"spatial"});
  const bool is_training = node.flag("training_mode");
  // Before opset 14 the further outputs select training, and ONNX does not define the last two of them.
  if (!is_training && node.has_output(1)) node.cannot_compute("it is in training mode");
  return BatchNormalization{node.number("epsilon", kDefaultEpsilon), is_training,
                            node.number("momentum", kDefaultMomentum)};
}

template <bool kSubtractsMean>
Operator layer_normalization(NodeReader& node) {
  const ElementType statistics = node.element_type("stash_type", ElementType::kFloat32);
  for (const std::size_t at : {1, 2}) node.set_type(statistics, at);
  if (!kSubtractsMean) node.set_type(node.input_type(1));
  return LayerNormalization{node.integer("axis", -1), node.number("epsilon", kDefaultEpsilon),
                            kSubtractsMean};
}

Operator decode_group_normalization(NodeReader& node) {
  node.ignore({"stash_type"});
  if (node.integer("num_groups") <= 0) invalid("its `num_groups` must be positive");
  return GroupNormalization{node.integer("num_groups"), node.number("epsilon", kDefaultEpsilon)};
}

Operator decode_lp_normalization(NodeReader& node) {
  const std::int32_t power = node.integer("p", 2);
  if (power != 1 && power != 2) invalid("its `p` must be 1 or 2");
  return LpNormalization{node.integer("axis", -1), power == 2};
}

Operator decode_local_response_normalization(NodeReader& node) {
  const std::int32_t size = node.integer("size");
  if (size <= 0) invalid("its `size` must be positive");
  if (size % 2 == 0) node.cannot_compute("its window has an even size");
  return LocalResponseNormalization{
      .radius = size / 2,
      .bias = node.number("bias", 1),
      // ONNX multiplies alpha by the mean of the squares, and this operator by their sum.
      .alpha = node.number("alpha", 1e-4F) / static_cast<float>(size),
      .beta = node.number("beta", 0.75F),
      .axis = 1};
}

Operator decode_mean_variance_normalization(NodeReader& node) {
  Expansion body(node);
  const std::string axes =
      body.constant(node.has("axes") ? node.stored("axes") : stored_integers({3}, {0, 2, 3}));
  const std::string centered =
      body.add("Sub", {node.input_name(0), body.add("ReduceMean", {node.input_name(0), axes})});
  const std::string variance = body.add("ReduceMean", {body.add("Mul", {centered, centered}), axes});
  const std::string epsilon = body.add("CastLike", {body.constant(stored_floats({}, {1e-9F})), centered});
  return body.finish({body.add("Div", {centered, body.add("Add", {body.add("Sqrt", {variance}), epsilon})})});
}

Operator decode_gemm(NodeReader& node) {
  return Gemm{node.number("alpha", 1), node.number("beta", 1), node.flag("transA"), node.flag("transB")};
}

}  // namespace

Decoders reduction_decoders() {
  return {
      {"ReduceMax", shared_reduction<Reduction::kMaximum, Reduce::Function::kMax>},
      {"ReduceMean", shared_reduction<Reduction::kMean, Reduce::Function::kMean>},
      {"ReduceMin", shared_reduction<Reduction::kMinimum, Reduce::Function::kMin>},
      {"ReduceProd", shared_reduction<Reduction::kProduct, Reduce::Function::kProduct>},
      {"ReduceSum", shared_reduction<Reduction::kSum, Reduce::Function::kSum>},
      {"ReduceL1", reduce_axes<Reduction::kAbsoluteSum>},
      {"ReduceL2", reduce_axes<Reduction::kEuclideanNorm>},
      {"ReduceLogSum", reduce_axes<Reduction::kLogSum>},
      {"ReduceLogSumExp", reduce_axes<Reduction::kLogSumExp>},
      {"ReduceSumSquare", reduce_axes<Reduction::kSquareSum>},
      {"CumProd", cumulative<CumulativeProduct>},
      {"CumSum", cumulative<CumulativeSum>},
      {"ArgMax", arg_extreme<true>},
      {"ArgMin", arg_extreme<false>},
      {"TopK", decode_top_k},
      {"Softmax", softmax<false>},
      {"LogSoftmax", softmax<true>},
      {"Hardmax", decode_hardmax},
      {"BatchNormalization", decode_batch_normalization},
      {"LayerNormalization", layer_normalization<true>},
      {"RMSNormalization", layer_normalization<false>},
      // ONNX Runtime's tools write this older name in the standard domain.
      {"SimplifiedLayerNormalization", layer_normalization<false>},
      {"GroupNormalization", decode_group_normalization},
      {"InstanceNormalization",
       [](NodeReader& node) -> Operator {
         return GroupNormalization{.epsilon = node.number("epsilon", kDefaultEpsilon)};
       }},
      {"LpNormalization", decode_lp_normalization},
      {"LRN", decode_local_response_normalization},
      {"MeanVarianceNormalization", decode_mean_variance_normalization},
      {"MatMul", without_attributes<MatrixProduct>},
      {"Gemm", decode_gemm},
      {"Einsum", [](NodeReader& node) -> Operator { return Einsum{node.text("equation")}; }},
      {"Det", without_attributes<Determinant>},
  };
}

}  // namespace nnemu::source::onnx
