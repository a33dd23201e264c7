#include "emulator/analysis/calibrate/logs/onnxruntime_nodes.h"

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <list>
#include <map>
#include <numeric>
#include <ranges>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

#include "emulator/analysis/calibrate/logs/node_groups.h"
#include "emulator/base/text.h"
#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

using source::NodeIndex;

// A profile is of another model if more than this share of its convolutions and matrix products, or of the
// model's, has no counterpart.
constexpr double kMostUnmatched = 0.1;
// The blocked layout NCHWc rounds channels up by less than this.
constexpr double kLargestChannelBlock = 16;
// No fusion joins a longer chain of nodes to a convolution.
constexpr int kLongestFusion = 8;

bool is_one_of(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

// Returns the operator that does the main work of a fused or quantised one, so that "FusedConv" and
// "QLinearConv" both give "Conv".
std::string_view core_operator(std::string_view name) {
  for (const std::string_view prefix : {"Nhwc", "Fused", "QLinear", "DynamicQuantize", "Q"}) {
    const bool is_word =
        name.size() > prefix.size() && name[prefix.size()] >= 'A' && name[prefix.size()] <= 'Z';
    if (is_word && name.starts_with(prefix) && name != "DynamicQuantizeLinear")
      name.remove_prefix(prefix.size());
  }
  if (name == "Gemm" || name.starts_with("MatMul")) return "MatMul";
  if (name == "ConvInteger") return "Conv";
  return name == "Upsample" ? "Resize" : name;
}

bool is_product(std::string_view name) {
  return is_one_of(core_operator(name), {"Conv", "ConvTranspose", "MatMul"});
}

// For a kernel that replaces a pattern of many nodes, this returns one operator that the pattern must have.
std::optional<std::string_view> key_of_pattern(std::string_view name) {
  if (is_one_of(name, {"Gelu", "BiasGelu"})) return "Erf";
  if (name == "FastGelu") return "Tanh";
  if (name == "QuickGelu") return "Sigmoid";
  if (name == "HardSwish") return "HardSigmoid";
  if (name.ends_with("Attention") || name == "BiasSoftmax") return "Softmax";
  if (name.ends_with("LayerNormalization")) return "Sqrt";
  return std::nullopt;
}

// Removes the last of the suffixes that ONNX Runtime's optimisers and quantiser add to a name. Returns false
// if there is none.
bool strip_suffix(std::string_view& name) {
  const auto cut_at = [&](std::size_t end) {
    if (end != std::string_view::npos) name = name.substr(0, end);
    return end != std::string_view::npos;
  };
  for (const std::string_view suffix : {"_nchwc", "_bn", "_quant", "_new_reshape", "/duplicated", "/"}) {
    if (name.ends_with(suffix)) return cut_at(name.size() - suffix.size());
  }
  if (name.ends_with("Fusion")) return cut_at(name.rfind('/'));
  const std::string_view unnumbered = name.substr(0, name.find_last_not_of("0123456789") + 1);
  return unnumbered.ends_with("_token_") && cut_at(name.rfind("_token_"));
}

double element_count(const std::vector<double>& shape) {
  return std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
}

// The order of the axes is ignored, because ONNX Runtime changes layouts.
bool matches_size_of(const std::optional<std::vector<double>>& shape, const source::Tensor* tensor) {
  if (!shape || tensor == nullptr || tensor->has_run_time_shape) return true;
  std::vector<double> unpadded = *shape;
  if (unpadded.size() == 4 && tensor->rank() == 4) {
    const double padding = unpadded[1] - tensor->shape[1];
    if (padding > 0 && padding < kLargestChannelBlock &&
        element_count(unpadded) != static_cast<double>(tensor->elements()))
      unpadded[1] -= padding;
  }
  return element_count(unpadded) == static_cast<double>(tensor->elements());
}

// Finds one node for each kernel, by its name or else by its operator and size. The nodes that are left over
// then join the neighbouring kernels that can have absorbed them.
class OnnxMatcher {
 public:
  OnnxMatcher(const std::vector<ProfiledKernel>& kernels, const source::Subgraph& graph)
      : kernels_(kernels), graph_(graph), groups_(graph), anchors_(kernels.size()) {
    for (const ProfiledKernel& kernel : kernels)
      groups_.add_kernel(
          {.operator_name = kernel.operator_name, .time = kernel.time, .delegated = kernel.is_delegated()});
    for (const NodeIndex node : graph.nodes.indices()) {
      by_name_.emplace(graph.nodes[node].name, node);
      in_file_order_.push_back(node);
    }
    std::ranges::sort(in_file_order_, {}, [&](NodeIndex node) { return graph.nodes[node].number; });
  }

  std::vector<KernelTime> match() && {
    for_unmatched([&](const ProfiledKernel& kernel) { return unchanged_node(kernel); });
    for_unmatched([&](const ProfiledKernel& kernel) { return renamed_node(kernel); });
    check_sizes();
    join_hard_swishes();
    for (const NodeIndex node : groups_.pending_nodes())
      pending_[core_operator(graph_.nodes[node].operator_name)].push_back(node);
    for_unmatched([&](const ProfiledKernel& kernel) { return similar_node(kernel); });

    absorb_followers();
    absorb_patterns();
    absorb_leaders();
    absorb_into_partitions();
    check_coverage();
    std::vector<KernelTime> found = std::move(groups_).finish();
    std::erase_if(found, [](const KernelTime& kernel) { return kernel.time <= 0; });
    return found;
  }

 private:
  template <class Find>
  void for_unmatched(const Find& find) {
    for (std::size_t at = 0; at < kernels_.size(); ++at) {
      if (anchors_[at]) continue;
      const std::optional<NodeIndex> node = find(kernels_[at]);
      if (!node || groups_.kernel_of(*node)) continue;
      anchors_[at] = node;
      groups_.assign(*node, at);
    }
  }

  bool does_work_of(const ProfiledKernel& kernel, NodeIndex node) const {
    return core_operator(kernel.operator_name) == core_operator(graph_.nodes[node].operator_name);
  }

  // A node without a name appears as its operator and its position among the nodes other than Constant.
  std::optional<NodeIndex> unchanged_node(const ProfiledKernel& kernel) const {
    if (const auto named = by_name_.find(kernel.name);
        named != by_name_.end() && does_work_of(kernel, named->second))
      return named->second;
    const std::size_t at = kernel.node_index.value_or(in_file_order_.size());
    const bool is_unnamed =
        kernel.name.empty() || kernel.name == fmt::format("{}_{}", kernel.operator_name, at);
    if (is_unnamed && at < in_file_order_.size() && does_work_of(kernel, in_file_order_[at]))
      return in_file_order_[at];
    return std::nullopt;
  }

  // A fused kernel is named after one of its nodes or, in the layout NCHWc, after the tensor that it writes.
  std::optional<NodeIndex> renamed_node(const ProfiledKernel& kernel) const {
    std::string_view name = kernel.name;
    if (name.starts_with("fused ")) name.remove_prefix(name.find(' ') + 1);
    const bool names_a_tensor = name.find("_nchwc") != std::string_view::npos;
    do {
      const auto named = by_name_.find(name);
      std::optional<NodeIndex> node = named == by_name_.end() ? std::nullopt : std::optional(named->second);
      if (names_a_tensor) node = groups_.writer_of(name);
      if (!node) continue;
      if (kernel.name.ends_with("ToSplitFusion")) return node;
      return start_of_fusion(kernel, *node, names_a_tensor);
    } while (strip_suffix(name));
    return std::nullopt;
  }

  // Goes back from the last node of a fusion to the one that does the kernel's work. ONNX Runtime also runs a
  // lone BatchNormalization or Mul as a convolution in NCHWc.
  std::optional<NodeIndex> start_of_fusion(const ProfiledKernel& kernel, NodeIndex last,
                                           bool is_nchwc) const {
    NodeIndex node = last;
    for (int length = 0; length < kLongestFusion && !groups_.kernel_of(node); ++length) {
      if (does_work_of(kernel, node)) return node;
      const std::vector<NodeIndex> writers = writers_of(graph_, node);
      const auto writer =
          std::ranges::find_if(writers, [&](NodeIndex one) { return readers_of(graph_, one).size() == 1; });
      if (writer == writers.end() || !can_follow_product(node)) break;
      node = *writer;
    }
    return is_nchwc && can_follow_product(last) ? std::optional(last) : std::nullopt;
  }

  // Nodes of the same operator and sizes cost the same, so it does not matter which of them a kernel gets.
  std::optional<NodeIndex> similar_node(const ProfiledKernel& kernel) {
    const std::optional<std::string_view> key = key_of_pattern(kernel.operator_name);
    const bool is_layer_norm = kernel.operator_name.ends_with("LayerNormalization");
    for (const std::string_view wanted :
         {core_operator(kernel.operator_name), is_layer_norm ? "LayerNormalization" : std::string_view(),
          key.value_or("")}) {
      std::list<NodeIndex>& candidates = pending_[wanted];
      const auto found = std::ranges::find_if(candidates, [&](NodeIndex index) {
        const source::Node& node = graph_.nodes[index];
        const bool has_weights = is_one_of(kernel.operator_name, {"Conv", "FusedConv", "Gemm", "FusedGemm"});
        return key || (matches_size_of(kernel.output_shape, graph_.output(node)) &&
                       (!has_weights || matches_size_of(kernel.weight_shape, graph_.input(node, 1))));
      });
      if (found == candidates.end()) continue;
      const NodeIndex node = *found;
      candidates.erase(found);
      return node;
    }
    return std::nullopt;
  }

  // ONNX Runtime runs a HardSwish as two kernels, a HardSigmoid and a Mul, whose times are added up.
  void join_hard_swishes() {
    std::vector<NodeIndex> nodes = groups_.pending_nodes();
    std::erase_if(nodes, [&](NodeIndex node) { return graph_.nodes[node].operator_name != "HardSwish"; });
    for (std::size_t at = 0; at + 1 < kernels_.size(); ++at) {
      if (anchors_[at] || anchors_[at + 1] || kernels_[at].operator_name != "HardSigmoid" ||
          kernels_[at + 1].operator_name != "Mul")
        continue;
      const auto node = std::ranges::find_if(nodes, [&](NodeIndex one) {
        return matches_size_of(kernels_[at].output_shape, graph_.output(graph_.nodes[one]));
      });
      if (node == nodes.end()) continue;
      anchors_[at] = anchors_[at + 1] = *node;
      groups_.assign(*node, at);
      move_time(at + 1, at);
      nodes.erase(node);
    }
  }

  // A kernel that is left without time is dropped at the end.
  void move_time(std::size_t from, std::size_t to) {
    groups_.add_time(to, kernels_[from].time);
    groups_.add_time(from, -kernels_[from].time);
  }

  bool can_follow_product(NodeIndex node) const {
    return is_one_of(graph_.nodes[node].operator_name,
                     {"BatchNormalization", "Add", "Mul", "Div", "Relu", "Clip", "LeakyRelu", "Sigmoid",
                      "HardSigmoid", "HardSwish", "Tanh", "Cast", "Identity", "QuantizeLinear"});
  }

  // A product absorbs the bias, activation or sum that follows it, and any kernel absorbs a QuantizeLinear.
  void absorb_followers() {
    for (const NodeIndex node : groups_.pending_nodes()) {
      if (!can_follow_product(node)) continue;
      const bool is_rounding =
          is_one_of(graph_.nodes[node].operator_name, {"QuantizeLinear", "Relu", "Clip"});
      for (const NodeIndex writer : writers_of(graph_, node)) {
        const std::optional<std::size_t> kernel = groups_.kernel_of(writer);
        if (!kernel || readers_of(graph_, writer).size() > 1) continue;
        const std::string& name = kernels_[*kernel].operator_name;
        if (is_product(name) || (is_rounding && name.starts_with("QLinear"))) groups_.assign(node, *kernel);
      }
    }
  }

  // A kernel such as Gelu takes all the pending nodes that are connected to its own.
  void absorb_patterns() {
    for (std::size_t at = 0; at < kernels_.size(); ++at) {
      const std::optional<NodeIndex> anchor = anchors_[at];
      const std::string& name = kernels_[at].operator_name;
      if (!anchor || name == graph_.nodes[*anchor].operator_name) continue;
      if (!key_of_pattern(name) && !name.starts_with("DynamicQuantize") && name != "MatMulIntegerToFloat")
        continue;
      for (std::vector<NodeIndex> todo = {*anchor}; !todo.empty();) {
        std::vector<NodeIndex> neighbours = writers_of(graph_, todo.back());
        std::ranges::copy(readers_of(graph_, todo.back()), std::back_inserter(neighbours));
        todo.pop_back();
        for (const NodeIndex node : neighbours) {
          const std::string& other = graph_.nodes[node].operator_name;
          const bool is_other_work = other == "DynamicQuantizeLinear"
                                         ? !name.starts_with("DynamicQuantize")
                                         : is_product(other) && !name.ends_with("Attention");
          if (!groups_.is_pending(node) || is_other_work) continue;
          groups_.assign(node, at);
          todo.push_back(node);
        }
      }
    }
  }

  // A kernel absorbs the padding or dequantising of its inputs.
  void absorb_leaders() {
    const std::vector<NodeIndex> pending = groups_.pending_nodes();
    for (const NodeIndex node : pending | std::views::reverse) {
      if (!is_one_of(graph_.nodes[node].operator_name, {"Pad", "DequantizeLinear"})) continue;
      for (const NodeIndex reader : readers_of(graph_, node)) {
        if (const std::optional<std::size_t> kernel = groups_.kernel_of(reader))
          groups_.assign(node, *kernel);
      }
    }
  }

  // A provider such as NNAPI compiles each partition into a kernel whose name tells nothing of its nodes.
  void absorb_into_partitions() {
    std::optional<std::size_t> first;
    for (std::size_t at = 0; at < kernels_.size(); ++at) {
      if (anchors_[at] || !kernels_[at].is_delegated() ||
          kernels_[at].operator_name.find('_') == std::string::npos)
        continue;
      if (!first) first = at;
      move_time(at, *first);
    }
    if (!first) return;
    for (const NodeIndex node : groups_.pending_nodes()) groups_.assign(node, *first);
  }

  void check_sizes() const {
    std::size_t compared = 0;
    std::vector<NodeIndex> different;
    for (std::size_t at = 0; at < kernels_.size(); ++at) {
      const std::optional<NodeIndex> node = anchors_[at];
      if (!node || !is_product(graph_.nodes[*node].operator_name)) continue;
      ++compared;
      if (!matches_size_of(kernels_[at].output_shape, graph_.output(graph_.nodes[*node])))
        different.push_back(*node);
    }
    if (static_cast<double>(different.size()) <= kMostUnmatched * static_cast<double>(compared)) return;
    throw OtherModel(
        fmt::format("the result of {} has another size there", describe(graph_.nodes[different.front()])),
        "If it is the same model, give the shapes at which it ran in the column input_shapes.");
  }

  void check_coverage() const {
    double products = 0;
    std::vector<std::size_t> foreign;
    for (std::size_t at = 0; at < kernels_.size(); ++at) {
      if (!is_product(kernels_[at].operator_name)) continue;
      ++products;
      if (!anchors_[at]) foreign.push_back(at);
    }
    if (static_cast<double>(foreign.size()) > kMostUnmatched * products)
      throw OtherModel(
          fmt::format("the model has no node for its kernel {}", in_quotes(kernels_[foreign.front()].name)));

    // Without a product to go by, every node's work counts.
    const bool by_products = std::ranges::any_of(
        graph_.nodes, [](const source::Node& node) { return node.work.multiply_adds > 0; });
    const auto work_of = [&](NodeIndex node) {
      return by_products ? graph_.nodes[node].work.multiply_adds : graph_.nodes[node].work.elements;
    };
    double total = 0;
    double missing = 0;
    for (const NodeIndex node : graph_.nodes.indices()) {
      total += work_of(node);
      if (groups_.is_pending(node)) missing += work_of(node);
    }
    if (missing <= (by_products ? kMostUnmatched : 0.5) * total) return;
    throw OtherModel(
        fmt::format("it has no kernel for {}",
                    describe(graph_.nodes[std::ranges::max(groups_.pending_nodes(), {}, work_of)])));
  }

  const std::vector<ProfiledKernel>& kernels_;
  const source::Subgraph& graph_;
  NodeGroups groups_;
  std::vector<std::optional<NodeIndex>> anchors_;  // The first node that was found for each kernel.
  std::unordered_map<std::string_view, NodeIndex> by_name_;
  std::vector<NodeIndex> in_file_order_;
  std::map<std::string_view, std::list<NodeIndex>> pending_;  // The key is the core operator.
};

bool is_integer_operator(std::string_view name) {
  const std::string lower = to_lower(name);
  return lower.starts_with("qlinear") || lower.find("quantize") != std::string::npos ||
         lower.find("integer") != std::string::npos;
}

// A quantised copy of a model has the same names and sizes, so the other checks would accept it.
void check_quantization(const std::vector<ProfiledKernel>& kernels, const source::Subgraph& graph) {
  if (std::ranges::any_of(kernels, &ProfiledKernel::is_delegated)) return;
  const bool in_profile = std::ranges::any_of(kernels, is_integer_operator, &ProfiledKernel::operator_name);
  bool in_model = false;
  for (const NodeIndex node : graph.nodes.indices())
    in_model |= is_integer_operator(graph.nodes[node].operator_name) && !is_constant_node(graph, node);
  if (in_profile == in_model) return;
  throw OtherModel(in_profile ? "its kernels are quantised, and the model is not"
                              : "the model is quantised, and its kernels are not",
                   "Name the file that was measured, or name the float file and give the row a precision.");
}

}  // namespace

std::vector<KernelTime> find_onnx_nodes(const std::vector<ProfiledKernel>& kernels,
                                        const LoggedModel& model) {
  std::vector<KernelTime> found = OnnxMatcher(kernels, model.graph.main()).match();
  if (model.is_the_file) check_quantization(kernels, model.graph.main());
  return found;
}

}  // namespace nnemu::calibrate
