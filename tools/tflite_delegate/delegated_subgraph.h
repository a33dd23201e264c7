#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "emulator/host/delegated_graph.h"
#include "emulator/host/live_placement.h"
#include "tools/tflite_delegate/interpreter_capture.h"
#include "tools/tflite_delegate/live_graph.h"

namespace nnemu::tflite {

// Places the nodes of one subgraph of a running interpreter, with the same code as `nnemu run`. If a program
// applies several of nnemu's delegates in a row, they share one of these, and so one stream in the report.
class DelegatedSubgraph {
 public:
  DelegatedSubgraph(ProgramHost& host, const abi::Context& context, const LiveGraph& live);

  // Chooses and compiles the partitions of one more delegate. Returns TFLite's indices of their nodes.
  // Throws InputError.
  Result<std::vector<std::uint32_t>> apply(abi::Context& context, const DelegateOptions& options);

  // Returns true if this object's delegates have left exactly this number of nodes in TFLite's plan.
  bool has_plan_size(std::size_t size) const { return size == plan_size_; }

  DelegatedGraph& graph() { return *graph_; }
  // Returns null unless the nodes, given by TFLite's indices, are exactly one of the compiled partitions.
  DelegatedGraph::Partition* find_partition(const abi::IntArray* nodes);

  // Makes the CPU's nodes take the time for the shapes that the inputs have now. Throws InputError.
  void update_shapes(const abi::Context& context);
  Status begin_inference(const abi::Context& context);

 private:
  void read_float16_weights_directly(abi::Context& context, const frameworks::NodeList& claimed) const;

  LivePlacement placement_;
  std::map<std::uint32_t, source::NodeIndex> node_of_number_;
  std::size_t plan_size_ = 0;
  std::shared_ptr<DelegatedGraph> graph_;
  std::optional<InterpreterCapture> capture_;  // It is set under `nnemu exec --record`.
};

}  // namespace nnemu::tflite
