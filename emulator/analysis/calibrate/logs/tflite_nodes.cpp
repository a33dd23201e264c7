#include "emulator/analysis/calibrate/logs/tflite_nodes.h"

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "emulator/analysis/calibrate/logs/delegation.h"
#include "emulator/analysis/calibrate/logs/log_line.h"
#include "emulator/analysis/calibrate/logs/node_groups.h"
#include "emulator/base/text.h"
#include "emulator/scenario/syntax/numbers.h"
#include "runtime/core/format.h"

namespace nnemu::calibrate {
namespace {

using source::NodeIndex;

// A row is one of the file's nodes, a delegate's partition, or one of the kernels inside a delegate.
bool is_inner_kernel(const OperatorRow& row) { return row.name.starts_with("Delegate/"); }

bool is_xnnpack_product(const OperatorRow& row) {
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"Convolution", "Deconvolution", "Fully Connected",
                                              "Dynamic Fully Connected", "Batch Matrix"},
      [&](std::string_view kind) { return row.type.starts_with(kind); });
}

bool is_product_node(const source::Node& node) {
  using enum source::WorkClass;
  return node.work.kind == kConvolution || node.work.kind == kDepthwiseConvolution ||
         node.work.kind == kMatrixProduct;
}

class TfliteMatcher {
 public:
  TfliteMatcher(const source::Subgraph& graph, const std::optional<Delegation>& reported)
      : graph_(graph), reported_(reported), groups_(graph) {}

  std::vector<KernelTime> match(const std::vector<OperatorRow>& rows) && {
    std::vector<const OperatorRow*> partitions;
    std::vector<const OperatorRow*> inner;
    for (const OperatorRow& row : rows) {
      if (is_inner_kernel(row)) {
        inner.push_back(&row);
      } else if (is_partition(row)) {
        partitions.push_back(&row);
      } else {
        add_node(row);
      }
    }
    // XNNPACK's kernels have names such as "Add (ND, F32)". Some versions list them as well as the partition
    // that holds them, and the time must be counted once.
    const auto is_xnnpack = [](const OperatorRow* row) { return row->type.find(" (") != std::string::npos; };
    std::vector<const OperatorRow*> xnnpack;
    std::ranges::copy_if(inner, std::back_inserter(xnnpack), is_xnnpack);
    std::erase_if(inner, is_xnnpack);
    if (!xnnpack.empty())
      std::erase_if(partitions, [](const OperatorRow* row) {
        return to_lower(row->type).find("xnnpack") != std::string::npos;
      });

    if (!xnnpack.empty() && reported_ && reported_->is_exact)
      reserved_.insert(reported_->cpu_nodes.begin(), reported_->cpu_nodes.end());
    std::optional<std::size_t> last;
    for (const OperatorRow* row : partitions) last = add_partition(*row);
    if (partitions.empty() && !inner.empty()) {
      last = add_together(inner, reported_ ? reported_->delegate : "the delegate", true);
      for (const NodeIndex node : groups_.pending_nodes()) {
        if (!reserved_.contains(node)) groups_.assign(node, *last);
      }
    }
    if (!xnnpack.empty() && !add_in_order(xnnpack)) last = add_together(xnnpack, "XNNPACK", false);

    for (const NodeIndex node : groups_.pending_nodes()) {
      if (!last) throw OtherModel(fmt::format("its profile lacks {}", describe(graph_.nodes[node])));
      groups_.assign(node, *last);
    }
    return std::move(groups_).finish();
  }

 private:
  // TFLite numbers a partition after the file's nodes.
  bool is_partition(const OperatorRow& row) const {
    const bool is_named_so = to_lower(row.type).find("delegate") != std::string::npos;
    const bool is_reported = reported_ && reported_->delegate == row.type;
    return (is_named_so || is_reported) && row.index.value_or(graph_.nodes.size()) >= graph_.nodes.size();
  }

  // Returns the nodes that write the outputs which a row names. The CSV form puts tabs between them.
  std::vector<NodeIndex> named_nodes(const OperatorRow& row) const {
    std::string_view names = row.name;
    if (names.starts_with('[')) names.remove_prefix(1);
    if (names.ends_with(']')) names.remove_suffix(1);
    std::vector<NodeIndex> nodes;
    for (const std::string_view name : words_of(names, ",\t")) {
      if (const std::optional<NodeIndex> writer = groups_.writer_of(reader::trimmed(name)))
        nodes.push_back(*writer);
    }
    return nodes;
  }

  void add_node(const OperatorRow& row) {
    const std::vector<NodeIndex> named = named_nodes(row);
    const std::size_t at = row.index.value_or(named.empty() ? graph_.nodes.size() : position(named.front()));
    if (at >= graph_.nodes.size())
      throw OtherModel(
          fmt::format("the model lacks its {} node {}", printable(row.type), in_quotes(row.name)));
    const source::Node& node = graph_.nodes[static_cast<NodeIndex>(at)];
    if (!node.is_custom && row.type.substr(0, row.type.find('/')) != node.operator_name)
      throw OtherModel(fmt::format("it has {} in place of {}", in_quotes(row.type), describe(node)));
    groups_.assign(static_cast<NodeIndex>(at),
                   groups_.add_kernel({.operator_name = row.type, .time = row.time}));
  }

  // A row names its partition's outputs. The partition holds the nodes that those depend on, except for the
  // ones that ran earlier.
  std::size_t add_partition(const OperatorRow& row) {
    const std::size_t kernel =
        groups_.add_kernel({.operator_name = row.type,
                            .time = row.time,
                            .delegated = kind_of_delegate(row.type) != DelegateKind::kCpu});
    for (std::vector<NodeIndex> todo = named_nodes(row); !todo.empty();) {
      const NodeIndex node = todo.back();
      todo.pop_back();
      if (!groups_.is_pending(node) || reserved_.contains(node)) continue;
      groups_.assign(node, kernel);
      std::ranges::copy(writers_of(graph_, node), std::back_inserter(todo));
    }
    return kernel;
  }

  std::size_t add_together(const std::vector<const OperatorRow*>& rows, std::string name, bool delegated) {
    const std::size_t kernel = groups_.add_kernel({.operator_name = std::move(name), .delegated = delegated});
    for (const OperatorRow* row : rows) groups_.add_time(kernel, row->time);
    return kernel;
  }

  // Returns true if the rows' convolutions and matrix products are those of the nodes, in the same order.
  // With several partitions they are not, because TFLite merges rows of the same type and position.
  bool are_in_step(const std::vector<const OperatorRow*>& rows, const std::vector<NodeIndex>& nodes) const {
    std::vector<NodeIndex> products;
    std::ranges::copy_if(nodes, std::back_inserter(products),
                         [&](NodeIndex node) { return is_product_node(graph_.nodes[node]); });
    std::set<std::optional<std::size_t>> positions;
    auto product = products.begin();
    for (const OperatorRow* row : rows) {
      if (row->calls > 1 || !positions.insert(row->index).second) return false;
      if (!is_xnnpack_product(*row)) continue;
      if (product == products.end()) return false;
      const bool is_depthwise =
          graph_.nodes[*product++].work.kind == source::WorkClass::kDepthwiseConvolution;
      if (row->type.ends_with("DWConv") && !is_depthwise) return false;
    }
    return product == products.end() && !products.empty();
  }

  // XNNPACK's rows name no tensors, so they are matched by order. Each convolution or matrix product is one
  // kernel, and the rows between two of them are taken together for the nodes between them.
  bool add_in_order(std::vector<const OperatorRow*> rows) {
    std::ranges::stable_sort(rows, {}, &OperatorRow::index);
    const std::vector<NodeIndex> nodes = groups_.pending_nodes();
    if (!are_in_step(rows, nodes)) return false;
    auto node = nodes.begin();
    std::optional<std::size_t> kernel;
    for (auto row = rows.begin();; ++row) {
      const auto product =
          std::find_if(row, rows.end(), [](const OperatorRow* one) { return is_xnnpack_product(*one); });
      if (row != product) kernel = add_together({row, product}, (*row)->type, false);
      row = product;
      // Nodes without a row were fused into the kernel before them, or else into the next one.
      const auto first = node;
      node =
          std::find_if(node, nodes.end(), [&](NodeIndex one) { return is_product_node(graph_.nodes[one]); });
      const std::optional<std::size_t> before = kernel;
      if (row != rows.end()) kernel = add_together({*row}, (*row)->type, false);
      for (auto between = first; between != node; ++between)
        groups_.assign(*between, before.value_or(kernel.value_or(0)));
      if (row == rows.end()) return true;
      groups_.assign(*node++, kernel.value_or(0));
    }
  }

  const source::Subgraph& graph_;
  const std::optional<Delegation>& reported_;
  NodeGroups groups_;
  std::set<NodeIndex> reserved_;  // The nodes that the accelerator is known to have left to XNNPACK.
};

}  // namespace

std::vector<KernelTime> find_tflite_nodes(const std::vector<OperatorRow>& rows, const source::Subgraph& graph,
                                          const std::optional<Delegation>& reported) {
  return TfliteMatcher(graph, reported).match(rows);
}

}  // namespace nnemu::calibrate
