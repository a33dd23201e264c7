// Element-wise operators, and conversions between types.

#include "emulator/models/operators/onnx/elementwise.h"

#include "emulator/models/onnx/decoders/decoders.h"
#include "emulator/models/operators/binary.h"
#include "emulator/models/operators/conversion.h"
#include "emulator/models/operators/unary.h"

namespace nnemu::source::onnx {
namespace {

using ops::internal::BinaryFunction;
using ops::internal::UnaryFunction;

// "Shared" operators, Unary and Binary, are those that the TFLite reader also uses.
template <Unary::Function kFunction>
Operator shared_unary(NodeReader& /*node*/) {
  return Unary{kFunction};
}

template <UnaryFunction kFunction>
Operator unary_math(NodeReader& /*node*/) {
  return UnaryMath{kFunction};
}

template <UnaryFunction kFunction>
Operator unary_with_alpha(NodeReader& node) {
  return UnaryMath{kFunction, node.number("alpha", 1)};
}

template <Binary::Function kFunction>
Operator shared_binary(NodeReader& /*node*/) {
  return Binary{.function = kFunction, .keeps_infinities = true};
}

template <Binary::Function kFunction>
Operator comparison(NodeReader& node) {
  node.set_type(ElementType::kBool);
  return Binary{kFunction};
}

template <BinaryFunction kFunction>
Operator combine(NodeReader& /*node*/) {
  return Combine{kFunction};
}

template <Binary::Function kForTwo, BinaryFunction kForAny>
Operator variadic(NodeReader& node) {
  return node.input_count() == 2 ? shared_binary<kForTwo>(node) : Combine{kForAny};
}

Operator decode_pow(NodeReader& node) {
  const bool is_ordinary = is_float(node.input_type(0)) && node.input_type(0) == node.input_type(1);
  return is_ordinary ? Operator(Binary{Binary::Function::kPow}) : Combine{BinaryFunction::kPower};
}

Operator decode_mod(NodeReader& node) {
  return node.flag("fmod") ? Operator(Combine{BinaryFunction::kRemainder})
                           : Binary{Binary::Function::kFloorMod};
}

Operator decode_bit_shift(NodeReader& node) {
  return Combine{node.choice<BinaryFunction>(
      "direction", {{"LEFT", BinaryFunction::kShiftLeft}, {"RIGHT", BinaryFunction::kShiftRight}})};
}

Operator decode_clip(NodeReader& node) {
  node.set_arguments({node.input(0), node.attribute_or_input("min", 1), node.attribute_or_input("max", 2)});
  return Clip{};
}

Operator decode_selu(NodeReader& node) {
  return UnaryMath{UnaryFunction::kSelu, node.number("alpha", 1.67326319F),
                   node.number("gamma", 1.05070102F)};
}

Operator decode_hard_sigmoid(NodeReader& node) {
  return UnaryMath{UnaryFunction::kHardSigmoid, node.number("alpha", 0.2F), node.number("beta", 0.5F)};
}

Operator decode_shrink(NodeReader& node) {
  return UnaryMath{UnaryFunction::kShrink, node.number("lambd", 0.5F), node.number("bias", 0)};
}

Operator decode_gelu(NodeReader& node) {
  return Gelu{node.choice<bool>("approximate", {{"none", false}, {"tanh", true}})};
}

Operator decode_is_nan(NodeReader& node) {
  node.set_type(ElementType::kBool);
  return IsSpecial{.nan = true};
}

Operator decode_is_inf(NodeReader& node) {
  node.set_type(ElementType::kBool);
  return IsSpecial{.positive_infinity = node.flag("detect_positive", /*fallback=*/true),
                   .negative_infinity = node.flag("detect_negative", /*fallback=*/true)};
}

Operator decode_where(NodeReader& node) {
  node.set_type(node.input_type(1));
  return Select{};
}

Operator decode_dropout(NodeReader& node) {
  node.ignore({"ratio", "seed"});
  if (node.opset() >= 10) node.set_type(ElementType::kBool, 1);
  return Dropout{};
}

Operator cast_to(NodeReader& node, ElementType type) {
  node.ignore({"saturate", "round_mode"});  // These concern only 8-bit floats.
  node.set_arguments({node.input(0)});
  node.set_type(type);
  return Cast{type};
}

Operator decode_bitcast(NodeReader& node) {
  node.set_type(node.element_type("to", ElementType::kUndeclared));
  return Bitcast{};
}

void mark_as_random(NodeReader& node, ElementType default_type) {
  node.ignore({"seed", "mean", "scale", "low", "high"});
  node.set_type(node.element_type("dtype", default_type));
  node.cannot_compute("its results are random");
}

// Random operators are only timed. The logarithm is never computed: it only gives them a shape rule and an
// estimate of their work.
Operator decode_random_like(NodeReader& node) {
  mark_as_random(node, node.input_type(0));
  return UnaryMath{UnaryFunction::kLog};
}

Operator decode_random(NodeReader& node) {
  mark_as_random(node, ElementType::kFloat32);
  Tensor like{.type = ElementType::kFloat32, .origin = Origin::kStored};
  like.declared_shape = like.shape = to_shape(node.integers("shape"));
  node.set_arguments({node.constant(like)});
  return UnaryMath{UnaryFunction::kLog};
}

}  // namespace

Decoders elementwise_decoders() {
  using Shared = Unary::Function;
  using Pairwise = Binary::Function;
  return {
      {"Abs", shared_unary<Shared::kAbs>},
      {"Ceil", shared_unary<Shared::kCeil>},
      {"Cos", shared_unary<Shared::kCos>},
      {"Exp", shared_unary<Shared::kExp>},
      {"Floor", shared_unary<Shared::kFloor>},
      {"HardSwish", shared_unary<Shared::kHardSwish>},
      {"Log", shared_unary<Shared::kLog>},
      {"Neg", shared_unary<Shared::kNeg>},
      {"Not", shared_unary<Shared::kLogicalNot>},
      {"Relu", shared_unary<Shared::kRelu>},
      {"Round", shared_unary<Shared::kRound>},
      {"Sigmoid", shared_unary<Shared::kLogistic>},
      {"Sign", shared_unary<Shared::kSign>},
      {"Sin", shared_unary<Shared::kSin>},
      {"Sqrt", shared_unary<Shared::kSqrt>},
      {"Tanh", shared_unary<Shared::kTanh>},
      {"Acos", unary_math<UnaryFunction::kAcos>},
      {"Acosh", unary_math<UnaryFunction::kAcosh>},
      {"Asin", unary_math<UnaryFunction::kAsin>},
      {"Asinh", unary_math<UnaryFunction::kAsinh>},
      {"Atan", unary_math<UnaryFunction::kAtan>},
      {"Atanh", unary_math<UnaryFunction::kAtanh>},
      {"BitwiseNot", unary_math<UnaryFunction::kNot>},
      {"Cosh", unary_math<UnaryFunction::kCosh>},
      {"Erf", unary_math<UnaryFunction::kErf>},
      {"Mish", unary_math<UnaryFunction::kMish>},
      {"Reciprocal", unary_math<UnaryFunction::kReciprocal>},
      {"Sinh", unary_math<UnaryFunction::kSinh>},
      {"Softplus", unary_math<UnaryFunction::kSoftplus>},
      {"Softsign", unary_math<UnaryFunction::kSoftsign>},
      {"Tan", unary_math<UnaryFunction::kTan>},
      {"Celu", unary_with_alpha<UnaryFunction::kCelu>},
      {"Swish", unary_with_alpha<UnaryFunction::kSwish>},
      {"ThresholdedRelu", unary_with_alpha<UnaryFunction::kThresholdedRelu>},
      {"Elu", [](NodeReader& node) -> Operator { return Elu{node.number("alpha", 1)}; }},
      {"LeakyRelu", [](NodeReader& node) -> Operator { return LeakyRelu{node.number("alpha", 0.01F)}; }},
      {"Clip", decode_clip},
      {"Gelu", decode_gelu},
      {"HardSigmoid", decode_hard_sigmoid},
      {"Selu", decode_selu},
      {"Shrink", decode_shrink},
      {"IsInf", decode_is_inf},
      {"IsNaN", decode_is_nan},
      {"Add", shared_binary<Pairwise::kAdd>},
      {"Sub", shared_binary<Pairwise::kSub>},
      {"Mul", shared_binary<Pairwise::kMul>},
      {"Div", shared_binary<Pairwise::kDiv>},
      {"PRelu", shared_binary<Pairwise::kPrelu>},
      {"And", shared_binary<Pairwise::kLogicalAnd>},
      {"Or", shared_binary<Pairwise::kLogicalOr>},
      {"Xor", combine<BinaryFunction::kXor>},
      {"BitwiseAnd", combine<BinaryFunction::kAnd>},
      {"BitwiseOr", combine<BinaryFunction::kOr>},
      {"BitwiseXor", shared_binary<Pairwise::kBitwiseXor>},
      {"BitShift", decode_bit_shift},
      {"Mod", decode_mod},
      {"Pow", decode_pow},
      {"Equal", comparison<Pairwise::kEqual>},
      {"Greater", comparison<Pairwise::kGreater>},
      {"GreaterOrEqual", comparison<Pairwise::kGreaterEqual>},
      {"Less", comparison<Pairwise::kLess>},
      {"LessOrEqual", comparison<Pairwise::kLessEqual>},
      {"Max", variadic<Pairwise::kMaximum, BinaryFunction::kMaximum>},
      {"Min", variadic<Pairwise::kMinimum, BinaryFunction::kMinimum>},
      {"Sum", variadic<Pairwise::kAdd, BinaryFunction::kAdd>},
      {"Mean", [](NodeReader& /*node*/) -> Operator { return Combine{BinaryFunction::kAdd, true}; }},
      {"Where", decode_where},
      {"Dropout", decode_dropout},
      {"Cast",
       [](NodeReader& node) { return cast_to(node, node.element_type("to", ElementType::kUndeclared)); }},
      {"CastLike", [](NodeReader& node) { return cast_to(node, node.input_type(1)); }},
      {"BitCast", decode_bitcast},
      {"Bernoulli", decode_random_like},
      {"RandomNormalLike", decode_random_like},
      {"RandomUniformLike", decode_random_like},
      {"RandomNormal", decode_random},
      {"RandomUniform", decode_random},
      {"com.microsoft:Gelu", without_attributes<Gelu>},
      {"com.microsoft:QuickGelu",
       [](NodeReader& node) -> Operator {
         return UnaryMath{UnaryFunction::kSwish, node.number("alpha", 1.702F)};
       }},
  };
}

}  // namespace nnemu::source::onnx
