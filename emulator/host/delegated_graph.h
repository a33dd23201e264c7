#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "emulator/frameworks/delegates.h"
#include "emulator/frameworks/placement.h"
#include "emulator/host/delegate_options.h"
#include "emulator/host/program_host.h"
#include "emulator/host/recording/capture.h"
#include "emulator/models/lowering/lower.h"

namespace nnemu {

// Compiles and runs the partitions that a real framework gives to one of nnemu's plug-ins. It knows nothing
// of any framework's interface. One graph is one stream in the report, and one inference is one execution.
// The framework computes the nodes that stay on the CPU, and this class makes them take their modelled time.
//
// The members take the host's lock themselves. Like the framework's interpreter, one object is for one thread
// at a time.
class DelegatedGraph {
 public:
  struct Partition {
    source::SharedGraph graph;
    frameworks::NodeList nodes;
    source::LoweredNodes lowered;
    DelegateOptions options;
    std::shared_ptr<Compilation> compilation;  // It is null if the nodes leave nothing to run.
    std::uint32_t plan_position = 0;
    std::uint64_t last_execution = 0;  // This is the number of the last execution that it ran in.
  };

  struct Output {
    std::span<std::byte> bytes;
    // If the output's shape depends on values, run() sets `shape` and makes `bytes` point into `storage`.
    Dimensions shape;
    std::vector<std::byte> storage;
  };

  static std::shared_ptr<DelegatedGraph> create(ProgramHost& host, source::SharedGraph graph,
                                                Framework framework);
  // Forgets the delegates and their partitions, because the framework has rewritten the graph.
  void start_over(source::SharedGraph graph);

  // Adds a delegate, and asks its device which nodes it supports. Under TFLite a failure is reported as a
  // failed compilation. ONNX Runtime goes on, and gives the delegate nothing.
  Result<frameworks::Delegate> add_delegate(const DelegateOptions& options);
  frameworks::DelegateIndex latest_delegate() const {
    return static_cast<frameworks::DelegateIndex>(names_.size() - 1);
  }

  // Lowers nodes for the latest delegate, and returns those whose values nnemu cannot compute. A partition
  // that has such a node is timed, and writes zeros. Throws InputError.
  frameworks::NodeList uncomputable_nodes(const frameworks::NodeList& nodes);

  // Reports that the latest delegate rejects the whole graph, and returns the error for the program.
  Status report_failure(const frameworks::PlacementFailure& failure);
  // Compiles the latest delegate's partitions and the CPU's, and reports the placement.
  Status compile(const frameworks::SubgraphPlacement& placement);
  // Returns null unless a partition was compiled for exactly these nodes, in any order.
  Partition* find_partition(frameworks::NodeList nodes);
  // Compiles a partition again, as these nodes of a graph that has other shapes. Throws InputError.
  Status recompile(Partition& partition, source::SharedGraph resized, frameworks::NodeList nodes);

  // The CPU's nodes are timed with the shapes of this graph, which has the same nodes as the original. While
  // it is null they are put off, so it must be set again before the inference ends.
  const source::SharedGraph& timed_graph() const { return timed_graph_; }
  void set_timed_graph(source::SharedGraph graph) { timed_graph_ = std::move(graph); }
  bool has_cpu_nodes() const { return !cpu_partitions_.empty(); }

  // Begins an execution. One that is still in progress counts as failed.
  Status begin_inference();
  // Runs the CPU's nodes that come before a partition and then the partition, and waits for them. There is
  // one buffer for each input and output of its lowered model. A failure ends the execution.
  Status run(Partition& partition, std::span<const std::span<std::byte>> inputs, std::span<Output> outputs);
  // Ends the execution if there is one. Unless `status` is a failure, the rest of the CPU's nodes run first.
  Status end_inference(Status status = {});

  // A framework that does not say when an inference begins and ends uses these two to find out.
  bool would_begin_inference(const Partition& partition) const;
  bool has_run_every_partition() const { return partitions_run_ == partitions_.size(); }
  bool is_in_inference() const { return execution_.has_value(); }

  // Returns true under `nnemu exec --record`.
  bool is_recorded() const { return host_.capture() != nullptr; }
  // Adds the latest inference to the recording, or the graph alone if there has been none.
  void capture(CapturedModel model);

 private:
  // The framework computes the values, so the buffers only give the executions their sizes.
  struct CpuPartition : Partition {
    std::vector<std::shared_ptr<Memory>> buffers;
  };

  DelegatedGraph(ProgramHost& host, source::SharedGraph graph, Framework framework);
  ~DelegatedGraph();

  template <class Work>
  Status with_lock(const Work& work);
  Partition& lowered_partition(frameworks::NodeList nodes);
  Status compile_partition(Partition& partition);
  Status compile_cpu_partition(CpuPartition& partition);
  Status report_compilation(Status status, const frameworks::SubgraphPlacement* placement,
                            std::optional<DelegateFailure> failure = {});
  Status run_cpu_partitions_before(std::uint32_t plan_position);
  Status run_on_device(const Partition& partition, std::span<const std::span<std::byte>> inputs,
                       std::span<Output> outputs);
  Status compute(const std::shared_ptr<Execution>& execution);
  void end_execution(Status status);

  ProgramHost& host_;
  source::SharedGraph graph_;
  source::SharedGraph timed_graph_;
  Framework framework_;
  ClientIndex client_;
  LiveObjectCounter::Entry live_entry_;

  // These two have an entry for each delegate, in order.
  std::vector<std::string> names_;
  std::vector<DelegateOptions> options_;
  Time compilation_began_;
  // The key is the sorted list of a partition's nodes. Candidates have been lowered, but not compiled.
  std::map<frameworks::NodeList, Partition> candidates_;
  std::map<frameworks::NodeList, Partition> partitions_;
  std::vector<CpuPartition> cpu_partitions_;  // They are in execution order.
  bool fell_back_ = false;                    // True if some nodes are on the CPU because a device failed.

  // This collects the verdict of the execution that is in progress, if there is one.
  std::optional<ExecutionEnded> execution_;
  std::uint64_t latest_execution_ = 0;
  std::size_t partitions_run_ = 0;
  std::size_t cpu_partitions_run_ = 0;
};

}  // namespace nnemu
