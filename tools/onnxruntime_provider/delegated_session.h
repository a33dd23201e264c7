#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "emulator/host/delegated_graph.h"
#include "emulator/host/live_placement.h"
#include "tools/onnxruntime_provider/live_model.h"

namespace nnemu::onnxruntime {

// Places and runs the main graph of one ONNX Runtime session. If the session has several of nnemu's
// providers, they share one of these, and so one stream in the report. Members may throw std::runtime_error.
class DelegatedSession {
 public:
  // Holds all that a partition's kernel needs.
  struct Claim {
    DelegatedGraph::Partition& partition;
    std::shared_ptr<const LiveModel> model;
    std::shared_ptr<const NamedGraph> graph;  // The partition is compiled for this graph.
    frameworks::NodeSupport support;
  };

  explicit DelegatedSession(ProgramHost& host) : host_(host) {}

  ProgramHost& host() const { return host_; }
  bool was_offered_a_graph() const { return !providers_offered_.empty(); }

  // Gives a provider its turn, and returns the partitions that it claims.
  Result<std::vector<std::vector<const OrtNode*>>> offer(const std::string& provider,
                                                         const DelegateOptions& options,
                                                         const OrtGraph* graph);
  // Compiles the partitions of the latest turn.
  Status compile();
  // Returns the compiled partition that has exactly the nodes of this graph.
  Result<Claim> find_claim(const OrtGraph* partition);

  // Each provider is told when a run begins and ends, and only the first call has an effect.
  Status begin_run();
  Status end_run();
  // Learns what it can about the graph's inputs from those of a partition. Call it before running that.
  void note_inputs(std::span<const PartitionInput> inputs);

  DelegatedGraph& graph() { return *delegated_; }

 private:
  Status read_graph(const OrtGraph* graph, std::span<const OfferedNode> offered);
  void time_cpu_nodes_for(const source::onnx::InputShapes& shapes);
  void make_cpu_time_unknown();
  void capture_run();

  ProgramHost& host_;
  std::set<std::string> providers_offered_;
  std::shared_ptr<const LiveModel> model_;
  std::shared_ptr<const NamedGraph> graph_;
  std::map<std::size_t, source::NodeIndex> node_of_id_;
  std::optional<LivePlacement> placer_;
  std::shared_ptr<DelegatedGraph> delegated_;
  // These two are the result of the latest turn.
  frameworks::SubgraphPlacement placement_;
  frameworks::NodeSupport support_;
  bool is_compiled_ = false;

  bool is_running_ = false;
  // These are what the partitions of this run have shown. Values are kept only for a recording.
  std::map<std::string, Dimensions> seen_shapes_;
  std::map<std::string, std::vector<std::byte>> seen_values_;
  std::optional<source::onnx::InputShapes> input_shapes_;
  // This is the whole graph for the latest input shapes that were known. It is null if they do not suit it.
  std::shared_ptr<const NamedGraph> resized_;
  decltype(source::onnx::InputShapes::by_input) resized_for_;
  source::SharedGraph untimed_graph_;
};

}  // namespace nnemu::onnxruntime
