#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "emulator/analysis/calibrate/logs/log.h"

namespace nnemu::calibrate {

// Returns true if all of the node's results are constants, so that a runtime may compute it only once.
bool is_constant_node(const source::Subgraph& graph, source::NodeIndex node);
// Returns the nodes that compute the node's arguments at run time.
std::vector<source::NodeIndex> writers_of(const source::Subgraph& graph, source::NodeIndex node);
std::vector<source::NodeIndex> readers_of(const source::Subgraph& graph, source::NodeIndex node);

// Records which kernel of a profile computes each node, while a reader works that out.
class NodeGroups {
 public:
  explicit NodeGroups(const source::Subgraph& graph);

  // Returns the number of the new kernel.
  std::size_t add_kernel(KernelTime kernel);
  void add_time(std::size_t kernel, double time) { kernels_[kernel].time += time; }

  void assign(source::NodeIndex node, std::size_t kernel) { kernel_of_[node] = kernel; }
  std::optional<std::size_t> kernel_of(source::NodeIndex node) const { return kernel_of_[node]; }
  // Returns true if the node must be computed in every execution, and no kernel has it yet.
  bool is_pending(source::NodeIndex node) const;
  std::vector<source::NodeIndex> pending_nodes() const;

  std::optional<source::NodeIndex> writer_of(std::string_view tensor_name) const;

  std::vector<KernelTime> finish() &&;

 private:
  const source::Subgraph& graph_;
  std::vector<KernelTime> kernels_;
  IndexedVector<source::NodeIndex, std::optional<std::size_t>> kernel_of_;
  std::unordered_map<std::string_view, source::NodeIndex> writers_;
};

}  // namespace nnemu::calibrate
