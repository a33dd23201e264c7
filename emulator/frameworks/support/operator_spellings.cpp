#include "emulator/frameworks/support/operator_spellings.h"

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/base/text.h"
#include "emulator/models/lowering/analyse.h"
#include "emulator/models/operators/onnx/movement.h"
#include "emulator/models/operators/onnx/recurrent.h"
#include "emulator/models/operators/onnx/resampling.h"
#include "emulator/scenario/operator_equivalents.h"

namespace nnemu::frameworks {
namespace {

struct SpellingTables {
  // The inner key is the variant.
  std::map<std::string_view, std::map<std::string_view, std::vector<OperatorName>>> of_onnx;
  std::map<OperatorName, std::vector<OperatorName>> of_tflite;
};

const SpellingTables& spelling_tables() {
  static const SpellingTables kTables = [] {
    SpellingTables tables;
    for (const OperatorEquivalence& row : operator_equivalences()) {
      for (const std::string_view name : row.onnx) tables.of_onnx[name][row.variant] = row.tflite;
      // A name such as Squeeze is also TFLite's or NNAPI's own, and keeps that meaning among their operators.
      // An operator that is only one step of an ONNX operator, as MINIMUM is of Clip, is not covered by that
      // either.
      const OperatorName first(row.onnx.front());
      if (first.code() || (row.onnx.front() == "Clip" && row.variant.empty())) continue;
      for (const OperatorName& name : row.tflite) {
        if (name.code() != OperationCode::kReshape) tables.of_tflite[name].push_back(first);
      }
    }
    return tables;
  }();
  return kTables;
}

std::string_view convolution_variant(const source::Subgraph& subgraph, const source::Node& node) {
  const source::Tensor* x = subgraph.input(node, 0);
  const source::Tensor* filter = subgraph.input(node, node.operator_name == "QLinearConv" ? 3 : 1);
  if (x == nullptr || filter == nullptr || x->rank() < 3 || filter->rank() != x->rank()) return "";
  if (x->rank() > 4) return "3-D";
  if (filter->shape[1] == x->shape[1]) return "";
  return filter->shape[1] == 1 ? "depthwise" : "grouped";
}

std::string_view clip_variant(const source::Subgraph& subgraph, const source::Node& node) {
  const auto bound_is = [&](std::size_t at, double value) {
    const source::Tensor* bound = subgraph.argument(node, at);
    return bound != nullptr && source::known_numbers(*bound) == std::vector{value};
  };
  if (bound_is(1, 0) && bound_is(2, 6)) return "0 to 6";
  if (bound_is(1, 0) && bound_is(2, 1)) return "0 to 1";
  return bound_is(1, -1) && bound_is(2, 1) ? "-1 to 1" : "";
}

// Tells apart the forms of an ONNX operator that are separate operators in TFLite.
std::string_view variant_of(const source::Subgraph& subgraph, const source::Node& node) {
  const std::string& name = node.operator_name;
  if (name.find("Conv") != std::string::npos) return convolution_variant(subgraph, node);
  if (name == "Clip") return clip_variant(subgraph, node);
  if (name.find("MatMul") != std::string::npos) {
    const source::Tensor* b = subgraph.input(node, name == "QLinearMatMul" ? 3 : 1);
    return b != nullptr && b->is_constant() && b->rank() == 2 ? "weights" : "";
  }
  if (const auto* resize = node.op.as<source::onnx::ResizeAxes>())
    return resize->interpolation == ops::internal::Interpolation::kNearest ? "nearest" : "";
  if (const auto* pad = node.op.as<source::onnx::PadAxes>())
    return pad->mode == ops::internal::PadMode::kReflect ? "reflect" : "";
  const source::Tensor* weights =
      node.op.as<source::onnx::RecurrentLayer>() ? subgraph.input(node, 1) : nullptr;
  return weights != nullptr && weights->rank() == 3 && weights->shape[0] == 2 ? "bidirectional" : "";
}

// ONNX's Sum, Mean and Where are not TFLite's SUM, MEAN and WHERE, so for these three the letter case says
// which is meant.
bool has_two_meanings(const OperatorName& name) {
  return std::ranges::any_of(std::array{"sum", "mean", "where"},
                             [&](std::string_view word) { return equal_ignoring_case(word, name.text()); });
}

}  // namespace

OperatorSpellings::OperatorSpellings(const source::Subgraph& subgraph, const source::Node& node)
    : own_(node.operator_name) {
  const auto variants = spelling_tables().of_onnx.find(node.operator_name);
  if (node.is_custom || variants == spelling_tables().of_onnx.end()) return;
  // Both formats have operators that are spelt LSTM and RNN.
  if ((node.operator_name == "LSTM" || node.operator_name == "RNN") &&
      node.op.as<source::onnx::RecurrentLayer>() == nullptr)
    return;
  const auto variant = variants->second.find(variant_of(subgraph, node));
  is_onnx_ = true;
  tflite_equivalents_ = variant != variants->second.end() ? variant->second : variants->second.at("");
}

std::span<const OperatorName> OperatorSpellings::equivalents() const {
  if (is_onnx_) return tflite_equivalents_;
  const auto found = spelling_tables().of_tflite.find(own_);
  return found != spelling_tables().of_tflite.end() ? found->second : std::span<const OperatorName>();
}

std::optional<OperationCode> OperatorSpellings::nnapi_code() const {
  if (!is_onnx_) return own_.code();
  for (const OperatorName& name : tflite_equivalents_) {
    if (name.code()) return name.code();
  }
  return std::nullopt;
}

bool OperatorSpellings::includes(const OperatorName& name) const {
  // Every compilation asks this about every NNAPI operation, so the usual case needs no table.
  if (!is_onnx_ && name.code()) return name == own_;
  const bool is_equivalent = std::ranges::count(equivalents(), name) > 0;
  if (!has_two_meanings(name)) return name == own_ || is_equivalent;
  const bool is_spelt_as_in_onnx = name.text()[0] < 'a' && name.text()[1] >= 'a';
  return is_spelt_as_in_onnx == is_onnx_ ? name == own_ : is_equivalent;
}

bool OperatorSpellings::is_among(std::span<const OperatorName> names) const {
  return std::ranges::any_of(names, [&](const OperatorName& name) { return includes(name); });
}

}  // namespace nnemu::frameworks
