#pragma once

#include <optional>

#include "emulator/host/delegated_graph.h"
#include "emulator/models/tflite/in_memory.h"
#include "tools/tflite_delegate/abi.h"

namespace nnemu::tflite {

// Gives `nnemu exec --record` the model file and the inputs of one subgraph of a running interpreter.
class InterpreterCapture {
 public:
  enum class Inputs { kUnwritten, kWritten };

  explicit InterpreterCapture(const abi::Context& context);

  // Does nothing for a subgraph that only other subgraphs call, because their recording includes it.
  void add_to(DelegatedGraph& graph, const abi::Context& context, Inputs inputs) const;

 private:
  std::optional<FileInMemory> file_;
};

}  // namespace nnemu::tflite
