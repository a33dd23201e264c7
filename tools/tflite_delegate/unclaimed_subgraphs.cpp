#include "tools/tflite_delegate/unclaimed_subgraphs.h"

#include <algorithm>
#include <utility>

namespace nnemu::tflite {
namespace {

// TFLite does not tell a delegate that an interpreter has gone, and each entry holds a copy of its weights.
constexpr std::size_t kMostUnclaimedSubgraphs = 8;

bool is_same_tensor(const source::Tensor& a, const source::Tensor& b) {
  if (a.name != b.name || a.type != b.type || a.shape != b.shape) return false;
  return a.data && b.data ? std::ranges::equal(a.data->bytes(), b.data->bytes()) : a.data == b.data;
}

bool is_same_node(const source::Node& a, const source::Node& b) {
  return a.operator_name == b.operator_name && a.inputs == b.inputs && a.outputs == b.outputs;
}

// A new interpreter may have the address of one that has gone, so the address does not identify the model.
bool is_same_model(const source::Subgraph& a, const source::Subgraph& b) {
  return std::ranges::equal(a.nodes, b.nodes, is_same_node) &&
         std::ranges::equal(a.tensors, b.tensors, is_same_tensor);
}

}  // namespace

UnclaimedSubgraphs& UnclaimedSubgraphs::instance() {
  // It is never destroyed, because a program may destroy its delegates while it exits.
  static auto* const subgraphs = new UnclaimedSubgraphs;
  return *subgraphs;
}

void UnclaimedSubgraphs::keep(const Turn& turn, std::shared_ptr<DelegatedSubgraph> subgraph) {
  const std::scoped_lock lock(mutex_);
  entries_.push_back({turn, std::move(subgraph)});
  if (entries_.size() > kMostUnclaimedSubgraphs) entries_.pop_front();
}

std::shared_ptr<DelegatedSubgraph> UnclaimedSubgraphs::take(const Turn& turn, const LiveGraph& live) {
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find(entries_, turn.context, [](const Entry& entry) { return entry.turn.context; });
  if (found == entries_.end()) return nullptr;
  const Entry earlier = std::move(*found);
  entries_.erase(found);
  const bool follows = earlier.turn.host == turn.host && earlier.turn.device != turn.device &&
                       is_same_model(earlier.subgraph->graph().timed_graph()->main(), live.graph->main());
  return follows ? earlier.subgraph : nullptr;
}

void UnclaimedSubgraphs::forget(const abi::Delegate& delegate) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const Entry& entry) { return entry.turn.delegate == &delegate; });
}

}  // namespace nnemu::tflite
