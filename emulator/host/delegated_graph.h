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
#include "emulator/models/lowering/lower.h"

namespace nnemu {

// Compiles and runs the partitions that a real framework gives to one of nnemu's plug-ins. It knows nothing
// of any framework's interface. One graph is one stream in the report. An execution lasts from the first
// partition of an inference to the last, and the framework's own nodes take no virtual time.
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

  static std::shared_ptr<DelegatedGraph> create(ProgramHost& host, source::SharedGraph graph,
                                                Framework framework);

  // Adds a delegate, and asks its device which nodes it supports. A failure is reported as a failed
  // compilation.
  Result<frameworks::Delegate> add_delegate(const DelegateOptions& options);
  frameworks::DelegateIndex latest_delegate() const {
    return static_cast<frameworks::DelegateIndex>(names_.size() - 1);
  }

  // Lowers nodes for the latest delegate, and returns those whose values nnemu cannot compute. A partition
  // that has such a node is timed, and writes zeros. Throws InputError.
  frameworks::NodeList uncomputable_nodes(const frameworks::NodeList& nodes);

  // Reports that the latest delegate rejects the whole graph, and returns the error for the program.
  Status report_failure(const frameworks::PlacementFailure& failure);
  // Compiles the latest delegate's partitions, and reports the placement.
  Status compile(const frameworks::SubgraphPlacement& placement);
  // Returns null unless a compiled partition has exactly these nodes, in any order.
  Partition* find_partition(frameworks::NodeList nodes);
  // Compiles a partition again, for a copy of the graph that has other shapes. Throws InputError.
  Status recompile(Partition& partition, source::SharedGraph resized);

  // Runs a partition, and waits for it. There is one buffer for each input and output of its lowered model.
  Status run(Partition& partition, std::span<const std::span<std::byte>> inputs,
             std::span<const std::span<std::byte>> outputs);

 private:
  DelegatedGraph(ProgramHost& host, source::SharedGraph graph, Framework framework);
  ~DelegatedGraph();

  template <class Work>
  Status with_lock(const Work& work);
  Partition& lowered_partition(frameworks::NodeList nodes);
  Status compile_partition(Partition& partition);
  Status report_compilation(Status status, const frameworks::SubgraphPlacement* placement,
                            std::optional<DelegateFailure> failure = {});
  Status run_on_device(const Partition& partition, std::span<const std::span<std::byte>> inputs,
                       std::span<const std::span<std::byte>> outputs);
  void end_execution(Status status);

  ProgramHost& host_;
  source::SharedGraph graph_;
  Framework framework_;
  ClientIndex client_;
  LiveObjectCounter::Entry live_entry_;

  std::vector<std::string> names_;  // These are the names of the delegates, in order.
  DelegateOptions options_;         // These belong to the latest delegate.
  Time compilation_began_;
  // The key is the sorted list of a partition's nodes. Candidates have been lowered, but not compiled.
  std::map<frameworks::NodeList, Partition> candidates_;
  std::map<frameworks::NodeList, Partition> partitions_;

  // This collects the verdict of the execution that is in progress, if there is one.
  std::optional<ExecutionEnded> execution_;
  std::size_t partitions_run_ = 0;
};

}  // namespace nnemu
