#include "emulator/models/convert_precision.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <new>
#include <utility>
#include <vector>

#include "emulator/models/lowering/analyse.h"
#include "emulator/models/operators/unary.h"
#include "runtime/core/format.h"
#include "runtime/core/half.h"

namespace nnemu::source {
namespace {

// Any scales would do, as long as they follow NNAPI's rules. A bias has the product of these two.
constexpr float kActivationScale = 1.0F / 16;
constexpr float kWeightScale = 1.0F / 128;
// Constants of up to this many elements keep their values, because support rules may read them.
constexpr std::size_t kMostKeptElements = 4;

bool has_weights(const Node& node) {
  const WorkClass kind = node.work.kind;
  return kind == WorkClass::kConvolution || kind == WorkClass::kDepthwiseConvolution ||
         kind == WorkClass::kMatrixProduct || kind == WorkClass::kRecurrent;
}

bool is_convertible(ElementType type) {
  return type == ElementType::kFloat32 || type == ElementType::kFloat16;
}

// Returns zeros that take no memory until they are read.
std::shared_ptr<const Constant> untouched_zeros(double bytes) {
  const auto size = static_cast<std::size_t>(std::ceil(bytes));
  const std::shared_ptr<void> memory(std::calloc(size + 1, 1), std::free);
  if (!memory) throw std::bad_alloc();
  return Constant::view_of({static_cast<const std::byte*>(memory.get()), size}, memory);
}

template <class From, class To>
std::shared_ptr<const Constant> converted_floats(const Constant& data) {
  std::vector<To> values(data.bytes().size() / sizeof(From));
  for (std::size_t at = 0; at < values.size(); ++at) {
    From value{};
    std::memcpy(&value, data.bytes().data() + at * sizeof(From), sizeof(From));
    values[at] = To(static_cast<float>(value));
  }
  return Constant::of(std::move(values));
}

template <class Integer>
std::shared_ptr<const Constant> quantized_numbers(const std::vector<double>& numbers, float scale) {
  std::vector<Integer> values;
  values.reserve(numbers.size());
  for (const double number : numbers)
    values.push_back(
        static_cast<Integer>(std::isnan(number) ? 0 : std::clamp(std::round(number / scale), -127., 127.)));
  return Constant::of(std::move(values));
}

class SubgraphConverter {
 public:
  SubgraphConverter(const Subgraph& original, Subgraph& converted, ModelPrecision precision)
      : original_(original), converted_(converted), precision_(precision) {}

  void convert() {
    for (const TensorIndex index : original_.tensors.indices()) {
      if (!is_convertible(original_.tensors[index].type)) continue;
      const Use use = use_of(index);
      if (use == Use::kParameter) continue;
      if (is_float(precision_)) {
        convert_to_float(converted_.tensors[index]);
      } else {
        quantize(converted_.tensors[index], use);
      }
    }
    for (Node& node : converted_.nodes) {
      if (!is_float(precision_)) follow_scale_rules(node);
      resize_traffic(node);
    }
  }

 private:
  enum class Use { kActivation, kWeights, kBias, kParameter };

  Use use_of(TensorIndex index) const {
    const Tensor& tensor = original_.tensors[index];
    if (!tensor.is_constant() || !original_.uses.has(index)) return Use::kActivation;
    for (const NodeIndex reader : original_.uses[index].readers) {
      const Node& node = original_.nodes[reader];
      const bool is_first = node.arguments.front() == index;
      // The scales of a resize and the thresholds of a box selection stay float in every converter.
      if (!is_first && (node.work.kind == WorkClass::kResize || node.work.kind == WorkClass::kOther) &&
          tensor.rank() <= 1)
        return Use::kParameter;
      if (has_weights(node)) return tensor.rank() <= 1 && !is_first ? Use::kBias : Use::kWeights;
      if (is_first && node.work.kind == WorkClass::kCopy && tensor.rank() == 2) return Use::kWeights;
    }
    return Use::kActivation;
  }

  void convert_to_float(Tensor& tensor) const {
    const bool to_half = precision_ == ModelPrecision::kFloat16;
    const ElementType type = to_half ? ElementType::kFloat16 : ElementType::kFloat32;
    if (std::exchange(tensor.type, type) == type) return;
    for (std::shared_ptr<const Constant>* values : {&tensor.data, &tensor.folded}) {
      if (*values)
        *values = to_half ? converted_floats<float, Half>(**values) : converted_floats<Half, float>(**values);
    }
  }

  void quantize(Tensor& tensor, Use use) const {
    const auto numbers = tensor.elements() <= kMostKeptElements ? known_numbers(tensor) : std::nullopt;
    const bool is_wide = precision_ == ModelPrecision::kW8a16;
    if (use == Use::kActivation) {
      tensor.type = is_wide ? ElementType::kInt16 : ElementType::kInt8;
      tensor.quantization = {{kActivationScale}};
    } else if (use == Use::kWeights) {
      tensor.type = precision_ == ModelPrecision::kInt4 ? ElementType::kInt4 : ElementType::kInt8;
      tensor.quantization = {{kWeightScale}};
    } else {
      tensor.type = ElementType::kInt32;
      tensor.quantization = {{kActivationScale * kWeightScale}};
    }
    if (!tensor.is_constant()) return;
    const auto values = !numbers || use != Use::kActivation ? untouched_zeros(tensor.bytes())
                        : is_wide ? quantized_numbers<std::int16_t>(*numbers, kActivationScale)
                                  : quantized_numbers<std::int8_t>(*numbers, kActivationScale);
    if (tensor.folded) tensor.folded = values;
    if (!tensor.is_stored()) return;
    tensor.data = values;
    tensor.sparsity = nullptr;
    tensor.missing_file.clear();
  }

  // TFLite and NNAPI fix the range of some results, and require operators that only move data to keep theirs.
  void follow_scale_rules(const Node& node) {
    const Tensor* input = converted_.argument(node, 0);
    const auto* unary = node.op.as<Unary>();
    const auto is = [&](Unary::Function function) { return unary != nullptr && unary->function == function; };
    const WorkClass kind = node.work.kind;
    for (const TensorIndex index : node.outputs) {
      if (index == kOmitted || input == nullptr || converted_.tensors[index].type != ElementType::kInt8)
        continue;
      if (!is_convertible(original_.tensors[index].type) || original_.tensors[index].is_constant()) continue;
      Quantization& range = converted_.tensors[index].quantization;
      if (kind == WorkClass::kSoftmax || is(Unary::Function::kLogistic)) {
        range = {{1.0F / 256}, {-128}};
      } else if (is(Unary::Function::kTanh)) {
        range = {{1.0F / 128}};
      } else if (input->type == ElementType::kInt8 &&
                 (kind == WorkClass::kNone || kind == WorkClass::kPooling || kind == WorkClass::kResize ||
                  kind == WorkClass::kTranspose || kind == WorkClass::kCopy)) {
        range = input->quantization;
      }
    }
  }

  // Scales each count of bytes by the change in its tensors, which keeps a partial read partial.
  void resize_traffic(Node& node) const {
    const auto ratio = [&](const std::vector<TensorIndex>& tensors, bool constants) {
      double before = 0;
      double after = 0;
      for (const TensorIndex index : tensors) {
        if (index == kOmitted || original_.tensors[index].is_constant() != constants) continue;
        before += original_.tensors[index].bytes();
        after += converted_.tensors[index].bytes();
      }
      return before > 0 ? after / before : 1;
    };
    node.work.bytes_read *= ratio(node.arguments, false);
    node.work.weight_bytes *= ratio(node.arguments, true);
    node.work.bytes_written *= ratio(node.outputs, false);
  }

  const Subgraph& original_;
  Subgraph& converted_;
  ModelPrecision precision_;
};

ModelPrecision precision_of(const Subgraph& subgraph, const Node& node) {
  const Tensor* input = subgraph.argument(node, 0);
  const Tensor* weights = subgraph.argument(node, 1);
  if (input == nullptr || bits_of(input->type) >= 32) return ModelPrecision::kFloat32;
  if (is_float(input->type)) return ModelPrecision::kFloat16;
  if (weights != nullptr && bits_of(weights->type) == 4) return ModelPrecision::kInt4;
  return bits_of(input->type) == 16 ? ModelPrecision::kW8a16 : ModelPrecision::kInt8;
}

}  // namespace

ModelPrecision main_precision(const Graph& graph) {
  std::map<ModelPrecision, double> work{{ModelPrecision::kFloat32, 0}};
  for (const Node& node : graph.main().nodes) {
    if (node.runs() && node.work.kind != WorkClass::kConversion)
      work[precision_of(graph.main(), node)] += node.work.operations();
  }
  return std::ranges::max_element(work, {}, [](const auto& entry) { return entry.second; })->first;
}

SharedGraph convert_precision(const SharedGraph& graph, ModelPrecision precision,
                              const SourceLocation& where) {
  const ModelPrecision own = main_precision(*graph);
  if (own == precision) return graph;
  if (!is_float(own)) {
    throw InputError(where,
                     fmt::format("the model is already {}, so it cannot be converted to {}", name_of(own),
                                 name_of(precision)),
                     "Use the float model that it was made from, or remove `precision`.");
  }
  const auto converted = std::make_shared<Graph>(*graph);
  for (const SubgraphIndex index : graph->subgraphs.indices())
    SubgraphConverter(graph->subgraphs[index], converted->subgraphs[index], precision).convert();
  return converted;
}

}  // namespace nnemu::source
