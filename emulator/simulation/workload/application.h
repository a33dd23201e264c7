#pragma once

#include <memory>

#include "emulator/simulation/workload/backend.h"

namespace nnemu {

// The part of a stream that compiles its model, and recompiles it as its `on_error` settings say.
class Application {
 public:
  Application(const Scheduler& scheduler, const StreamSpec& stream, WorkloadLimits& limits,
              std::unique_ptr<Backend> backend);

  // Frees the current compilation, and then compiles as a newly started application would.
  Task<> launch();
  // Recompiles after an execution of `failed` has failed. Executions that failed together share one new
  // compilation.
  Task<> recover(std::shared_ptr<CompiledModel> failed);
  void exit() { current_.reset(); }

  // Returns the latest compilation. It is null before launch() and after exit().
  const std::shared_ptr<CompiledModel>& current() const { return current_; }
  // Returns true if the stream compiles again after a failed execution.
  bool recompiles() const { return stream_.on_error.recompile || has_other_targets(); }

 private:
  bool has_other_targets() const { return stream_.on_error.devices || stream_.on_error.delegates; }
  Task<> compile(Backend::Targets targets);

  const Scheduler& scheduler_;
  const StreamSpec& stream_;
  WorkloadLimits& limits_;
  std::unique_ptr<Backend> backend_;
  std::shared_ptr<CompiledModel> current_;
  // It is set only while recover() compiles, and signals when that compilation ends.
  SharedFence recovering_;
};

}  // namespace nnemu
